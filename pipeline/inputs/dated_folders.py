"""Folders named after a year, month, day, hour or minute."""

import re
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from mvsum.model.zones import instants

OTHER_DATE = r"(?P<a>\d\d?)(?P<mark>[-_.])(?P<b>\d\d?)(?P=mark)(?P<c>(?:19|20)\d\d|\d\d)"
"""One that does not begin with a year of four digits."""
DAY_IN_NAME = re.compile(
    r"[-_. ]*(?<![^-_. ])(?P<day>20\d\d(?P<mark>[-_.]?)(?:0[1-9]|1[0-2])(?P=mark)[0-3]\d)"
    r"(?:[-_T ]\d\d(?:[-_.:]?\d\d){1,2}(?:_[\dA-F]{4}\b|_[\dA-F]{4}(?=_))?)?(?![^-_. ])"
)
"""Among other words, with any time and event number after it."""
SLACK = timedelta(minutes=1)
"""A recorder that keeps the moments before a trigger files them under the trigger's hour."""

_MONTH = timedelta(days=31)
_YEAR_FIRST = re.compile(
    r"((?:19|20)\d\d)(?:[-_.Y]?(\d\d)(?:[-_.M]?(\d\d)D?"
    r"(?:[AP]M|[-_T ]?(\d\d)H?(?:[-_.:]?(\d\d)(?:[-_.:]?(\d\d))?)?)?)?)?",
    re.ASCII,
)
_TIME = re.compile(r"(\d\d)(?:h|hour)?(?:[-_.:](\d\d)[-_.:](\d\d))?", re.ASCII | re.IGNORECASE)


class Period(NamedTuple):
    """The half-open span that a folder's name stands for, with no zone."""

    start: datetime
    end: datetime
    depth: int
    """1 for a year, 3 for a day, 4 for an hour."""
    is_certain: bool
    """A whole date can be nothing else, whereas `2026` may be a room and `03` a channel."""

    def holds(self, first: datetime, last: datetime) -> bool:
        return self.start <= first + SLACK and last - SLACK < self.end

    def posix(self, zone: str) -> tuple[float, float]:
        return min(instants(self.start, zone)), max(instants(self.end, zone))


class Filed(NamedTuple):
    """What the folders along a path say of the time."""

    fields: tuple[int, ...] = ()
    """Year, month, day, hour, minute and second, as far as they go."""
    readings: tuple[date | None, ...] = ()
    """See `readings_of`. Empty if the year came first."""
    period: Period | None = None
    """None unless the last folder adds to the time."""


def readings_of(match: re.Match[str]) -> tuple[date | None, ...]:
    """The days that an `OTHER_DATE` may mean, in the order usual for its form and then in the other."""
    a, b, c = (int(match[group]) for group in "abc")
    if c > 99:
        orders = [(c, b, a)] if match["mark"] == "." else [(c, a, b), (c, b, a)]
    elif len(match[0]) < 8:
        return ()
    else:
        orders = [(2000 + a, b, c), (2000 + c, b, a)][:: -1 if match["mark"] == "." else 1]
    return tuple(map(_day, orders))


def _day(fields: tuple[int, int, int]) -> date | None:
    try:
        return date(*fields)
    except ValueError:
        return None


@lru_cache(maxsize=4096)
def filed(folder: str) -> Filed:
    parent, slash, name = folder.rpartition("/")
    if not slash:
        return Filed()
    known, readings, above = filed(parent)
    unchanged, is_certain = Filed(known, readings), False
    if match := _YEAR_FIRST.fullmatch(name):
        fields, readings, is_certain = _numbers(match), (), bool(match[3])
    elif above and len(known) not in (3, 6) and re.fullmatch("[0-9]{1,2}", name):
        fields = (*known, int(name))
    elif len(known) >= 3 and (match := _TIME.fullmatch(name)):
        fields, is_certain = known[:3] + _numbers(match), not name.isdigit()
    elif (match := re.fullmatch(OTHER_DATE, name, re.ASCII)) and any(readings := readings_of(match)):
        fields, is_certain = next(filter(None, readings)).timetuple()[:3], True
    else:
        return unchanged
    try:
        start = datetime(*fields, *(1,) * (3 - len(fields)))  # type: ignore[arg-type]
    except ValueError:
        return unchanged
    if len(fields) <= 2:
        end = (start + timedelta(days=366 if len(fields) == 1 else 31)).replace(day=1)
    else:
        end = start + timedelta(seconds=(86400, 3600, 60, 0)[len(fields) - 3])
    if is_certain and len(fields) > 4:
        end = start  # a moment, such as when clips were saved, says nothing of what they hold
    return Filed(fields, readings, Period(start, end, len(fields), is_certain))


def _numbers(match: re.Match[str]) -> tuple[int, ...]:
    return tuple(int(field) for field in match.groups() if field)


def period_of(folder: str) -> Period | None:
    return filed(folder).period


def lineage(folder: str) -> list[str]:
    """The folder's ancestors from the top down, and itself."""
    return [folder[: slash.start()] for slash in re.finditer("/", folder)] + [folder]


def without_dates(folder: str, span: tuple[datetime, datetime] | None = None) -> str:
    """The path less its dates. Bare numbers count as dates only if they agree with the files' `span`."""
    names: list[str] = []
    depth = len(filed(folder).fields)
    for path in lineage(folder):
        name, period = path.rpartition("/")[2], period_of(path)
        is_filed_late = (
            period and span and period.depth <= 3 <= depth and span[1] < period.start < span[1] + _MONTH
        )
        if not (period and (period.is_certain or is_filed_late or (span and period.holds(*span)))):
            names.append(name if period else DAY_IN_NAME.sub("", name).lstrip("-_ ") or name)
        elif len(names[-1]) == 5 and names[-1] in (name[:5], name[-5:]):
            names.pop()  # a month such as 26-03, known only by the day within it
    return "/".join(names)
