"""Draws a chapter of a synopsis: a camera's background, and on it subjects from different times."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from mvsum.model.spans import Span
from mvsum.query.clock import SharedClock
from mvsum.query.cuts import Appearance, Cut
from mvsum.query.tubes import present
from mvsum.render.backgrounds import own_backgrounds, stage_of
from mvsum.render.blur import sharp_mask, smeared
from mvsum.render.canvas import Size, Tile, picture_size, to_rgb
from mvsum.render.cutouts import Cutout, Cutter
from mvsum.render.lettering import label
from mvsum.render.playback import Playback
from mvsum.render.sources import THREADS, Sources
from mvsum.tasks.boxes import intersections
from mvsum.tasks.decode.pictures import resized
from mvsum.tasks.detection.background import Background

_RATES = (5.0, 30.5)
_TAG_OPACITY = 0.62


@dataclass(frozen=True)
class Figure:
    """An event's subjects in one frame."""

    rank: int
    time: float
    cutout: Cutout
    boxes: np.ndarray


class _Actor:
    """Plays one event."""

    def __init__(
        self, playback: Playback, appearance: Appearance, background: Background, size: Size
    ) -> None:
        if playback.sources.blur:  # companions who do not match a search are then bystanders
            own, unsought = ([tube for tube in appearance.own if tube.is_sought == n] for n in (True, False))
            appearance = replace(appearance, own=tuple(own), bystanders=(*appearance.bystanders, *unsought))
        self.span: Span = appearance.skim_span
        self._appearance, self._size, self._blur = appearance, size, playback.sources.blur
        self._cutter = Cutter(appearance, background)
        self._frames = (
            (placed.skim_time + (time - placed.piece.start if index else 0.0), time, yuv)
            for placed in appearance.placed
            for index, (time, yuv) in enumerate(playback.frames(placed.piece, size))
        )
        self._coming = next(self._frames, None)
        self._figure: Figure | None = None

    def at(self, skim_time: float) -> Figure | None:
        due = None
        while self._coming and self._coming[0] <= skim_time:
            due, self._coming = self._coming, next(self._frames, None)
        if due:
            self._figure = self._cut(due[1], resized(to_rgb(due[2]), self._size))
        return self._figure

    def _cut(self, time: float, rgb: np.ndarray) -> Figure | None:
        one, allowed = self._appearance, None
        if self._blur:
            allowed = sharp_mask(self._blur.of_ranks([one.rank], one.camera, time), rgb.shape)
        cutout = self._cutter.cut(rgb, time, allowed)
        return Figure(one.rank, time, cutout, present(one.own, time)) if cutout else None


def _rate(playback: Playback, cut: Cut) -> float:
    """Frames a second: the camera's own, or a whole fraction or multiple of that."""
    piece = max((placed.piece for placed in cut.main), key=lambda piece: piece.seconds)
    frames = Playback(playback.sources).frames(piece, (16, 16))
    times = [time for time, _ in itertools.islice(frames, 13)]
    rate = (len(times) - 1) / (times[-1] - times[0]) if times[1:] else _RATES[0]
    return rate * math.ceil(_RATES[0] / rate - 0.01) / math.ceil(rate / _RATES[1])


def figures(playback: Playback, cut: Cut, size: Size) -> Iterator[tuple[float, list[Figure]]]:
    """The time of each frame in the video, and who is in it, from the farthest to the nearest."""
    rate, opening = _rate(playback, cut), cut.main[0].skim_time
    waiting, playing = list(cut.cast), list[_Actor]()
    backgrounds = own_backgrounds(playback.sources, cut.cast)
    with ThreadPoolExecutor(THREADS) as pool:
        for number in range(max(round((cut.skim_end - opening) * rate), 1)):
            middle = opening + (number + 0.49) / rate
            playing = [actor for actor in playing if middle < actor.span[1]]
            while waiting and waiting[0].skim_span[0] <= middle:
                playing.append(_Actor(playback, waiting.pop(0), next(backgrounds), size))
            shown = filter(None, pool.map(_Actor.at, playing, itertools.repeat(middle)))
            yield opening + number / rate, sorted(shown, key=lambda figure: figure.boxes[:, 3].max())


@functools.lru_cache(maxsize=256)
def _tag(text: str, pixels: int) -> Cutout:
    line = label(text, 0, "", pixels, 20 * pixels)
    left, top, right, bottom = line.getbbox() or (0, 0, 1, 1)
    margin = max(pixels // 5, 2)
    line = line.crop((left - margin, top - margin, right + margin, bottom + margin))
    ink = np.asarray(line, np.float32)[..., None] / 255
    return Cutout(0, 0, _TAG_OPACITY + (1 - _TAG_OPACITY) * ink, 255 * ink)


def tags(sources: Sources, cut: Cut, shown: Sequence[Figure], tile: Tile) -> Iterator[Cutout]:
    """Each figure's time, over its head. The date is given where the chapter holds several."""
    clock, camera = SharedClock(sources.scope), cut.main[0].piece.camera
    starts = [placed.piece.start for placed in cut.main]
    dates = {clock.text(camera, time).rpartition(" ")[0] for time in (min(starts), max(starts))}
    width, height = picture_size(sources.scope, cut, tile)
    taken = np.zeros((0, 4))
    for figure in reversed(shown):
        date, _, hour = clock.text(camera, figure.time).rpartition(" ")
        tag = _tag(f"{date[5:]} {hour}" if len(dates) > 1 else hour, max(tile.text_pixels * 3 // 4, 10))
        rows, columns = tag.alpha.shape[:2]
        middle = (figure.boxes[:, 0].min() + figure.boxes[:, 2].max()) / 2 * width
        left = round(max(min(middle - columns / 2, width - columns), 0))
        top = round(figure.boxes[:, 1].min() * height) - rows - 2
        for other in taken[np.argsort(-taken[:, 1])]:  # it makes way upwards for those of nearer subjects
            if intersections(np.array([left, top, left + columns, top + rows]), other) > 0:
                top = int(other[1]) - rows
        top = max(top, 0)
        taken = np.vstack([taken, (left, top, left + columns, top + rows)])
        yield replace(tag, left=left, top=top)


def draw_chapter(playback: Playback, cut: Cut, tile: Tile) -> Iterator[tuple[float, np.ndarray]]:
    """The time in the video and the RGB picture of each frame."""
    sources = playback.sources
    size = picture_size(sources.scope, cut, tile)
    stage = stage_of(sources, cut.cast, size)
    stage = smeared(stage) if sources.blur else stage
    for skim_time, shown in figures(playback, cut, size):
        picture = stage.copy()
        for cutout in (*(figure.cutout for figure in shown), *tags(sources, cut, shown, tile)):
            cutout.draw(picture)
        yield skim_time, picture
