"""Which pixels of a frame belong to something that is not background, nor its sway, nor a shadow."""

import cv2
import numpy as np

from mvsum.tasks import rules
from mvsum.tasks.detection.light import ZERO, components, magnitude

SLIGHT, SURE = 1, 2


def foreground(
    pixels: np.ndarray, expected: np.ndarray, size: np.ndarray, threshold: np.ndarray, differs: np.ndarray
) -> np.ndarray:
    """(H, W): 0, SLIGHT or SURE.

    `pixels` differ from the relit background, `expected`, by `size`, which exceeds `threshold` where the
    uint8 mask `differs` is set.
    """
    weight = np.zeros_like(differs)
    left, top, width, height = cv2.boundingRect(differs)
    window = np.s_[max(top - 2, 0) : top + height + 2, max(left - 2, 0) : left + width + 2]
    pixels, expected, differs = pixels[window], expected[window], differs[window]
    where = np.nonzero(differs > 0)
    depth, limit = size[window][where].astype(np.float32), threshold[window][where]
    blob = components(differs)[1][where]
    typical = np.bincount(blob, depth**3) / (np.bincount(blob, depth**2) + 1)
    shadow = depth < rules.SHADOW_SHARE * typical[blob]
    doubted = where[0][shadow], where[1][shadow]
    shadow[shadow] = _could_be_shade(pixels[doubted], expected[doubted])

    sway = np.ones((2 * rules.SWAY_PIXELS + 1,) * 2, np.uint8)
    above, below = (
        cv2.subtract(pixels, cv2.dilate(expected, sway)),
        cv2.subtract(cv2.erode(expected, sway), pixels),
    )
    sure = (magnitude(cv2.max(above, below))[where] > 0.6 * limit) & (depth > 1.3 * limit)
    weight[window][where] = np.where(shadow, 0, np.where(sure, SURE, SLIGHT))
    return weight


def _could_be_shade(seen: np.ndarray, behind: np.ndarray) -> np.ndarray:
    """For (n, 3) pixels. Shade keeps a colour's hue. Its saturation is less sure, since cameras clip it."""
    (luma, red, blue), (was_luma, was_red, was_blue) = (seen - ZERO).T, (behind - ZERO).T
    gain, saturation = luma / was_luma, np.hypot(was_red, was_blue) + 1e-3
    along = (red * was_red + blue * was_blue) / saturation - gain * saturation
    across = (red * was_blue - blue * was_red) / saturation
    same_colour = (np.abs(across) < 6 + 0.15 * saturation) & (np.abs(along) < 6 + 0.7 * saturation)
    return same_colour & (gain > 0.55) & (gain < 1.3)
