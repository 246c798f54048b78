"""What is drawn into a camera's picture besides the scene and its people."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

Draw = Callable[[np.ndarray, float], None]
"""Changes an RGB picture in place, given the time."""
GAIN_UNIT = 64
"""Gains are applied as 8-bit pictures in which this means 1."""


@dataclass(frozen=True)
class Overlay:
    draw: Draw
    spans: Sequence[tuple[float, float]] = ((-math.inf, math.inf),)
    """It is drawn only within these, which are half-open."""
    behind: bool = False
    """People pass in front of it."""

    def is_on(self, time: float) -> bool:
        return any(start <= time < end for start, end in self.spans)


def relight(picture: np.ndarray, gain: np.ndarray) -> None:
    """Multiply by a map of gains up to 4, (h, w) or (h, w, 3), which is stretched over the picture."""
    levels = cv2.resize(cv2.convertScaleAbs(gain, alpha=GAIN_UNIT), picture.shape[1::-1])
    colour = levels if levels.ndim == 3 else cv2.cvtColor(levels, cv2.COLOR_GRAY2RGB)
    cv2.multiply(picture, colour, dst=picture, scale=1 / GAIN_UNIT)


def veil(picture: np.ndarray, opacity: np.ndarray) -> None:
    """Whiten by an 8-bit map of the picture's size."""
    cv2.add(
        picture, cv2.multiply(~picture, cv2.cvtColor(opacity, cv2.COLOR_GRAY2RGB), scale=1 / 255), dst=picture
    )


def smooth_noise(shape: tuple[int, int], cell: float, rng: np.random.Generator) -> np.ndarray:
    """Rows by columns of about unit deviation, with features of `cell` pixels."""
    coarse = rng.standard_normal([math.ceil(side / cell) + 1 for side in shape], np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def episodes(
    seconds: float, every: float, lasting: float, rng: np.random.Generator
) -> list[tuple[float, float]]:
    """Spans of `lasting` seconds that do not overlap: about one in `every` seconds, and at least one."""
    count = max(1, round(seconds / every))
    slot = seconds / count
    starts = np.arange(count) * slot + rng.uniform(0.1, 0.9, count) * max(slot - lasting, 0)
    return [(start, start + lasting) for start in starts.tolist()]


def progress(spans: Sequence[tuple[float, float]], time: float) -> tuple[int, float]:
    """Which span holds `time`, and the share of it that has passed."""
    return next(
        (n, (time - start) / (end - start)) for n, (start, end) in enumerate(spans) if start <= time < end
    )
