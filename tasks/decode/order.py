"""Finds the display order of B-frames in containers that do not store it, such as AVI and raw streams."""

import contextlib
import math
from collections.abc import Callable, Iterable, Iterator

import av

from mvsum.tasks.decode import bitstream
from mvsum.tasks.decode.container import Container
from mvsum.tasks.decode.groups import MAX_BYTES, MAX_PICTURES
from mvsum.tasks.decode.packets import Picture

_MAX_DELAY = 64


def in_display_order(
    pictures: Iterable[Picture], container: Container, is_needed: Callable[[float], bool]
) -> Iterator[Picture]:
    """Deal out again the times of pictures that were timed in decoding order.

    Only a decoder knows the order, so groups that end at a time that `is_needed` are decoded for it.
    """
    sorter = _Sorter(container)
    held: list[Picture] = []
    size = 0
    for picture in pictures:
        if held and picture.is_key:
            yield from sorter.finish(held) if sorter.is_busy or is_needed(picture.time) else held
            held, size = [], 0
        elif len(held) >= MAX_PICTURES or size >= MAX_BYTES:
            yield from sorter.add(held)
            held, size = [], 0
        held.append(picture)
        size += picture.packets[0].size
    yield from sorter.finish(held) if held and (sorter.is_busy or is_needed(held[-1].time)) else held


class _Sorter:
    def __init__(self, container: Container) -> None:
        source = container.codec
        self._codec = av.CodecContext.create(source.name, "r")
        self._codec.extradata = source.extradata
        self._codec.thread_count = 1
        self._codec.options = {**source.options, "skip_loop_filter": "all", "skip_idct": "all"}
        is_h264 = container.codec_name == "h264"
        self._prefix = bitstream.length_bytes("h264", source.extradata) if is_h264 else None
        self._waiting: list[Picture] = []
        self._times: list[float] = []
        self._unplaced: dict[int, Picture] = {}
        self._output: list[int | None] = []
        self._is_first = True
        self.is_busy = False

    def add(self, pictures: list[Picture]) -> list[Picture]:
        """Take part of a group, and give back the pictures whose times are settled."""
        self._take(pictures)
        return self._settle(pictures[-1].serial - _MAX_DELAY)

    def finish(self, pictures: list[Picture]) -> list[Picture]:
        """Take the rest of a group."""
        if not self.is_busy and self._prefix is not None:
            types = (bitstream.h264_slice_type(bytes(each.packets[0]), self._prefix) for each in pictures)
            if "B" not in types:
                self._is_first = False
                return pictures
        self._take(pictures)
        self._decode(None)
        self._codec.flush_buffers()
        self.is_busy = False
        return self._settle(pictures[-1].serial)

    def _take(self, pictures: list[Picture]) -> None:
        self.is_busy = True
        self._waiting += pictures
        for picture in pictures:
            self._times.append(picture.time)
            self._unplaced[picture.serial] = picture
            for packet in picture.packets:
                self._decode(packet)

    def _decode(self, packet: av.Packet | None) -> None:
        with contextlib.suppress(av.FFmpegError):  # reported when the group is decoded for its frames
            self._output += [frame.pts for frame in self._codec.decode(packet)]  # type: ignore[union-attr]

    def _settle(self, overdue: int) -> list[Picture]:
        order = [serial for serial in dict.fromkeys(self._output) if serial in self._unplaced]
        came_out = set(order)
        is_leading = self._waiting[0].is_key
        undecodable = []
        for place, serial in enumerate(self._unplaced):
            if serial not in came_out and serial <= overdue:
                # Those right after the keyframe refer to the group before, and are displayed first.
                order.insert(max(place - 1, 0) if is_leading else place, serial)
                if place and is_leading and self._is_first:
                    undecodable.append(self._unplaced[serial])
            elif place:
                is_leading = False
        for serial, time in zip(order, self._times, strict=False):
            self._unplaced.pop(serial).time = time
        for picture in undecodable:
            picture.time = math.nan
        self._is_first = False
        self._times, self._output = self._times[len(order) :], []
        ready = next((n for n, each in enumerate(self._waiting) if each.serial in self._unplaced), None)
        settled = self._waiting[:ready]
        self._waiting = self._waiting[len(settled) :]
        return settled
