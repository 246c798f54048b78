"""Activity in a window of one view's samples, shot by shot."""

from dataclasses import dataclass
from typing import Annotated

import cv2
import msgspec
import numpy as np

from mvsum.tasks.activity.foreground import find_foreground
from mvsum.tasks.activity.subjects import BANDS, find_subjects, resting_beside
from mvsum.tasks.tables import runs, take

GAP_SECONDS = 300.0
"""After a longer gap in the recording the background is learned anew."""
MONOCHROME_SPREAD = 1.5
LAYOUT_GRID = (16, 9)
SAME_VIEW = 0.65
"""The least correlation between two layouts of one view."""
SHORTEST_STRETCH = 15
SWITCH_STEP = 0.12
LIT_SAMPLES = 30
"""A switch changes the logarithm of luma by that much at once, and it stays so for this long."""
REST_LOOKS = (1, 2, 3)
"""How many samples away to look for a subject at rest, since one who stops takes a moment to be still."""


@dataclass(frozen=True)
class ActivitySettings:
    level: Annotated[
        float, msgspec.Meta(gt=0, le=100, description="The least difference that counts, in grey levels.")
    ] = 12.0


@dataclass(frozen=True)
class Activity:
    """One row a sample. Boxes are left, top, right, bottom as fractions of the picture, NaN if none."""

    starts_shot: np.ndarray
    area: np.ndarray
    """The share of the picture that subjects cover."""
    evidence: np.ndarray
    count: np.ndarray
    motion: np.ndarray
    arrival: np.ndarray
    sharpness: np.ndarray
    box: np.ndarray
    colours: np.ndarray
    """These seven are as in `Subjects`."""
    rest_before: np.ndarray
    rest_after: np.ndarray
    """Boxes of what lay at rest under the subjects until just now, and of what has just come to rest."""
    misfit: np.ndarray
    monochrome: np.ndarray
    brightness: np.ndarray
    layout: np.ndarray
    """Where the picture's edges are, coarsely: the same for one view in any light."""
    palette: np.ndarray
    """The picture at 4x3 pixels."""


def detect_activity(
    frames: np.ndarray,
    times: np.ndarray,
    starts_shot: np.ndarray,
    watched: np.ndarray,
    settings: ActivitySettings,
    wanted: slice = slice(None),
) -> Activity:
    """Find the subjects in the `wanted` YCrCb `frames`; the others only help to learn the background.

    `watched`, (H, W), is false where activity is to be ignored.
    """
    first, last, _ = wanted.indices(len(frames))
    chroma = frames[:, ::4, ::4, 1:].astype(np.int16) - 128
    monochrome = np.sqrt(np.square(chroma).mean(axis=(1, 2, 3))) < MONOCHROME_SPREAD
    activity = _whole_frames(frames, starts_shot, monochrome)
    scale = np.tile(frames.shape[2:0:-1], 2)
    for stretch in _stretches(activity, times):
        start, stop = stretch.start, stretch.stop
        if stop <= first or start >= last:
            continue
        foreground = find_foreground(frames[stretch], times[stretch], settings.level)
        for row in range(max(start, first), min(stop, last)):
            index = row - start
            activity.misfit[row] = foreground.misfit[index]
            subjects = find_subjects(frames[row], foreground, index, watched)
            if subjects is None:
                continue
            activity.area[row] = np.count_nonzero(subjects.mask) / subjects.mask.size
            activity.box[row] = subjects.box / scale
            for name in ("evidence", "count", "motion", "arrival", "sharpness", "colours"):
                getattr(activity, name)[row] = getattr(subjects, name)
            for boxes, direction in ((activity.rest_before, -1), (activity.rest_after, 1)):
                near = np.clip(index + direction * np.array(REST_LOOKS), 0, stop - start - 1)
                opposite = foreground.resting[np.clip(index - 2 * direction, 0, stop - start - 1)]
                if box := resting_beside(subjects, foreground.resting[near].any(axis=0) & ~opposite):
                    boxes[row] = box / scale
    return take(activity, wanted)


def same_view(layout: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Whether each of `others` has its edges where `layout` has."""
    one, many = (np.sqrt(grid, dtype=np.float32) for grid in (layout, others))
    one, many = one - one.mean(), many - many.mean(axis=-1, keepdims=True)
    return many @ one >= SAME_VIEW * np.linalg.norm(many, axis=-1) * np.linalg.norm(one) + 1e-3


def _stretches(activity: Activity, times: np.ndarray) -> list[slice]:
    """The runs of samples that each learn a background: shots, unless too short to learn from."""
    # Infrared changes what is light and what is dark, which no tone curve follows.
    switches = activity.monochrome[1:] != activity.monochrome[:-1]
    switches |= _light_switches(activity.palette[:, ::3])
    stretches: list[slice] = []
    for shot in runs(activity.starts_shot[1:] | switches | (np.diff(times) > GAP_SECONDS)):
        last = stretches[-1] if stretches else None
        if (
            last
            and min(last.stop - last.start, shot.stop - shot.start) < SHORTEST_STRETCH
            and activity.monochrome[last.start] == activity.monochrome[shot.start]
            and same_view(np.median(activity.layout[last], axis=0), np.median(activity.layout[shot], axis=0))
        ):
            stretches[-1] = slice(last.start, shot.stop)
        else:
            stretches.append(shot)
    return stretches


def _light_switches(luma: np.ndarray) -> np.ndarray:
    """Between which samples a lamp is switched for good. Each lamp lights the scene in its own way."""
    levels = np.log(luma + 8.0)
    steps, overall = np.median(np.diff(levels, axis=0), axis=1), levels.mean(axis=1)
    switches = np.zeros(len(steps), bool)
    for index in np.flatnonzero(np.abs(steps) > SWITCH_STEP):
        if LIT_SAMPLES <= index + 1 <= len(luma) - LIT_SAMPLES:
            around = np.sign(steps[index]) * overall[index + 1 - LIT_SAMPLES : index + 1 + LIT_SAMPLES]
            switches[index] = np.percentile(around[:LIT_SAMPLES], 90) < np.percentile(
                around[LIT_SAMPLES:], 10
            )
    return switches


def _whole_frames(frames: np.ndarray, starts_shot: np.ndarray, monochrome: np.ndarray) -> Activity:
    """Rows that describe each picture as a whole, with no subjects yet."""
    count = len(frames)

    def column(*shape: int, fill: float = 0) -> np.ndarray:
        return np.full((count, *shape), fill, np.float32)

    layout, palette = np.empty((count, np.prod(LAYOUT_GRID)), np.uint8), np.empty((count, 36), np.uint8)
    for row, frame in enumerate(frames):
        small = cv2.resize(frame, (96, 54), interpolation=cv2.INTER_AREA)  # halving is the quickest
        small = cv2.resize(small, (48, 27), interpolation=cv2.INTER_AREA)
        contrast = cv2.morphologyEx(small[..., 0], cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
        layout[row] = cv2.resize(contrast, LAYOUT_GRID, interpolation=cv2.INTER_AREA).ravel()
        palette[row] = cv2.resize(small, (4, 3), interpolation=cv2.INTER_AREA).ravel()
    return Activity(
        starts_shot=starts_shot,
        area=column(),
        evidence=column(),
        count=column(),
        motion=column(),
        arrival=column(),
        sharpness=column(),
        box=column(4, fill=np.nan),
        colours=column(len(BANDS), 2, 3),
        rest_before=column(4, fill=np.nan),
        rest_after=column(4, fill=np.nan),
        misfit=column(),
        monochrome=monochrome,
        brightness=palette[:, ::3].mean(axis=1, dtype=np.float32),
        layout=layout,
        palette=palette,
    )
