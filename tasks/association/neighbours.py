"""Which pairs of cameras are worth comparing, so that the work grows with cameras, not with their pairs."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
from scipy import sparse

from mvsum.tasks.features.colours import unit
from mvsum.tasks.tracking.tables import Tracks

MOST_NEIGHBOURS = 8
"""A camera is compared with this many. More that see one subject are joined through each other."""
_BIN_SECONDS = 5.0
_DIMENSIONS = 6


def find_neighbours(
    tracks: Tracks, stated: Mapping[tuple[int, int], bool], reach_seconds: float
) -> list[tuple[int, int]]:
    """Pairs of cameras, the lower first: those `stated` to overlap, and the likeliest of the unstated.

    Those see look-alikes at the same times, at some lag of up to `reach_seconds`.
    """
    cameras, row = np.unique(tracks.camera, return_inverse=True)
    if len(cameras) <= MOST_NEIGHBOURS + 1:
        return [pair for pair in combinations(cameras.tolist(), 2) if stated.get(pair, True)]
    looks = unit(tracks.looks)
    looks -= looks.mean(axis=0)
    sketch = np.column_stack(
        [looks @ np.linalg.eigh(looks.T @ looks)[1][:, -_DIMENSIONS:], np.full(len(row), 0.2)]
    )
    bins = ((tracks.start + tracks.end) / 2 - tracks.start.min()) // _BIN_SECONDS
    lags, width = int(reach_seconds // _BIN_SECONDS), sketch.shape[1]

    def binned(lag: int) -> sparse.csr_array:
        columns = ((bins + lags + lag)[:, None] * width + np.arange(width)).astype(np.int64).ravel()
        shape = len(cameras), (int(bins.max()) + 2 * lags + 3) * width
        return sparse.csr_array((sketch.ravel(), (np.repeat(row, width), columns)), shape)

    both = (binned(0) + binned(1)).T.tocsr()
    alike = np.max(
        [((binned(lag) + binned(lag + 1)) @ both).toarray() for lag in range(-lags, lags + 1)], axis=0
    )
    alike /= np.sqrt(np.outer(alike.diagonal(), alike.diagonal()))
    np.fill_diagonal(alike, -np.inf)
    names, known = cameras.tolist(), {camera: index for index, camera in enumerate(cameras.tolist())}
    for (a, b), _ in stated.items():
        if a in known and b in known:
            alike[known[a], known[b]] = alike[known[b], known[a]] = -np.inf
    nearest = np.argsort(-alike, axis=1, kind="stable")[:, :MOST_NEIGHBOURS].tolist()
    pairs = {
        (names[min(a, b)], names[max(a, b)]) for a, own in enumerate(nearest) for b in own if alike[a, b] > 0
    }
    return sorted(
        pairs | {(a, b) for (a, b), overlap in stated.items() if overlap and a in known and b in known}
    )
