"""Demuxes a container into coded pictures, noting the damage that shows without decoding."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import av
from av.video.codeccontext import VideoCodecContext

from mvsum.tasks.decode import bitstream, fields
from mvsum.tasks.decode.container import Container

DAMAGED = "the video data is damaged"
CUT_SHORT = "the file is cut short, or is still being written"

_MAX_ERRORS_IN_A_ROW = 10_000
_HOLE_BYTES = 8192
"""More than any container spends between two packets on its own tables."""
_TS_SYNC = b"G"
_TS_LAYOUTS = ((0, 188), (0, 192), (4, 192), (0, 204))
"""The place of the sync byte in a transport packet, and the packet's size."""
_TS_CHECKED_BYTES = 2**22
_serials = count()


@dataclass(frozen=True, slots=True)
class Sound:
    """A packet of a stream other than the video, with its time and duration in seconds."""

    stream: int
    pts: float | None
    seconds: float
    data: bytes


@dataclass(slots=True, eq=False)
class Picture:
    """One coded frame."""

    packets: list[av.Packet]
    """Two where the fields are coded apart."""
    serial: int
    """Rises in decoding order. It stands in for the timestamp, to match decoded frames to pictures."""
    pts: float | None
    dts: float | None
    seconds: float
    """The stated duration; 0 if there is none."""
    is_key: bool
    is_hidden: bool
    """Needed for decoding, but left out by an edit list."""
    fault: str | None = None
    is_marked_key: bool = False
    """The container calls it a keyframe, rightly or not."""
    time: float = math.nan
    """The file time, once the clock has set it."""
    sound: tuple[Sound, ...] = ()
    """What lies between this picture and the next, if the container is copied."""


def read_pictures(container: Container) -> Iterator[Picture]:
    """The pictures from the container's position on, in decoding order."""
    codec, name, tick = container.codec, container.codec_name, container.tick_seconds
    has_units = name in ("h264", "hevc")
    has_no_real_keys = _marks_all_as_keys(container)
    prefix = bitstream.length_bytes(name, codec.extradata) if has_units else 0
    number_bits = fields.frame_number_bits(codec.extradata, prefix) if name == "h264" else 0
    is_lone_field = is_partial = False
    held: Picture | None = None
    sound: list[Sound] = []

    for packet, follows_hole in _video_packets(container, sound):
        seconds = (packet.duration or 0) * tick
        is_field = number_bits > 0 and fields.is_lone_field(bytes(packet), prefix, number_bits)
        is_key, is_partial = packet.is_keyframe, packet.is_corrupt
        is_broken = has_units and bitstream.is_broken(bytes(packet), prefix)
        # Intra refresh and careless muxers mark frames as keys that cannot be decoded alone.
        if is_key and name in bitstream.CHECKED_CODECS:
            is_key = not bitstream.is_predicted(name, bytes(packet), prefix)
        elif has_no_real_keys:
            is_key = False
        # Damage begins somewhere in the packet before the first one that is visibly bad.
        may_begin_earlier = is_broken and not is_partial
        if held and (follows_hole or (may_begin_earlier and (not is_key or _ends_in_zeros(held)))):
            held.fault = DAMAGED
        if held and is_lone_field and is_field and (held.is_key or not is_key):
            held.packets.append(packet)
            held.seconds += seconds
            is_lone_field = False
        else:
            if held:
                held.sound = tuple(sound)
                sound.clear()
                yield held
            pts, dts = packet.pts, packet.dts
            held = Picture(
                [packet],
                next(_serials),
                None if pts is None else pts * tick,
                None if dts is None else dts * tick,
                seconds,
                is_key,
                packet.is_discard,
                DAMAGED if is_broken else None,
                packet.is_keyframe,
            )
            is_lone_field = is_field
        packet.pts, packet.dts = held.serial, None
    if held:
        if is_partial or (held.fault and container.is_cut_short):
            held.fault = CUT_SHORT
        held.sound = tuple(sound)
        yield held


def decode_picture(codec: VideoCodecContext, picture: Picture) -> list[av.VideoFrame]:
    """The frames that come out, which may be those of earlier pictures."""
    return [frame for packet in picture.packets for frame in codec.decode(packet)]


def spare_pictures(pictures: Sequence[Picture], container: Container) -> set[Picture]:
    """Those of a group's H.264 or HEVC pictures that no other refers to.

    HEVC's non-reference (`_N`) pictures may still serve a higher temporal layer (ITU-T H.265, 7.4.2.2).
    """
    name = container.codec_name
    if name not in ("h264", "hevc"):
        return set()
    prefix = bitstream.length_bytes(name, container.codec.extradata)
    marks = [bitstream.spare_layer(name, bytes(each.packets[0]), prefix) for each in pictures]
    top = max(layer for _, layer in marks)
    return {each for each, mark in zip(pictures, marks, strict=True) if mark == (True, top)}


def _marks_all_as_keys(container: Container) -> bool:
    """As an AVI file that lost its index does, though its codec predicts frames from others."""
    if container.format not in ("avi", "mov") or container.codec.codec.intra_only:
        return False
    entries = container.stream.index_entries
    return all(entries[index].is_keyframe for index in range(min(len(entries), 3)))


def _ends_in_zeros(picture: Picture) -> bool:
    return bytes(picture.packets[-1]).endswith(bytes(4))


def _video_packets(container: Container, sound: list[Sound]) -> Iterator[tuple[av.Packet, bool]]:
    """Each video packet, and whether the demuxer skipped damage to reach it. Others go to `sound`.

    A jump in time alone is a varying frame rate. It is a hole if bytes are unaccounted for too.
    """
    index = container.stream.index
    is_indexed = container.format in ("mov", "avi")
    last_position = last_stamp = None
    step = accounted = 0
    since_corrupt = math.inf
    for packet in _all_packets(container):
        size = packet.size
        if packet.stream_index != index or not size:
            accounted += size
            if size and container.is_copied:
                tick = float(packet.time_base or 0)
                pts = None if packet.pts is None else packet.pts * tick
                sound.append(Sound(packet.stream_index, pts, (packet.duration or 0) * tick, bytes(packet)))
            continue
        follows_hole = False
        if not is_indexed:
            position, stamp = packet.pos, packet.pts if packet.dts is None else packet.dts
            since_corrupt = 0 if packet.is_corrupt else since_corrupt + 1
            if stamp is not None and last_stamp is not None:
                if stamp - last_stamp > 1.9 * step > 0:
                    follows_hole = since_corrupt <= 2 or _has_hole(
                        container, last_position, position, accounted
                    )
                step = packet.duration or stamp - last_stamp
            last_stamp = stamp
            if position is not None:
                last_position, accounted = position, 0
            accounted += size
        yield packet, follows_hole


def _has_hole(container: Container, start: int | None, stop: int | None, accounted: int) -> bool:
    """Whether the bytes between two packets hold more than the packets that were read from them."""
    if start is None or stop is None or stop - start <= 1.25 * accounted + _HOLE_BYTES:
        return False
    if container.format != "mpegts":
        return True
    # A transport stream may be mostly tables and padding, but its packets stay in step.
    data = container.file.peek(start, min(stop - start, _TS_CHECKED_BYTES))
    return all(data[offset::size].strip(_TS_SYNC) for offset, size in _TS_LAYOUTS)


def _all_packets(container: Container) -> Iterator[av.Packet]:
    errors = 0
    while errors < _MAX_ERRORS_IN_A_ROW:
        try:
            for packet in container.input.demux():
                errors = 0
                yield packet
            break
        except (av.FFmpegError, IndexError):
            # The generator is dead after an error, but the demuxer can go on. PyAV raises
            # IndexError for a stream that damage has conjured up in mid-file.
            container.file.check()
            errors += 1
    container.file.check()
