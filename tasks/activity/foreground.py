"""Which pixels of each frame differ from the background by more than that camera's own unrest."""

from dataclasses import dataclass

import cv2
import numpy as np

from mvsum.tasks.activity.background import SQUARE, estimate_background, middle, spread
from mvsum.tasks.activity.lighting import clipping, edges, magnitude, misfit, relight, residual

NOISE_FRAMES = 31
NOISE_FACTOR = 2.5
"""Times a pixel's median change between samples."""
EDGE_FACTOR = 0.08
"""Compression and a trembling mount disturb a pixel in proportion to the contrast around it."""
TILES = (6, 8)
SCATTER_FACTOR = 1.5
"""Times the strongest difference in a typical tile: rain and snow are everywhere, a subject is not."""
RAIN_RATIO = 1.15
RESTLESS_SHARE = 0.4
SWAYING_SHARE = 0.08
SWAY = np.ones((3, 5), np.uint8)
"""How far the background may move where it often changes."""
FEWEST_CHANGES = 6
TEXT_HEIGHT = 0.1
TEXT_MARGIN = 0.18
TEXT_REACH = 0.4
"""A clock's other digits lie within this share of the picture's width from the one that ticks."""
REST_SECONDS = 40.0
STILL_SHARE = 0.9


@dataclass(frozen=True)
class Foreground:
    """For a run of frames that share a background. Arrays are (n, H, W) unless noted."""

    strength: np.ndarray
    """The difference from the background, in sixteenths of its threshold."""
    changed: np.ndarray
    """Where a frame differs from the one before."""
    resting: np.ndarray
    """Where something that is not background stays put for long: a parked car, an open door, a lit window."""
    restless: np.ndarray
    """(H, W): foliage, screens and clocks."""
    misfit: np.ndarray
    """(n,): the difference in grey levels that a third of the picture exceeds; high if the camera moves."""
    raining: np.ndarray
    """(n,): bright specks are scattered all over this frame and its neighbours."""
    predicted: list[np.ndarray]
    """The background in each frame's light."""


def find_foreground(frames: np.ndarray, times: np.ndarray, level: float) -> Foreground:
    """Compare YCrCb `frames` with their background. `level` is the least difference that counts, by day."""
    background = estimate_background(frames)
    predicted = relight(background, frames)
    residuals = [residual(frame, own) for frame, own in zip(frames, predicted, strict=True)]
    sizes = np.stack([magnitude(r) for r in residuals])
    steps = np.zeros_like(sizes)
    for index in range(1, len(frames)):
        steps[index] = magnitude(cv2.subtract(residuals[index], residuals[index - 1]))

    floor = level * np.clip(background[..., 0].std() / 40, 0.5, 1) + EDGE_FACTOR * edges(background)
    threshold = floor.astype(np.float32)
    if len(frames) > FEWEST_CHANGES:
        noise = middle(steps[1:][spread(len(frames) - 1, NOISE_FRAMES)])
        threshold = np.maximum(threshold, NOISE_FACTOR * cv2.dilate(noise, SQUARE).astype(np.float32))
    change_counts = (steps > floor.astype(np.uint8)).sum(axis=0, dtype=np.int32)
    swaying = _often(change_counts, SWAYING_SHARE * len(frames))

    strength, changed = sizes, steps.view(bool)  # each frame is overwritten once it has been read
    inverse, specked = 16 / threshold, np.zeros(len(frames), bool)
    for index, frame in enumerate(frames):
        if index == 0 or predicted[index] is not predicted[index - 1]:
            slack = clipping(background, predicted[index])
            lowest, highest = cv2.erode(predicted[index], SWAY), cv2.dilate(predicted[index], SWAY)
        size = cv2.subtract(sizes[index], slack)
        if swaying.any():
            unexplained = magnitude(cv2.max(cv2.subtract(frame, highest), cv2.subtract(lowest, frame)))
            size = cv2.copyTo(cv2.min(size, unexplained), swaying.view(np.uint8), size)
        strength[index], scatter = _above_scatter(size * inverse)
        step = steps[index] * inverse
        if scatter > 1 and SCATTER_FACTOR * _typical_peak(step) > 16:
            # Rain is thin and bright, so whatever is thick or dark is spared its higher threshold.
            thick = cv2.morphologyEx(size, cv2.MORPH_OPEN, SQUARE)
            spared, rest = _above_scatter(np.where(residuals[index][..., 0] < 0, size, thick) * inverse)
            np.maximum(strength[index], spared, out=strength[index])
            specked[index] = scatter > RAIN_RATIO * rest  # sensor noise is as dark as it is bright
        changed[index] = step > 16
    return Foreground(
        strength=strength,
        changed=changed,
        resting=_resting(strength, changed, times),
        restless=_with_text_rows(_often(change_counts, RESTLESS_SHARE * len(frames))),
        misfit=np.array([misfit(change) for change in residuals]),
        raining=np.convolve(specked, np.ones(9))[4:-4] >= 4,
        predicted=predicted,
    )


def _often(counts: np.ndarray, least: float) -> np.ndarray:
    often = counts >= max(least, FEWEST_CHANGES)
    return cv2.dilate(often.view(np.uint8), SQUARE).view(bool)


def _above_scatter(scaled: np.ndarray) -> tuple[np.ndarray, float]:
    scatter = max(1.0, SCATTER_FACTOR * _typical_peak(scaled) / 16)
    return cv2.convertScaleAbs(scaled, alpha=1 / scatter), scatter


def _typical_peak(image: np.ndarray) -> float:
    rows, columns = TILES
    height, width = image.shape[0] // rows, image.shape[1] // columns
    bands = image[: rows * height, : columns * width].reshape(rows, height, -1).max(axis=1)
    peaks = np.sort(bands.reshape(rows * columns, width).max(axis=1))
    return float(peaks[len(peaks) * 2 // 5])


def _with_text_rows(restless: np.ndarray) -> np.ndarray:
    """Extend each low restless patch near the top or bottom along its line of text.

    A clock's seconds are plainly restless, but its other digits change too rarely to be learned.
    """
    height, width = restless.shape
    reach = round(TEXT_REACH * width)
    extended = restless.copy()
    for left, top, wide, high, _ in cv2.connectedComponentsWithStats(restless.view(np.uint8))[2][1:]:
        if high <= TEXT_HEIGHT * height and min(top + high, height - top) <= TEXT_MARGIN * height:
            extended[top : top + high, max(0, left - reach) : left + wide + reach] = True
    return extended


def _resting(strength: np.ndarray, changed: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Pixels that stay foreground, hardly changing, for REST_SECONDS around each frame."""
    resting = np.zeros(strength.shape, bool)
    length = max(4, round(REST_SECONDS / np.median(np.diff(times)))) if len(times) > 1 else 4
    if len(times) <= length:
        return resting
    lasting = (strength > 16).sum(axis=0, dtype=np.int32) >= length // 4
    # Half the threshold, so that a faint lasting change does not flicker in and out of rest.
    present = strength[:, lasting] > 8
    still = present & ~changed[:, lasting]
    counts = np.cumsum(np.vstack([np.zeros_like(still[:1]), still]), axis=0, dtype=np.int16)
    begins = np.zeros(still.shape, np.uint8)
    begins[: len(still) - length + 1] = counts[length:] - counts[:-length] >= STILL_SHARE * length
    if begins.any():
        within = cv2.dilate(begins, np.ones((length, 1), np.uint8), anchor=(0, length - 1)).view(bool)
        # A pixel that differs from both neighbours in time belongs to someone passing in front.
        passing = changed[:, lasting] & np.roll(changed[:, lasting], -1, axis=0)
        resting[:, lasting] = within & present & ~passing
    return resting
