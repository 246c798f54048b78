"""What makes two events alike: their subjects' looks, size, path, pace and stay, and their time."""

from dataclasses import dataclass

import numpy as np

from mvsum.tasks.features.colours import unit
from mvsum.tasks.solvers.proximity import distances, gaussian
from mvsum.tasks.tables import groups
from mvsum.tasks.tracking.tables import Tracks

_LEAST_SPREAD = np.array([0.12, 0.12, 0.2, 0.3])
"""Of log size, straightness, log pace and log stay. Less is how well they are measured, and no difference."""
_LOOKS = 0.9
_SIGMA = 2.0


@dataclass(frozen=True)
class Traits:
    """One row an event."""

    start: np.ndarray
    end: np.ndarray
    features: np.ndarray
    worth: np.ndarray


def traits_of(tracks: Tracks, event: np.ndarray) -> Traits:
    """By ascending `event`, of which each track has one. Times are on the shared timeline."""
    size = np.log(tracks.height)
    for rows in groups(tracks.camera):
        size[rows] -= _expected(tracks.foot[rows], tracks.height[rows])
    own, seconds = groups(event), tracks.end - tracks.start
    start, end = np.array([(tracks.start[rows].min(), tracks.end[rows].max()) for rows in own]).T
    each = np.column_stack([size, tracks.straightness, np.log(tracks.pace + 0.1)])
    traits = np.column_stack(
        [[np.average(each[rows], 0, seconds[rows]) for rows in own], np.log(end - start + 1)]
    )
    traits -= np.median(traits, axis=0)
    traits /= np.maximum(1.5 * np.median(np.abs(traits), axis=0), _LEAST_SPREAD)
    # A brief stay is a glimpse at the picture's edge more often than anything unusual.
    traits[:, 3] = np.maximum(traits[:, 3], -1)
    best = np.array([rows[tracks.quality[rows].argmax()] for rows in own])
    looks = unit(np.array([tracks.looks[rows].sum(axis=0) for rows in own]))
    features = np.hstack([traits, looks * _SIGMA / _LOOKS, unit(tracks.heading[best]) / 2])
    score = np.array([tracks.score[rows].max() for rows in own])
    worth = np.clip((score - 0.4) / 0.22, 0.3, 1) * np.minimum((end - start) / 3, 1) ** 0.5
    return Traits(start, end, features, worth)


def _expected(foot: np.ndarray, height: np.ndarray) -> np.ndarray:
    """The log height of an ordinary subject at each `foot`: in perspective, height grows linearly down."""
    some = np.linspace(0, len(foot) - 1, min(len(foot), 200)).astype(int)
    rise, run = (np.subtract.outer(values[some], values[some]) for values in (height, foot))
    slope = max(np.median(rise[run > 0.05] / run[run > 0.05]), 0) if (run > 0.05).sum() > 5 else 0
    line = slope * foot + np.median(height - slope * foot)
    return np.log(np.maximum(line, 0.5 * height.min()))


def event_proximities(traits: Traits) -> np.ndarray:
    """Equation 1 on their features. Events at the same moment are a little alike too, whoever they are."""
    near = gaussian(distances(traits.features, traits.features), _SIGMA)
    shared = np.minimum.outer(traits.end, traits.end) - np.maximum.outer(traits.start, traits.start)
    lengths = traits.end - traits.start
    return np.maximum(near, 0.5 * np.clip(shared / np.maximum.outer(lengths, lengths), 0, 1) ** 2)
