"""What each track is, by what a detector finds in a few of its best frames."""

from dataclasses import dataclass

import numpy as np

from mvsum.tasks.boxes import areas, intersections, iou
from mvsum.tasks.recognition.windows import LABEL_BYTES, Found
from mvsum.tasks.tables import groups
from mvsum.tasks.tracking.tables import SURE, Boxes, Tracks

VEHICLE = 2
"""Its index among the kinds."""
LIKELY = 0.5
"""The score from which a detection counts."""
CLEAR_SCORE, CLEAR_SECONDS, CLEAR_BODIES = 0.7, 3.0, 1.0
"""A track that scores, lasts or goes this much is a subject whatever the detector says."""
_MATCH_IOU = 0.2


@dataclass(frozen=True)
class Names:
    """One row a track."""

    kind: np.ndarray
    """0 if it is of no known kind."""
    label: np.ndarray
    score: np.ndarray
    """0 if the detector found nothing there, and NaN if none looked."""


def no_names(count: int) -> Names:
    label = np.zeros((count, LABEL_BYTES), np.uint8)
    return Names(np.zeros(count, np.uint8), label, np.full(count, np.nan, np.float32))


def best_rows(boxes: Boxes, count: int) -> np.ndarray:
    """The best row in each of `count` parts of each track."""
    parts = [part for rows in groups(boxes.track) for part in np.array_split(rows, min(count, len(rows)))]
    return np.array([part[boxes.quality[part].argmax()] for part in parts], np.intp)


def fits(found: Found, moved: np.ndarray) -> np.ndarray:
    """How well each detection fits what `moved` in its window, from 0 to 1.

    What moved may be a body and its shadow, so a box inside it counts for more than its overlap.
    """
    own = moved[found.window]
    overlap = iou(found.box, own)
    fit = np.where(intersections(found.box, own) > 0.8 * areas(found.box), np.sqrt(overlap), overlap)
    return np.where((fit >= _MATCH_IOU) & (found.score >= LIKELY), fit, 0)


def name_tracks(found: Found, track: np.ndarray, weight: np.ndarray, count: int) -> Names:
    """Each of `count` tracks takes the kind, and then the label, that its detections weigh most for.

    A known kind comes before any other label: what carries an umbrella is no umbrella.
    """
    names, voters = no_names(count), np.flatnonzero(weight > 0)
    names.score[:] = 0
    for members in groups(track[voters]):
        rows = voters[members]
        votes = np.bincount(found.kind[rows], (weight * found.score)[rows])
        kind = votes[1:].argmax() + 1 if len(votes) > 1 else 0
        rows = rows[found.kind[rows] == kind]
        label = np.unique(found.label[rows], axis=0, return_inverse=True)[1].ravel()
        rows = rows[label == np.bincount(label, weight[rows] * found.score[rows]).argmax()]
        own = track[rows[0]]
        names.kind[own], names.label[own], names.score[own] = (
            kind,
            found.label[rows[0]],
            found.score[rows].max(),
        )
    return names


def rescored(
    tracks: Tracks,
    names: Names,
    found: Found,
    track: np.ndarray,
    moved: np.ndarray,
    is_seen: np.ndarray,
    second: float,
) -> np.ndarray:
    """The tracks' scores, given what was found in the windows around what `moved` in each `track`.

    A doubtful track is a subject if most of its crops show just one. A weak track in which nothing is found
    becomes doubtful. A clear one stays, since detectors miss what is small, dark or new to them.
    """
    bodies = np.linalg.norm(tracks.heading, axis=1) / tracks.height
    exact = (found.kind > 0) & (found.score >= 0.9) & (iou(found.box, moved[found.window]) > 0.5)
    is_shown = np.bincount(found.window[exact], minlength=len(track)) > 0
    is_subject = np.bincount(track, is_shown) > np.bincount(track) / 2
    # Passing light also outlines a parked car.
    is_subject &= (names.kind != VEHICLE) | (bodies > 0.5)
    is_nothing = (names.kind == 0) & (np.bincount(track, ~is_seen) == 0) & (tracks.score < CLEAR_SCORE)
    is_nothing &= (
        (tracks.end - tracks.start < CLEAR_SECONDS * second) & (bodies < CLEAR_BODIES) & ~tracks.monochrome
    )
    score = np.where(is_subject, np.maximum(tracks.score, names.score), tracks.score)
    return np.where(is_nothing & (score >= SURE), 0.99 * SURE, score).astype(np.float32)


def hold_several(found: Found, moved: np.ndarray) -> np.ndarray:
    """For each window, whether what moved in it takes in several vehicles, or several people or animals.

    A rider and what they ride are one.
    """
    inside = intersections(found.box, moved[found.window]) > 0.3 * areas(found.box)
    inside &= (found.kind > 0) & (found.score >= 0.8) & (areas(found.box) > 0.1 * areas(moved[found.window]))
    counts = np.zeros((len(moved), 2), int)
    np.add.at(counts, (found.window[inside], (found.kind[inside] == VEHICLE).astype(int)), 1)
    return counts.max(axis=1) > 1
