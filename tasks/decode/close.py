"""Several frames a second of the spans in which something happened."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from mvsum.tasks.decode import images
from mvsum.tasks.decode.groups import Group
from mvsum.tasks.decode.packets import Picture, spare_pictures
from mvsum.tasks.decode.pictures import Size, to_sample
from mvsum.tasks.decode.reader import Reader
from mvsum.tasks.decode.small import SmallDecoder
from mvsum.tasks.decode.source import DecodeError, Loss, Source, Span

_ROUNDING_SECONDS = 0.001
"""Many containers keep times to the millisecond."""
_LEEWAY = 1 / 3
"""The share of a step by which a frame may be exchanged for one that is decoded anyway."""


def close_frames(
    source: Source,
    spans: Iterable[Span],
    rate: float,
    size: Size,
    seekable: bool = False,
    lost: list[Loss] | None = None,
) -> Iterator[tuple[float, np.ndarray]]:
    """The file time and (height, width, 3) YCrCb picture of frames in the half-open `spans`, in time order.

    There is a frame for each multiple of 1 / `rate` seconds, and none comes twice, so the choice does
    not depend on the spans, which may overlap. Pictures are upright, stretched to `size` (width, height)
    and in the levels of `sample`. Damaged frames are left out, and their spans are appended to `lost`.
    `seekable` comes from `probe`. Raises DecodeError if the source cannot be opened.
    """
    joined = _joined(spans)
    lost = [] if lost is None else lost
    if source.images:
        yield from _images(source, joined, rate, size, lost)
    elif joined:
        with Reader(source, seekable) as reader:
            yield from _video(reader, joined, rate, size, lost)


def _video(
    reader: Reader, spans: list[Span], rate: float, size: Size, lost: list[Loss]
) -> Iterator[tuple[float, np.ndarray]]:
    # At this size, drift shows as blotches that could pass for small subjects.
    decoder = SmallDecoder(reader.container, size, allows_drift=False)
    edges = [edge for span in spans for edge in span]
    reached = -math.inf

    def is_wanted(time: float) -> bool:
        return time >= reached and bisect_right(edges, time) % 2 == 1

    reader.skip_to(edges[0])
    for group in reader.groups():
        wanted = _chosen(group, rate, is_wanted, reader)
        if wanted or group.continues:
            for time, pixels, _ in decoder.frames(group, wanted):
                yield time, pixels
            if wanted and decoder.loss and decoder.loss.start <= wanted[-1].time:
                lost.append(decoder.loss)
        reached = max(reached, group.end)
        following = bisect_right(edges, reached) // 2
        if following == len(spans):
            return
        reader.skip_to(spans[following][0])
    if loss := reader.missing_end():
        lost.append(loss)


def _chosen(group: Group, rate: float, is_wanted: Callable[[float], bool], reader: Reader) -> list[Picture]:
    """The frames on display at the steps, or their neighbours where those cost no more decoding."""
    shown = group.shown
    if not any(is_wanted(picture.time) for picture in shown):
        return []
    spare = spare_pictures(group.pictures, reader.container)
    ends = [*(picture.time for picture in shown[1:]), group.end]
    chosen: dict[Picture, None] = {}
    for index, (picture, end) in enumerate(zip(shown, ends, strict=True)):
        if _holds_step(picture.time, end, rate):
            near = [
                other
                for other in (picture, *shown[max(index - 1, 0) : index + 2])
                if other not in spare and abs(other.time - picture.time) <= _LEEWAY / rate
            ]
            chosen[next((other for other in near if other not in chosen), picture)] = None
    return sorted((each for each in chosen if is_wanted(each.time)), key=lambda each: each.time)


def _images(
    source: Source, spans: list[Span], rate: float, size: Size, lost: list[Loss]
) -> Iterator[tuple[float, np.ndarray]]:
    for span in spans:
        for index in images.indices_between(source, *span):
            time, end = images.time_of(source, index), images.time_of(source, index + 1)
            if _holds_step(time, end, rate):
                try:
                    picture, _ = images.read_image(source, index, size)
                except DecodeError as error:
                    lost.append(Loss(time, end, str(error)))
                else:
                    yield time, to_sample(picture)


def _holds_step(start: float, end: float, rate: float) -> bool:
    return math.ceil((start - _ROUNDING_SECONDS) * rate) < math.ceil((end - _ROUNDING_SECONDS) * rate)


def _joined(spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in sorted(span for span in spans if span[0] < span[1]):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(joined[-1][1], end)
        else:
            joined.append((start, end))
    return joined
