"""The detections that belong to tracks, and how well each shows its subject."""

from dataclasses import dataclass

import numpy as np

from mvsum.tasks import rules
from mvsum.tasks.boxes import at_times, containment, on_edge, sides
from mvsum.tasks.detection.detect import Detections
from mvsum.tasks.features.colours import unit
from mvsum.tasks.tables import columns, take
from mvsum.tasks.tracking.judging import Judged
from mvsum.tasks.tracking.tables import SURE

_STILL = 0.12
"""The share of a resting subject that changes in a frame. It may fidget more if it looks the same."""
CUT_OFF = 0.45
"""The worth of a frame whose subject the picture's edge cuts, beside one that shows it whole."""


@dataclass(frozen=True)
class Sights(Detections):
    """One row a detection of a track, in time order."""

    track: np.ndarray
    score: np.ndarray
    """Its track's."""
    rests: np.ndarray
    """On a track's first and last row: it lies still there, or something does just before or after."""
    quality: np.ndarray
    """About its height in pixels, if it is whole, alone and looks as it usually does."""


def sights_of(found: Detections, tracks: list[Judged], size: tuple[int, int]) -> Sights:
    count = len(found.time)
    number, score, quality = (
        np.full(count, -1, np.int32),
        np.zeros(count, np.float32),
        np.zeros(count, np.float32),
    )
    rests = np.zeros(count, bool)
    subjects = [track.rows for track in tracks if track.score >= SURE]
    for index, track in enumerate(tracks):
        number[track.rows], score[track.rows] = index, track.score
        quality[track.rows] = _quality(found, track.rows, subjects, size)
        for row, direction in zip(track.rows[[0, -1]], (-1, 1), strict=True):
            near = slice(
                *np.searchsorted(found.time, np.sort(found.time[row] + direction * np.array([-1.0, 1.5])))
            )
            alike = unit(found.looks[near]) @ unit(found.looks[row]) > 1 - 2 * rules.SAME_LOOKS**2
            still = (found.motion[near] < _STILL * (1 + 3 * alike)) & (
                found.area[near] > 0.15 * found.area[row]
            )
            rests[row] = np.count_nonzero(still & (containment(found.box[near], found.box[row]) > 0.5)) > 1
    return take(
        Sights(**columns(found), track=number, score=score, rests=rests, quality=quality), number >= 0
    )


def _quality(
    found: Detections, rows: np.ndarray, subjects: list[np.ndarray], size: tuple[int, int]
) -> np.ndarray:
    times, box, looks = found.time[rows], found.box[rows], unit(found.looks[rows])
    width, height = sides(box).T
    # Mostly height, which a stride does not change; area keeps a thin streak from winning.
    quality = height**0.7 * found.area[rows] ** 0.15 * np.where(on_edge(box, size), CUT_OFF, 1)
    quality *= np.where(found.is_hole[rows], 0.1, 1)
    # The first and last moments show a door opening, or half a subject, more often than not.
    quality *= 0.6 + 0.4 * np.minimum(np.minimum(times - times[0], times[-1] - times) / 0.6, 1)
    # A blob that is suddenly wider, or of other colours, has taken in someone else.
    shape = np.log(width / height)
    quality *= np.exp(-np.square((shape - np.quantile(shape, 0.4)) / 0.8))
    quality *= np.exp(-(1 - looks @ unit(np.square(height) @ looks)) / 0.12)
    for other in subjects:
        if other is not rows and found.time[other[0]] <= times[-1] and found.time[other[-1]] >= times[0]:
            quality *= 1 - 0.7 * np.nan_to_num(
                containment(box, at_times(times, found.time[other], found.box[other]))
            )
    return quality
