"""A stream of frames, with random access to the stretch that the detector is working on."""

import itertools
from array import array
from collections.abc import Iterable

import numpy as np

from mvsum.tasks.shots.match import Texture, bars, mismatch

_RATE_FRAMES = 32  # the rate is measured on this many
_HIGHEST_RATE = 120.0  # bounds the frames held for slow-motion footage and for times that stand still
_TEXTURES_KEPT = 32


class Stream:
    """Frames by number. They are read when first asked for, and held until `forget` drops them."""

    def __init__(self, timed_frames: Iterable[tuple[float, np.ndarray]]) -> None:
        self.times = array("d")
        self._source = iter(timed_frames)
        self._held: list[np.ndarray] = []
        self._first_held = 0
        self._textures: dict[tuple[int, tuple[int, int]], Texture] = {}
        self._mismatches: dict[tuple[int, int], float] = {}
        self.has(_RATE_FRAMES)
        step_seconds = float(np.median(np.diff(self.times))) if len(self.times) > 1 else 0.0
        self._rate = 1 / max(step_seconds, 1 / _HIGHEST_RATE)

    def count(self, seconds: float, at_least: int = 1) -> int:
        """How many frames last this long."""
        return max(round(seconds * self._rate), at_least)

    def has(self, number: int) -> bool:
        if number >= len(self.times):
            for time, frame in itertools.islice(self._source, number + 1 - len(self.times)):
                self.times.append(time)
                self._held.append(np.array(frame, np.float32))
        return 0 <= number < len(self.times)

    def stack(self, start: int, stop: int) -> np.ndarray:
        """The frames of a half-open range, or as many of them as there are."""
        assert start >= self._first_held, "the frame was forgotten"
        self.has(stop - 1)
        return np.array(self._held[start - self._first_held : stop - self._first_held])

    def forget(self, before: int) -> None:
        if before > self._first_held:
            del self._held[: before - self._first_held]
            self._first_held = before
            self._mismatches.clear()

    def mismatch(self, first: int, second: int) -> float:
        """`match.mismatch` of two frames, which must be thumbnails and have been read."""
        if (first, second) not in self._mismatches:
            trim = bars(self._frame(first), self._frame(second))
            self._mismatches[first, second] = mismatch(
                self._texture(first, trim), self._texture(second, trim)
            )
        return self._mismatches[first, second]

    def _frame(self, number: int) -> np.ndarray:
        assert number >= self._first_held, "the frame was forgotten"
        return self._held[number - self._first_held]

    def _texture(self, number: int, trim: tuple[int, int]) -> Texture:
        texture = self._textures.pop((number, trim), None) or Texture(self._frame(number), trim)
        self._textures[number, trim] = texture  # the most recently used come last
        if len(self._textures) > _TEXTURES_KEPT:
            del self._textures[next(iter(self._textures))]
        return texture
