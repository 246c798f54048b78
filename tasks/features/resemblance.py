"""How much subjects look alike, though each camera sees colours in its own way."""

import numpy as np

from mvsum.tasks.features.colours import unit
from mvsum.tasks.tables import groups

_PRIOR_TRACKS = 5
"""A camera's mean counts for half once it has seen this many. That of a few is mostly their own clothes."""


def centred(descriptors: np.ndarray, camera: np.ndarray) -> np.ndarray:
    """(n, d) descriptors less the mean of their `camera`, at length 1. Their products are resemblances.

    >>> red, blue, cast = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 2]])
    >>> seen = centred(np.array([red, blue] * 20 + [red + cast, blue + cast] * 20), np.repeat([0, 1], 40))
    >>> bool(seen[0] @ seen[40] > 0.9 > 0 > seen[0] @ seen[41])
    True
    """
    own = unit(descriptors)
    own -= own.sum(axis=0) / (len(own) + _PRIOR_TRACKS)
    for rows in groups(camera):
        own[rows] -= own[rows].sum(axis=0) / (len(rows) + _PRIOR_TRACKS)
    return unit(own)


def pooled(descriptors: np.ndarray, owner: np.ndarray, count: int) -> np.ndarray:
    """(count, d): the mean direction of each owner's descriptors; zeros for one that has none."""
    sums = np.zeros((count, descriptors.shape[1]), np.float32)
    np.add.at(sums, owner, descriptors)
    return unit(sums)
