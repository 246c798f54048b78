"""Lengths and moments, as users type them and as mvsum shows them."""

import math
import numbers
import re
import time
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from mvsum.model.errors import UsageError
from mvsum.model.zones import instants, zone_name


@dataclass(frozen=True, slots=True)
class Moment:
    """POSIX seconds if `is_wall`, or else seconds into the timeline that the cameras share."""

    seconds: float
    is_wall: bool
    lacks_date: bool = field(default=False, compare=False)
    """Typed as a time of day alone."""


@dataclass(frozen=True, slots=True)
class Length:
    """Either a duration or a share of the footage, from 0 to 1."""

    seconds: float | None
    share: float | None


When = str | float | date | timedelta | Moment

_UNIT_SECONDS = {
    unit: seconds
    for units, seconds in [
        ("w week weeks", 604800.0),
        ("d day days", 86400.0),
        ("h hr hrs hour hours", 3600.0),
        ("m min mins minute minutes", 60.0),
        ("s sec secs second seconds", 1.0),
        ("ms", 0.001),
    ]
    for unit in units.split()
}
# A comma is a decimal mark, except before three digits, where it may as well group thousands.
_NUMBER = r"(?:\d+(?:\.\d*|,(?!\d{3}(?!\d))\d+)?|\.\d+)"
_TERM = re.compile(rf"({_NUMBER}) ?([a-z]+)(?:,? and |, | )?")
_STOPWATCH = re.compile(r"(?:(\d+):(?=[0-5]\d:))?(\d+):([0-5]\d(?:\.\d+)?)")
_DAY = re.compile(
    r"(?P<word>today|yesterday)|(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)"
)
_TIME_OF_DAY = re.compile(
    r"(?P<hour>\d\d?)(?::(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:[.,]\d+)?))?|(?= ?[ap]m))"
    r" ?(?P<half>[ap]m\b)? ?"
    r"(?:(?:utc|gmt)?(?P<offset>[+-]\d\d(?::?[0-5]\d)?)|(?P<zone>z|utc|gmt|[a-z]+/\S+))?"
)
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:[t_ -]?(\d\d)(\d\d)(\d\d)?)?(?![\d.,]| ?[a-y])")
_MONTH_BY_NAME = re.compile(r"(?:(\d\d?)[ -]([a-z]{3,})|([a-z]{3,}) (\d\d?)),?[ -](\d{4})")
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_DAYS_BACK = {"today": 0, "yesterday": 1}
_POSIX_FROM_SECONDS = 1e9  # no footage lasts 31 years, so a larger number is a POSIX time
_POSIX_UNTIL_SECONDS = 1e11


def _tidy(text: str) -> str:
    return " ".join(text.replace("\N{MINUS SIGN}", "-").lower().split())


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def duration_seconds(text: str) -> float | None:
    """Seconds in `90`, `1m30s`, `2 min`, `1:30` or `1:02:03`; None for anything else."""
    text = _tidy(text)
    if re.fullmatch(_NUMBER, text):
        return _number(text)
    if watch := _STOPWATCH.fullmatch(text):
        return float(watch[1] or 0) * 3600 + float(watch[2]) * 60 + float(watch[3])
    total, position, last_unit = 0.0, 0, math.inf
    while term := _TERM.match(text, position):
        unit = _UNIT_SECONDS.get(term[2], math.inf)
        if unit >= last_unit:
            return None
        total, position, last_unit = total + _number(term[1]) * unit, term.end(), unit
    return total if text and position == len(text) else None


def parse_length(value: str | float | timedelta | Length) -> Length:
    """A summary's length: `90`, `90s`, `1m30s`, `2 min`, `1:30` or `5%`."""
    if isinstance(value, Length):
        return value
    if isinstance(value, str):
        if percent := re.fullmatch(rf"({_NUMBER}) ?(?:%|percent)", _tidy(value)):
            if not 0 < _number(percent[1]) <= 100:
                raise UsageError(f"the length {value!r} must be above 0% and at most 100%")
            return Length(None, _number(percent[1]) / 100)
        seconds = duration_seconds(value)
    else:
        seconds = plain_seconds(value)
    if seconds is None:
        raise UsageError(f"cannot read the length {value!r}; write it like 90s, 1m30s, 1:30 or 5%")
    if not 0 < seconds < math.inf:
        raise UsageError(f"the length {value!r} must be above zero and finite")
    return Length(seconds, None)


def plain_seconds(value: object) -> float | None:
    if isinstance(value, timedelta):
        return value.total_seconds()
    return float(value) if isinstance(value, numbers.Real) and not isinstance(value, bool) else None


def parse_moment(value: When, zone: str, now: float | datetime | None = None) -> Moment:
    """A wall time, a time before now (`-24h`), or an offset into the footage (`90s`).

    A time of day alone is today's, and a date alone is the midnight that starts it.
    """
    if isinstance(value, Moment):
        return value
    now = now.timestamp() if isinstance(now, datetime) else time.time() if now is None else now
    if isinstance(value, datetime):
        return Moment(value.timestamp() if value.tzinfo else _posix(value, zone), True)
    if isinstance(value, date):
        return Moment(_midnight(value, zone), True)
    if isinstance(value, str):
        try:
            if moment := _wall_moment(value, zone, now):
                return moment
        except UsageError:
            raise
        except (ValueError, OverflowError) as error:
            raise UsageError(f"{value!r} is not a valid time: {error}") from error
        seconds = _signed_seconds(value)
    else:
        seconds = plain_seconds(value)
    if seconds is None or not -now < seconds < _POSIX_UNTIL_SECONDS:
        raise UsageError(
            f"cannot read the time {value!r}; write it like '2026-03-14 09:00', 09:00, yesterday, -24h, "
            "or 90s for an offset into the footage"
        )
    if seconds < 0:
        return Moment(now + seconds, True)
    return Moment(seconds, seconds >= _POSIX_FROM_SECONDS)


def _wall_moment(value: str, zone: str, now: float) -> Moment | None:
    text = _tidy(value)
    if text == "now":
        return Moment(now, True)
    text = _with_year_first(text)
    day = datetime.fromtimestamp(now, ZoneInfo(zone)).date()
    if dated := _DAY.match(text):
        if dated["word"]:
            day -= timedelta(days=_DAYS_BACK[dated["word"]])
        else:
            day = date(int(dated["year"]), int(dated["month"]), int(dated["day"]))
        if dated.end() == len(text):
            return Moment(_midnight(day, zone), True)
        text = re.sub(r"^(?:,? at |,? |[t_])", "", text[dated.end() :])
    elif re.fullmatch(r"[1-9]:\d\d", text):
        hours, minutes = text.split(":")
        raise UsageError(
            f"{value!r} is ambiguous; write 0{text} for the time of day, "
            f"or {hours}m{minutes}s for an offset into the footage"
        )
    elif re.fullmatch(r"(?:\d|2[5-9]|[3-9]\d|24(?!:00$)):[\d:.]+", text):
        return None  # a stopwatch reading, as `format_seconds` writes it
    parts = _TIME_OF_DAY.fullmatch(text)
    if not parts:
        return None
    if parts["zone"] and not dated:
        day = datetime.fromtimestamp(now, ZoneInfo(zone_name(parts["zone"]))).date()
    return Moment(_on_day(day, parts, zone), True, lacks_date=not dated)


def _with_year_first(text: str) -> str:
    """Respells a leading `20260314_0900`, `14 March 2026` or `14.03.2026`, unless it could be two dates."""
    if match := _COMPACT.match(text):
        clock = ":".join(filter(None, match.groups()[3:]))
        return f"{match[1]}-{match[2]}-{match[3]} {clock}{text[match.end() :]}".strip()
    if (match := _MONTH_BY_NAME.match(text)) and (name := match[2] or match[3]):
        months = [number for number, month in enumerate(_MONTHS, 1) if month.startswith(name)]
        return f"{match[5]}-{months[0]}-{match[1] or match[4]}{text[match.end() :]}" if months else text
    if match := re.match(r"(\d\d?)([-/.])(\d\d?)\2(\d\d(?:\d\d)?)", text):
        month, day = sorted([int(match[1]), int(match[3])])
        if month < day <= 12 or len(match[4]) < 4:
            raise UsageError(f"the order of day and month in {text!r} is ambiguous; write it like 2026-03-14")
        return f"{match[4]}-{month}-{day}{text[match.end() :]}"
    return text


def _on_day(day: date, parts: re.Match[str], zone: str) -> float:
    hour, minute, second = int(parts["hour"]), int(parts["minute"] or 0), _number(parts["second"] or "0")
    if parts["half"]:
        if not 1 <= hour <= 12:
            raise ValueError(f"{hour} {parts['half']} is no hour")
        hour = hour % 12 + (12 if parts["half"] == "pm" else 0)
    if (hour, minute, second) == (24, 0, 0):
        day, hour = day + timedelta(days=1), 0
    local = datetime(day.year, day.month, day.day, hour, minute) + timedelta(seconds=second)
    if parts["offset"]:
        return datetime.fromisoformat(local.isoformat() + parts["offset"]).timestamp()
    return _posix(local, zone_name(parts["zone"]) if parts["zone"] else zone)


def _signed_seconds(value: str) -> float | None:
    text = _tidy(value)
    if ago := re.fullmatch(r"- ?(.+[a-z])|(.+[a-z]) ago", text):
        seconds = duration_seconds(ago[1] or ago[2])
        return -seconds if seconds else None
    return duration_seconds(text.removeprefix("+"))


def _midnight(day: date, zone: str) -> float:
    return instants(datetime(day.year, day.month, day.day), zone)[0]


def _posix(local: datetime, zone: str) -> float:
    first, second = instants(local, zone)
    if first > second:
        raise UsageError(f"{local} does not occur in {zone}, where the clocks go forward then")
    if first < second and not local.fold:
        raise UsageError(
            f"{local} occurs twice in {zone}; write {format_wall(first, zone)} or {format_wall(second, zone)}"
        )
    return second


def on_day_of(
    footage: tuple[float, float], value: When | None, zone: str, now: float | None = None
) -> Moment | None:
    """Like `parse_moment`, but a time of day alone is on the one day that fits the footage's POSIX span.

    If several do, it is today's, provided that the footage reaches today.
    """
    moment = None if value is None else parse_moment(value, zone, now)
    if not (moment and moment.lacks_date and isinstance(value, str)):
        return moment
    first, last, today = (
        datetime.fromtimestamp(posix, ZoneInfo(zone)).date() for posix in (*footage, moment.seconds)
    )
    if (last - first).days <= 2:
        days = [first + timedelta(days=offset) for offset in range((last - first).days + 1)]
        moments = [parse_moment(f"{day} {value}", zone) for day in days]
        fitting = [each for each in moments if first == last or footage[0] <= each.seconds <= footage[1]]
        if len(fitting) == 1:
            return fitting[0]
    if first <= today <= last:
        return moment
    raise UsageError(
        f"{value!r} needs a date, as in '{last} {value}': the footage runs from {first} to {last}"
    )


def window(
    start: When | None, end: When | None, zone: str, origin: float | None, shift_seconds: float
) -> tuple[float, float]:
    """The half-open span from `start` to `end`, on the clock of a camera with this origin and shift."""
    now = time.time()

    def on_clock(value: When | None, unbounded: float) -> float:
        if value is None:
            return unbounded
        moment = parse_moment(value, zone, now)
        if not moment.is_wall:
            return moment.seconds - shift_seconds
        if origin is None:
            raise UsageError(
                f"{_shown(value, zone)} is a wall time, but some of this footage has no wall clock; "
                "write an offset such as 1m30s, leave that camera out, or give start times in a network file"
            )
        return moment.seconds - origin

    first, last = on_clock(start, -math.inf), on_clock(end, math.inf)
    if first >= last:
        raise UsageError(f"the start, {_shown(start, zone)}, is not before the end, {_shown(end, zone)}")
    return first, last


def _shown(value: When | None, zone: str) -> str:
    return format_moment(value, zone) if isinstance(value, Moment) else str(value)


def format_moment(moment: Moment, zone: str) -> str:
    return format_wall(round(moment.seconds), zone) if moment.is_wall else format_seconds(moment.seconds)


def format_wall(posix: float, zone: str) -> str:
    """ISO 8601 with the zone's offset, and milliseconds if there are any."""
    moment = datetime.fromtimestamp(round(posix, 3), ZoneInfo(zone))
    return moment.isoformat(timespec="milliseconds" if moment.microsecond else "seconds")


def format_seconds(seconds: float) -> str:
    """Whole seconds as a player shows them: `0:07`, `12:00`, `1:02:03`."""
    minutes, second = divmod(int(abs(seconds) + 1e-6), 60)
    hours, minute = divmod(minutes, 60)
    sign = "-" if seconds <= -1 else ""
    return f"{sign}{hours}:{minute:02}:{second:02}" if hours else f"{sign}{minute}:{second:02}"
