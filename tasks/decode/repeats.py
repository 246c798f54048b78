"""Finds the pictures that only repeat the one before, so that they need not be decoded.

Recorders' "smart" codecs code a still scene that way. No margin is allowed for noise: four bytes
more than an empty picture can hold a faint subject.
"""

from collections import Counter, deque
from itertools import groupby

import av
import numpy as np
from av.video.codeccontext import VideoCodecContext

from mvsum.tasks.decode import bitstream
from mvsum.tasks.decode.container import Container
from mvsum.tasks.decode.groups import OPENING_PICTURES, Group
from mvsum.tasks.decode.packets import Picture, decode_picture, spare_pictures

_HEADER_BYTES = 7
"""These hold a slice's frame number and order count, and x264 varies the last byte too."""
_MAX_BYTES_A_PIXEL = 0.001
_DECODED_EVERY = 8
"""An H.264 decoder fills a gap in the frame numbers with the last picture (ITU-T H.264, 8.2.5.2).

FFmpeg loses count if the gap holds frame number 0, which comes at multiples of 16. HEVC allows no gap.
"""


class Repeats:
    """Decodes a group, less the runs of its smallest pictures that are coded alike.

    The first of each run is decoded. Only if it equals the picture before is the rest left out.
    """

    def __init__(self, group: Group, container: Container, last_serial: int) -> None:
        self._runs = _runs(group, container)
        self._last_run = self._runs.get(last_serial)
        self._allows_gaps = container.codec_name == "h264"
        self._taken: list[Picture] = []
        self._has_gap = False
        self._proved = -1
        self._previous: av.VideoFrame | None = None

    def decode(self, codec: VideoCodecContext, picture: Picture) -> list[av.VideoFrame]:
        """The frames that come out for `picture`. Give each in turn, up to the last that is needed."""
        if not self._runs:
            return decode_picture(codec, picture)
        run = self._runs.get(picture.serial)
        may_be_gap = self._allows_gaps and len(self._taken) % _DECODED_EVERY != 0
        self._taken.append(picture)
        if run == self._proved and (may_be_gap or run == self._last_run):
            self._has_gap = True
            return []
        try:
            frames = decode_picture(codec, picture)
        except av.FFmpegError:
            if not self._has_gap:
                raise
            frames = []
        frame = next((each for each in frames if each.pts == picture.serial and not each.is_corrupt), None)
        if frame is None and self._has_gap:  # the gap may have confused the decoder
            self._runs = {}
            codec.flush_buffers()
            again = (each for taken in self._taken for each in decode_picture(codec, taken))
            return list(deque(again, maxlen=1))
        if run == picture.serial and frame and self._previous and _are_equal(frame, self._previous):
            self._proved = run
        self._previous = frame
        return frames


def _runs(group: Group, container: Container) -> dict[int, int]:
    """For the serial of each picture that may be a repeat, that of the first in its run."""
    shown, name, codec = group.shown, container.codec_name, container.codec
    has_b_frames = group.pictures[: len(shown)] != shown
    if name not in ("h264", "hevc") or group.resumes or group.continues or has_b_frames:
        return {}
    prefix = bitstream.length_bytes(name, codec.extradata)
    max_bytes = 64 + _MAX_BYTES_A_PIXEL * codec.width * codec.height
    codes = {}
    for picture in shown[OPENING_PICTURES:]:
        if len(picture.packets) == 1 and picture.packets[0].size <= max_bytes:
            slices = bitstream.slices(name, bytes(picture.packets[0]), prefix)
            codes[picture] = sum(map(len, slices)), tuple(each[_HEADER_BYTES:-1] for each in slices)
    counts = Counter(codes.values())
    empty = min(counts, key=lambda code: (code[0], -counts[code]), default=None)
    # Where some pictures are not referred to, an empty one repeats an older picture than the last.
    if empty is None or counts[empty] < 2 or spare_pictures(shown, container):
        return {}
    runs = [list(run) for is_empty, run in groupby(shown, lambda each: codes.get(each) == empty) if is_empty]
    return {picture.serial: run[0].serial for run in runs if len(run) > 1 for picture in run}


def _are_equal(one: av.VideoFrame, other: av.VideoFrame) -> bool:
    return all(map(np.array_equal, _planes(one), _planes(other)))


def _planes(frame: av.VideoFrame) -> list[np.ndarray]:
    depth = (frame.format.components[0].bits + 7) // 8
    return [
        np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)[:, : plane.width * depth]  # type: ignore[call-overload]
        for plane in frame.planes
    ]
