"""The empty scenes of a synopsis: the one that it shows, and the one that each event is cut out of."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np

from mvsum.model.scope import Scope
from mvsum.model.spans import union
from mvsum.query.cuts import Appearance
from mvsum.query.packing import WAVE_EVENTS
from mvsum.render.canvas import Size
from mvsum.render.sources import Sources, sample_frame
from mvsum.tasks import rules
from mvsum.tasks.decode.pictures import resized, to_sample
from mvsum.tasks.detection.background import Background, learn_background, quantiles
from mvsum.tasks.detection.detect import DetectionSettings, close_size
from mvsum.tasks.detection.frames import POOL_FRAMES

_ENOUGH_EMPTY = 5
"""Samples with nobody in view. Given that many, no others are used, since people may linger in one place."""


def as_examined(rgb: np.ndarray, size: Size) -> np.ndarray:
    return cv2.GaussianBlur(to_sample(resized(rgb, size)), (3, 3), 0)


def _crowd(scope: Scope, camera: int, times: np.ndarray) -> np.ndarray:
    """How many subjects the camera has in view at each time, or within a second of it."""
    tracks = scope.result.tracks
    assert tracks is not None  # there is a cast
    own = (tracks.camera == camera) & (tracks.event > 0)
    return np.sort(tracks.start[own]).searchsorted(times + 1) - np.sort(tracks.end[own]).searchsorted(
        times - 1
    )


def _pool(scope: Scope, cast: Sequence[Appearance]) -> list[int]:
    """Selected samples of that view, spread around these events. Events at about one time share them."""
    camera, reach = cast[0].camera, rules.BACKGROUND_SECONDS
    footage = scope.result.footage(camera)
    samples = footage.samples
    spans = [(one.placed[0].piece.start, one.placed[-1].piece.end) for one in cast]
    own = footage.sample_at(np.mean(spans, axis=1))
    stays = [(tube.starts[0], tube.ends[-1]) for one in cast for tube in one.own]
    near = union((start - reach, end + reach) for start, end in stays)
    rows = np.concatenate([np.array(scope.sample_range(camera, span), int) for span in near])
    rows = rows[samples.shot[rows] == samples.shot[own[0]]]
    empty = rows[_crowd(scope, camera, samples.time[rows]) == 0]
    rows = empty if len(empty) >= _ENOUGH_EMPTY else rows
    step = 1
    while len(firsts := np.unique(rows // step, return_index=True)[1]) > POOL_FRAMES:
        step *= 2
    return rows[firsts].tolist() or own[:1].tolist()


def _pictures(sources: Sources, camera: int, rows: Iterable[int]) -> Iterator[tuple[int, np.ndarray]]:
    samples = sources.scope.result.footage(camera).samples
    for _, group in itertools.groupby(sorted(rows), lambda row: samples.clip[row]):
        frames = [sample_frame(sources.scope, camera, row) for row in group]
        for frame, (picture, _) in zip(frames, sources.unblurred(frames), strict=True):
            yield frame.sample, np.asarray(picture)


def _learned(pictures: Sequence[np.ndarray]) -> Background:
    following = [*pictures[1:], pictures[max(len(pictures) - 2, 0)]]
    return learn_background(pictures, following, np.zeros(len(pictures), bool), DetectionSettings.level)


def stage_of(sources: Sources, cast: Sequence[Appearance], size: Size) -> np.ndarray:
    """The RGB picture over which they all play."""
    camera, rows = cast[0].camera, _pool(sources.scope, cast)
    pool = [to_sample(resized(rgb, size)) for _, rgb in _pictures(sources, camera, rows)]
    # Of empty frames, the median is the smoother: it has no seams between pieces from different times.
    is_empty = not _crowd(
        sources.scope, camera, sources.scope.result.footage(camera).samples.time[rows]
    ).any()
    picture = quantiles(pool, 0.5)[0] if is_empty else _learned(pool).relighter.picture
    return cv2.cvtColor(picture, cv2.COLOR_YCrCb2RGB)


def own_backgrounds(sources: Sources, cast: Sequence[Appearance]) -> Iterator[Background]:
    """For each in turn, that of its own time. One pass through the sources serves a wave of them."""
    camera = sources.scope.camera(cast[0].camera)
    size = close_size(camera.width, camera.height, DetectionSettings.pixels)
    for first in range(0, len(cast), WAVE_EVENTS):
        pools = [_pool(sources.scope, [one]) for one in cast[first : first + WAVE_EVENTS]]
        wanted = _pictures(sources, cast[0].camera, {row for pool in pools for row in pool})
        pictures = {row: as_examined(rgb, size) for row, rgb in wanted}
        yield from (_learned([pictures[row] for row in pool]) for pool in pools)
