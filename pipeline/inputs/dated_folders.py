"""Folders named after a year, month, day or hour."""

import re
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from mvsum.model.zones import instants

_DATE = re.compile(r"((?:19|20)\d\d)(?:[-_.]?(\d\d)(?:[-_.]?(\d\d)(?:[-_T ]?(\d\d)([-_.:\d]{2,6})?)?)?)?")


class Period(NamedTuple):
    """The half-open span that a folder's name stands for, with no zone."""

    start: datetime
    end: datetime
    is_hour: bool
    is_certain: bool
    """A whole date can be nothing else, whereas `2026` may be a room and `03` a channel."""

    def holds(self, first: datetime, last: datetime) -> bool:
        return self.start <= first and last < self.end

    def posix(self, zone: str) -> tuple[float, float]:
        return min(instants(self.start, zone)), max(instants(self.end, zone))


@lru_cache(maxsize=4096)
def _read(folder: str) -> tuple[tuple[int, ...], Period | None]:
    """The date so far (year, month, day, hour), and the period if the last folder adds to it."""
    parent, slash, name = folder.rpartition("/")
    if not slash:
        return (), None
    known, parent_period = _read(parent)
    if date := _DATE.fullmatch(name):
        fields = tuple(int(field) for field in date.groups()[:4] if field)
    elif (len(known) == 3 and re.fullmatch("[0-9]{2}", name)) or (
        len(known) < 3 and parent_period and re.fullmatch("[0-9]{1,2}", name)
    ):
        fields = (*known, int(name))
    else:
        return known, None
    try:
        start = datetime(*fields, *(1,) * (3 - len(fields)))  # type: ignore[arg-type]
    except ValueError:
        return known, None
    if len(fields) == 1:
        end = start.replace(year=start.year + 1)
    elif len(fields) == 2:
        end = (start + timedelta(days=31)).replace(day=1)
    else:
        end = start + timedelta(hours=24 if len(fields) == 3 else 1)
    if date and date[5]:
        end = start  # a moment, such as when clips were saved, says nothing of what they hold
    return fields, Period(start, end, len(fields) == 4, bool(date and date[3]))


def period_of(folder: str) -> Period | None:
    return _read(folder)[1]


def lineage(folder: str) -> list[str]:
    """The folder's ancestors from the top down, and itself."""
    return [folder[: slash.start()] for slash in re.finditer("/", folder)] + [folder]


def without_dates(folder: str, span: tuple[datetime, datetime] | None = None) -> str:
    """The path less its dates. Bare numbers count as dates only if they agree with the files' `span`."""

    def is_date(path: str) -> bool:
        period = period_of(path)
        return period is not None and (period.is_certain or (span is not None and period.holds(*span)))

    return "/".join(path.rpartition("/")[2] for path in lineage(folder) if not is_date(path))
