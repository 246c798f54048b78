"""Smooth drawing on an RGB picture, in units of one's choice."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

Colour = tuple[float, ...]
Point = tuple[float, float]
SUBPIXEL_BITS = 4


def shaded(colour: Colour, gain: float) -> Colour:
    return tuple(min(255.0, channel * gain) for channel in colour)


@dataclass(frozen=True)
class Pen:
    picture: np.ndarray
    scale: Point
    """Pixels to a unit, across and down. Thicknesses and radii use the second."""
    origin: Point = (0.0, 0.0)
    """In pixels."""

    def _fixed(self, x: float, y: float) -> tuple[int, int]:
        across, down = self.origin[0] + x * self.scale[0], self.origin[1] + y * self.scale[1]
        return round((across - 0.5) * 2**SUBPIXEL_BITS), round((down - 0.5) * 2**SUBPIXEL_BITS)

    def polygon(self, corners: Sequence[Point], colour: Colour) -> None:
        """A convex one."""
        fixed = np.array([self._fixed(*corner) for corner in corners], np.int32)
        cv2.fillConvexPoly(self.picture, fixed, colour, cv2.LINE_AA, SUBPIXEL_BITS)

    def box(self, left: float, top: float, right: float, bottom: float, colour: Colour) -> None:
        self.polygon([(left, top), (right, top), (right, bottom), (left, bottom)], colour)

    def line(self, start: Point, end: Point, thickness: float, colour: Colour) -> None:
        pixels = max(1, round(thickness * self.scale[1] - 0.5))
        cv2.line(
            self.picture, self._fixed(*start), self._fixed(*end), colour, pixels, cv2.LINE_AA, SUBPIXEL_BITS
        )

    def oval(self, centre: Point, radius: float, colour: Colour, flatness: float = 1.0) -> None:
        across = radius * self.scale[1] * 2**SUBPIXEL_BITS
        axes = (round(across), round(across * flatness))
        cv2.ellipse(
            self.picture, self._fixed(*centre), axes, 0, 0, 360, colour, -1, cv2.LINE_AA, SUBPIXEL_BITS
        )
