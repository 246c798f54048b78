"""Which pixels of a camera are watched."""

from collections.abc import Sequence

import numpy as np

from mvsum.model.cameras import Region


def mask(include: Sequence[Region], ignore: Sequence[Region], height: int, width: int) -> np.ndarray:
    """(height, width) bool: true inside any `include` (everywhere, if none) and outside every `ignore`."""
    watched = np.full((height, width), not include)
    for region in include:
        watched |= _inside(region, height, width)
    for region in ignore:
        watched &= ~_inside(region, height, width)
    return watched


def _inside(region: Region, height: int, width: int) -> np.ndarray:
    """The pixels whose centre lies in the polygon, so that a region means the same at every size."""
    x = (np.arange(width) + 0.5) / width
    y = (np.arange(height)[:, None] + 0.5) / height
    inside = np.zeros((height, width), bool)
    for (x0, y0), (x1, y1) in zip(region, region[1:] + region[:1], strict=True):
        if y0 != y1:
            inside ^= ((y0 <= y) != (y1 <= y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return inside
