"""One array as a Zarr 3 array of one chunk.

The two codec chains used here are applied directly. That spares each process the import of
zarr-python, and no codec that a store names is ever loaded: one of them would unpickle.
"""

import math
from typing import Any

import numpy as np
import zstandard

DATA_TYPES = frozenset(
    ["bool", "float16", "float32", "float64"]
    + [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
)
BYTES_CODECS = [
    {"name": "bytes", "configuration": {"endian": "little"}},
    {"name": "zstd", "configuration": {"level": 1, "checksum": True}},
]
# (T, H, W, C) becomes (C, H, W, T), is differenced along that order and is laid out as (C, T, H, W).
FRAME_CODECS = [
    {"name": "transpose", "configuration": {"order": [3, 1, 2, 0]}},
    {"name": "numcodecs.delta", "configuration": {"dtype": "|u1"}},
    {"name": "transpose", "configuration": {"order": [0, 3, 1, 2]}},
]


def holds_frames(shape: tuple[int, ...], data_type: str) -> bool:
    return len(shape) == 4 and data_type == "uint8"


def document(shape: tuple[int, ...], data_type: str) -> dict[str, Any]:
    """The array's zarr.json."""
    return {
        "zarr_format": 3,
        "node_type": "array",
        "shape": shape,
        "data_type": data_type,
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [max(n, 1) for n in shape]}},
        "chunk_key_encoding": {"name": "default", "configuration": {"separator": "."}},
        "fill_value": False if data_type == "bool" else 0,
        "codecs": (FRAME_CODECS if holds_frames(shape, data_type) else []) + BYTES_CODECS,
    }


def chunk_name(shape: tuple[int, ...]) -> str:
    return "c" + ".0" * len(shape)


def encode(array: np.ndarray) -> bytes:
    """The array's only chunk. An empty array has none."""
    if array.dtype.name not in DATA_TYPES:
        raise TypeError(f"a store holds numbers and booleans, not {array.dtype}")
    if array.size == 0:
        return b""
    options = {}
    if holds_frames(array.shape, array.dtype.name):
        array = _differences(array)
        options = {"min_match": 7, "hash_log": 8}  # short matches in sensor noise cost more than they save
    parameters = zstandard.ZstdCompressionParameters.from_level(1, write_checksum=1, **options)
    flat = np.ascontiguousarray(array, array.dtype.newbyteorder("<")).reshape(-1).view(np.uint8)
    return zstandard.ZstdCompressor(compression_params=parameters).compress(flat.data)


def decode(chunk: bytes | None, shape: tuple[int, ...], data_type: str) -> np.ndarray:
    """The inverse of `encode`. Raises ValueError unless the chunk is whole and of that shape."""
    if data_type not in DATA_TYPES:
        raise ValueError("its data type is unknown")
    dtype = np.dtype(data_type).newbyteorder("<")
    if math.prod(shape) == 0:
        return np.empty(shape, dtype)
    if chunk is None:
        raise ValueError("a chunk is missing")
    try:
        if zstandard.frame_content_size(chunk) != math.prod(shape) * dtype.itemsize:
            raise ValueError("a chunk has the wrong size")
        flat = np.frombuffer(zstandard.ZstdDecompressor().decompress(chunk), dtype)
    except zstandard.ZstdError as error:
        raise ValueError("a chunk is corrupt") from error
    return _sums(flat, shape) if holds_frames(shape, data_type) else flat.reshape(shape).copy()


def _differences(frames: np.ndarray) -> np.ndarray:
    """FRAME_CODECS without moving the time axis last, which would cost more than all the rest.

    Each frame becomes its difference from the one before, modulo 256. In the first frame, a pixel's
    predecessor is its neighbour in the last frame.
    """
    planes = np.ascontiguousarray(frames.transpose(3, 0, 1, 2))
    steps = np.empty_like(planes)
    np.subtract(planes[:, 1:], planes[:, :-1], out=steps[:, 1:])
    first = planes[:, 0].flatten()
    first[1:] -= planes[:, -1].ravel()[:-1]
    steps[:, 0] = first.reshape(steps[:, 0].shape)
    return steps


def _sums(flat: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The inverse of `_differences`."""
    count, height, width, channels = shape
    planes = flat.reshape(channels, count, height, width).copy()
    totals = planes.sum(axis=1, dtype=np.uint8).ravel()
    planes[:, 0] += (np.cumsum(totals, dtype=np.uint8) - totals).reshape(channels, height, width)
    for index in range(1, count):
        planes[:, index] += planes[:, index - 1]
    return np.stack(list(planes), axis=-1)
