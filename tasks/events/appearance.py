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
    one, other = _unmixed(first)[:, :, None], _unmixed(second)[:, None, :]
    luma = np.square((one[..., 0] - other[..., 0]) / LUMA_SIGMA)
    saturation = np.minimum(np.hypot(one[..., 1], one[..., 2]), np.hypot(other[..., 1], other[..., 2]))
    chroma = np.square(one[..., 1:] - other[..., 1:]).sum(axis=-1)
    chroma /= np.square(CHROMA_SIGMA + CHROMA_SHARE * saturation)
    luma[monochrome] *= INFRARED_LUMA_WEIGHT
    chroma[monochrome] = UNKNOWN_COLOUR / BAND_WEIGHTS.sum()
    return np.sqrt((luma + chroma).min(axis=(1, 2)) @ BAND_WEIGHTS)


def _unmixed(colours: np.ndarray) -> np.ndarray:
    """(n, coverages, bands, 3): log luma, and chroma as it would be at mid brightness."""
    seen, behind = colours[:, None, :, 0], colours[:, None, :, 1]
    own = behind + (seen - behind) / COVERAGES[:, None, None]
    luma = np.clip(own[..., :1], 0, 255) + 40
    return np.concatenate([np.log(luma), (own[..., 1:] - 128) * np.sqrt(150 / luma)], axis=-1)
