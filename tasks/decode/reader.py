"""Reads a video file as groups of timed pictures, the same from wherever reading starts."""

import contextlib
import math
from collections.abc import Iterator
from itertools import chain, dropwhile, islice
from typing import Self

import av

from mvsum.tasks.decode.clock import Clock, usual_step
from mvsum.tasks.decode.container import Container
from mvsum.tasks.decode.groups import Group, split_groups
from mvsum.tasks.decode.order import in_display_order
from mvsum.tasks.decode.packets import CUT_SHORT, DAMAGED, Picture, read_pictures
from mvsum.tasks.decode.source import DecodeError, Loss, Source

_HEAD_PICTURES = 34
"""Enough to hold every picture that can be displayed before the first keyframe."""
_SEEK_BEYOND_SECONDS = 4.0
"""A shorter way is demuxed."""
_SEEKABLE_FORMATS = ("mov", "matroska", "avi", "mpegts", "mpeg", "flv")
_RECORDER_FORMATS = ("dhav", "mpeg", "mpegts")
_UNREAD_BYTES = 2**16


class Reader:
    """One pass through a file, which can skip ahead."""

    def __init__(self, source: Source, seekable: bool = False, is_copied: bool = False) -> None:
        self.container = Container(source, is_copied)
        self._seekable = seekable
        self._target = -math.inf
        self._last: Group | None = None
        try:
            self._read_head()
        except BaseException:
            self.container.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.container.close()

    def skip_to(self, seconds: float) -> None:
        """Say that groups which end by then are of no use. They may still come, or come again."""
        self._target = seconds

    def groups(self) -> Iterator[Group]:
        groups = self._grouped(self._from_start, -math.inf if self._shows_leading else None)
        sought = reached = 0.0
        while True:
            is_far = self._target > max(sought, reached + _SEEK_BEYOND_SECONDS)
            if self._seekable and is_far and not (self._last and self._last.continues):
                sought = self._target
                groups = self._seek(sought)
            if (group := next(groups, None)) is None:
                return
            self._last, reached = group, group.end
            yield group

    @property
    def rate(self) -> float:
        """The usual frames a second at its beginning."""
        return 1 / self._step

    @property
    def has_shifted(self) -> bool:
        """Whether the timestamps read so far needed a repair that moves all that follows."""
        return self._clock.has_shifted

    @property
    def proved_seekable(self) -> bool:
        """Whether seeking would give the times that reading has given so far."""
        container = self.container
        # In a program stream of MPEG-1 or MPEG-2 video, FFmpeg works out most timestamps by counting.
        is_counted = container.format == "mpeg" and container.codec_name not in ("h264", "hevc")
        is_unsure = is_counted or self._is_unordered or self.has_shifted
        return container.format in _SEEKABLE_FORMATS and not is_unsure

    def missing_end(self) -> Loss | None:
        """After the last group: what the file should hold beyond it."""
        container, stated = self.container, self.container.stated_seconds
        if self._last and (unread := container.unindexed_bytes) > _UNREAD_BYTES + container.file.size // 100:
            estimate = self._last.end * container.file.size / max(container.file.size - unread, 1)
            return Loss(self._last.end, round(estimate, 6), DAMAGED)
        if self._last is None or stated is None or stated <= self._last.end + self._step / 2:
            return None
        if container.is_cut_short:
            return Loss(self._last.end, round(stated, 6), CUT_SHORT)
        last = self._last.pictures[-1].packets[-1]
        unread = container.file.size - (last.pos or container.file.size) - last.size
        # In Matroska with sound, the header's length and the unread bytes may both be the sound's.
        is_video_length = container.format == "avi" or (
            container.format == "matroska" and len(container.input.streams) == 1
        )
        is_unread = unread > _UNREAD_BYTES + container.file.size // 100
        if is_video_length and is_unread and stated > self._last.end + 1:
            return Loss(self._last.end, round(stated, 6), DAMAGED)
        return None

    def _read_head(self) -> None:
        container = self.container
        pictures = _from_keyframe(read_pictures(container))
        head: list[Picture] = []
        shown: list[Picture] = []
        for picture in pictures:
            head.append(picture)
            if not picture.is_hidden:
                shown.append(picture)
            if len(shown) == _HEAD_PICTURES:
                break
        if not shown:
            raise DecodeError(CUT_SHORT if container.is_cut_short else "it holds no complete video frame")
        self._reorders = container.codec.has_b_frames or (
            container.format == "mov"
            and container.codec_name in ("h264", "hevc", "vvc", "mpeg4", "mpeg2video")
        )
        has_no_order = container.format == "avi" or any(each.pts is None for each in shown)
        self._is_unordered = has_no_order and container.codec.has_b_frames
        self._reorders &= not self._is_unordered
        self._from_start = chain(self._stamped(iter(head)), self._stamped(pictures))
        if self._is_unordered:
            shown = list(self._stamped(iter(shown)))
        rates = container.stream.guessed_rate, container.codec.framerate
        self._step = usual_step(shown, [float(rate) for rate in rates if rate])
        self._origin = shown[0].pts or 0.0
        self._shows_leading = head[0].is_hidden or self._is_unordered
        floor = self._origin - _HEAD_PICTURES * self._step
        leading = [each for each in shown if each.pts is not None and floor < each.pts < self._origin]
        if leading and self._reorders:
            self._shows_leading = self._shows_leading or _can_decode(container, head, leading[0])
            if self._shows_leading:
                self._origin = min(each.pts or 0.0 for each in leading)

    def _stamped(self, pictures: Iterator[Picture]) -> Iterator[Picture]:
        """Where FFmpeg can only guess when pictures are displayed, time them in decoding order."""
        for picture in pictures:
            if self._is_unordered:
                picture.pts = picture.dts if self.container.format == "avi" else None
            yield picture

    def _grouped(self, pictures: Iterator[Picture], start: float | None) -> Iterator[Group]:
        """With no `start`, what is displayed before the first keyframe is left out."""
        # An MP4 index cannot run backwards, and its files are sought without being read through first.
        self._clock = Clock(self._origin, self._step, self._reorders, self.container.format != "mov")
        timed = self._clock.timed(pictures)
        if self._is_unordered:
            margin = _HEAD_PICTURES * self._step
            timed = in_display_order(timed, self.container, lambda end: end + margin > self._target)
        first = next(timed)
        start = first.time if start is None else start
        may_pause = self.container.format in _RECORDER_FORMATS
        yield from split_groups(chain([first], timed), self._step, start, may_pause)

    def _seek(self, seconds: float) -> Iterator[Group]:
        """Groups from a keyframe at or before `seconds`. Seeks can land late, so each is checked."""
        container = self.container
        back = 0.0
        while seconds - back > 0:
            ticks = (self._origin + seconds - back) / container.tick_seconds
            try:
                container.input.seek(round(ticks), stream=container.stream)
            except av.FFmpegError:
                break
            pictures = read_pictures(container)
            if container.format == "mpeg":  # it lands inside a frame, and the next takes a wrong time
                pictures = islice(pictures, 2, None)
            for picture in pictures:
                if picture.pts is None or picture.is_hidden:
                    continue
                if round(picture.pts - self._origin, 6) > seconds:
                    break
                if picture.is_key:
                    return self._grouped(chain([picture], pictures), None)
            back = max(2.0, 3 * back)
        container.rewind()
        pictures = self._stamped(_from_keyframe(read_pictures(container)))
        return self._grouped(pictures, -math.inf if self._shows_leading else None)


def _from_keyframe(pictures: Iterator[Picture]) -> Iterator[Picture]:
    """A recording can begin in mid-group. Those pictures cannot be displayed, and are no damage.

    A damaged keyframe is no longer recognised as one, but still marks where the recording began.
    """
    return dropwhile(lambda picture: not (picture.is_marked_key or picture.fault), pictures)


def _can_decode(container: Container, head: list[Picture], picture: Picture) -> bool:
    """Pictures displayed before the first keyframe may or may not refer to a group that is not there."""
    codec, frames = container.decoder(), []
    packets = [packet for each in head[: head.index(picture) + 1] for packet in each.packets]
    for packet in [*packets, None]:
        with contextlib.suppress(av.FFmpegError):
            frames += codec.decode(packet)
    codec.flush_buffers()
    return any(frame.pts == picture.serial and not frame.is_corrupt for frame in frames)
