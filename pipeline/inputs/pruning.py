"""Which dated folders a walk can leave out."""

import math
from collections.abc import Sequence
from datetime import timedelta

from mvsum.inputs.dated_folders import lineage, period_of
from mvsum.inputs.layouts import Named

EVERYTHING = (-math.inf, math.inf)
BEGINNINGS = (-math.inf, -math.inf)
"""A span that holds nothing, so that only each archive's first folder is listed."""
_SLACK_SECONDS = 60
"""A recorder that keeps the moments before a trigger files them under the trigger's hour."""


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
        timed = [named for named in names if named and named.start]
        starts = [named.start for named in timed if named.start]
        offsets = {named.utc_offset_seconds for named in timed}
        zone = self._zone if offsets == {None} else "UTC" if offsets == {0} else None
        has_hours = all(named.above != folder for named in timed)
        slack = timedelta(seconds=_SLACK_SECONDS)
        for path in lineage(folder):
            if period := period_of(path):
                agrees = zone and period.holds(min(starts) + slack, max(starts) - slack)
                verdict = zone if agrees and (has_hours or not period.is_hour) else None
                if self._zones.setdefault(_kind(path), verdict) != verdict:
                    self._zones[_kind(path)] = None

    def is_before(self, folder: str) -> bool:
        """Whether all of a folder's files are known to start before the span."""
        return self._bounds(folder)[1] <= self.span[0]

    def is_after(self, folder: str) -> bool:
        return -math.inf < self._bounds(folder)[0] >= self.span[1] + _SLACK_SECONDS

    def _bounds(self, folder: str) -> tuple[float, float]:
        period = period_of(folder)
        zone = self._zones.get(_kind(folder)) if period else None
        return period.posix(zone) if period and zone else EVERYTHING

    def seems_outside(self, folder: str) -> bool:
        """Whether a folder's path puts it outside the span, be its dates local or in UTC."""
        for path in lineage(folder):
            period, known = period_of(path), self._zones.get(_kind(path))
            if period and (known or period.is_certain) and period.start < period.end:
                spans = [period.posix(zone) for zone in ([known] if known else [self._zone, "UTC"])]
                if all(end <= self.span[0] or start >= self.span[1] for start, end in spans):
                    return True
        return False


def _kind(folder: str) -> str:
    """Equal for folders whose paths differ only in their dates."""
    names = [(path.rpartition("/")[2], period_of(path)) for path in lineage(folder)]
    return "/".join("*" * max(len(name), 2) if period else name for name, period in names)
