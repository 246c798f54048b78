"""What H.264 and HEVC packets give away without being decoded."""

from collections.abc import Iterator

_START_CODE = b"\0\0\1"
_ZEROED = bytes(256)
_SLICE_TYPES = "PBIPI"


def length_bytes(codec: str, extradata: bytes | None) -> int:
    """The size of the length before each NAL unit; 0 where start codes separate them instead."""
    place = 4 if codec == "h264" else 21
    if extradata is None or len(extradata) <= place or extradata[0] != 1:
        return 0
    return (extradata[place] & 3) + 1


def is_broken(data: bytes, prefix: int) -> bool:
    """Whether a packet holds a zeroed stretch, or begins with an impossible length.

    Coded data never has three zero bytes in a row, though padding after a unit may.
    """
    zeros = data.find(_ZEROED)
    if zeros >= 0 and (data[zeros:].lstrip(b"\0")[:1] not in (b"", b"\1") or not data.strip(b"\0")):
        return prefix == 0 or not _is_between_units(data, prefix, zeros)
    return prefix > 0 and int.from_bytes(data[:prefix]) > len(data) - prefix and data[:3] != _START_CODE


def h264_slice_type(data: bytes, prefix: int) -> str | None:
    """I, P or B for the picture in a packet (ITU-T H.264, 7.3.3); None if it has no first slice."""
    for start in _unit_starts(data, prefix):
        header = data[start : start + 2]
        # The first bit is first_mb_in_slice = 0, and slice_type follows as an Exp-Golomb code.
        if len(header) == 2 and header[0] & 31 in (1, 5) and header[1] & 128 and header[1] & 120:
            bits = header[1] & 127
            zeros = 7 - bits.bit_length()
            return _SLICE_TYPES[((bits >> (6 - 2 * zeros)) - 1) % 5]
    return None


def _is_between_units(data: bytes, prefix: int, zeros: int) -> bool:
    """Whether the zeros pad a unit, so that the chain of lengths goes on right after them."""
    end = len(data) - len(data[zeros:].lstrip(b"\0"))
    starts = _unit_starts(data, prefix)
    return zeros > 0 and any(
        start - prefix <= end < start and data[start : start + 1] > b"\0" for start in starts
    )


def _unit_starts(data: bytes, prefix: int) -> Iterator[int]:
    position = 0
    if prefix:
        while position + prefix < len(data):
            yield position + prefix
            position += prefix + int.from_bytes(data[position : position + prefix])
    else:
        while (position := data.find(_START_CODE, position) + 3) >= 3:
            yield position
