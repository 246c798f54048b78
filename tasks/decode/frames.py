"""Frames at full quality, for keyframes, skims and frame-exact shot detection."""

from bisect import bisect_right
from collections import Counter, deque
from collections.abc import Iterable, Iterator

import numpy as np

from mvsum.tasks.decode import images
from mvsum.tasks.decode.decoder import Decoder
from mvsum.tasks.decode.groups import Group
from mvsum.tasks.decode.packets import Picture
from mvsum.tasks.decode.pictures import Painter, Size
from mvsum.tasks.decode.reader import Reader
from mvsum.tasks.decode.source import DecodeError, Loss, Source

_ROUNDING_SECONDS = 0.00051
"""A time that was rounded to the millisecond still names its frame."""
_EPSILON_SECONDS = 5e-7


def frames_at(source: Source, times: Iterable[float], seekable: bool = False) -> Iterator[np.ndarray]:
    """The RGB frame on display at each of the ascending `times`, at its displayed size.

    Raises DecodeError on reaching a time that is damaged or beyond the end.
    """
    if source.images:
        for time in times:
            index = int(max(time + _ROUNDING_SECONDS, 0) * source.rate)
            if time > images.time_of(source, len(source.images)):
                raise DecodeError(f"it has no picture at {time:.2f} s")
            yield images.read_image(source, min(index, len(source.images) - 1))[0]
        return
    due = deque(times)
    if not due:
        return
    with Reader(source, seekable) as reader:
        decoder, painter = Decoder(reader.container), Painter(reader.container)
        reader.skip_to(due[0])
        for group in reader.groups():
            wanted = _take_due(due, group)
            if not wanted and not group.continues:
                continue
            repeats = Counter(picture.time for picture in wanted)
            for time, frame in decoder.frames(group, list(dict.fromkeys(wanted))):
                for _ in range(repeats.pop(time)):
                    yield painter.rgb(frame)
            if repeats and decoder.loss:
                raise DecodeError(f"no frame at {min(repeats):.2f} s: {decoder.loss.cause}")
            if not due:
                return
            reader.skip_to(due[0])
    raise DecodeError(f"it has no frame at {due[0]:.2f} s")


def frames_between(
    source: Source,
    start: float,
    end: float,
    seekable: bool = False,
    size: Size | None = None,
    format: str = "rgb24",
    lost: list[Loss] | None = None,
) -> Iterator[tuple[float, np.ndarray]]:
    """The time and picture of every frame in the half-open span, in display order.

    `format` is "rgb24", or "yuv420p" for limited-range BT.709 planes, which need an even `size`.
    Damaged frames are left out, and their spans are appended to `lost`.
    """
    if format not in ("rgb24", "yuv420p"):
        raise ValueError(f"unknown picture format {format!r}")
    lost = [] if lost is None else lost
    if source.images:
        yield from _images_between(source, start, end, size, format, lost)
        return
    start, end = start - _EPSILON_SECONDS, end - _EPSILON_SECONDS
    with Reader(source, seekable) as reader:
        decoder, painter = Decoder(reader.container), Painter(reader.container)
        paint = painter.rgb if format == "rgb24" else painter.yuv
        reader.skip_to(start + _EPSILON_SECONDS)
        for group in reader.groups():
            wanted = [picture for picture in group.shown if start <= picture.time < end]
            if wanted or group.continues:
                for time, frame in decoder.frames(group, wanted, fill=False):
                    yield time, paint(frame, size)
                if wanted and decoder.loss and decoder.loss.start < end:
                    lost.append(decoder.loss)
            if group.end >= end:
                return
        if loss := reader.missing_end():
            lost.append(loss)


def _take_due(due: deque[float], group: Group) -> list[Picture]:
    """Remove from `due` the times that fall in `group`, and give the picture for each."""
    wanted = []
    times = [picture.time for picture in group.shown]
    while due and (due[0] < group.end - _ROUNDING_SECONDS or due[0] <= times[-1] + _EPSILON_SECONDS):
        time = due.popleft()
        index = bisect_right(times, time + _EPSILON_SECONDS) - 1
        if index < 0 or time - times[index] > _EPSILON_SECONDS:
            index = max(bisect_right(times, time + _ROUNDING_SECONDS) - 1, 0)
        wanted.append(group.shown[index])
    return wanted


def _images_between(
    source: Source, start: float, end: float, size: Size | None, format: str, lost: list[Loss]
) -> Iterator[tuple[float, np.ndarray]]:
    images.sequence_size(source)  # raises if no picture at all can be read
    painter = Painter()
    for index in images.indices_between(source, start, end):
        time = images.time_of(source, index)
        try:
            picture, _ = images.read_image(source, index, size)
        except DecodeError as error:
            lost.append(Loss(time, images.time_of(source, index + 1), str(error)))
        else:
            yield time, picture if format == "rgb24" else painter.packed(picture)
