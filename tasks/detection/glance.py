"""A cheap look at a camera's samples, to say where a close one is needed."""

import itertools
from dataclasses import dataclass

import cv2
import numpy as np

from mvsum.tasks import rules
from mvsum.tasks.detection.background import noise_floor, quantiles
from mvsum.tasks.detection.light import SQUARE, Relighter, difference, halved, magnitude
from mvsum.tasks.detection.outage import Outage
from mvsum.tasks.detection.views import MOVING, Textures, find_outages, find_views
from mvsum.tasks.tables import runs

_STRIDES = (1, 4)
"""Samples are compared this far apart. The longer shows what creeps."""
_FEWEST_PIXELS = 3
_BRIDGED_SAMPLES = 9
"""A shorter pause in the changes is examined too, since the subject may only have been faint."""
_FROZEN = 0.02
_NEAR = np.ones((7, 7), np.uint8)


@dataclass(frozen=True)
class Glance:
    """One row a sample."""

    view: np.ndarray
    """By `find_views`."""
    outage: np.ndarray
    """By `find_outages`."""
    flicker: np.ndarray
    """The share of most of the picture that is not exactly as in the sample before: a live sensor's noise."""
    change: np.ndarray
    """The share of the picture that is changing."""
    detail: np.ndarray
    """The mean contrast of its fine detail."""
    palette: np.ndarray
    """(n, 36): the picture at 4x3 pixels."""


def glance(
    frames: np.ndarray, seconds: np.ndarray, recording: np.ndarray, watched: np.ndarray, level: float
) -> Glance:
    """At YCrCb samples, (n, H, W, 3). Changes count where the (H, W) mask `watched` is true."""
    textures = Textures.of(frames)
    view = find_views(frames, textures, seconds, recording)
    change = np.zeros(len(frames), np.float32)
    for rows in runs(np.diff(view) != 0):
        change[rows] = _changes(frames[rows], watched, level)
    palette = [cv2.resize(halved(frame, 2), (4, 3), interpolation=cv2.INTER_AREA).ravel() for frame in frames]
    flicker = np.array([1, *(_flicker(*pair) for pair in itertools.pairwise(frames))], np.float16)
    outage = find_outages(textures, view, seconds)
    return Glance(
        view.astype(np.int32), outage, flicker, change, textures.detail.mean(axis=1), np.array(palette)
    )


def _flicker(one: np.ndarray, other: np.ndarray) -> float:
    differs = cv2.compare(one[::2, :, 0], other[::2, :, 0], cv2.CMP_NE)
    return float(np.median(cv2.resize(differs, (4, 3), interpolation=cv2.INTER_AREA))) / 255


def worth_a_look(seen: Glance, recording: np.ndarray, triggered: np.ndarray) -> np.ndarray:
    """Which samples begin a second to examine: the changing ones, with a quiet one on either side."""
    look = np.zeros(len(recording), bool)
    for rows in runs((np.diff(recording) != 0) | (np.diff(seen.view) != 0)):
        changing = np.flatnonzero((seen.change[rows] > 0) | triggered[rows])
        if seen.view[rows.start] != MOVING and len(changing):
            gaps = np.diff(changing, prepend=-np.inf, append=np.inf)
            is_lone = np.minimum(gaps[:-1], gaps[1:]) > 1
            for burst in runs(gaps[1:-1] > np.where(is_lone[:-1] & is_lone[1:], 3, _BRIDGED_SAMPLES)):
                look[rows][max(changing[burst.start] - 1, 0) : changing[burst.stop - 1] + 2] = True
    # The camera sets off for its next view some time after the last sample of this one.
    look[:-1] &= (np.diff(seen.view) == 0) | (np.diff(recording) != 0)
    return look


def _changes(frames: np.ndarray, watched: np.ndarray, level: float) -> np.ndarray:
    """The share of each frame that differs from an earlier one, near where it differs from a later one.

    So a digit that ticks over or a lamp that is switched is no change, and whatever moves or passes is.
    """
    shares = np.zeros(len(frames), np.float32)
    floor = noise_floor(frames[len(frames) // 2], level)
    if len(frames) > 30:
        some = np.linspace(0, len(frames) - 2, 15).astype(int)
        [usual] = quantiles([magnitude(cv2.absdiff(frames[row], frames[row + 1])) for row in some], 0.5)
        floor = np.maximum(floor, 2.5 * cv2.dilate(usual, SQUARE))
    threshold = np.where(watched, cv2.convertScaleAbs(floor), 255).astype(np.uint8)
    for stride in _STRIDES:
        steps = [_step(*pair, threshold) for pair in zip(frames, frames[stride:], strict=False)]
        counts = sum((step.astype(np.uint16) for step in steps if step is not None), np.zeros_like(threshold))
        is_rare = cv2.dilate(counts, SQUARE) < max(6, 0.05 * stride * len(steps))
        for row in range(len(frames) if steps else 0):
            sides = [steps[index] for index in (row - stride, row) if 0 <= index < len(steps)]
            is_new = stride == 1 or (len(sides) == 2 and not shares[row - stride : row + stride + 1].any())
            if is_new and sides and sides[0] is not None and sides[-1] is not None:
                both = sides[0] & cv2.dilate(sides[-1], _NEAR)
                # What is thin, and keeps coming back in one place, is the encoder's or a digit.
                count = cv2.countNonZero(both & is_rare | cv2.morphologyEx(both, cv2.MORPH_OPEN, SQUARE))
                shares[row] = count / threshold.size * (count >= _FEWEST_PIXELS)
    return shares


def _step(one: np.ndarray, other: np.ndarray, threshold: np.ndarray) -> np.ndarray | None:
    """Where two samples differ by more than light and scattered noise, if anywhere."""
    differs = magnitude(cv2.absdiff(one, other)) > threshold
    if np.count_nonzero(differs) > 0.01 * differs.size:
        differs &= difference(other, halved(other), Relighter(one, 1))[0] > threshold
    if np.count_nonzero(differs) < _FEWEST_PIXELS:
        return None
    mask = differs.view(np.uint8)
    return mask & (cv2.boxFilter(mask, -1, (3, 3), normalize=False) >= _FEWEST_PIXELS)


def lasting_outages(
    seen: Glance, seconds: np.ndarray, recording: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The first and last sample and the `Outage` of each spell of a whole camera that is worth reporting."""
    outage = np.where(seen.view == MOVING, Outage.NONE, seen.outage)
    is_still = (seen.flicker < _FROZEN) & (seen.change == 0) & (outage == Outage.NONE)
    for rows in runs(np.diff(is_still) != 0) if len(outage) else []:
        # Some pictures are always that clean. A frozen one lost its noise at once, in the same light.
        before = slice(max(rows.start - 6, 0), max(rows.start - 1, 0))
        was_live = before.stop > 2 and np.median(seen.flicker[before]) > 8 * _FROZEN
        was_live = was_live and abs(seen.palette[before].mean() - seen.palette[rows].mean()) < 2
        never_changes = rows.stop - rows.start >= len(outage) - 1 and not seen.flicker[1:].any()
        if is_still[rows.start] and (was_live or never_changes):
            outage[rows] = Outage.FROZEN
    found = [
        (rows.start, rows.stop - 1, cause)
        for rows in (runs((np.diff(outage) != 0) | (np.diff(recording) != 0)) if len(outage) else [])
        if (cause := outage[rows.start])
        and (cause == Outage.MOVED or seconds[rows].sum() >= rules.BLIND_SECONDS)
    ]
    first, last, causes = np.array(found, np.intp).reshape(-1, 3).T
    return first, last, causes.astype(np.uint8)
