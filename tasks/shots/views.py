"""Changes of view among samples about a second apart, and what only looks like one."""

import itertools
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from mvsum.tasks.shots.drift import Change
from mvsum.tasks.shots.match import HEIGHT, WIDTH
from mvsum.tasks.shots.stream import Stream

# Mismatch that makes a new view, as multiples of the setting, which is for consecutive frames.
_SUDDEN_FACTOR = 1.5
_SLOW_FACTOR = 1.75
_SLOW_CHECK_SAMPLES = 4

_FIXED_SECONDS = 10.0  # a view that holds still for this long is a fixed camera's
_HIDDEN_SECONDS = 5.0  # and something passing the lens may hide all of it for this long
_PATCH = 4
_IN_PLACE = 0.9  # correlation of a patch that has not changed
_FLAT_LEVELS = 2.0
_BLACK_LEVELS = 3.0
_GLIMPSED = 0.15  # shares of a view's patches that are in place
_SHOWN = 0.6


def sample_thumbnails(frames: np.ndarray) -> np.ndarray:
    """RGB thumbnails of YCrCb samples. Two steps, since OpenCV averages quickly only by a factor of two."""
    thumbnails = np.empty((len(frames), HEIGHT, WIDTH, 3), np.float32)
    for number, frame in enumerate(frames):
        doubled = cv2.resize(frame, (2 * WIDTH, 2 * HEIGHT), interpolation=cv2.INTER_LINEAR)
        small = cv2.resize(doubled, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
        thumbnails[number] = cv2.cvtColor(small, cv2.COLOR_YCrCb2RGB)
    return thumbnails


def judge_sample(stream: Stream, number: int, persist: int, *, min_mismatch: float) -> Change | None:
    """Neighbouring samples say nothing of motion, since any of them may be another shot."""
    if stream.mismatch(number - 1, number) < _SUDDEN_FACTOR * min_mismatch:
        return None
    return Change(number, number, "cut")


def slow_changes(stream: Stream, starts: Sequence[int], min_mismatch: float) -> Iterator[Change]:
    """Where a pan or a zoom has left nothing of the view that a shot began with."""
    for start, stop in itertools.pairwise([0, *starts, len(stream.times)]):
        for number in range(start + _SLOW_CHECK_SAMPLES, stop - 1, _SLOW_CHECK_SAMPLES):
            if stream.mismatch(start, number) >= _SLOW_FACTOR * min_mismatch:
                yield Change(number, number, "gradual")
                start = number


def without_passers(changes: Sequence[Change], thumbnails: np.ndarray, times: np.ndarray) -> list[Change]:
    """Drop the changes made by something in front of a fixed camera.

    A fixed view lasts for as long as part of it stays in place, and through a moment when none does.
    """
    if not changes:
        return []
    patches = _patches(thumbnails)
    inside = np.zeros(len(times), bool)
    for start, stop in itertools.pairwise([0, *(change.first for change in changes), len(times)]):
        if times[stop - 1] - times[start] < _FIXED_SECONDS or inside[start:stop].all():
            continue
        shown = _share_in_place(patches, np.median(thumbnails[start:stop], axis=0))
        if np.median(shown[start:stop]) >= _SHOWN:
            first = start - _lasts(shown[start::-1], -times[start::-1])
            last = stop - 1 + _lasts(shown[stop - 1 :], times[stop - 1 :])
            inside[first + 1 : last + 1] = True
    return [change for change in changes if not inside[change.first]]


def _lasts(shown: np.ndarray, times: np.ndarray) -> int:
    """The last of these samples to which the view of the first reaches."""
    last = 0
    for number in np.flatnonzero(shown >= _GLIMPSED).tolist():
        if number > last + 1 and times[number - 1] - times[last + 1] >= _HIDDEN_SECONDS:
            break
        last = number
    return last


def _tiles(thumbnails: np.ndarray) -> np.ndarray:
    """(n, patches, pixels) in grey, without the top and bottom rows, where bars and captions stay put."""
    grey = thumbnails[:, _PATCH:-_PATCH] @ np.full(3, 1 / 3, np.float32)
    tiles = grey.reshape(len(grey), HEIGHT // _PATCH - 2, _PATCH, WIDTH // _PATCH, _PATCH).swapaxes(2, 3)
    return tiles.reshape(len(grey), -1, _PATCH**2)


def _patches(thumbnails: np.ndarray) -> np.ndarray:
    """Tiles of zero mean and unit length, whose products are correlations."""
    tiles = _tiles(thumbnails)
    tiles = tiles - tiles.mean(axis=2, keepdims=True)
    return tiles / (np.linalg.norm(tiles, axis=2, keepdims=True) + 1e-3)


def _share_in_place(patches: np.ndarray, view: np.ndarray) -> np.ndarray:
    """For each sample, the share of the view's textured patches that it shows unchanged."""
    tiles = _tiles(view[None])[0]
    textured = (tiles.std(axis=1) >= _FLAT_LEVELS) & (tiles.min(axis=1) >= _BLACK_LEVELS)
    in_place = np.vecdot(patches, _patches(view[None])) >= _IN_PLACE
    return in_place[:, textured].sum(axis=1) / max(textured.sum(), 1)
