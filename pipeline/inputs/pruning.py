"""Which dated folders a walk can leave out."""

import math
from collections.abc import Sequence
from datetime import UTC

from mvsum.inputs.dated_folders import SLACK, lineage, period_of
from mvsum.inputs.path_times import Reading
from mvsum.model.zones import instants

EVERYTHING = (-math.inf, math.inf)
BEGINNINGS = (-math.inf, -math.inf)
"""A span that holds nothing, so that only each archive's first folder is listed."""


class Pruner:
    """Learns from the first folders listed whether their dates bound their files, and in which zone.

    Any one folder may be named after the day a card was emptied, or `03` after a channel. So folders are
    left out only where the files of their kind take that part of their time from the folder alone.
    """

    def __init__(self, span: tuple[float, float], zone: str) -> None:
        self.span = span
        self._zone = zone
        self._zones: dict[str, str | None] = {}

    def learn(self, folder: str, names: Sequence[Reading]) -> None:
        """Take in what the names of a folder's videos say."""
        if self.span == EVERYTHING or not names:
            return
        starts = [says.start for says in names if says.start]
        depth = min(0 if says.days else says.filed_depth for says in names)
        zones = {self._zone_of(says) for says in {says.utc_offset_seconds: says for says in names}.values()}
        zone = zones.pop() if len(zones) == 1 else None
        for path in lineage(folder):
            if period := period_of(path):
                verdict = zone if period.depth <= depth and period.holds(min(starts), max(starts)) else None
                if self._zones.setdefault(_kind(path), verdict) != verdict:
                    self._zones[_kind(path)] = None

    def _zone_of(self, says: Reading) -> str | None:
        if says.utc_offset_seconds is None or says.start is None:
            return self._zone
        moment = says.start.replace(tzinfo=UTC).timestamp() - says.utc_offset_seconds
        return (
            "UTC"
            if not says.utc_offset_seconds
            else self._zone
            if moment in instants(says.start, self._zone)
            else None
        )

    def is_before(self, folder: str) -> bool:
        """Whether all of a folder's files are known to start before the span."""
        return self._bounds(folder)[1] <= self.span[0]

    def is_after(self, folder: str) -> bool:
        return -math.inf < self._bounds(folder)[0] >= self.span[1] + SLACK.total_seconds()

    def _bounds(self, folder: str) -> tuple[float, float]:
        period = period_of(folder)
        zone = self._zones.get(_kind(folder)) if period else None
        return period.posix(zone) if period and zone else EVERYTHING

    def seems_outside(self, folder: str) -> bool:
        """Whether a folder's path puts it outside the span, be its dates local or in UTC."""
        for path in lineage(folder):
            period, known = period_of(path), self._zones.get(_kind(path))
            is_untried = _kind(path) not in self._zones
            if period and (known or (is_untried and period.is_certain)) and period.start < period.end:
                spans = [period.posix(zone) for zone in ([known] if known else [self._zone, "UTC"])]
                if all(end <= self.span[0] or start >= self.span[1] for start, end in spans):
                    return True
        return False


def _kind(folder: str) -> str:
    """Equal for folders whose paths differ only in their dates."""
    names = [(path.rpartition("/")[2], period_of(path)) for path in lineage(folder)]
    return "/".join("*" * max(len(name), 2) if period else name for name, period in names)
