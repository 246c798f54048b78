"""The empty scene, even where people fill most of the footage."""

import cv2
import numpy as np

from mvsum.tasks.activity.lighting import edges, magnitude, misfit, relight, residual

MEDIAN_FRAMES = 21
GHOST_FRAMES = 60
GHOST_ROUNDS = 2
GHOST_LEVEL = 18
GHOST_PIXELS = 10
GHOST_RATIO = 1.25
"""How much stronger an outline must be in the background than in the frame for it to be a ghost."""
GHOST_DEPTH = 0.25
"""And by what share of the difference itself, which a change of contrast alone does not reach."""
GHOST_MISFIT = 4.0
SQUARE = np.ones((3, 3), np.uint8)


def spread(count: int, most: int) -> np.ndarray:
    """Up to `most` evenly spaced indices below `count`."""
    return np.unique(np.linspace(0, count - 1, most).round().astype(int))


def middle(stack: np.ndarray) -> np.ndarray:
    """The median along the first axis of small integers, by a sorting network: far quicker than np.median."""
    rows = list(stack)
    for turn in range(len(rows)):
        for low in range(turn % 2, len(rows) - 1, 2):
            rows[low], rows[low + 1] = np.minimum(*rows[low : low + 2]), np.maximum(*rows[low : low + 2])
    return rows[len(rows) // 2]


def estimate_background(frames: np.ndarray) -> np.ndarray:
    """The median of `frames`, (n, H, W, 3), in a common light, with anyone who lingered painted out."""
    some = frames[spread(len(frames), MEDIAN_FRAMES)]
    reference = some[np.argsort(some[:, ::4, ::4, 0].mean(axis=(1, 2)), kind="stable")[len(some) // 2]]
    background = middle(_in_light_of(reference, some))
    some = frames[spread(len(frames), GHOST_FRAMES)]
    for _ in range(GHOST_ROUNDS):
        if not _paint_out_ghosts(background, some):
            break
    return background


def _in_light_of(reference: np.ndarray, frames: np.ndarray) -> np.ndarray:
    lit = relight(reference, frames)
    return np.stack([_undo_light(frame, own, reference) for frame, own in zip(frames, lit, strict=True)])


def _undo_light(frame: np.ndarray, predicted: np.ndarray, reference: np.ndarray) -> np.ndarray:
    gain = (cv2.meanStdDev(reference)[1][0, 0] + 1) / (cv2.meanStdDev(predicted)[1][0, 0] + 1)
    change = cv2.subtract(frame, predicted, dtype=cv2.CV_32F)
    return cv2.addWeighted(reference, 1, change, float(gain), 0, dtype=cv2.CV_8U)


def _paint_out_ghosts(background: np.ndarray, frames: np.ndarray) -> bool:
    """Mend `background` in place where frames show it to hold a subject. Returns whether any did.

    Where a frame and the background differ, the outline of the difference belongs to whichever holds
    the subject. If that is the background, the frame shows the empty scene there.
    """
    votes = np.zeros(background.shape[:2], np.float32)
    total = np.zeros(background.shape, np.float32)
    for frame, predicted in zip(frames, relight(background, frames), strict=True):
        change = residual(frame, predicted)
        size = magnitude(change)
        differs: np.ndarray = (size > GHOST_LEVEL).view(np.uint8)
        if cv2.countNonZero(differs) < GHOST_PIXELS or misfit(change) > GHOST_MISFIT:
            continue
        differs = cv2.morphologyEx(differs, cv2.MORPH_CLOSE, SQUARE)
        count, labels = cv2.connectedComponents(differs)
        outline = differs > cv2.erode(differs, SQUARE)
        in_frame, in_background, depth = (
            np.bincount(labels[outline], image[outline], count)
            for image in (edges(frame), edges(predicted), size)
        )
        is_ghost = in_background > np.maximum(GHOST_RATIO * in_frame, in_frame + GHOST_DEPTH * depth)
        is_ghost &= np.bincount(labels.ravel()) >= GHOST_PIXELS
        if is_ghost.any():
            where = cv2.dilate(is_ghost[np.asarray(labels, np.intp)].view(np.uint8), SQUARE).view(bool)
            votes += where
            total[where] += _undo_light(frame, predicted, background)[where]
    # One vote may be a subject who looks like the wall behind; the empty scene is seen again.
    mended = votes >= 2
    background[mended] = (total[mended] / votes[mended, None]).round()
    return bool(mended.any())
