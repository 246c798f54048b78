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
from mvsum.query.cuts import Cut, Placed, chapter_time
from mvsum.query.reel import Piece
from mvsum.render.blur import obscured
from mvsum.render.canvas import Canvas, Size, Tile, centred, planes, skim_tiles, to_yuv
from mvsum.render.lettering import brief_names_in, label
from mvsum.render.playback import Playback
from mvsum.render.sources import Sources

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


class _Player:
    """Plays pieces of footage into tiles."""

    def __init__(self, playback: Playback) -> None:
        self._playback, scope = playback, playback.sources.scope
        self._numbers = {camera: number for number, camera in enumerate(scope.windows, 1)}
        self._briefs, self._clock = brief_names_in(scope), SharedClock(scope)
        self._label = functools.lru_cache(maxsize=32)(self._draw_label)

    def _draw_label(self, camera: int, detail: str, tile: Tile) -> Image.Image:
        name, number = self._playback.sources.scope.camera(camera).name, self._numbers[camera]
        return label(name, number, detail, tile.text_pixels, tile.size[0], self._briefs[camera])

    def play(self, cut: Cut, column: Sequence[Placed], tile: Tile) -> Iterator[_Shown]:
        for placed in column:
            piece, camera = placed.piece, placed.piece.camera
            for index, (time, picture) in enumerate(self._frames(piece, tile.size, cut.ranks)):
                clock = self._clock.text(camera, max(time, piece.start)) if column is cut.main else ""
                # The first frame opens its piece, or the previous piece's last frame would linger.
                skim_time = placed.skim_time + (time - piece.start if index else 0.0)
                yield _Shown(
                    skim_time, placed.skim_time + piece.seconds, picture, self._label(camera, clock, tile)
                )

    def play_at_once(self, cut: Cut, tile: Tile) -> Iterator[_Shown]:
        from mvsum.render.synopsis import draw_chapter

        text = self._label(cut.main[0].piece.camera, chapter_time(self._clock, cut), tile)
        for skim_time, rgb in draw_chapter(self._playback, cut, tile):
            yield _Shown(skim_time, cut.skim_end, to_yuv(rgb), text)

    def _frames(self, piece: Piece, room: Size, ranks: Sequence[int]) -> Iterator[tuple[float, np.ndarray]]:
        blur = self._playback.sources.blur
        for time, picture in self._playback.frames(piece, room):
            if blur:
                clearing, (luma, chroma) = blur.of_ranks(ranks, piece.camera, time), planes(picture)
                parts = [obscured(plane, clearing).ravel() for plane in (luma, *chroma)]
                yield time, np.concatenate(parts).reshape(picture.shape)
            else:
                yield time, picture


def _compose(player: _Player, cut: Cut, tiles: Sequence[Tile]) -> Iterator[tuple[float, Canvas]]:
    """A canvas for each frame of the main view, with what each other view has on display then."""
    columns = [player.play(cut, column, tile) for column, tile in zip(cut.beside, tiles[1:], strict=False)]
    coming = [next(column, None) for column in columns]
    showing: dict[int, _Shown] = {}
    place = tiles[0] if columns else centred(tiles)
    for main in player.play_at_once(cut, place) if cut.cast else player.play(cut, cut.main, place):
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
    tiles = skim_tiles(sources.scope, cuts)
    playback = Playback(sources)
    player, blank = _Player(playback), Canvas(tiles)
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
    return playback.degraded_seconds
