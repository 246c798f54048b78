"""Opens a video file, cheaply and without letting it open anything else."""

import contextlib
from dataclasses import dataclass
from typing import Any, Literal

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

from mvsum.tasks.decode.boxes import FIRST_BOXES, hide_segment_indexes
from mvsum.tasks.decode.files import File
from mvsum.tasks.decode.source import MAX_PIXELS, DecodeError, Source, check_size

Unfiltered = Literal["none", "nokey", "all"]
"""The pictures that go without the loop filter, in FFmpeg's words."""

DEMUXERS = (
    "mov,matroska,avi,mpegts,mpeg,flv,live_flv,asf,dhav,ifv,hxvs,luodat,mxg,mxf,nut,ogg,rm,wtv,dv,nuv,ivf,"
    "yuv4mpegpipe,gif,apng,h261,h263,h264,hevc,vvc,av1,obu,m4v,mpegvideo,vc1,dirac,dnxhd,mjpeg,mpjpeg,"
    "jpeg_pipe,png_pipe,mp3,wav,flac,aac"
)
"""Those that read nothing but their own file. The sound formats are here to be named as such."""

_RAW_FORMATS = ("mpegvideo", "m4v", "h261", "h263", "h264", "hevc", "vvc", "vc1", "mjpeg")
_PLAYLIST_MARKS = (b"#EXTM3U", b"ffconcat", b"<MPD", b"<CompositionPlaylist", b"[playlist]", b"v=0")
_NOT_FOOTAGE = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.dependent
_BUFFER_BYTES = 2**16
_DECODER_OPTIONS = {"max_pixels": str(2 * MAX_PIXELS)}
"""Stops a stream that outgrows its header. The margin is for padding."""


@dataclass(frozen=True, slots=True)
class Stream:
    """A video stream of a file, and the size at which it is coded."""

    index: int
    """The value for `Source.stream`."""
    width: int
    height: int


class Container:
    """One video stream of one file. One that `is_copied` is probed in full, and keeps its sound."""

    def __init__(self, source: Source, is_copied: bool = False) -> None:
        self.is_copied = is_copied
        self._source = source
        self.file = File(source.path)
        try:
            self._head = self.file.read(1024)
            self._is_fragmented = self._head[4:8] in FIRST_BOXES and hide_segment_indexes(self.file)
            self.file.check()
            self._open()
        except BaseException:
            self.file.close()
            raise

    def close(self) -> None:
        self.input.close()
        self.file.close()

    def rewind(self) -> None:
        """Go back to the first packet, which seeking does not reliably reach."""
        self.input.close()
        self._open()

    def decoder(self, unfiltered: Unfiltered = "none") -> VideoCodecContext:
        """PyAV fixes the choice when a decoder opens, so another kind comes from opening the file again."""
        if unfiltered not in self._decoders:
            codec = self.codec
            if self._decoders:
                with contextlib.closing(Container(self._source)) as twin:
                    codec = twin.codec
            if unfiltered != "none":
                codec.options["skip_loop_filter"] = unfiltered
            self._decoders[unfiltered] = codec
        return self._decoders[unfiltered]

    @property
    def video_streams(self) -> list[Stream]:
        """Those of the file that are footage."""
        return [
            Stream(each.index, each.codec_context.width, each.codec_context.height)
            for each in _footage_streams(self.input)
        ]

    @property
    def stated_seconds(self) -> float | None:
        """The length in the header, unless FFmpeg could only have guessed it from the bit rate."""
        if self.format in _RAW_FORMATS:
            return None
        if self.format == "avi" and self.stream.frames:
            return self.stream.frames * self.tick_seconds
        if self.stream.duration and self.stream.duration > 0:
            return self.stream.duration * self.tick_seconds
        return self.input.duration / av.time_base if (self.input.duration or 0) > 0 else None  # type: ignore[operator]

    @property
    def is_cut_short(self) -> bool:
        """Whether the file holds fewer bytes than it says. A wrong duration alone proves nothing."""
        head = self._head
        if self.format == "mov":
            entries = self.stream.index_entries
            return len(entries) > 0 and entries[-1].pos + entries[-1].size > self.file.size
        if self.format == "avi":
            return self.file.size + 1 < 8 + int.from_bytes(head[4:8], "little") < 2**32
        if self.format == "matroska" and (segment := head.find(b"\x18\x53\x80\x67") + 4) >= 4:
            length = 9 - head[segment].bit_length()
            unknown = 2 ** (7 * length) - 1
            size = int.from_bytes(head[segment : segment + length]) & unknown
            return size != unknown and segment + length + size > self.file.size
        return False

    @property
    def unindexed_bytes(self) -> int:
        """What follows the last fragment that FFmpeg found: it cannot pass a damaged fragment header."""
        if not self._is_fragmented:
            return 0
        indexes = [stream.index_entries for stream in self.input.streams]
        return self.file.size - max(
            (each[-1].pos + each[-1].size for each in indexes if len(each)), default=0
        )

    def _open(self) -> None:
        self.input = self._open_input()
        try:
            self.stream = _chosen_stream(self.input, self._source.stream)
            self.codec = self.stream.codec_context
            check_size(self.codec.width, self.codec.height)
        except DecodeError:
            self.input.close()
            self.file.check()
            raise
        self.format = self.input.format.name.partition(",")[0]
        self.codec_name = self.codec.codec.canonical_name
        self.tick_seconds = float(self.stream.time_base or 0)
        self.codec.thread_count = 1
        self.codec.options = dict(_DECODER_OPTIONS)
        self._decoders: dict[Unfiltered, VideoCodecContext] = {}

    def _open_input(self) -> InputContainer:
        # With sortdts, AVI is read by its index, so frames keep their times after damage.
        options = {"format_whitelist": DEMUXERS, "protocol_whitelist": "none", "fflags": "+sortdts"}
        options |= _DECODER_OPTIONS
        if self._head[4:8] in FIRST_BOXES and not self.is_copied:
            # The index says all that decoding needs, and FFmpeg would decode several frames to learn more.
            options |= {"probesize": "32", "formatprobesize": "65536", "skip_frame": "all"}
        self.file.seek(0)
        file: Any = self.file
        try:
            return av.open(file, "r", options=options, buffer_size=_BUFFER_BYTES)
        except av.FFmpegError:
            self.file.check()
            raise DecodeError(self._why_unreadable()) from None

    def _why_unreadable(self) -> str:
        head = self._head
        if not head:
            return "the file is empty"
        if head[4:8] in FIRST_BOXES:
            return "the MP4 file has no usable index: it was cut short, or is still being written"
        if b"\0" not in head and any(mark in head for mark in _PLAYLIST_MARKS):
            return "it is a playlist, and playlists are not followed; give the video files themselves"
        return "not a video file, or its beginning is damaged"


def _footage_streams(container: InputContainer) -> list[VideoStream]:
    """The video streams that can be decoded, less cover art and thumbnails. Raises DecodeError if none."""
    streams = [each for each in container.streams.video if not each.disposition & _NOT_FOOTAGE]
    if not streams:
        raise DecodeError("it holds sound but no video" if container.streams.audio else "it holds no video")
    decodable = [each for each in streams if each.codec_context is not None]
    if not decodable:
        raise DecodeError("its video codec is unknown, or the video is encrypted")
    # Not every camera marks its preview picture as one.
    return [each for each in decodable if each.frames != 1] or decodable


def _chosen_stream(container: InputContainer, index: int | None) -> VideoStream:
    streams = [each for each in _footage_streams(container) if index in (None, each.index)]
    if not streams:
        raise DecodeError(f"it has no video stream {index}")
    return max(streams, key=lambda each: each.codec_context.width * each.codec_context.height)
