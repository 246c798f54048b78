"""Chooses which frames to sample, from their times alone."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

SLACK = 0.01
"""The share by which a gap may exceed the limit: 30 frames at 29.97 a second last 1.001 s."""

_GAPS_PER_RESTART = 10


class Chooser:
    """Keeps samples at most `gap_seconds` apart, as early in each group as that allows.

    A group is decoded only up to its last sample. Short groups are passed over while the next
    keyframe comes soon enough. That depends on earlier choices, so the choice restarts on a fixed
    grid, and reading from `restart_before(t)` gives the same samples from `t` on as reading it all.
    """

    def __init__(self, gap_seconds: float) -> None:
        self._limit = gap_seconds * (1 + SLACK)
        self._pitch = gap_seconds * _GAPS_PER_RESTART
        self._last = -math.inf

    def restart_before(self, seconds: float) -> float:
        return math.floor(max(seconds, 0.0) / self._pitch) * self._pitch

    def choose(self, times: Sequence[float], end: float) -> list[int]:
        """Indices into the ascending `times` of the next group, which lasts until `end`."""
        restarts = times[0] <= self.restart_before(end - 1e-7)
        if not restarts and times[0] > self._last >= end - self._limit:
            return []
        chosen = self._evened(times, self._latest_first(times, end)[::-1])
        self._last = times[chosen[-1]]
        return chosen

    def _latest_first(self, times: Sequence[float], end: float) -> list[int]:
        """The fewest samples, each as early as it can be."""
        chosen = []
        index = len(times)
        while index > 0:
            # A frame that is on display for longer than the limit is taken as it is.
            index = min(bisect_left(times, end - self._limit), index - 1)
            chosen.append(index)
            end = times[index]
        return chosen

    def _evened(self, times: Sequence[float], chosen: list[int]) -> list[int]:
        """As many samples with the same first and last, evenly spread if that keeps the limit."""
        if len(chosen) < 3:
            return chosen
        even = [round(chosen[-1] * place / (len(chosen) - 1)) for place in range(len(chosen))]
        return even if all(times[b] - times[a] <= self._limit for a, b in pairwise(even)) else chosen
