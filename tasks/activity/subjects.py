"""Turn one frame's foreground pixels into subjects, and describe the largest."""

from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from mvsum.tasks.activity.background import SQUARE
from mvsum.tasks.activity.foreground import Foreground
from mvsum.tasks.activity.lighting import edges, magnitude

JOIN = np.ones((5, 3), np.uint8)
"""Bridges the gap where a belt or a shirt matches the wall."""
SOLID = np.ones((5, 5), np.uint8)
FAINT_EVIDENCE = 4.0
FAINT_EXCESS = 0.4
"""The least sum, and the least mean, over a subject's pixels of their excess in units of the threshold."""
RAIN_DISCOUNT = 5.0
SHOWS_THROUGH = 0.8
MOST_PARTS = 12
RESTLESS_OVERLAP = 0.75
SOFT_OUTLINE = 0.45
"""A patch whose steepest step is under this share of its depth is light or shadow."""
COMPANION_SHARE = 0.1
BANDS = ((0.15, 0.5), (0.55, 0.95))
"""Upper and lower body, as shares of a subject's height."""

Box = tuple[int, int, int, int]


@dataclass(frozen=True)
class Subjects:
    """Everything in one frame that is not background. Boxes are left, top, right, bottom in pixels."""

    mask: np.ndarray
    evidence: float
    count: int
    motion: float
    """The share of their pixels that differ from both the frame before and the frame after."""
    arrival: float
    """The share that differs from the frame before."""
    box: Box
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
    if np.count_nonzero(mask) < 3:
        return None
    # Leaves and digits leave specks. A solid mass in a restless place is someone who keeps moving there.
    solid = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, SOLID).view(bool)
    calm = (solid | ~foreground.restless)[mask]
    if np.count_nonzero(calm) < 3:
        return None
    count, labels = cv2.connectedComponents(cv2.dilate(mask.view(np.uint8), JOIN))
    owners = labels[mask]
    evidence: np.ndarray = np.bincount(owners, (np.minimum(strength[mask], 64) / 16 - 1) * calm, count)
    areas = np.bincount(owners, minlength=count)
    strong = evidence >= FAINT_EXCESS * areas
    if foreground.raining[index]:
        evidence = evidence / RAIN_DISCOUNT
    real = (evidence >= FAINT_EVIDENCE) & strong
    real &= np.bincount(owners, calm, count) > (1 - RESTLESS_OVERLAP) * areas
    if not real.any():
        return None

    predicted = foreground.predicted[index]
    change = cv2.subtract(frame, predicted, dtype=cv2.CV_16S)
    size, steps = magnitude(change), edges(change)
    details = [cv2.Laplacian(image[..., 0], cv2.CV_32F) for image in (frame, predicted)]
    parts, sharpness = [], {}
    for label in sorted(np.flatnonzero(real).tolist(), key=lambda label: -evidence[label])[:MOST_PARTS]:
        own = mask & (labels == label)
        outline = own > cv2.erode(own.view(np.uint8), SQUARE)
        sharpness[label] = _upper(steps[outline], 0.8) / max(1, _upper(size[own], 0.9))
        if sharpness[label] >= SOFT_OUTLINE and not _shows_through(own, *details):
            parts.append((label, _box(own)))
    if not parts:
        return None

    bodies = _bodies(parts)
    weights = np.array([evidence[body].sum() for body in bodies])
    largest = bodies[np.argmax(weights)]
    own = mask & np.isin(labels, largest)
    mask &= np.isin(labels, [label for label, _ in parts])
    after = foreground.changed[index + 1] if index + 1 < len(foreground.changed) else False
    box = _box(own)
    return Subjects(
        mask=mask,
        evidence=float(weights.max()),
        count=int(np.count_nonzero(weights >= COMPANION_SHARE * weights.max())),
        motion=np.count_nonzero(mask & foreground.changed[index] & after) / np.count_nonzero(mask),
        arrival=np.count_nonzero(mask & foreground.changed[index]) / np.count_nonzero(mask),
        box=box,
        colours=_band_colours(frame, predicted, size * own, box[1], box[3] - box[1]),
        sharpness=sharpness[largest[0]],
    )


def _box(mask: np.ndarray) -> Box:
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return left, top, left + width, top + height


def _shows_through(own: np.ndarray, frame_detail: np.ndarray, background_detail: np.ndarray) -> bool:
    """Whether the background's texture is still there, as it is under light or shadow."""
    inside = cv2.erode(own.view(np.uint8), SQUARE).view(bool)
    where = inside if np.count_nonzero(inside) >= 30 else own
    seen, behind = frame_detail[where], background_detail[where]
    return bool(seen @ behind > SHOWS_THROUGH * np.sqrt((seen @ seen) * (behind @ behind)))


def _bodies(parts: list[tuple[int, Box]]) -> list[list[int]]:
    """Group parts that stand one above the other, as a head and legs do when the coat matches the wall."""
    bodies: list[tuple[list[int], Box]] = []
    for label, part in parts:
        for number, (labels, body) in enumerate(bodies):
            across = min(body[2], part[2]) - max(body[0], part[0])
            gap = max(body[1], part[1]) - min(body[3], part[3])
            if across >= 0.5 * (part[2] - part[0]) and gap <= max(body[3] - body[1], part[3] - part[1]):
                joined = (*map(min, body[:2], part[:2]), *map(max, body[2:], part[2:]))
                bodies[number] = [*labels, label], cast(Box, joined)
                break
        else:
            bodies.append(([label], part))
    return [labels for labels, _ in bodies]


def _upper(values: np.ndarray, share: float) -> float:
    return float(np.sort(values)[int(len(values) * share)]) if len(values) else 0.0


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


def resting_beside(subjects: Subjects, resting: np.ndarray) -> Box | None:
    """The box of the resting pixels a step from the largest subject: where it stopped, or had waited."""
    left, top, right, bottom = subjects.box
    step = max(right - left, bottom - top)
    near = np.s_[max(0, top - step // 3) : bottom + step // 3, max(0, left - step) : right + step]
    if not resting[near].any():
        return None
    count, labels = cv2.connectedComponents(cv2.dilate(resting.view(np.uint8), JOIN))
    touched = np.bincount(labels[near][resting[near]], minlength=count)[1:]
    beside = resting & (labels == np.argmax(touched) + 1)
    if np.count_nonzero(beside) < 0.25 * np.count_nonzero(subjects.mask):
        return None
    return _box(beside)
