"""Which dated folders a walk can leave out."""

import math
from collections.abc import Sequence

from mvsum.inputs.dated_folders import Period, lineage, period_of
from mvsum.inputs.layouts import Named

EVERYTHING = (-math.inf, math.inf)
BEGINNINGS = (-math.inf, -math.inf)
"""A span that holds nothing, so that only each archive's first folder is listed."""


class Pruner:
    """Learns from the first folders listed whether their dates bound their files, and in which zone.

    A folder may as well be named after the day of an export, or `03` after a channel, so none is left out
    until one of its kind has been seen to hold only files of its own period.
    """

    def __init__(self, span: tuple[float, float], zone: str) -> None:
        self.span = span
        self._zone = zone
        self._zones: dict[str, str | None] = {}

    def learn(self, folder: str, names: Sequence[Named | None]) -> None:
        """Take in what the names of a folder's videos say."""
        if self.span == EVERYTHING or not names:
            return
        starts = [named.start for named in names if named and named.start]
        offsets = {named.utc_offset_seconds for named in names if named}
        has_hours = all(named and named.above != folder for named in names)
        zone = self._zone if offsets == {None} else "UTC" if offsets == {0} else None
        for path in lineage(folder):
            if period := period_of(path):
                agrees = len(starts) == len(names) and period.holds(min(starts), max(starts))
                verdict = zone if agrees and (has_hours or not period.is_hour) else None
                if self._zones.setdefault(kind_of(path), verdict) != verdict:
                    self._zones[kind_of(path)] = None

    def bounds(self, folder: str) -> tuple[float, float] | None:
        """The POSIX span in which a folder's files start, if that is known."""
        period = period_of(folder)
        zone = self._zones.get(kind_of(folder)) if period else None
        return period.posix(zone) if period and zone else None

    def is_far(self, folder: str) -> bool:
        """Whether a folder lies outside the span, in whichever zone it may be named."""
        for path in lineage(folder):
            if (period := period_of(path)) and period.start < period.end:
                spans = [self.bounds(path) or period.posix(zone) for zone in (self._zone, "UTC")]
                if all(end <= self.span[0] or start >= self.span[1] for start, end in spans):
                    return True
        return False


def kind_of(folder: str) -> str:
    """Equal for folders whose paths differ only in their dates."""
    return "/".join(_part(path, period_of(path)) for path in lineage(folder))


def _part(path: str, period: Period | None) -> str:
    name = path.rpartition("/")[2]
    return name if period is None else "*" * max(len(name), 2)
