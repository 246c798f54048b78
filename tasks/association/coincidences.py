"""How much it says that two cameras' tracks look alike and are seen at about the same time."""

from dataclasses import dataclass

import numpy as np

from mvsum.tasks import rules
from mvsum.tasks.features.colours import unit, without_colour
from mvsum.tasks.solvers.proximity import gaussian
from mvsum.tasks.tables import pairs_within
from mvsum.tasks.tracking.tables import Tracks

TIMING_SIGMA = 0.65
LENGTH_SIGMA = 0.9
"""Seconds by which the middles, and the lengths, of one subject's tracks differ where views coincide."""
SHARES = np.array([0.05, 0.15, 0.4, 0.8])
"""How many of one camera's subjects another may see too."""
_NEVER_ALIKE = 0.85
_MOST_CAST = 0.3
"""A larger difference between two cameras' mean looks is one between their subjects."""
_ALWAYS_APART = 0.2
"""Another angle alone moves a subject's looks this far."""


@dataclass(frozen=True)
class Pairs:
    """Tracks of two cameras that are near enough in time to be one subject."""

    one: np.ndarray
    other: np.ndarray
    time: np.ndarray
    """The middle of the first camera's track."""
    lag: np.ndarray
    length: np.ndarray
    alike: np.ndarray
    """Likelihood ratios, for one subject against two, of their looks,"""
    as_long: np.ndarray
    """and of their lengths."""


def near_pairs(one: Tracks, other: Tracks, reach_seconds: float) -> Pairs:
    """Those that overlap in time, or would if either were moved by up to `reach_seconds`."""
    i, j = pairs_within(one.start, other.start, -reach_seconds, one.end - one.start + reach_seconds)
    k, m = pairs_within(other.start, one.start, reach_seconds - 1e-9, other.end - other.start + reach_seconds)
    i, j = np.append(i, m), np.append(j, k)
    lengths, other_lengths = one.end - one.start, other.end - other.start
    # What the lengths' agreement is worth depends on how much lengths vary at all.
    quartiles = np.percentile(np.concatenate([lengths, other_lengths]), [16, 84])
    spread = max(LENGTH_SIGMA, np.diff(quartiles)[0] / np.sqrt(2))
    gap = lengths[i] - other_lengths[j]
    as_long = spread / LENGTH_SIGMA * np.exp(-0.5 * np.square(gap) * (LENGTH_SIGMA**-2 - spread**-2))
    middles = (one.start + one.end)[i] / 2
    lag = (other.start + other.end)[j] / 2 - middles
    length = (lengths[i] + other_lengths[j]) / 2
    return Pairs(i, j, middles, lag, length, _alike(one, other, i, j), 0.1 + 0.9 * as_long)


def _alike(one: Tracks, other: Tracks, i: np.ndarray, j: np.ndarray) -> np.ndarray:
    """Equation 1 on their looks, over its mean for these cameras: where all look alike, that says nothing."""
    monochrome = one.monochrome[i] | other.monochrome[j]
    alike = np.empty(len(i))
    for rows, describe, width, usual in ((~monochrome, unit, 1, 0.05), (monochrome, without_colour, 3, 0.6)):
        if not rows.any():
            continue
        first, second = unit(describe(one.looks)), unit(describe(other.looks))
        # Cameras disagree on colour. What all of one's subjects share is its own, once it has seen enough.
        fewer = min(len(first), len(second))
        cast = (first.mean(axis=0) - second.mean(axis=0)) * max(fewer - 2, 0) / (fewer + 1)
        cast *= min(1, _MOST_CAST / (np.linalg.norm(cast) + 1e-9))
        difference = first[i[rows]] - second[j[rows]]
        apart = np.linalg.norm(difference - cast, axis=1)
        near = gaussian(np.maximum(apart - _ALWAYS_APART, 0), rules.ACROSS_LOOKS * width)
        # No cast turns a red coat blue, however unlike these cameras' other subjects are.
        beyond = np.maximum(np.linalg.norm(difference, axis=1) - _NEVER_ALIKE, 0)
        alike[rows] = near / ((near.sum() + 10 * usual) / (len(near) + 10))
        alike[rows] *= gaussian(beyond, rules.ACROSS_LOOKS / 3 * width)
    return alike


def chance_seconds(one: Tracks, other: Tracks) -> float:
    """The mean time from one track to the next in the busier camera."""
    seconds = max(one.end.max(), other.end.max()) - min(one.start.min(), other.start.min())
    return float(seconds / max(len(one.start), len(other.start)))
