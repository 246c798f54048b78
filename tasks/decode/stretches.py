"""Samples a source stretch by stretch: a group of pictures of a video, or one picture of a sequence."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mvsum.tasks.decode import drift, images
from mvsum.tasks.decode.choice import SLACK, Chooser
from mvsum.tasks.decode.decoder import Decoder
from mvsum.tasks.decode.groups import Group
from mvsum.tasks.decode.packets import Picture
from mvsum.tasks.decode.pictures import Painter, Size, to_sample
from mvsum.tasks.decode.reader import Reader
from mvsum.tasks.decode.sampling import DecodeSettings
from mvsum.tasks.decode.source import DecodeError, Loss, Source


@dataclass(frozen=True, slots=True)
class Stretch:
    """Readable from `start` until `loss` begins, or else until `end`."""

    start: float
    end: float
    samples: Sequence[tuple[float, np.ndarray, Size]]
    """Time, small frame and displayed size."""
    loss: Loss | None


@contextlib.contextmanager
def open_stretches(
    source: Source, settings: DecodeSettings, seekable: bool
) -> Iterator["VideoStretches | ImageStretches"]:
    if source.images:
        yield ImageStretches(source, settings)
    else:
        with Reader(source, seekable) as reader:
            yield VideoStretches(reader, settings)


class VideoStretches:
    def __init__(self, reader: Reader, settings: DecodeSettings) -> None:
        self._reader = reader
        self._small = (settings.width, settings.height)
        self._groups = reader.groups()
        self._chooser = Chooser(settings.shortest_event_seconds)
        self._decoder = Decoder(reader.container)
        self._painter = Painter(reader.container)
        self._held: Stretch | None = None
        self._is_finished = False
        self.size = (reader.container.codec.width, reader.container.codec.height)
        shrink = math.prod(self.size) / math.prod(self._small)
        self._is_large = shrink >= drift.MIN_SHRINK and reader.container.codec_name in drift.CODECS
        self._tally = drift.Tally(period=-1)

    def between(self, start: float, end: float) -> Iterator[Stretch]:
        """The stretches that reach into a span. Later calls must ask for later spans."""
        if self._is_large:
            start = max(start, 0) // drift.PERIOD_SECONDS * drift.PERIOD_SECONDS
        self._reader.skip_to(self._chooser.restart_before(start))
        if self._held:
            yield self._held
        while not self._is_finished and not (self._held and self._held.end >= end):
            if (group := next(self._groups, None)) is None:
                self._is_finished = True
                if loss := self._reader.missing_end():
                    self._held = Stretch(loss.start, loss.end, (), loss)
                    yield self._held
                return
            chosen = self._chooser.choose([picture.time for picture in group.shown], group.end)
            if group.end > start or group.continues:
                self._held = self._sample(group, [group.shown[index] for index in chosen])
                yield self._held

    def _sample(self, group: Group, wanted: list[Picture]) -> Stretch:
        """Leave out the loop filter while that is quicker, and keep only results that it did not harm."""
        if (period := (group.end - 1e-7) // drift.PERIOD_SECONDS) != self._tally.period:
            self._tally = drift.Tally(period)
        is_near = wanted and wanted[-1].serial - group.pictures[0].serial <= drift.MAX_PICTURES
        if self._is_large and is_near and self._tally.pays and not (group.resumes or group.continues):
            stretch = self._decode(group, wanted, skips_loop_filter=True)
            if drift.is_steady([frame for _, frame, _ in stretch.samples]):
                self._tally.steady += 1
                return stretch
            self._tally.unsteady += 1
        return self._decode(group, wanted, skips_loop_filter=False)

    def _decode(self, group: Group, wanted: list[Picture], skips_loop_filter: bool) -> Stretch:
        samples = []
        for time, frame in self._decoder.frames(group, wanted, skips_loop_filter=skips_loop_filter):
            self.size = self._painter.size(frame)
            samples.append((time, to_sample(self._painter.rgb(frame, self._small)), self.size))
        # A B-frame comes out before the frame it refers to, whose damage shows only then.
        if loss := self._decoder.loss:
            samples = [each for each in samples if each[0] < loss.start]
        return Stretch(group.start, group.end, samples, loss)


class ImageStretches:
    def __init__(self, source: Source, settings: DecodeSettings) -> None:
        self._source = source
        self._small = (settings.width, settings.height)
        self._stride = max(1, int(settings.shortest_event_seconds * (1 + SLACK) * source.rate))
        self.size = images.sequence_size(source)

    def between(self, start: float, end: float) -> Iterator[Stretch]:
        inside = images.indices_between(self._source, start, end)
        first = max(inside.start - 1, 0) // self._stride * self._stride
        for anchor in range(first, inside.stop, self._stride):
            yield from self._stride_from(anchor)

    def _stride_from(self, anchor: int) -> Iterator[Stretch]:
        """The first readable picture of a stride is its sample."""
        source = self._source
        stop = min(anchor + self._stride, len(source.images))
        for index in range(anchor, stop):
            time = images.time_of(source, index)
            try:
                picture, displayed = images.read_image(source, index, self._small)
            except DecodeError as error:
                end = images.time_of(source, index + 1)
                yield Stretch(time, end, (), Loss(time, end, str(error)))
            else:
                yield Stretch(
                    time, images.time_of(source, stop), [(time, to_sample(picture), displayed)], None
                )
                return
