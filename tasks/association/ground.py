"""Evidence from place: feet that two overlapping views see at once obey one homography."""

from collections.abc import Sequence

import cv2
import numpy as np

from mvsum.tasks import rules
from mvsum.tasks.boxes import at_times, sides
from mvsum.tasks.tracking.tables import Boxes

FEWEST_PAIRS = 5
"""A homography fits any two straight walks, and by luck a few more."""
_MOST_PAIRS, _POINTS_A_PAIR, _MOST_POINTS = 300, 60, 1500
_LEAST_SPREAD = 0.012
_CHANCE_SECONDS = 2.5


def ground_odds(
    ones: Sequence[Boxes], others: Sequence[Boxes], odds: np.ndarray, are_related: bool
) -> np.ndarray | None:
    """A likelihood ratio for each pair of tracks, or None if the views show no common ground.

    Times are on the shared timeline. `odds` are the pairs' by looks and timing, and say where to look.
    Unless the cameras `are_related` already, the ground must beat what chance gives.
    """
    feet = [_feet(one, other, 0) for one, other in zip(ones, others, strict=True)]
    counts = np.array([len(own) for own in feet])
    likely = [
        row
        for row in np.argsort(-odds * np.minimum(counts, 8))[:_MOST_PAIRS]
        if odds[row] > 0.05 and counts[row] > 2
    ]
    if len(likely) < FEWEST_PAIRS or (homography := _fit([feet[row] for row in likely])) is None:
        return None
    fits = np.array([_fitting(homography, own).sum() for own in feet])
    share = (fits + 0.35) / (counts + 1)
    if np.count_nonzero((share > 0.6) & (counts > 3) | (fits >= 12)) < FEWEST_PAIRS:
        return None
    # Everyone on one line, at one pace, fits some homography between any two cameras.
    fitted = np.concatenate([own[_fitting(homography, own), :, :2] for own in feet])
    if min(np.linalg.eigvalsh(np.cov(fitted[:, view].T))[0] for view in (0, 1)) < _LEAST_SPREAD**2:
        return None
    if not are_related:
        # The same tracks, out of step, show how much of this any two views of these walkers would give.
        late = [_feet(ones[row], others[row], _CHANCE_SECONDS * (-1) ** row) for row in likely]
        if (rival := _fit(late)) is not None and fits[likely].sum() < 1.5 * sum(
            _fitting(rival, own).sum() for own in late
        ):
            return None
    return np.exp(np.clip(9 * (share - 0.35) * counts / (counts + 2), -3, 3.5))


def _feet(one: Boxes, other: Boxes, lag: float) -> np.ndarray:
    """(n, 2, 3): x, y and height in each view, at about two moments a second when both show the feet."""
    rows = np.arange(0, len(one.start), 3)
    times = one.start[rows] + lag
    nearest = np.minimum(np.searchsorted(other.start, times), len(other.start) - 1)
    both = np.stack([one.box[rows], at_times(times, other.start, other.box)], axis=1)
    is_whole = ((both[..., 3] < 0.985) & (both[..., 0] > 0.005) & (both[..., 2] < 0.995)).all(axis=1)
    both = both[
        is_whole & (other.start[nearest] - times < np.maximum(0.4, (other.end - other.start)[nearest]))
    ]
    both = both[:: 1 + len(both) // _POINTS_A_PAIR]
    return np.stack([(both[..., 0] + both[..., 2]) / 2, both[..., 3], sides(both)[..., 1]], axis=2)


def _fit(feet: list[np.ndarray]) -> np.ndarray | None:
    points = np.concatenate(feet)
    points = points[:: 1 + len(points) // _MOST_POINTS]
    if len(points) < 4 * FEWEST_PAIRS:
        return None
    tolerance = 0.7 * rules.GROUND_BODIES * float(np.median(points[:, 1, 2]))
    found, _ = cv2.findHomography(points[:, 0, :2], points[:, 1, :2], cv2.RANSAC, tolerance, maxIters=4000)
    return found if found is not None and abs(np.linalg.det(found)) > 1e-9 else None


def _fitting(homography: np.ndarray, feet: np.ndarray) -> np.ndarray:
    """Whether each moment's feet land on each other, both ways."""
    fits = np.ones(len(feet), bool)
    for matrix, source, target in ((homography, 0, 1), (np.linalg.inv(homography), 1, 0)):
        x, y, scale = matrix @ np.vstack([feet[:, source, :2].T, np.ones(len(feet))])
        miss = np.hypot(x - scale * feet[:, target, 0], y - scale * feet[:, target, 1])
        fits &= miss < rules.GROUND_BODIES * feet[:, target, 2] * np.abs(scale)
    return fits
