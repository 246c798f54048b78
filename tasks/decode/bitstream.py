"""What packets give away without being decoded."""

import io
from collections.abc import Iterator
from itertools import pairwise

CHECKED_CODECS = ("h264", "hevc", "mpeg4", "h263")

_START_CODE = b"\0\0\1"
_ZEROED = bytes(256)
_SLICE_TYPES = "PBIPI"


def length_bytes(codec: str, extradata: bytes | None) -> int:
    """The size of the length before each NAL unit; 0 where start codes separate them instead."""
    place = 4 if codec == "h264" else 21
    if extradata is None or len(extradata) <= place or extradata[0] != 1:
        return 0
    return (extradata[place] & 3) + 1


def parameter_sets(codec: str, extradata: bytes) -> list[bytes]:
    """The units in an avcC or hvcC record (ISO/IEC 14496-15)."""
    units, record = [], io.BytesIO(extradata[5 if codec == "h264" else 22 :])

    def number(size: int) -> int:
        return int.from_bytes(record.read(size))

    for kind in range(2 if codec == "h264" else number(1)):
        count = number(3) & 0xFFFF if codec == "hevc" else number(1) & (255 if kind else 31)
        units += [record.read(number(2)) for _ in range(count)]
    return units


def is_broken(data: bytes, prefix: int) -> bool:
    """Whether an H.264 or HEVC packet holds a run of zeros, or begins with an impossible length.

    Coded data never has three zero bytes in a row, though padding after a unit may.
    """
    zeros = data.find(_ZEROED)
    if zeros >= 0 and (data[zeros:].lstrip(b"\0")[:1] not in (b"", b"\1") or not data.strip(b"\0")):
        return prefix == 0 or not _is_between_units(data, prefix, zeros)
    return prefix > 0 and int.from_bytes(data[:prefix]) > len(data) - prefix and data[:3] != _START_CODE


def is_predicted(codec: str, data: bytes, prefix: int) -> bool:
    """Whether a picture of one of CHECKED_CODECS plainly refers to others, whatever its container says."""
    if codec == "h264":
        return h264_slice_type(data, prefix) in ("P", "B")
    if codec == "hevc":
        types = (data[start] >> 1 & 63 for start in unit_starts(data, prefix) if start < len(data))
        return next((each for each in types if each < 32), 16) < 16
    if codec == "mpeg4":
        start = data.find(_START_CODE + b"\xb6") + 4
        return 4 <= start < len(data) and data[start] >> 6 != 0
    # H.263: the coding type follows the source format, unless that is the extended one.
    return len(data) > 4 and data[4] >> 2 & 7 != 7 and data[4] & 2 != 0


def spare_layer(codec: str, data: bytes, prefix: int) -> tuple[bool, int]:
    """Whether no picture of its own temporal layer refers to this H.264 or HEVC picture, and that layer."""
    for start in unit_starts(data, prefix):
        if start + 1 >= len(data):
            break
        if codec == "h264" and data[start] & 31 in (1, 5):
            return not data[start] & 96, 0
        if codec == "hevc" and (kind := data[start] >> 1 & 63) < 32:
            return kind < 16 and kind % 2 == 0, (data[start + 1] & 7) - 1
    return False, 0


def slices(codec: str, data: bytes, prefix: int) -> list[bytes]:
    """The coded picture in an H.264 or HEVC packet, less side data, escapes and padding."""
    separator = prefix or len(_START_CODE)
    edges = pairwise([*unit_starts(data, prefix), len(data) + separator])
    return [
        unit.replace(b"\0\0\3", b"\0\0").rstrip(b"\0")
        for unit in (data[start : following - separator] for start, following in edges)
        if unit and (1 <= unit[0] & 31 <= 5 if codec == "h264" else unit[0] >> 1 & 63 < 32)
    ]


def h264_slice_type(data: bytes, prefix: int) -> str | None:
    """I, P or B for the picture in a packet (ITU-T H.264, 7.3.3); None if it has no first slice."""
    start = next(first_slices(data, prefix), None)
    if start is None or not data[start + 1] & 120:
        return None
    bits = data[start + 1] & 127  # an Exp-Golomb code
    zeros = 7 - bits.bit_length()
    return _SLICE_TYPES[((bits >> (6 - 2 * zeros)) - 1) % 5]


def first_slices(data: bytes, prefix: int) -> Iterator[int]:
    """Where the H.264 slices that begin a frame or a field start: their first_mb_in_slice is 0."""
    for start in unit_starts(data, prefix):
        if start + 1 < len(data) and data[start] & 31 in (1, 5) and data[start + 1] & 128:
            yield start


def _is_between_units(data: bytes, prefix: int, zeros: int) -> bool:
    """Whether the zeros pad a unit, so that the chain of lengths goes on right after them."""
    end = len(data) - len(data[zeros:].lstrip(b"\0"))
    starts = unit_starts(data, prefix)
    return zeros > 0 and any(
        start - prefix <= end < start and data[start : start + 1] > b"\0" for start in starts
    )


def unit_starts(data: bytes, prefix: int) -> Iterator[int]:
    position = 0
    if prefix:
        while position + prefix < len(data):
            yield position + prefix
            position += prefix + int.from_bytes(data[position : position + prefix])
    else:
        while (position := data.find(_START_CODE, position) + 3) >= 3:
            yield position
