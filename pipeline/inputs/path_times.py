"""Reads a start time from wherever it lies along a path, and with it what else the name says."""

import re
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from itertools import pairwise
from typing import NamedTuple

from mvsum.inputs.dated_folders import DAY_IN_NAME, OTHER_DATE, Filed, filed, period_of, readings_of

_EPOCH_DAY = datetime(1970, 1, 1)


def _compile(expression: str) -> re.Pattern[str]:
    return re.compile(expression, re.IGNORECASE | re.ASCII)


_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?<![a-z])(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}"
_YEAR = r"(?P<Y>(?:19|20)\d\d)"
_YEAR_FIRST = rf"(?<!\d){_YEAR}[-_.y]?(?P<m>\d\d)[-_.m]?(?P<d>\d\d)d?"
_AT = r"(?:(?P<iso>T)|[-_., ]{0,3}| at )"
_HOUR = r"(?P<H>\d\d|(?<!\d)\d(?!\d))[-_.:h]?(?P<M>[0-5]\d)"
_SECOND = r"[-_.:m]?(?P<S>[0-5]\d)(?:\.(?P<f>\d{1,6})|s(?![a-z]))?"
_HALF = r"(?:[-_ \u202f]?(?P<half>[ap])\.?m\.?(?![a-z]))?"
_ZONE = _compile(
    r"(?:[ _]?(?:UTC|GMT)|(?=[Z+-]))"
    r"(?:Z|(?P<sign>[+-])(?P<h>0?\d|1[0-4])(?:[:.]?(?P<m>[0-5]\d))?)?(?![a-z\d])"
    r"|(?P<local> (?:(?:[ECMP]|A[CEK]|NZ)[SD]|[CEW]ES?|[BIJ]S)T)\b"
)
WHOLE_STAMP = _compile(_YEAR_FIRST + _AT + _HOUR + _SECOND + _HALF)
_DATED = (
    WHOLE_STAMP,
    _compile(rf"{_YEAR_FIRST}{_AT}{_HOUR}(?!\d){_HALF}"),
    _compile(rf"(?<!\d)(?=\d\d?\D\d\d\D\d\d){_HOUR}{_SECOND}{_HALF}[-_, ]+{_YEAR_FIRST}(?!\d)"),
    _compile(rf"(?<!\d){OTHER_DATE}(?:[_, T]+|(?<=\d{{4}})-| at ){_HOUR}(?:{_SECOND})?(?!\d){_HALF}"),
    _compile(rf"(?<!\d)(?P<d>\d\d?)[-_. ]*{_MONTH}[-_., ]*{_YEAR}{_AT}{_HOUR}(?:{_SECOND})?(?!\d){_HALF}"),
    _compile(rf"{_MONTH}[-_. ]*(?P<d>\d\d?)[-_., ]+{_YEAR}{_AT}{_HOUR}(?:{_SECOND})?(?!\d){_HALF}"),
)
_SHORT_YEAR = _compile(rf"(?<!\d)(?P<y>[123]\d)(?P<m>\d\d)(?P<d>\d\d)[-_]{_HOUR}{_SECOND}(?!\d)")
_TIME_OF_DAY = _compile(rf"(?<![\d.]){_HOUR}{_SECOND}(?!\d){_HALF}")
_HOUR_AND_MINUTE = _compile(rf"(?<![\d.])(?P<H>\d\d)[-.:h](?P<M>[0-5]\d)(?![-.]?\d){_HALF}")
_MINUTE = _compile(r"(?:^|(?<=[-_ ])(?=\d\d\D))(?P<M>[0-5]\d)(?:$|[-_.:m]?(?P<S>[0-5]\d)(?:s\d*|(?![.]?\d)))")
_LAST_FIELD = _compile(r"^(?P<S>[0-5]\d)(?=$|\[)")
_POSIX = _compile(r"(?<![a-z\d])(?P<s>1[4-9]\d{8})(?:\.?(?P<f>\d{3}|\d{6}))?(?![a-z\d])(?:[-_.]\d+)*")
_UNTIL = _compile(r"[-_~ ]*(?:to[-_ ])?")
_FLAGS = _compile(r"\[\w]\[\d+@\d+]\[(?:0|(?P<sub>\d))]|_(?:main|(?P<named_sub>(?:extra|sub)\d?))_$")
_SERIAL = _compile(
    r"(?:^|[-_ ]+|(?<!\d)\.)((?=[a-f]*\d)[a-f\d]{4,}|[a-z]{0,2}\d{5,}|\d{3,}|^\d+$)(?![a-z\d]|\.\d)"
)


class Reading(NamedTuple):
    """What a path says of a recording."""

    camera: str = ""
    """The text around the time."""
    start: datetime | None = None
    """As written, with no zone."""
    utc_offset_seconds: float | None = None
    """None for local time."""
    end: time | None = None
    filed_depth: int = 0
    """How many of year, month, day, hour and minute only the folders give."""
    days: tuple[date | None, ...] = ()
    """The day in the usual order of its fields and in the other, if the year does not plainly come first."""
    is_substream: bool = False
    serial: str = ""
    """Numbers after the time, which may or may not tell cameras apart."""
    is_summer: bool | None = None
    order: tuple[int, ...] = ()


def read_times(folder: str, stems: Sequence[str]) -> list[Reading | None]:
    """For each name in a folder, less its suffix. The name has the word, and the folders fill in the rest."""
    if len(filed(folder).fields) < 3 and (day := DAY_IN_NAME.search(folder.rpartition("/")[2])):
        folder = f"/{day['day']}"
    known = filed(folder).fields
    forms = [*_DATED, *([] if len(known) >= 3 else [_SHORT_YEAR])]
    if len(known) >= 3:
        forms += [_TIME_OF_DAY, {3: _HOUR_AND_MINUTE, 4: _MINUTE}.get(len(known), _LAST_FIELD)]
    readings: list[Reading | None] = [None] * len(stems)
    for form in [*forms, _POSIX]:
        matches = {i: m for i, stem in enumerate(stems) if not readings[i] and (m := form.search(stem))}
        is_counted = form not in (WHOLE_STAMP, _POSIX) and _are_counters(
            folder, list(matches.values()), stems
        )
        for index, match in matches.items():
            if not (is_counted and _bare_digits(match)):
                readings[index] = _reading(folder, match)
    if not any(readings) and len(known) == 6 and period_of(folder):
        # An event's own folder, unless it holds numbered clips: then the time is when they were saved.
        names = [re.sub(r"\d{3,}", "", stem).strip("-_. ") for stem in stems]
        if len(set(names)) == len(names) and all(len(name) > 2 or len(names) == 1 for name in names):
            return [Reading(name, datetime(*known), filed_depth=3) for name in names]
    return readings


def _bare_digits(match: re.Match[str]) -> str:
    """The time, if nothing but digits sets it apart from a counter."""
    fields = match.groupdict()
    text = match.string[match.start("H" if "H" in fields else 0) : match.end()]
    return text if text.isdigit() and len(text) > 2 and not (fields.get("d") and fields.get("S")) else ""


def _are_counters(folder: str, matches: list[re.Match[str]], stems: Sequence[str]) -> bool:
    texts = list(filter(None, map(_bare_digits, matches)))
    if not texts:
        return False
    if "d" not in matches[0].re.groupindex and not (
        period_of(folder) or period_of(folder.rpartition("/")[0])
    ):
        return True
    shapes = {re.sub(r"\d", "0", match.string) for match in matches}
    if sum(re.sub(r"\d", "0", stem) in shapes for stem in stems) > len(matches):
        return True  # some numbers of the series are no time
    numbers = sorted(map(int, texts))
    has_seconds = bool(matches[0].groupdict().get("S"))
    return 0 < numbers[-1] < 100 or (has_seconds and any(b - a == 1 for a, b in pairwise(numbers)))


def _reading(folder: str, match: re.Match[str]) -> Reading | None:
    try:
        start, depth, days = _start(filed(folder), match)
    except ValueError:  # digits that are no date, such as 30 February
        return None
    before, after = match.string[: match.start()], match.string[match.end() :]
    offset_seconds, after = (0.0, after) if match.re is _POSIX else _zone(after, match)
    end = None
    rest = after[_UNTIL.match(after).end() :]  # type: ignore[union-attr]
    if second := match.re.match(rest) or _TIME_OF_DAY.match(rest):
        end = _end(second, start)
        after = _zone(rest[second.end() :], second)[1] if end or not second[0].isdigit() else after
    if match.re is not _POSIX and (posix := _POSIX.search(after)):
        ahead_seconds = (start - _EPOCH_DAY).total_seconds() - int(posix["s"])
        if abs(ahead_seconds) <= 14 * 3600 and abs((ahead_seconds + 450) % 900 - 450) < 60:
            offset_seconds = round(ahead_seconds / 900) * 900.0
        after = after.replace(posix[0], "")
    is_substream = any(flag.lastgroup for text in (before, after) for flag in _FLAGS.finditer(text))
    before, after = _FLAGS.sub("", before), _FLAGS.sub("", after)
    serial = "_".join(
        _SERIAL.findall(after := re.sub(r"(?i)^(\d{3,})(?=[a-z]{1,2}$)", r"\1_", after.lstrip("-_. ")))
    )
    camera = "_".join(filter(None, (part.strip("-_. ") for part in (before, _SERIAL.sub("", after)))))
    return Reading(camera, start, offset_seconds, end, depth, days, is_substream, serial)


def _start(folders: Filed, match: re.Match[str]) -> tuple[datetime, int, tuple[date | None, ...]]:
    """The time, how much of it the folders gave, and the readings of its day. Raises ValueError."""
    get = match.groupdict().get
    fraction = timedelta(microseconds=int((get("f") or "").ljust(6, "0")))
    if get("s"):
        return _EPOCH_DAY + timedelta(seconds=int(match["s"])) + fraction, 0, ()
    known, days, _ = folders
    clock = [int(get(code) or 0) for code in "HMS" if code in match.re.groupindex]
    depth = 0 if get("d") or get("c") else 3 if get("H") else 4 if get("M") else 5
    if get("d"):
        month = int(get("m") or _MONTHS.index(match["month"].lower()) + 1)
        known, days = (int(get("Y") or "20" + match["y"]), month, int(match["d"])), ()
    elif get("c"):
        if not any(days := readings_of(re.match(OTHER_DATE, match[0]))):  # type: ignore[arg-type]
            raise ValueError(match[0])
        known = next(filter(None, days)).timetuple()[:3]
    if (half := get("half")) and 1 <= clock[0] <= 12:
        clock[0] = clock[0] % 12 + 12 * (half in "pP")
    start = datetime(*known[: max(depth, 3)], *clock) + fraction  # type: ignore[arg-type]
    is_before_midnight = depth == 3 and known[3:] == (0,) and clock[:2] == [23, 59]
    return start - timedelta(days=is_before_midnight), depth, days


def _zone(text: str, stamp: re.Match[str]) -> tuple[float | None, str]:
    """The offset from UTC with which the text begins, if any, and the rest of it."""
    zone = _ZONE.match(text)
    is_bare = bool(zone and zone[0][:1] in ("+", "-"))
    # Outside ISO 8601, -0500 is more likely a serial number than a zone.
    if (
        not zone
        or not zone[0]
        or (is_bare and not (zone["m"] and (text[0] == "+" or stamp.groupdict().get("iso"))))
    ):
        return None, text
    seconds = (int(zone["h"] or 0) * 3600 + int(zone["m"] or 0) * 60) * (-1 if zone["sign"] == "-" else 1)
    return None if zone["local"] else float(seconds), text[zone.end() :]


def _end(match: re.Match[str], start: datetime) -> time | None:
    try:
        end = _start(Filed(start.timetuple()[:5]), match)[0]
    except ValueError:
        return time() if re.sub(r"\D", "", match[0]).endswith("240000") else None
    is_within_hour = match.re is _MINUTE and end < start
    if match[0].isdigit() and len(match[0]) <= 6 and (end - start).seconds > 3600:
        return None  # a serial number
    return (end + timedelta(hours=is_within_hour)).time()
