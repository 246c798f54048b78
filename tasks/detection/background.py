"""The empty scene, and how far each of its pixels strays, from frames in which it is seldom empty."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from mvsum.tasks import rules
from mvsum.tasks.detection.light import (
    SQUARE,
    Relighter,
    components,
    contrast,
    difference,
    halved,
    magnitude,
    resized,
)

HALVINGS = 2
"""Light is measured on frames that were halved this often."""
AGREE_LEVELS = 10


@dataclass(frozen=True)
class Background:
    relighter: Relighter
    threshold: np.ndarray
    """(H, W): the least difference that counts, in grey levels."""
    unrest: np.ndarray
    """(H, W): the share of the time for which a pixel differs, in other recordings if there are any."""


def quantiles(stack: Sequence[np.ndarray], *shares: float) -> list[np.ndarray]:
    """Per-pixel quantiles of uint8 pictures, by a sorting network: far quicker than np.quantile."""
    rows = list(stack)
    for turn in range(len(rows)):
        for low in range(turn % 2, len(rows) - 1, 2):
            rows[low], rows[low + 1] = cv2.min(*rows[low : low + 2]), cv2.max(*rows[low : low + 2])
    return [rows[int(share * (len(rows) - 1) + 0.5)] for share in shares]


def noise_floor(picture: np.ndarray, level: float) -> np.ndarray:
    """(H, W): the least difference that counts, given `level` for a bright picture.

    Compression and a trembling mount disturb a pixel in proportion to the contrast around it.
    """
    spread = np.float32(np.clip(cv2.meanStdDev(picture)[1][0, 0] / 45, 0.5, 1))
    return np.float32(level) * spread + np.float32(0.1) * contrast(picture)


def learn_background(
    frames: Sequence[np.ndarray], others: Sequence[np.ndarray], elsewhere: np.ndarray, level: float
) -> Background:
    """From YCrCb `frames` of one view, and for each a frame from a moment apart, to tell what is moving.

    `elsewhere` is true for the frames of other recordings.
    """
    smalls = [halved(frame, HALVINGS) for frame in frames]
    [typical] = quantiles(smalls, 0.5)
    lit, small_lit = zip(*(Relighter(frame, HALVINGS).toned(typical) for frame in frames), strict=True)
    still = [_agree(small, halved(other, HALVINGS)) for small, other in zip(smalls, others, strict=True)]
    picture = _mode(lit, small_lit, np.array(still))
    _paint_out_ghosts(picture, lit, still, level)
    half = Relighter(halved(picture), HALVINGS - 1)
    sizes = [difference(halved(frame), small, half)[0] for frame, small in zip(lit, small_lit, strict=True)]
    usual, often = quantiles([cv2.blur(size, (3, 3)) for size in sizes], 0.3, 0.8)
    # Foliage that sways can only show what stands beside it. People who often pass are not so bound.
    stray = np.maximum(3.0 * usual, np.minimum(2.0 * often, 0.6 * contrast(half.picture, 5)))
    floor = noise_floor(picture, level)
    threshold = np.clip(resized(stray.astype(np.float32), picture), floor, floor + 1.5 * level)
    differs = np.array(sizes) > halved(floor)
    unrest = differs[elsewhere if elsewhere.sum() > 2 else slice(None)].mean(axis=0, dtype=np.float32)
    return Background(Relighter(picture, HALVINGS), cv2.convertScaleAbs(threshold), resized(unrest, picture))


def _agree(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return cv2.dilate(magnitude(cv2.absdiff(one, other)), SQUARE) < AGREE_LEVELS


def _mode(frames: Sequence[np.ndarray], smalls: Sequence[np.ndarray], still: np.ndarray) -> np.ndarray:
    """At each place, the mean of the largest set of frames that agree there and are `still`.

    A median fails where people pass half of the time. They differ from one another, and the ground does not.
    """
    count = len(frames)
    agree = np.ones((count, *still.shape), np.uint8)
    for one, other in combinations(range(count), 2):
        agree[one, other] = agree[other, one] = _agree(smalls[one], smalls[other])
    votes = (agree * (1 + 4 * still.view(np.uint8))).sum(axis=1, dtype=np.uint8)
    support = np.stack([cv2.blur(own.astype(np.float32), (3, 3)) for own in votes])
    chosen = np.take_along_axis(agree, support.argmax(axis=0)[None, None], axis=0)[0]
    # Where none agree and none is still, as on water, each frame is as good as another.
    chosen[:, support.max(axis=0) < 4] = 1
    total, weight = np.zeros(frames[0].shape, np.float32), np.zeros(frames[0].shape[:2], np.float32)
    for frame, own in zip(frames, chosen, strict=True):
        _add(frame, own, total, weight)
    return cv2.divide(total, cv2.merge([weight] * 3), dtype=cv2.CV_8U)


def _add(frame: np.ndarray, small_mask: np.ndarray, total: np.ndarray, weight: np.ndarray) -> None:
    mask = cv2.resize(small_mask, frame.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    cv2.accumulate(frame, total, mask)
    cv2.accumulate(mask, weight)


def ownership(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """From two pictures' `contrast` where their difference ends: up to 1 if that outline is `one`'s."""
    one, other = one.astype(np.float32), other.astype(np.float32)
    return (one - other) / (one + other + 6)


def _paint_out_ghosts(
    picture: np.ndarray, frames: Sequence[np.ndarray], still: Sequence[np.ndarray], level: float
) -> None:
    """Mend `picture` in place where it holds someone who lingered, and frames show the scene without them.

    Where two pictures differ, the outline of the difference belongs to the one that holds the subject.
    """
    half = halved(picture)
    edges, floor = contrast(half), cv2.convertScaleAbs(noise_floor(half, 0.8 * level))
    total, votes = np.zeros(picture.shape, np.float32), np.zeros(picture.shape[:2], np.float32)
    for frame, is_still in zip(frames, still, strict=True):
        own = halved(frame)
        differs: np.ndarray = (magnitude(cv2.absdiff(own, half)) > floor).view(np.uint8)
        if cv2.countNonZero(differs) < 8:
            continue
        differs = cv2.morphologyEx(differs, cv2.MORPH_CLOSE, SQUARE)
        count, labels = components(differs)
        outline = differs > cv2.erode(differs, SQUARE)
        owners, inside = labels[outline], differs > 0
        is_ghost = (
            np.bincount(owners, ownership(edges[outline], contrast(own)[outline]) - rules.GHOST, count) > 1
        )
        moving = resized(is_still.view(np.uint8), own)[inside] == 0
        is_ghost &= np.bincount(labels[inside], moving - 0.5, count) < 0
        if is_ghost.any():
            _add(frame, cv2.dilate(is_ghost.view(np.uint8).take(labels), SQUARE), total, votes)
    # One vote may be for a subject who looks like the wall behind. The empty scene is seen again.
    mended = votes >= 2
    picture[mended] = (total[mended] / votes[mended, None]).round()
