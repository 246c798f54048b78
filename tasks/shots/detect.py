"""Shot boundaries from a tensor model of the stream (Cyganek and Woźniak 2017).

`tensor` holds the model and `shots_drift` the published detector. `shots_cuts` and `shots_blends`
extend it for consecutive frames, and `shots_views` for samples a second apart.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from mvsum.tasks.shots.blends import BlendFinder
from mvsum.tasks.shots.cuts import NEIGHBOURS, judge_cut
from mvsum.tasks.shots.drift import Change, Tracker
from mvsum.tasks.shots.match import HEIGHT, WIDTH, thumbnail
from mvsum.tasks.shots.settings import PAPER, ShotSettings
from mvsum.tasks.shots.stream import Stream
from mvsum.tasks.shots.views import judge_sample, sample_thumbnails, slow_changes, without_passers

__all__ = ["PAPER", "Boundary", "ShotSettings", "Shots", "detect_shots", "frame_size", "split_samples"]

_BLOCK_FRAMES = 192  # examined between two searches for gradual transitions


@dataclass(frozen=True, slots=True)
class Boundary:
    """`frame` counts from 0 and is the new shot's first. In a dissolve that is the middle frame."""

    frame: int
    time: float
    kind: Literal["cut", "gradual"]


@dataclass(frozen=True, slots=True)
class Shots:
    """The boundaries in order, and each frame's fit error Θ in grey levels."""

    boundaries: tuple[Boundary, ...]
    errors: np.ndarray


def frame_size(settings: ShotSettings) -> tuple[int, int]:
    """The width and height at which to decode for `detect_shots`.

    The extended detector shrinks frames to this size. The published one models them as they come.
    """
    return (WIDTH, HEIGHT) if settings.extended else (2 * WIDTH, 2 * HEIGHT)


def detect_shots(frames: Iterable[np.ndarray], times: Iterable[float], settings: ShotSettings) -> Shots:
    """Find the boundaries in consecutive frames, holding only a few seconds of them at once.

    Frames are tensors of one shape and any order, with values from 0 to 255: (H, W), (H, W, 3),
    (H, W, bands, views) and so on. `times` are in seconds.

    >>> scenes = np.random.default_rng(0).integers(0, 256, (2, 24, 32))
    >>> detect_shots(scenes.repeat(50, axis=0), np.arange(100) / 25, ShotSettings()).boundaries
    (Boundary(frame=50, time=2.0, kind='cut'),)
    """
    stream = Stream(zip(times, map(thumbnail, frames) if settings.extended else frames, strict=True))
    if not stream.has(0):
        return Shots((), np.zeros(0, np.float32))
    tracker = Tracker(stream, settings, partial(judge_cut, min_mismatch=settings.min_mismatch))
    if not settings.extended:
        while stream.has(done := len(tracker.errors)):
            stream.forget(done - 1)
            tracker.advance(done + 1)
        return _shots(tracker.changes, stream, tracker)
    blends = BlendFinder(stream, settings)
    done = 0
    while stream.has(done):
        stream.forget(done - max(blends.frames_needed, NEIGHBOURS + 1))
        tracker.advance(done + _BLOCK_FRAMES)
        done = len(tracker.errors)
        blends.advance(done, tracker.changes)
    return _shots(blends.join(tracker.changes), stream, tracker)


def split_samples(frames: np.ndarray, times: np.ndarray, settings: ShotSettings) -> Shots:
    """Split a view's YCrCb samples (n, H, W, 3), about one a second, where the view changes.

    A shot may be one sample long. People in front of a fixed camera, and gaps in `times`, make no
    boundary.
    """
    if not len(frames):
        return Shots((), np.zeros(0, np.float32))
    thumbnails = sample_thumbnails(frames)
    stream = Stream(zip(times, thumbnails, strict=True))
    tracker = Tracker(stream, settings, partial(judge_sample, min_mismatch=settings.min_mismatch))
    tracker.advance(math.inf)
    changes = list(tracker.changes)
    if settings.extended:
        changes += slow_changes(stream, [change.first for change in changes], settings.min_mismatch)
        changes = without_passers(
            sorted(changes, key=lambda change: change.first), thumbnails, np.asarray(times)
        )
    return _shots(changes, stream, tracker)


def _shots(changes: Sequence[Change], stream: Stream, tracker: Tracker) -> Shots:
    boundaries = tuple(
        Boundary(change.first, stream.times[change.first], change.kind)
        for change in changes
        if change.kind != "flash"
    )
    return Shots(boundaries, np.array(tracker.errors, np.float32))
