"""Turn one frame's foreground pixels into subjects, and describe the largest."""

from dataclasses import dataclass

import cv2
import numpy as np

from mvsum.tasks.activity.background import SQUARE
from mvsum.tasks.activity.foreground import Foreground
from mvsum.tasks.activity.lighting import edges, magnitude

JOIN = np.ones((5, 3), np.uint8)
"""Bridges the gap where a belt or a shirt matches the wall."""
FAINT_EVIDENCE = 8.0
"""The least sum, over a subject's pixels, of their differences in units of the threshold."""
RESTLESS_OVERLAP = 0.7
SOFT_OUTLINE = 0.45
"""A patch whose steepest step is under this share of its depth is light or shadow."""
COMPANION_SHARE = 0.1
BANDS = ((0.15, 0.5), (0.55, 0.95))
"""Upper and lower body, as shares of a subject's height."""


@dataclass(frozen=True)
class Subjects:
    """Everything in one frame that is not background. Boxes are left, top, right, bottom in pixels."""

    mask: np.ndarray
    evidence: float
    count: int
    motion: float
    """The share of their pixels that differ from both the frame before and the frame after."""
    box: tuple[int, int, int, int]
    """Of the largest."""
    colours: np.ndarray
    """(2, 2, 3): for each of BANDS, the YCrCb of the largest and of the background behind it."""
    sharpness: float


def find_subjects(
    frame: np.ndarray, foreground: Foreground, index: int, watched: np.ndarray
) -> Subjects | None:
    """The subjects of `frame`, which is number `index` of `foreground`."""
    strength = foreground.strength[index]
    mask = (strength > 16) & watched
    if foreground.resting[index].any():
        mask &= cv2.dilate(foreground.resting[index].view(np.uint8), SQUARE) == 0
    if np.count_nonzero(mask & ~foreground.restless) < 3:
        return None
    count, labels = cv2.connectedComponents(cv2.dilate(mask.view(np.uint8), JOIN))
    owners = labels[mask]
    calm = ~foreground.restless[mask]
    evidence = np.bincount(owners, np.minimum(strength[mask], 64) / 16 * calm, count)
    areas = np.bincount(owners, minlength=count)
    real = (evidence >= FAINT_EVIDENCE) & (np.bincount(owners, calm, count) > (1 - RESTLESS_OVERLAP) * areas)
    if not real.any():
        return None

    predicted = foreground.relighter.predict(foreground.light[index])
    change = cv2.subtract(frame, predicted, dtype=cv2.CV_16S)
    size = magnitude(change)
    steps = edges(change)[mask]
    sharpness = np.zeros(count)
    for label in np.flatnonzero(real):
        own = owners == label
        sharpness[label] = _upper(steps[own]) / max(1, _upper(size[mask][own]))
    real &= sharpness >= SOFT_OUTLINE
    if not real.any():
        return None

    largest = int(np.argmax(evidence * real))
    own = mask & (labels == largest)
    left, top, width, height = cv2.boundingRect(own.view(np.uint8))
    mask &= real[labels]
    after = foreground.changed[index + 1] if index + 1 < len(foreground.changed) else False
    return Subjects(
        mask=mask,
        evidence=float(evidence[largest]),
        count=int(np.count_nonzero(real & (evidence >= COMPANION_SHARE * evidence[largest]))),
        motion=np.count_nonzero(mask & foreground.changed[index] & after) / np.count_nonzero(mask),
        box=(left, top, left + width, top + height),
        colours=_band_colours(frame, predicted, size * own, top, height),
        sharpness=float(sharpness[largest]),
    )


def _upper(values: np.ndarray) -> float:
    return float(np.sort(values)[len(values) * 9 // 10])


def _band_colours(
    frame: np.ndarray, predicted: np.ndarray, size: np.ndarray, top: int, height: int
) -> np.ndarray:
    """Pixels count by the square of their difference, since those at the outline are mostly background."""
    colours = np.empty((len(BANDS), 2, 3), np.float32)
    for band, (upper, lower) in enumerate(BANDS):
        rows = slice(top + int(upper * height), top + int(np.ceil(lower * height)))
        if not size[rows].any():
            rows = slice(top, top + height)
        weights = np.square(size[rows], dtype=np.float32).ravel() + 1e-6
        colours[band] = [weights @ image[rows].reshape(-1, 3) / weights.sum() for image in (frame, predicted)]
    return colours


def resting_beside(subjects: Subjects, resting: np.ndarray) -> tuple[int, int, int, int] | None:
    """The box of the resting pixels that the subjects touch: where one has stopped, or had been waiting."""
    if not resting.any():
        return None
    count, labels = cv2.connectedComponents(cv2.dilate(resting.view(np.uint8), JOIN))
    touched = np.bincount(labels[subjects.mask], minlength=count)[1:]
    beside = resting & (labels == np.argmax(touched) + 1)
    if not touched.any() or np.count_nonzero(beside) < 0.25 * np.count_nonzero(subjects.mask):
        return None
    left, top, width, height = cv2.boundingRect(beside.view(np.uint8))
    return left, top, left + width, top + height
