"""Pieces of footage as moving pictures, from their sources or else from the store."""

import functools
from collections.abc import Iterator

import numpy as np
from PIL import Image

from mvsum.query.reel import Piece
from mvsum.render.canvas import Size, fitted, to_yuv
from mvsum.render.sources import READ_ERRORS, Sources
from mvsum.tasks.decode.frames import frames_at, frames_between
from mvsum.tasks.decode.probe import header
from mvsum.tasks.decode.source import Loss


def _converted(picture: Image.Image, size: Size) -> np.ndarray:
    return to_yuv(np.asarray(picture.resize(size, Image.Resampling.BICUBIC)))


class Playback:
    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.degraded_seconds = 0.0
        self._header = functools.cache(header)

    def frames(self, piece: Piece, room: Size) -> Iterator[tuple[float, np.ndarray]]:
        """Each frame's time, and its YUV planes within `room`. The store's may lie just outside it."""
        clip, reached = piece.clip, None
        if self.sources.is_usable(clip):
            try:
                displayed = self._header(clip.source)
                size = fitted((displayed.width, displayed.height), room)
                span = piece.file_start, piece.file_end
                lost: list[Loss] = []
                for time, picture in frames_between(clip.source, *span, clip.seekable, size, "yuv420p", lost):
                    reached = clip.start + time
                    yield reached, picture
                if lost:
                    self.sources.damaged.add(clip.source.path)
                if reached is None:  # no frame begins in so short a span, but one is on display
                    (rgb,) = frames_at(clip.source, [piece.file_start], clip.seekable)
                    yield piece.start, _converted(Image.fromarray(rgb), size)
                return
            except READ_ERRORS as error:
                self.sources.failed(clip, error)
        for time, stored in self._stored(piece, piece.start if reached is None else reached):
            yield time, _converted(stored, fitted(stored.size, room))

    def _stored(self, piece: Piece, start: float) -> Iterator[tuple[float, Image.Image]]:
        scope = self.sources.scope
        self.degraded_seconds += piece.end - start
        times = scope.result.footage(piece.camera).samples.time
        samples = scope.sample_range(piece.camera, (start, piece.end))
        around = [n for n in (samples.start - 1, samples.start) if n in scope.sample_range(piece.camera)]
        for sample in samples or around[:1]:
            yield float(times[sample]), self.sources.stored(piece.camera, sample)
