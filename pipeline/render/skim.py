"""Encodes the skim.

Each source frame is shown once, for as long as its source shows it. The frame rate therefore varies
with the sources, and no frame is dropped, repeated or borrowed from outside its span.
"""

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.frame import PictureType
from PIL import Image

from mvsum.model.progress import Progress
from mvsum.outputs.document import Skim
from mvsum.query.clock import SharedClock
from mvsum.query.cuts import Cut, Placed
from mvsum.query.reel import Piece
from mvsum.render.canvas import Canvas, Size, Tile, arrange, centred, fitted
from mvsum.render.lettering import brief_names_in, label
from mvsum.render.sources import READ_ERRORS, Sources
from mvsum.tasks.decode.frames import frames_at, frames_between
from mvsum.tasks.decode.probe import header
from mvsum.tasks.decode.source import Loss

_TICKS_PER_SECOND = 90_000
_TIME_BASE = Fraction(1, _TICKS_PER_SECOND)
_NOMINAL_RATE = 30
_BT709, _LIMITED_RANGE = 1, 1
# Without B-frames packets leave in display order, so each lasts exactly until the next.
_X264 = {"preset": "veryfast", "crf": "25", "bf": "0", "forced-idr": "1"}


@dataclass(frozen=True)
class _Shown:
    """What a tile shows from `skim_time` until the next frame, or `until` at the latest."""

    skim_time: float
    until: float
    picture: np.ndarray
    label: Image.Image


def _to_yuv(picture: Image.Image, size: Size) -> np.ndarray:
    frame = av.VideoFrame.from_image(picture.resize(size, Image.Resampling.BICUBIC))
    return frame.reformat(format="yuv420p", dst_colorspace="ITU709", dst_color_range="MPEG").to_ndarray()


class _Player:
    """Plays pieces of footage into tiles."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._numbers = {camera: number for number, camera in enumerate(sources.scope.windows, 1)}
        self._briefs, self._clock = brief_names_in(sources.scope), SharedClock(sources.scope)
        self._header = functools.cache(header)
        self._label = functools.lru_cache(maxsize=32)(label)
        self.degraded_seconds = 0.0

    def play(self, column: Sequence[Placed], tile: Tile, with_clock: bool) -> Iterator[_Shown]:
        scope = self._sources.scope
        for placed in column:
            piece, camera = placed.piece, placed.piece.camera
            for index, (time, picture) in enumerate(self._frames(piece, tile.size)):
                clock = self._clock.text(camera, time) if with_clock else ""
                name, number = scope.camera(camera).name, self._numbers[camera]
                text = self._label(name, number, clock, tile.text_pixels, tile.size[0], self._briefs[camera])
                # The first frame opens its piece, or the previous piece's last frame would linger.
                skim_time = placed.skim_time + (time - piece.start if index else 0.0)
                yield _Shown(skim_time, placed.skim_time + piece.seconds, picture, text)

    def _frames(self, piece: Piece, room: Size) -> Iterator[tuple[float, np.ndarray]]:
        clip, reached = piece.clip, None
        if self._sources.is_usable(clip):
            try:
                displayed = self._header(clip.source)
                size = fitted((displayed.width, displayed.height), room)
                span = piece.file_start, piece.file_end
                lost: list[Loss] = []
                for time, picture in frames_between(clip.source, *span, clip.seekable, size, "yuv420p", lost):
                    reached = clip.start + time
                    yield reached, picture
                if lost:
                    self._sources.damaged.add(clip.source.path)
                if reached is None:  # no frame begins in so short a span, but one is on display
                    (rgb,) = frames_at(clip.source, [piece.file_start], clip.seekable)
                    yield piece.start, _to_yuv(Image.fromarray(rgb), size)
                return
            except READ_ERRORS as error:
                self._sources.failed(clip, error)
        yield from self._stored(piece, piece.start if reached is None else reached, room)

    def _stored(self, piece: Piece, start: float, room: Size) -> Iterator[tuple[float, np.ndarray]]:
        scope = self._sources.scope
        self.degraded_seconds += piece.end - start
        times = scope.result.footage(piece.camera).samples.time
        samples, selected = (
            scope.sample_range(piece.camera, (start, piece.end)),
            scope.sample_range(piece.camera),
        )
        around = [sample for sample in (samples.start - 1, samples.start) if sample in selected]
        for sample in samples or around[:1]:
            picture = self._sources.stored(piece.camera, sample)
            yield max(float(times[sample]), start), _to_yuv(picture, fitted(picture.size, room))


def _compose(player: _Player, cut: Cut, tiles: Sequence[Tile]) -> Iterator[tuple[float, Canvas]]:
    """A canvas for each frame of the main view, with what each other view has on display then."""
    columns = [player.play(c, tile, with_clock=False) for c, tile in zip(cut.beside, tiles[1:], strict=False)]
    coming = [next(column, None) for column in columns]
    showing: dict[int, _Shown] = {}
    place = tiles[0] if columns else centred(tiles)
    for main in player.play(cut.main, place, with_clock=True):
        canvas = Canvas(tiles)
        canvas.draw(place, main.picture, main.label)
        for index, column in enumerate(columns):
            while (shown := coming[index]) and shown.skim_time <= main.skim_time + 1e-3:
                showing[index], coming[index] = shown, next(column, None)
            if (shown := showing.get(index)) and main.skim_time < shown.until:
                canvas.draw(tiles[index + 1], shown.picture, shown.label)
        yield main.skim_time, canvas


def _ticks(seconds: float) -> int:
    return round(seconds * _TICKS_PER_SECOND)


def _video_frames(
    player: _Player, cuts: Sequence[Cut], tiles: Sequence[Tile], progress: Progress
) -> Iterator[av.VideoFrame]:
    last, total_seconds = -1, math.ceil(round(cuts[-1].skim_end, 2))
    for cut in cuts:
        for index, (skim_time, canvas) in enumerate(_compose(player, cut, tiles)):
            if last < _ticks(skim_time) < _ticks(cut.skim_end):
                frame = av.VideoFrame.from_ndarray(canvas.pixels, format="yuv420p")
                frame.time_base = _TIME_BASE
                frame.pts = last = _ticks(skim_time)
                frame.pict_type = PictureType.NONE if index else PictureType.I  # a chapter seeks at once
                yield frame
                progress.update("skim", min(int(skim_time), total_seconds - 1), total_seconds)
    progress.update("skim", total_seconds, total_seconds)


def write_skim(sources: Sources, cuts: Sequence[Cut], skim: Skim, folder: Path, progress: Progress) -> float:
    """Returns the seconds of footage that had to come from the store."""
    analyzed_cameras = [sources.scope.camera(cut.main[0].piece.camera) for cut in cuts]
    tiles = arrange(
        [(analyzed.width, analyzed.height) for analyzed in analyzed_cameras],
        max(len(cut.beside) for cut in cuts),
    )
    player, blank = _Player(sources), Canvas(tiles)
    path = str((folder / skim.video).absolute())
    with av.open(path, "w", format="mp4", container_options={"movflags": "+faststart"}) as container:
        stream = container.add_stream("libx264", rate=_NOMINAL_RATE, options=dict(_X264))
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = blank.width, blank.height, "yuv420p"
        stream.time_base = codec.time_base = _TIME_BASE
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        codec.color_range = _LIMITED_RANGE
        codec.thread_type = "FRAME"
        container.set_chapters(
            [
                {
                    "id": number,
                    "start": _ticks(chapter.skim_time),
                    "end": _ticks(chapter.skim_time + chapter.seconds),
                    "time_base": _TIME_BASE,
                    "metadata": {"title": chapter.title},
                }
                for number, chapter in enumerate(skim.chapters, 1)
            ]
        )

        def packets() -> Iterator[av.Packet]:
            for frame in _video_frames(player, cuts, tiles, progress):
                yield from stream.encode(frame)
            yield from stream.encode(None)

        coming = packets()
        packet = next(coming, None)
        while packet is not None:
            following = next(coming, None)
            end = _ticks(skim.seconds) if following is None else following.pts
            packet.duration = (end or 0) - (packet.pts or 0)
            container.mux(packet)
            packet = following
    return player.degraded_seconds
