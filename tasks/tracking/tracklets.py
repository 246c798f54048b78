"""Follow detections from frame to frame, for as long as there is no doubt which is which."""

import numpy as np

from mvsum.tasks import rules
from mvsum.tasks.boxes import areas, centres, sides
from mvsum.tasks.detection.detect import Detections
from mvsum.tasks.features.colours import unit
from mvsum.tasks.tables import runs

_MISSED_SECONDS = 0.55
_GATE = 10.0
"""The largest sum of squared deviations at which a detection continues a tracklet."""
_JITTER, _SPEED, _SWERVE = 0.16, 2.5, 0.7
"""σ, in bodies, of a box's centre; a second, of an unknown velocity; and of a known one's error."""
_GROWTH = np.array([0.27, 0.2])
"""σ of the change in log area and log height. Two blobs that merge change more, which ends both."""


def follow(found: Detections) -> np.ndarray:
    """The tracklet of each detection, numbered in the order in which they begin."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and quiet footage never needs it

    count = len(found.time)
    tracklet, age, velocity = np.zeros(count, np.intp), np.zeros(count), np.zeros((count, 2))
    place, looks, body = centres(found.box), unit(found.looks), 1.4 * np.sqrt(areas(found.box)) + 4
    size = np.log(np.column_stack([found.area, sides(found.box)[:, 1]]))
    last, begun = np.zeros(0, np.intp), 0
    for rows in runs(np.diff(found.time) > 0) if count else []:
        new, time = np.arange(rows.start, rows.stop), found.time[rows.start]
        last = last[time - found.time[last] <= np.maximum(_MISSED_SECONDS, 1.5 * found.seconds[last])]
        # Files with no clock may be one recording, cut up. Only who is on the move can show that they are.
        is_moving = np.linalg.norm(velocity[last], axis=1) > 0.3 * body[last]
        last = last[is_moving | (found.recording[last] == found.recording[rows.start])]
        seconds = (time - found.time[last])[:, None]
        moved = place[new] - place[last, None]
        spread = _JITTER + np.minimum(seconds, 1.5) * np.where(age[last, None] > 0, _SWERVE, _SPEED)
        miss = (moved - (velocity[last] * seconds)[:, None]) / (spread * body[last, None])[..., None]
        cost = np.square(miss).sum(axis=2) + 2 * np.log(spread / 0.3)
        cost += np.square((size[new] - size[last, None]) / _GROWTH).sum(axis=2)
        cost += (2 - 2 * looks[last] @ looks[new].T) / rules.SAME_LOOKS**2
        old, own = linear_sum_assignment(np.minimum(cost, _GATE))
        old, own = np.array([old, own])[:, cost[old, own] < _GATE]
        before, after = last[old], new[own]
        tracklet[new] = -1
        tracklet[after], age[after] = tracklet[before], age[before] + 1
        trust = np.maximum(1 / age[after], 0.45)[:, None]
        velocity[after] = (1 - trust) * velocity[before] + trust * moved[old, own] / seconds[old]
        size[after] = 0.7 * size[after] + 0.3 * size[before]
        looks[after] = unit(looks[after] + 0.5 * looks[before])
        born = new[tracklet[new] < 0]
        tracklet[born], begun = begun + np.arange(len(born)), begun + len(born)
        last = np.concatenate([np.delete(last, old), new])
    return tracklet
