"""How unlike two subjects look, across cameras that differ in light, colour and background."""

import numpy as np

COVERAGES = np.array([1.0, 0.8, 0.62])
"""How much of a small subject's pixels may be the subject. The rest is that camera's background."""
CHROMA_SIGMA = 9.0
CHROMA_SHARE = 0.22
"""Saturated colours differ more between cameras than greys do."""
LUMA_SIGMA = 0.4
"""Of the logarithm of luma, which exposure shifts freely."""
INFRARED_LUMA_WEIGHT = 0.5
BAND_WEIGHTS = np.array([1.0, 0.5])
UNKNOWN_COLOUR = 0.8
"""The squared distance granted where infrared hides the colour: less than a mismatch, more than a match."""


def unlikeness(first: np.ndarray, second: np.ndarray, monochrome: np.ndarray) -> np.ndarray:
    """Distances, in standard deviations, between pairs of `Subjects.colours`, each (n, 2, 2, 3).

    `monochrome`, (n,), is true where either of a pair was seen without colour.
    """
    luma, red, blue, saturation = _unmixed(first)[:, :, None]
    other_luma, other_red, other_blue, other_saturation = _unmixed(second)[:, None]
    brightness = np.square((luma - other_luma) / LUMA_SIGMA) * np.where(monochrome, INFRARED_LUMA_WEIGHT, 1)
    chroma = np.square(red - other_red) + np.square(blue - other_blue)
    chroma /= np.square(CHROMA_SIGMA + CHROMA_SHARE * np.minimum(saturation, other_saturation))
    chroma[..., monochrome] = UNKNOWN_COLOUR / BAND_WEIGHTS.sum()
    return np.sqrt(BAND_WEIGHTS @ (brightness + chroma).min(axis=(0, 1)))


def _unmixed(colours: np.ndarray) -> np.ndarray:
    """(4, coverages, bands, n): log luma, then chroma as it would be at mid brightness, and its size.

    The long axis is last, since NumPy is slow along short ones.
    """
    seen, behind = np.ascontiguousarray(colours.transpose(2, 3, 1, 0))[:, :, None]
    own = behind + (seen - behind) / COVERAGES[:, None, None]
    luma = np.clip(own[0], 0, 255) + 40
    red, blue = (own[1:] - 128) * np.sqrt(150 / luma)
    return np.stack([np.log(luma), red, blue, np.sqrt(red * red + blue * blue)])
