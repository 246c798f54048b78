"""The word for a subject's main colour, from its `colours.describe` histograms."""

import numpy as np

from mvsum.tasks.features.colours import BANDS, BINS, GREYS, HUES

COLOURS = ("black", "grey", "white", "red", "orange", "yellow", "green", "blue", "purple", "pink", "brown")
"""The basic colour terms of Berlin and Kay (1969)."""
OTHER_NAMES = {
    "gray": "grey",
    "silver": "grey",
    "navy": "blue",
    "tan": "brown",
    "beige": "brown",
    "violet": "purple",
}

_BAND_WEIGHTS = np.array([0.35, 0.55, 0.1])
"""People are known by what they wear above the waist, and a car's lowest third is wheels and shadow."""
_SHADES = np.array([[1, 1, 0.55, 0, 0, 0], [0, 0, 0.45, 1, 0.75, 0], [0, 0, 0, 0, 0.25, 1]])
"""The share of each of GREYS that is black, grey and white."""
_HUE_NAMES = {
    14: ("red", "red"),
    42: ("brown", "orange"),
    68: ("brown", "yellow"),
    190: ("green", "green"),
    255: ("blue", "blue"),
    305: ("purple", "purple"),
    338: ("purple", "pink"),
    361: ("red", "red"),
}
"""Of the hues up to each angle: when dark, and when bright."""


def name_colours(looks: np.ndarray) -> np.ndarray:
    """For (n, LOOKS) descriptors or sums of them, an index into COLOURS: that of the largest share."""
    shares = _BAND_WEIGHTS @ np.square(looks, dtype=np.float32).reshape(-1, BANDS, BINS)
    greys, dark, bright = np.split(shares, [len(GREYS), len(GREYS) + HUES], axis=1)
    hues, rows = dark + bright, np.arange(len(shares))[:, None]
    # A hue is shared between the two bins beside it, so their balance gives its angle back.
    pair = ((hues + np.roll(hues, -1, axis=1)).argmax(axis=1)[:, None] + [0, 1]) % HUES
    share = hues[rows, pair].sum(axis=1) + 1e-9
    angle = (pair[:, 0] + hues[rows, pair][:, 1] / share) * 360 / HUES
    is_bright = bright[rows, pair].sum(axis=1) > 0.85 * share
    names = np.array([[COLOURS.index(name) for name in both] for both in _HUE_NAMES.values()])
    named = names[np.searchsorted(list(_HUE_NAMES), angle), is_bright.astype(int)]
    shades = greys @ _SHADES.T
    return np.where(share > shades.max(axis=1), named, shades.argmax(axis=1))
