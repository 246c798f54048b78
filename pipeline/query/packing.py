"""When each subject of a synopsis sets off, so that they seldom cover each other.

This minimizes the collision cost of Pritch, Rav-Acha and Peleg (2008), by moving one event at a time.
"""

import bisect
import itertools
import math
from collections.abc import Sequence

import numpy as np

from mvsum.tasks.boxes import areas, intersections

STEP_SECONDS = 0.2
USUALLY_COVERED, MOST_COVERED = 0.08, 0.2
"""The share of an event's boxes, over its stay, that others' may cover: on average, and at worst."""
WAVE_EVENTS = 24
"""Events set off in waves of up to this many, in time order. More cannot be followed at once."""
_SWEEPS = 4


def pack(paths: Sequence[np.ndarray]) -> list[int]:
    """The first step of each path: (subjects, steps, 4) boxes, all zero while a subject is not there."""
    lengths, starts = np.array([path.shape[1] for path in paths]), np.zeros(len(paths), int)
    opening = 0
    for wave in np.array_split(np.arange(len(paths)), math.ceil(len(paths) / WAVE_EVENTS)):
        staying = np.flatnonzero((starts + lengths)[: wave[0]] > opening)
        placed = _Wave([paths[n] for n in (*staying, *wave)], starts[staying] - opening).shortest()
        starts[wave] = opening + placed[len(staying) :]
        opening = int(np.median((starts + lengths)[wave]))
    return starts.tolist()


class _Wave:
    """Paths to place from step 0 on. The first of them stay from the wave before, and have `fixed` starts."""

    def __init__(self, paths: Sequence[np.ndarray], fixed: np.ndarray) -> None:
        self._fixed, self._lengths = fixed, np.array([path.shape[1] for path in paths])
        self._reach = reach = int(self._lengths.max())
        shared = np.zeros((len(paths), len(paths), 2 * reach + 1))
        for one, other in itertools.combinations(range(len(paths)), 2):
            if other >= len(fixed):
                shared[one, other] = _shared(paths[one], paths[other], reach)
                shared[other, one] = shared[one, other, ::-1]
        # Either of two may be the one behind, so each is charged half.
        sizes = np.array([areas(path).sum() + 1e-9 for path in paths])
        self._covers = shared / 2 / sizes[:, None, None]
        self._costs = self._covers + shared / 2 / sizes[:, None]

    def _index(self, lags: np.ndarray) -> np.ndarray:
        return np.clip(lags, -self._reach, self._reach) + self._reach

    def within(self, steps: int) -> np.ndarray:
        """Starts at which all have ended after that many steps."""
        count, every = len(self._fixed), np.arange(len(self._lengths))
        starts = np.append(self._fixed, np.full(len(every) - count, -2 * self._reach))  # off stage
        for one in np.tile(count + np.argsort(-self._lengths[count:], kind="stable"), _SWEEPS):
            lags = np.arange(steps - self._lengths[one] + 1) - starts[:, None]
            starts[one] = self._costs[one, every[:, None], self._index(lags)].sum(axis=0).argmin()
        return starts

    def _is_clear(self, starts: np.ndarray) -> bool:
        lags = self._index(starts[:, None] - starts)
        covered = np.take_along_axis(self._covers, lags[..., None], axis=2).sum(axis=(1, 2))
        return bool(covered[len(self._fixed) :].mean() <= USUALLY_COVERED and covered.max() <= MOST_COVERED)

    def shortest(self) -> np.ndarray:
        options = range(self._lengths[len(self._fixed) :].max(), self._lengths.sum() + 1)
        first = bisect.bisect(options[:-1], False, key=lambda steps: self._is_clear(self.within(steps)))
        return self.within(options[first])


def _shared(path: np.ndarray, other: np.ndarray, reach: int) -> np.ndarray:
    """Their common area, summed over time, if `path` sets off from -`reach` to `reach` steps later."""
    area = intersections(path[:, None, :, None], other[None, :, None]).sum(axis=(0, 1))
    lags = np.arange(area.shape[1]) - np.arange(area.shape[0])[:, None]
    return np.bincount((lags + reach).ravel(), area.ravel(), 2 * reach + 1)
