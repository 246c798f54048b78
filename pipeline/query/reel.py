"""One camera's readable footage as if its files were spliced, with the gaps left out."""

import bisect
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mvsum.model.result import PlacedClip
from mvsum.model.scope import Scope, file_at, tidy
from mvsum.model.spans import TINY_SECONDS


@dataclass(frozen=True, slots=True)
class Piece:
    """A half-open span of one clip, on its camera's clock."""

    camera: int
    clip: PlacedClip
    start: float
    end: float

    @property
    def seconds(self) -> float:
        return self.end - self.start

    @property
    def file_start(self) -> float:
        return max(tidy(self.start - self.clip.start), 0.0)

    @property
    def file_end(self) -> float:
        return tidy(self.end - self.clip.start)

    def by_file(self) -> Iterator[tuple[str, float, "Piece"]]:
        """Each file, the time in it and its share of the piece. In a sequence, each picture is a file."""
        clip = self.clip
        if not clip.source.images:
            yield clip.source.path, self.file_start, self
            return
        rate = clip.source.rate
        first, last = (self.file_start + TINY_SECONDS) * rate, (self.file_end - TINY_SECONDS) * rate
        for index in range(math.floor(first), math.ceil(last)):
            start, end = clip.start + index / rate, clip.start + (index + 1) / rate
            part = Piece(self.camera, clip, max(start, self.start), min(end, self.end))
            yield file_at(clip, index / rate), 0.0, part


class Reel:
    """Converts between a camera's clock and positions: seconds of selected footage so far."""

    def __init__(self, scope: Scope, camera: int) -> None:
        self._camera, self._clips = camera, scope.result.footage(camera).clips
        starts = np.array([clip.start for clip in self._clips])
        # Where files overlap, the earlier one plays to its end.
        ends = np.maximum.accumulate(starts + [clip.seconds for clip in self._clips])
        covered = np.ravel(scope.covered(camera))
        edges = np.unique(np.concatenate([starts[starts >= np.r_[-np.inf, ends[:-1]]], ends, covered]))
        middles = (edges[:-1] + edges[1:]) / 2
        clip = np.searchsorted(ends, middles)
        in_file = np.r_[starts, np.inf][clip] <= middles
        kept = in_file & (np.searchsorted(covered, middles) % 2 == 1) & (np.diff(edges) > TINY_SECONDS)
        self._starts: list[float] = edges[:-1][kept].tolist()
        self._ends: list[float] = edges[1:][kept].tolist()
        self._clip: list[int] = clip[kept].tolist()
        self._positions: list[float] = [0.0, *np.cumsum(np.diff(edges)[kept]).tolist()]

    def position(self, time: float) -> float:
        index = bisect.bisect_right(self._starts, time) - 1
        if index < 0:
            return 0.0
        return min(self._positions[index] + time - self._starts[index], self._positions[index + 1])

    def between_positions(self, low: float, high: float) -> list[Piece]:
        pieces = []
        last = min(bisect.bisect_left(self._positions, high), len(self._starts))
        for index in range(max(bisect.bisect_right(self._positions, low) - 1, 0), last):
            to_time = self._starts[index] - self._positions[index]
            start = tidy(max(low + to_time, self._starts[index]))
            end = tidy(min(high + to_time, self._ends[index]))
            if end - start > 2 * TINY_SECONDS:
                pieces.append(Piece(self._camera, self._clips[self._clip[index]], start, end))
        return pieces

    def between(self, start: float, end: float) -> list[Piece]:
        return self.between_positions(self.position(start), self.position(end))
