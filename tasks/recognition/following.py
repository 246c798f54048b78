"""Follow detections from frame to frame. Where a link is in doubt the chain ends, to be rejoined later."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from mvsum.tasks.boxes import centres, sides
from mvsum.tasks.features.colours import unit
from mvsum.tasks.recognition.windows import Found
from mvsum.tasks.tables import groups

UNSEEN_SECONDS = 1.5
LINK_NATS = 6.0
PLACE, SIZE, LOOKS = 0.15, 0.2, 0.16
"""σ of the miss in bodies, of log height, and of the Hellinger distance, from one frame to the next."""
FIRST_PACE = 0.8
"""σ of an unknown velocity, in bodies a second."""


def follow(found: Found, time: np.ndarray, aspect: float) -> np.ndarray:
    """The chain of each detection. `time` is each one's."""
    count = len(time)
    centre, side, looks = centres(found.box) * [aspect, 1], sides(found.box) * [aspect, 1], unit(found.looks)
    # Each chain's state is kept in the row of its latest detection.
    chain, age, velocity = np.arange(count), np.zeros(count), np.zeros((count, 2))
    tails = np.zeros(0, np.intp)
    for rows in groups(time):
        tails = tails[time[rows[0]] - time[tails] <= UNSEEN_SECONDS]
        gap = (time[rows[0]] - time[tails])[:, None]
        body = np.maximum(side[tails].max(axis=1)[:, None], side[rows].max(axis=1))
        miss = centre[rows] - (centre[tails] + velocity[tails] * gap)[:, None]
        spread = np.hypot(PLACE, gap * FIRST_PACE / np.minimum(1 + age[tails, None], 2.5))
        squares = (
            np.square(miss).sum(axis=2) / np.square(body * spread)
            + np.square(np.log(side[tails, 1, None] / side[rows, 1]) / SIZE)
            + (2 - 2 * looks[tails] @ looks[rows].T) / LOOKS**2
        )
        cost = squares / 2 + 2 * np.log(spread / PLACE) + 2 * (found.kind[tails, None] != found.kind[rows])
        i, j = linear_sum_assignment(np.minimum(cost, LINK_NATS))
        i, j = i[cost[i, j] < LINK_NATS], j[cost[i, j] < LINK_NATS]
        before, now = tails[i], rows[j]
        chain[now], age[now] = chain[before], age[before] + 1
        gain = np.maximum(1 / age[now], 0.4)[:, None]
        velocity[now] = velocity[before] + gain * miss[i, j] / gap[i]
        looks[now] = unit(looks[now] + looks[before])
        tails = np.append(np.delete(tails, i), rows)
    return np.unique(chain, return_inverse=True)[1]
