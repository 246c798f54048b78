"""Demuxes a container into coded pictures, noting the damage that shows without decoding."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import av

from mvsum.tasks.decode import nal
from mvsum.tasks.decode.container import Container

DAMAGED = "the video data is damaged"
CUT_SHORT = "the file is cut short, or is still being written"

_MAX_ERRORS_IN_A_ROW = 10_000
_HOLE_BYTES = 8192
"""More than any container spends between two packets on its own tables."""
_PROGRESSIVE_OR_UNKNOWN = (0, 1)
_serials = count()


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
    time: float = math.nan
    """The file time, once the clock has set it."""


def read_pictures(container: Container) -> Iterator[Picture]:
    """The pictures from the container's position on, in decoding order."""
    codec, tick = container.codec, container.tick_seconds
    has_units = container.codec_name in ("h264", "hevc")
    is_h264 = container.codec_name == "h264"
    prefix = nal.length_bytes(container.codec_name, codec.extradata) if has_units else 0
    field_seconds = _field_seconds(container)
    is_lone_field = is_partial = False
    held: Picture | None = None

    for packet, follows_hole in _video_packets(container):
        seconds = (packet.duration or 0) * tick
        is_field = abs(seconds - field_seconds) < 0.1 * field_seconds
        is_key, is_partial = packet.is_keyframe, packet.is_corrupt
        is_broken = False
        if has_units:
            data = bytes(packet)
            is_broken = nal.is_broken(data, prefix)
            # Intra refresh flags frames as keys that cannot be decoded alone.
            if is_key and is_h264 and nal.h264_slice_type(data, prefix) in ("P", "B"):
                is_key = False
        # Damage begins somewhere in the packet before the first one that is visibly bad.
        may_begin_earlier = is_broken and not is_partial
        if held and (follows_hole or (may_begin_earlier and (not is_key or _ends_in_zeros(held)))):
            held.fault = DAMAGED
        if held and is_lone_field and is_field and (held.is_key or not is_key):
            held.packets.append(packet)
            is_lone_field = False
        else:
            if held:
                yield held
            pts, dts = packet.pts, packet.dts
            held = Picture(
                [packet],
                next(_serials),
                None if pts is None else pts * tick,
                None if dts is None else dts * tick,
                2 * seconds if is_field else seconds,
                is_key,
                packet.is_discard,
                DAMAGED if is_broken else None,
            )
            is_lone_field = is_field
        packet.pts, packet.dts = held.serial, None
    if held:
        if is_partial or (held.fault and container.is_cut_short):
            held.fault = CUT_SHORT
        yield held


def _ends_in_zeros(picture: Picture) -> bool:
    return bytes(picture.packets[-1]).endswith(bytes(4))


def _field_seconds(container: Container) -> float:
    """The duration that marks a packet as half a frame; 0 for streams that have no such packets."""
    codec = container.codec
    if container.codec_name != "h264" or codec.field_order in _PROGRESSIVE_OR_UNKNOWN or not codec.framerate:
        return 0.0
    return 0.5 / float(codec.framerate)


def _video_packets(container: Container) -> Iterator[tuple[av.Packet, bool]]:
    """Each video packet, and whether the demuxer skipped damage to reach it.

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
            continue
        follows_hole = False
        if not is_indexed:
            position, stamp = packet.pos, packet.pts if packet.dts is None else packet.dts
            since_corrupt = 0 if packet.is_corrupt else since_corrupt + 1
            if stamp is not None and last_stamp is not None:
                if stamp - last_stamp > 1.9 * step > 0:
                    skipped = 0 if position is None or last_position is None else position - last_position
                    follows_hole = since_corrupt <= 2 or skipped > 1.25 * accounted + _HOLE_BYTES
                step = packet.duration or stamp - last_stamp
            last_stamp = stamp
            if position is not None:
                last_position, accounted = position, 0
            accounted += size
        yield packet, follows_hole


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
