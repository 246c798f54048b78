"""Samples a source bit by bit: a group of pictures of a video, or one picture of a sequence."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mvsum.tasks.decode import drift, images
from mvsum.tasks.decode.choice import SLACK, Chooser
from mvsum.tasks.decode.groups import Group
from mvsum.tasks.decode.packets import Picture
from mvsum.tasks.decode.pictures import Size, to_sample
from mvsum.tasks.decode.reader import Reader
from mvsum.tasks.decode.small import SmallDecoder, SmallFrame
from mvsum.tasks.decode.source import DecodeError, Loss, Source, Withheld


@dataclass(frozen=True, slots=True)
class Reading:
    """Readable from `start` until `loss` begins, or else until `end`."""

    start: float
    end: float
    samples: Sequence[SmallFrame]
    loss: Loss | None


@contextlib.contextmanager
def open_sampler(
    source: Source, gap_seconds: float, size: Size, seekable: bool
) -> Iterator["VideoSampler | ImageSampler"]:
    if source.images:
        yield ImageSampler(source, gap_seconds, size)
    else:
        with Reader(source, seekable) as reader:
            yield VideoSampler(reader, gap_seconds, size)


class VideoSampler:
    def __init__(self, reader: Reader, gap_seconds: float, size: Size) -> None:
        self._reader = reader
        self._groups = reader.groups()
        self._chooser = Chooser(gap_seconds)
        self._decoder = SmallDecoder(reader.container, size, allows_drift=True)
        self._held: Reading | None = None
        self._is_finished = False
        self.size = (reader.container.codec.width, reader.container.codec.height)
        self.streams = len(reader.container.video_streams)

    def between(self, start: float, end: float) -> Iterator[Reading]:
        """The readings that reach into a span. Later calls must ask for later spans."""
        if self._decoder.may_skip_filter:
            start = max(start, 0) // drift.PERIOD_SECONDS * drift.PERIOD_SECONDS
        self._reader.skip_to(self._chooser.restart_before(start))
        if self._held:
            yield self._held
        while not self._is_finished and not (self._held and self._held.end >= end):
            if (group := next(self._groups, None)) is None:
                self._is_finished = True
                if loss := self._reader.missing_end():
                    self._held = Reading(loss.start, loss.end, (), loss)
                    yield self._held
                return
            chosen = self._chooser.choose([picture.time for picture in group.shown], group.end)
            if group.end > start or group.continues:
                self._held = self._sample(group, [group.shown[index] for index in chosen])
                yield self._held

    def _sample(self, group: Group, wanted: list[Picture]) -> Reading:
        samples = list(self._decoder.frames(group, wanted))
        self.size = samples[-1].displayed if samples else self.size
        return Reading(group.start, group.end, samples, self._decoder.loss)


class ImageSampler:
    def __init__(self, source: Source, gap_seconds: float, size: Size) -> None:
        self._source = source
        self._small = size
        self._stride = max(1, int(gap_seconds * (1 + SLACK) * source.rate))
        self.size = images.sequence_size(source)
        self.streams = 1

    def between(self, start: float, end: float) -> Iterator[Reading]:
        inside = images.indices_between(self._source, start, end)
        first = max(inside.start - 1, 0) // self._stride * self._stride
        for anchor in range(first, inside.stop, self._stride):
            yield from self._stride_from(anchor)

    def _stride_from(self, anchor: int) -> Iterator[Reading]:
        """The first readable picture of a stride is its sample."""
        source = self._source
        stop = min(anchor + self._stride, len(source.images))
        for index in range(anchor, stop):
            time = images.time_of(source, index)
            try:
                picture, displayed = images.read_image(source, index, self._small)
            except DecodeError as error:
                end = images.time_of(source, index + 1)
                yield Reading(time, end, (), Loss(time, end, str(error), isinstance(error, Withheld)))
            else:
                yield Reading(
                    time,
                    images.time_of(source, stop),
                    [SmallFrame(time, to_sample(picture), displayed)],
                    None,
                )
                return
