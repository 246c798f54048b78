"""Edited and hand-held video, which has no background and so no subjects: its shots are what is ranked."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from mvsum.tasks.detection.glance import Glance
from mvsum.tasks.detection.views import MOVING
from mvsum.tasks.solvers.proximity import distances, gaussian
from mvsum.tasks.tables import groups, runs

PER_ROOT_SECOND = 2.0
"""Such video gets this many keyframes times the square root of its length."""
_PIECE_SECONDS = 11.0
_BLANK_DETAIL = 0.15
_SAME_LEVELS = 15.0
"""Palettes nearer than this, as a root mean square, are one picture come back."""


@dataclass(frozen=True)
class Scenes:
    """One row for each shot, or piece of a long one."""

    camera: np.ndarray
    start: np.ndarray
    end: np.ndarray
    sample: np.ndarray
    time: np.ndarray
    """Of its best sample."""
    worth: np.ndarray
    palette: np.ndarray


def find_scenes(
    seen: Glance, starts_shot: np.ndarray, times: np.ndarray, ends: np.ndarray, camera: int
) -> Scenes:
    """`ends` says until when each sample stands for the footage."""
    moving, pieces = seen.view == MOVING, []
    for shot in runs(starts_shot[1:] | (np.diff(moving) != 0)) if moving.any() else []:
        showing = shot.start + np.flatnonzero(seen.detail[shot] >= _BLANK_DETAIL)
        if moving[shot.start] and len(showing):
            pieces += _pieces(seen.palette, showing, float(np.median((ends - times)[shot])))
    best, worth = np.zeros(len(pieces), np.intp), np.zeros(len(pieces))
    for row, samples in enumerate(pieces):
        inward = np.minimum(np.arange(len(samples)), np.arange(len(samples))[::-1])
        detail = seen.detail[samples]
        quality = (detail + 0.1) / (detail + 1) * (0.8 + 0.2 * (inward + 1) / (inward.max() + 1))
        best[row], worth[row] = samples[quality.argmax()], quality.max() * len(samples) / (len(samples) + 2)
    first, last = np.array([samples[[0, -1]] for samples in pieces], np.intp).reshape(-1, 2).T
    cameras = np.full(len(best), camera, np.int32)
    return Scenes(cameras, times[first], ends[last], best, times[best], worth, seen.palette[best])


def _pieces(palette: np.ndarray, samples: np.ndarray, step: float) -> list[np.ndarray]:
    """Cut a long shot where it changes most. Pieces lengthen with it, so that an hour gives only dozens."""
    length = max(2, round(max(_PIECE_SECONDS, np.sqrt(len(samples) * step)) / step))
    count = max(len(samples) // length, 1)
    change = np.abs(np.diff(palette[samples].astype(np.float32), axis=0)).sum(axis=1)
    cuts = [0]
    for piece in range(1, count):
        even = piece * len(samples) // count
        low = even - length // 3
        cuts.append(low + int(np.argmax(change[low - 1 : even + length // 3])))
    return [samples[start:stop] for start, stop in pairwise([*cuts, len(samples)])]


def _apart(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return distances(one.astype(float), other.astype(float)) / np.sqrt(one.shape[1])


def scene_proximities(scenes: Scenes) -> np.ndarray:
    return gaussian(_apart(scenes.palette, scenes.palette), _SAME_LEVELS)


def worth_showing(scenes: Scenes, place: np.ndarray) -> np.ndarray:
    """Which scenes the automatic summary holds: each camera's first by `place`, less those that repeat."""
    shown = np.zeros(len(place), bool)
    for rows in groups(scenes.camera):
        room, kept = np.ceil(PER_ROOT_SECOND * np.sqrt((scenes.end - scenes.start)[rows].sum())), list[int]()
        for row in rows[np.argsort(place[rows], kind="stable")].tolist():
            if (
                len(kept) < room
                and not (_apart(scenes.palette[kept], scenes.palette[[row]]) < _SAME_LEVELS).any()
            ):
                kept.append(row)
        shown[kept] = True
    return shown
