"""Whether two streams of one camera show the same thing at the same time, from small grey pictures.

Each stream draws its own clock and captions, in its own size, so those are left out.
"""

import cv2
import numpy as np

CHANGE_LEVELS = 12
UNLIKE_LEVELS = 25
LEAST_PIXELS = 6
"""Fewer changing pixels say nothing about time."""
_CLOSER_SHARE = 0.75
_CAPTION_SHARE = 1 / 8
"""Of the picture's height, at its top and at its bottom."""
_BLOCK = np.ones((3, 3), np.uint8)


def grey(frame: np.ndarray) -> np.ndarray:
    """Of a YCrCb frame. The blur hides how each stream was scaled."""
    return cv2.GaussianBlur(np.ascontiguousarray(frame[..., 0]), (3, 3), 0)


def motion(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many pixels move in each of (N, H, W) samples, and the (H, W) mask of those that count.

    A sample moves if it differs from both its neighbours. A small place that always changes is a clock.
    """
    if len(samples) < 3:
        return np.zeros(len(samples), int), np.ones(samples.shape[1:], bool)
    steps = _differ(samples[1:], samples[:-1])
    often = np.mean([cv2.dilate(step.view(np.uint8), _BLOCK, iterations=2) for step in steps], axis=0) > 0.6
    restless = cv2.dilate(often.view(np.uint8), np.ones((3, 11), np.uint8)).view(bool)
    counted = ~restless | (restless.mean() > 0.25)
    changed = np.count_nonzero(steps & counted, axis=(1, 2))
    return np.pad(np.minimum(changed[1:], changed[:-1]), 1), counted


def is_among(picture: np.ndarray, frames: np.ndarray, counted: np.ndarray) -> bool:
    """Whether the picture holds nothing that none of the (N, H, W) frames has at that place."""
    levels = _in_levels_of(picture, frames)
    low, high = cv2.erode(frames.min(axis=0), _BLOCK), cv2.dilate(frames.max(axis=0), _BLOCK)
    unlike = (np.maximum(low - levels, levels - high) > UNLIKE_LEVELS) & counted
    caption = round(_CAPTION_SHARE * len(picture))
    return not cv2.erode(unlike[caption:-caption].view(np.uint8), _BLOCK[:2, :2]).any()


def moment_of(picture: np.ndarray, frames: np.ndarray, times: np.ndarray, counted: np.ndarray) -> int | None:
    """Which of the frames the picture is, if it can be told from all that are a second or more away."""
    levels = _in_levels_of(picture, frames)
    varying = (np.ptp(frames, axis=0) > CHANGE_LEVELS) & counted
    errors = np.abs(frames[:, varying] - levels[varying])
    best, unlike = int(errors.sum(axis=1).argmin()), np.count_nonzero(errors > CHANGE_LEVELS, axis=1)
    if (unlike[best] >= _CLOSER_SHARE * unlike[np.abs(times - times[best]) > 0.7]).any():
        return None
    for seconds in (-1, 1):
        other = frames[np.abs(times - times[best] - seconds).argmin()]
        telling = _differ(frames[best], other) & counted
        is_closer = (np.abs(levels - frames[best]) < np.abs(levels - other))[telling]
        if len(is_closer) < LEAST_PIXELS or is_closer.mean() < _CLOSER_SHARE:
            return None
    return best if is_among(picture, frames[max(best - 1, 0) : best + 2], counted) else None


def _differ(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.maximum(one, other) - np.minimum(one, other) > CHANGE_LEVELS


def _in_levels_of(picture: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """One stream may be in full range and the other not, whatever their tags say."""
    usual = frames[len(frames) // 2]
    gain = np.clip((usual.std() + 1) / (picture.std() + 1), 0.8, 1.25)
    return ((picture - picture.mean()) * gain + usual.mean()).astype(np.float32)
