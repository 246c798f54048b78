"""What a subject looks like: an HSV histogram of each third of its height."""

from functools import cache

import numpy as np

BANDS = 3
HUES = 8
GREYS = np.array([15, 40, 70, 110, 160, 220])
"""The values at the middle of the bins for pixels that have no hue."""
BINS = len(GREYS) + 2 * HUES
"""Of a band: the greys, then each hue dark, then each hue bright."""
LOOKS = BANDS * BINS
_MOST_PIXELS = 900


@cache
def _shares() -> np.ndarray:
    """For each of 32³ YCrCb colours, its share in each bin. Hard bins would turn on the light."""
    import cv2  # which a search, reading only descriptors, has no time for

    luma, red, blue = np.mgrid[4:256:8, 66:192:4, 66:192:4].astype(np.uint8)
    rgb = cv2.cvtColor(np.stack([luma, red, blue], axis=-1).reshape(1, -1, 3), cv2.COLOR_YCrCb2RGB)
    hue, saturation, value = cv2.cvtColor(rgb.astype(np.float32), cv2.COLOR_RGB2HSV)[0].T
    coloured = np.clip((saturation * value - 10) / (12 + 0.12 * value), 0, 1)[:, None]
    greys = np.column_stack([np.interp(value, GREYS, own) for own in np.eye(len(GREYS))])
    centres = np.arange(HUES) * 360 / HUES
    hues = np.column_stack([np.interp(hue, centres, own, period=360) for own in np.eye(HUES)])
    bright = np.clip((value - 60) / 110, 0, 1)[:, None]
    shares = [greys * (1 - coloured), hues * coloured * (1 - bright), hues * coloured * bright]
    return np.hstack(shares).astype(np.float32)


def describe(crop: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The (LOOKS,) square roots of the histograms of a YCrCb crop's masked pixels, as uint8."""
    stride = max(1, round((np.count_nonzero(mask) / _MOST_PIXELS) ** 0.5))
    crop, mask = crop[::stride, ::stride], mask[::stride, ::stride]
    luma, red, blue = crop[mask].T.astype(np.intp)
    cells = (luma >> 3 << 10) + (red.clip(64, 191) - 64 >> 2 << 5) + (blue.clip(64, 191) - 64 >> 2)
    bands = np.nonzero(mask)[0] * BANDS // len(mask) == np.arange(BANDS)[:, None]
    counts = bands.astype(np.float32) @ _shares()[cells]
    counts += 0.02 * counts.sum(axis=0) + 1e-6  # an empty band looks like the rest
    return (255 * np.sqrt(counts / counts.sum(axis=1, keepdims=True))).astype(np.uint8).ravel()


def unit(looks: np.ndarray) -> np.ndarray:
    """Descriptors, or sums of them, scaled to length 1. Their distances are then Hellinger's, 0 to √2."""
    looks = np.asarray(looks, np.float32)
    return looks / (np.linalg.norm(looks, axis=-1, keepdims=True) + 1e-9)


def without_colour(looks: np.ndarray) -> np.ndarray:
    """`unit` descriptors as they would be under infrared, if that kept what is light and what is dark."""
    shares = np.square(unit(looks)).reshape(*looks.shape[:-1], BANDS, BINS)
    greys = shares[..., : len(GREYS)].copy()
    greys[..., 1:3] += shares[..., len(GREYS) : -HUES].sum(axis=-1, keepdims=True) / 2
    greys[..., 3:5] += shares[..., -HUES:].sum(axis=-1, keepdims=True) / 2
    return np.sqrt(greys).reshape(*looks.shape[:-1], BANDS * len(GREYS))
