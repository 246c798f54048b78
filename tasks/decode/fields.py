"""Tells which H.264 packets hold half a frame. Interlaced video may code each field on its own."""

from mvsum.tasks.decode.bitstream import first_slices, unit_starts

_HIGH_PROFILES = (44, 83, 86, 100, 110, 118, 122, 128, 134, 135, 138, 139, 244)


class _Bits:
    def __init__(self, data: bytes) -> None:
        self._bits = "".join(f"{byte:08b}" for byte in data.replace(b"\0\0\3", b"\0\0"))
        self._position = 0

    def read(self, count: int = 1) -> int:
        """Raises ValueError at the end."""
        self._position += count
        return int(self._bits[self._position - count : self._position], 2)

    def golomb(self) -> int:
        zeros = self._bits.index("1", self._position) - self._position
        return self.read(2 * zeros + 1) - 1


def frame_number_bits(extradata: bytes | None, prefix: int) -> int:
    """The bits before a slice's field flag; 0 if the stream has no such flag (ITU-T H.264, 7.3.2.1)."""
    data = extradata or b""
    starts = [8] if prefix else unit_starts(data, 0)
    start = next((each for each in starts if each < len(data) and data[each] & 31 == 7), len(data))
    try:
        return _read_sequence(_Bits(data[start + 1 :]))
    except ValueError:
        return 0


def is_lone_field(data: bytes, prefix: int, number_bits: int) -> bool:
    slices = list(first_slices(data, prefix))
    if len(slices) != 1:
        return False
    bits = _Bits(data[slices[0] + 1 : slices[0] + 12])
    try:
        for _ in ("first macroblock", "slice type", "picture parameter set"):
            bits.golomb()
        bits.read(number_bits)
        return bool(bits.read())
    except ValueError:
        return False


def _read_sequence(bits: _Bits) -> int:
    profile = bits.read(24) >> 16
    bits.golomb()  # its id
    colour_plane_bits = 0
    if profile in _HIGH_PROFILES:
        is_full_chroma = bits.golomb() == 3
        colour_plane_bits = 2 * bits.read() if is_full_chroma else 0
        bits.golomb(), bits.golomb(), bits.read()  # bit depths, lossless flag
        for index in range((12 if is_full_chroma else 8) if bits.read() else 0):
            if bits.read():
                _skip_scaling_list(bits, 16 if index < 6 else 64)
    number_bits = bits.golomb() + 4
    order_type = bits.golomb()
    if order_type == 0:
        bits.golomb()
    elif order_type == 1:
        bits.read(), bits.golomb(), bits.golomb()
        for _ in range(bits.golomb()):
            bits.golomb()
    bits.golomb(), bits.read(), bits.golomb(), bits.golomb()  # references, gaps flag, width, height
    has_only_frames = bits.read()
    return 0 if has_only_frames else colour_plane_bits + number_bits


def _skip_scaling_list(bits: _Bits, size: int) -> None:
    scale = 8
    for _ in range(size):
        code = bits.golomb()
        scale = (scale + ((code + 1) // 2 if code % 2 else -code // 2)) % 256
        if scale == 0:
            return
