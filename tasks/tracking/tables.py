"""The tables of tracks and of their boxes."""

from dataclasses import dataclass

import numpy as np

SURE = 0.5
"""The score from which a track is a subject."""


@dataclass(frozen=True)
class Tracks:
    """One row for each stay of one subject in one camera. Times are on that camera's clock."""

    camera: np.ndarray
    start: np.ndarray
    end: np.ndarray
    time: np.ndarray
    """Of its best frame."""
    box: np.ndarray
    """(n, 4): in that frame, as fractions of the picture."""
    quality: np.ndarray
    """Of that frame: about its height in the source's pixels, if it is whole and alone."""
    score: np.ndarray
    """From 0 to 1. Under SURE it is doubtful, and no subject."""
    looks: np.ndarray
    """(n, LOOKS), by `colours.describe`."""
    monochrome: np.ndarray
    heading: np.ndarray
    """(n, 2): from where it came to where it went, in fractions of the picture, right and down."""
    pace: np.ndarray
    """Its own heights a second, while it moves."""
    straightness: np.ndarray
    """The distance that it gets, as a share of the way that it goes."""
    height: np.ndarray
    foot: np.ndarray
    """Its usual height, and how far down the picture it then stands, as fractions of the picture."""


@dataclass(frozen=True)
class Boxes:
    """One row for each frame in which a track is detected, by track and then by time."""

    track: np.ndarray
    """A row of `Tracks`; in a store, its id."""
    camera: np.ndarray
    start: np.ndarray
    end: np.ndarray
    """The frame is on display from `start` up to `end`."""
    box: np.ndarray
    quality: np.ndarray
