"""Decodes the wanted pictures of a group, and as little else as it can."""

import math
from collections import deque
from collections.abc import Iterator, Sequence

import av
from av.video.codeccontext import VideoCodecContext

from mvsum.tasks.decode.container import Container, Unfiltered
from mvsum.tasks.decode.groups import Group
from mvsum.tasks.decode.packets import DAMAGED, Picture, decode_picture, spare_pictures
from mvsum.tasks.decode.repeats import Repeats
from mvsum.tasks.decode.source import Loss, check_size

_SKIPPING_CODECS = ("h264", "hevc", "mpeg1video", "mpeg2video")
"""Those whose non-reference frames can be left out. MPEG-4 may pack two frames in one packet."""


class Decoder:
    """Each group starts from a clean state, so its frames do not depend on where reading began."""

    def __init__(self, container: Container) -> None:
        self._container = container
        self._ready: deque[av.VideoFrame] = deque()
        self._fed = -1
        self._previous: av.VideoFrame | None = None
        self.loss: Loss | None = None
        """What the last group lost, once its frames have been taken."""

    def frames(
        self, group: Group, wanted: Sequence[Picture], fill: bool = True, unfiltered: Unfiltered = "none"
    ) -> Iterator[tuple[float, av.VideoFrame]]:
        """The times and frames of `wanted`, which is in display order, up to any damage.

        Some packets hold no frame and leave the last on display. With `fill`, that one stands in,
        as it does for pictures that prove to be repeats.
        """
        if group.resumes and self.loss:
            self.loss = Loss(group.start, group.end, self.loss.cause)
            return
        codec = self._container.decoder(unfiltered)
        if not group.resumes:
            codec.flush_buffers()
            self._ready.clear()
            self._fed, self._previous = -1, None
        self.loss = None
        for picture in group.pictures:
            if picture.fault:
                self._lose(group, picture, picture.fault)
                break
        queue = deque(wanted)
        shown = {picture.serial: picture for picture in group.shown}
        for frame in self._output(codec, group, queue, fill):
            picture_or_none = shown.get(frame.pts)  # type: ignore[arg-type]
            if picture_or_none is None:
                continue
            picture = picture_or_none
            if frame.is_corrupt:
                self._lose(group, picture, DAMAGED)
            if picture.time >= self._lost_from:
                continue
            while queue and queue[0].time <= picture.time:
                due = queue.popleft()
                if due is picture:
                    check_size(frame.width, frame.height)
                    yield due.time, frame
                elif fill:
                    yield due.time, self._previous or frame
            self._previous = frame
        if queue and self._previous is None:
            self._lose(group, group.pictures[0], DAMAGED)
        elif fill and self._previous is not None:
            yield from ((due.time, self._previous) for due in queue if due.time < self._lost_from)

    @property
    def _lost_from(self) -> float:
        return self.loss.start if self.loss else math.inf

    def _output(
        self, codec: VideoCodecContext, group: Group, queue: deque[Picture], fill: bool
    ) -> Iterator[av.VideoFrame]:
        """Frames as they come out, until `queue` has been served."""
        wanted = {picture.serial for picture in queue}
        last = max(wanted, default=-1)
        if group.continues:  # the next part refers to all of this one
            last = max(picture.serial for picture in group.shown)
        name = self._container.codec_name
        spare = spare_pictures(group.pictures, self._container) if name == "hevc" and last >= 0 else None
        may_repeat = fill and last > group.pictures[0].serial
        decode = Repeats(group, self._container, last).decode if may_repeat else decode_picture
        while self._ready:
            yield self._ready.popleft()
        for picture in group.pictures:
            if picture.serial <= self._fed:
                continue
            if picture.fault or (picture.serial > last and not (group.continues and queue)):
                break
            self._fed = picture.serial
            if name in _SKIPPING_CODECS:
                is_spare = picture.serial not in wanted and not picture.time >= group.end
                # FFmpeg would also skip the HEVC pictures that only a higher temporal layer refers to.
                is_spare &= spare is None or picture in spare
                codec.skip_frame = "NONREF" if is_spare else "DEFAULT"
            try:
                frames = decode(codec, picture)
            except av.FFmpegError:
                # Pictures that lead the keyframe refer to a group that was not decoded.
                if picture.is_key or not picture.time < group.start:
                    self._lose(group, picture, DAMAGED)
                    break
                continue
            for frame in frames:
                if group.continues and not queue:
                    self._ready.append(frame)
                    while len(self._ready) > 1 and self._ready[0].pts < last - 64:  # type: ignore[operator]
                        self._ready.popleft()
                else:
                    yield frame
            if self.loss and picture.time >= self.loss.start and not queue:
                break
        if wanted and (self.loss or not group.continues):
            try:
                yield from codec.decode(None)
            except av.FFmpegError:
                if queue:
                    self._lose(group, queue[0], DAMAGED)

    def _lose(self, group: Group, picture: Picture, cause: str) -> None:
        """Give up `picture` and all that is decoded after it, since that may refer to it."""
        start = next((each.time for each in group.shown if each.serial >= picture.serial), math.inf)
        if start < self._lost_from:
            self.loss = Loss(start, group.end, self.loss.cause if self.loss else cause)
