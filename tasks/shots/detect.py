"""Shot boundaries from a tensor model of the stream (Cyganek and Woźniak 2017).

`tensor` holds the model and `drift` the flow that follows a stream with it. `published` and `extended`
are the two methods, and `views` has the rules for samples a second apart.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mvsum.tasks.shots.drift import Change, Detector
from mvsum.tasks.shots.extended import ExtendedOnFrames, ExtendedOnSamples
from mvsum.tasks.shots.published import Published
from mvsum.tasks.shots.settings import PAPER, ShotSettings
from mvsum.tasks.shots.stream import Stream
from mvsum.tasks.shots.views import sample_thumbnails, slow_changes, without_passers

__all__ = ["PAPER", "Boundary", "ShotSettings", "Shots", "detect_shots", "frame_size", "split_samples"]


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


def _method(settings: ShotSettings) -> type[ExtendedOnFrames | Published]:
    return ExtendedOnFrames if settings.extended else Published


def frame_size(settings: ShotSettings) -> tuple[int, int]:
    """The width and height at which to decode for `detect_shots`.

    The extended detector shrinks frames to this size. The published one models them as they come.
    """
    return _method(settings).frame_size


def detect_shots(frames: Iterable[np.ndarray], times: Iterable[float], settings: ShotSettings) -> Shots:
    """Find the boundaries in consecutive frames, holding only a few seconds of them at once.

    Frames are tensors of one shape and any order, with values from 0 to 255: (H, W), (H, W, 3),
    (H, W, bands, views) and so on. `times` are in seconds.

    >>> scenes = np.random.default_rng(0).integers(0, 256, (2, 24, 32))
    >>> detect_shots(scenes.repeat(50, axis=0), np.arange(100) / 25, ShotSettings()).boundaries
    (Boundary(frame=50, time=2.0, kind='cut'),)
    """
    method = _method(settings)
    stream = Stream(zip(times, map(method.prepare, frames), strict=True))
    if not stream.has(0):
        return Shots((), np.zeros(0, np.float32))
    detector, done = method(stream, settings), 0
    while stream.has(done):
        stream.forget(done - detector.history_frames)
        detector.advance(done + detector.block_frames)
        done = len(detector.errors)
    return _shots(detector.boundaries(), stream, detector)


def split_samples(frames: np.ndarray, times: np.ndarray, settings: ShotSettings) -> Shots:
    """Split a view's YCrCb samples (n, H, W, 3), about one a second, where the view changes.

    A shot may be one sample long. People in front of a fixed camera, and gaps in `times`, make no
    boundary.
    """
    if not len(frames):
        return Shots((), np.zeros(0, np.float32))
    thumbnails = sample_thumbnails(frames)
    stream = Stream(zip(times, thumbnails, strict=True))
    detector = (ExtendedOnSamples if settings.extended else Published)(stream, settings)
    detector.advance(math.inf)
    changes = list(detector.changes)
    if settings.extended:
        changes += slow_changes(stream, [change.first for change in changes], settings.min_mismatch)
        changes = without_passers(
            sorted(changes, key=lambda change: change.first), thumbnails, np.asarray(times)
        )
    return _shots(changes, stream, detector)


def _shots(changes: Sequence[Change], stream: Stream, detector: Detector) -> Shots:
    boundaries = tuple(
        Boundary(change.first, stream.times[change.first], change.kind)
        for change in changes
        if change.kind != "flash"
    )
    return Shots(boundaries, np.array(detector.errors, np.float32))
