"""Chains of detections, each reduced to how it begins, how it ends and what it does between."""

from dataclasses import dataclass

import numpy as np

from mvsum.tasks import rules
from mvsum.tasks.boxes import areas, centres, sides
from mvsum.tasks.detection.detect import Detections
from mvsum.tasks.features.colours import unit

_END_DETECTIONS = 5
_WAYPOINTS = 10
_LARGEST_BODY = 45.0
"""What is larger is near the lens, where it has little room to travel in."""
LASTING_SECONDS = 0.6
"""A briefer fragment says little of where it is going."""


@dataclass(frozen=True)
class Fragments:
    """One row a chain. The columns from `time` on have an entry for its beginning and one for its end."""

    seconds: np.ndarray
    """For how long it is detected."""
    travel: np.ndarray
    """The farthest that it gets from any other place on its way, in bodies."""
    moved: np.ndarray
    """(n, 3): how far right, down and nearer it gets. Neither counts the leaps between joined fragments."""
    looks: np.ndarray
    """(n, LOOKS): the sum of its descriptors, the larger sights counting more."""
    time: np.ndarray
    recording: np.ndarray
    box: np.ndarray
    area: np.ndarray
    velocity: np.ndarray
    """Pixels a second."""
    near_looks: np.ndarray


def reduce_chains(found: Detections, chain: np.ndarray, size: tuple[int, int]) -> Fragments:
    """`chain` numbers the detections' chains from 0. `size` is the picture's width and height."""
    order, count = np.argsort(chain, kind="stable"), np.bincount(chain)
    first = np.cumsum(count) - count
    inward = np.minimum(np.arange(_END_DETECTIONS), count[:, None] - 1)
    ends = order[np.stack([first[:, None] + inward, (first + count - 1)[:, None] - inward], axis=1)]
    outer, inner = ends[..., 0], ends[..., -1]
    seconds = (found.time[inner] - found.time[outer])[..., None]
    looks = unit(found.looks) * np.sqrt(found.area)[:, None]
    waypoints = first[:, None] + (np.linspace(0, 1, _WAYPOINTS) * (count[:, None] - 1)).round().astype(int)
    between = _displacements(found.box[order], found.flow[order], waypoints, size)
    # One who comes towards the lens stays in place, but grows wider and taller together.
    logs = np.log(sides(found.box))[order[waypoints]]
    growth = np.median(logs[:, -3:], axis=1) - np.median(logs[:, :3], axis=1)
    lasts = np.bincount(chain, found.seconds)
    nearer = (
        rules.APPROACH * np.clip(0, growth.min(axis=1), growth.max(axis=1)) * (lasts >= 2 * LASTING_SECONDS)
    )
    moved = np.column_stack([between[:, -1, 0], nearer])
    return Fragments(
        seconds=lasts,
        travel=np.maximum(np.linalg.norm(between, axis=3).max(axis=(1, 2)), np.linalg.norm(moved, axis=1)),
        moved=moved * (lasts >= LASTING_SECONDS)[:, None],
        looks=np.add.reduceat(looks[order], first),
        time=found.time[outer],
        recording=found.recording[outer],
        box=found.box[outer],
        area=np.median(found.area[ends], axis=2),
        # A velocity from a moment only is mostly jitter, and is drawn towards none.
        velocity=(centres(found.box[inner]) - centres(found.box[outer])) * seconds / (seconds**2 + 0.02),
        near_looks=unit(looks[ends].sum(axis=2)),
    )


def _displacements(
    box: np.ndarray, flow: np.ndarray, waypoints: np.ndarray, size: tuple[int, int]
) -> np.ndarray:
    """(chains, to, from, 2), in bodies. Only what both sides of a box do is motion; the rest is growth."""
    steps = np.diff(box, axis=0, prepend=box[:1])
    # A side that lies on the picture's edge cannot follow the opposite one, but the contents can.
    cut = np.hstack([box[:, :2] <= 2, box[:, 2:] >= np.array(size) - 2])
    steps = np.where(cut & np.roll(cut, 1, axis=0), 0.5 * np.roll(steps, 2, axis=1), steps)
    steps = np.where(np.isnan(flow[:, :1]) | ~cut.any(axis=1, keepdims=True), steps, np.tile(flow, 2))
    walked = np.cumsum(steps, axis=0, dtype=float)[waypoints]
    near, far = np.split(walked[:, :, None] - walked[:, None], 2, axis=3)
    body = np.minimum(np.sqrt(areas(box))[waypoints], _LARGEST_BODY) / 2 + 2
    return (
        np.clip(0, np.minimum(near, far), np.maximum(near, far))
        / (body[:, :, None] + body[:, None])[..., None]
    )


def outermost(parts: Fragments, chain: np.ndarray) -> np.ndarray:
    """(chains, 2): the fragment with which each `chain` begins, and the one with which it ends."""
    orders = np.lexsort((parts.time[:, 0], chain)), np.lexsort((-parts.time[:, 1], chain))
    return np.column_stack(orders)[np.diff(chain[orders[0]], prepend=-1) != 0]


def merge(parts: Fragments, chain: np.ndarray) -> Fragments:
    """One row for each `chain` of fragments, which are numbered from 0."""

    def total(column: np.ndarray) -> np.ndarray:
        return np.add.reduceat(column[by_start], starts)

    by_start = np.lexsort((parts.time[:, 0], chain))
    starts = np.flatnonzero(np.diff(chain[by_start], prepend=-1))
    ends = outermost(parts, chain), np.arange(2)
    moved = total(parts.moved)
    travel = np.maximum(np.maximum.reduceat(parts.travel[by_start], starts), np.linalg.norm(moved, axis=1))
    at_ends = (parts.time, parts.recording, parts.box, parts.area, parts.velocity, parts.near_looks)
    return Fragments(
        total(parts.seconds), travel, moved, total(parts.looks), *(column[ends] for column in at_ends)
    )


def bodies(boxes: np.ndarray) -> np.ndarray:
    """The length, in pixels, by which the movements of what is in a box are measured."""
    return 0.85 * sides(boxes).max(axis=-1) + 4
