"""One camera's readable footage as if its files were spliced, with the gaps left out."""

import bisect
import itertools
from dataclasses import dataclass

from mvsum.outputs.scope import TINY_SECONDS, Scope, clipped, tidy
from mvsum.result import PlacedClip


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


class Reel:
    """Converts between a camera's clock and positions: seconds of selected footage so far."""

    def __init__(self, scope: Scope, camera: int) -> None:
        covered = scope.covered(camera)
        starts, ends = [span[0] for span in covered], [span[1] for span in covered]
        self._pieces: list[Piece] = []
        reached = scope.windows[camera][0]
        for clip in scope.result.footage(camera).clips:
            # Where files overlap, the earlier one plays to its end.
            low, high = max(clip.start, reached), clip.start + clip.seconds
            near = covered[bisect.bisect_right(ends, low) : bisect.bisect_left(starts, high)]
            for start, end in clipped(near, (low, high)):
                if end - start > TINY_SECONDS:
                    self._pieces.append(Piece(camera, clip, start, end))
                    reached = end
        self._starts = [piece.start for piece in self._pieces]
        self._positions = [0.0, *itertools.accumulate(piece.seconds for piece in self._pieces)]

    def position(self, time: float) -> float:
        index = bisect.bisect_right(self._starts, time) - 1
        if index < 0:
            return 0.0
        return min(self._positions[index] + time - self._starts[index], self._positions[index + 1])

    def between_positions(self, low: float, high: float) -> list[Piece]:
        pieces = []
        last = min(bisect.bisect_left(self._positions, high), len(self._pieces))
        for index in range(max(bisect.bisect_right(self._positions, low) - 1, 0), last):
            whole, position = self._pieces[index], self._positions[index]
            start = tidy(whole.start + max(low - position, 0.0))
            end = tidy(min(whole.start + high - position, whole.end))
            if end - start > 2 * TINY_SECONDS:
                pieces.append(Piece(whole.camera, whole.clip, start, end))
        return pieces

    def between(self, start: float, end: float) -> list[Piece]:
        return self.between_positions(self.position(start), self.position(end))
