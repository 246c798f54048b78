"""An array to and from the files of a Zarr array, by zarr-python.

It works on files in memory, which the store moves together. It never sees an array's stored zarr.json,
so no codec that a store names is loaded: one of them would unpickle.
"""

import hashlib
import math
from typing import Annotated, Any

import msgspec
import numpy as np
import zarr
from zarr.buffer.cpu import Buffer
from zarr.codecs import TransposeCodec, ZstdCodec

DOCUMENT = "zarr.json"
DATA_TYPES = frozenset(
    ["bool", "float16", "float32", "float64"]
    + [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
)
CHUNK_BYTES = 2**22
"""About a minute of frames. Shorter chunks would compress worse."""

FileName = Annotated[str, msgspec.Meta(pattern=r"^\w[\w.-]*$")]


class Listed(msgspec.Struct):
    """What a record says of one of its arrays."""

    node: FileName
    shape: tuple[int, ...]
    data_type: str
    chunk_rows: int = 0
    """Format 1 states none, and has one chunk."""
    sizes: dict[FileName, int] = {}
    """Of its files."""

    @property
    def holds_frames(self) -> bool:
        return len(self.shape) == 4 and self.data_type == "uint8"

    def chunks(self, rows: slice) -> list[str]:
        """The files that hold these rows."""
        first, last, _ = rows.indices(self.shape[0])
        if first >= last or 0 in self.shape:
            return []
        step = self.chunk_rows or self.shape[0]
        if last // step > len(self.sizes) + 1:
            raise ValueError("a chunk is missing")
        return [f"c.{n}" + ".0" * (len(self.shape) - 1) for n in range(first // step, -(-last // step))]


def encode(name: str, values: np.ndarray, dimensions: tuple[str, ...]) -> tuple[Listed, dict[str, bytes]]:
    """The array's files, and its entry. Its node is named after those files."""
    if values.dtype.name not in DATA_TYPES or not values.ndim:
        raise TypeError(f"a store holds rows of numbers and booleans, not {values.dtype}{values.shape}")
    rows = math.ceil(len(values) / max(math.ceil(values.nbytes / CHUNK_BYTES), 1))
    listed, memory = Listed(name, values.shape, values.dtype.name, max(rows, 1)), dict[str, Any]()
    array = _array(memory, listed, dimensions)
    if values.size:
        array[:] = values
    files = {file: memory[file].to_bytes() for file in sorted(memory)}
    listed.node += "-" + hashlib.sha256(b"".join(files.values())).hexdigest()[:12]
    listed.sizes = {file: len(content) for file, content in files.items()}
    return listed, files


def decode(listed: Listed, chunks: dict[str, bytes | None], rows: slice) -> np.ndarray:
    """Raises ValueError unless the chunks are whole. Zarr itself would read a missing one as zeros."""
    if listed.data_type not in DATA_TYPES:
        raise ValueError("its data type is unknown")
    if not chunks:
        return np.empty((len(range(listed.shape[0])[rows]), *listed.shape[1:]), listed.data_type)
    memory = {name: Buffer.from_bytes(chunk) for name, chunk in chunks.items() if chunk}
    if len(memory) < len(chunks):
        raise ValueError("a chunk is missing")
    try:
        array = _array(memory, listed)
        return _summed(array[:])[rows] if listed.holds_frames and not listed.chunk_rows else array[rows]
    except (RuntimeError, ValueError) as error:
        raise ValueError("a chunk is corrupt") from error


def _array(memory: dict[str, Any], listed: Listed, dimensions: tuple[str, ...] | None = None) -> Any:
    # With time last, a pixel that stays the same is one run of bytes.
    is_transposed = listed.holds_frames and listed.chunk_rows
    return zarr.create_array(
        zarr.storage.MemoryStore(memory),
        shape=listed.shape,
        dtype=listed.data_type,
        chunks=(listed.chunk_rows or listed.shape[0], *(max(n, 1) for n in listed.shape[1:])),
        filters=[TransposeCodec(order=(3, 1, 2, 0))] if is_transposed else None,
        compressors=ZstdCodec(level=3, checksum=True),
        chunk_key_encoding={"name": "default", "separator": "."},
        dimension_names=dimensions,
        zarr_format=3,
        config={"write_empty_chunks": True, "order": "C"},
    )


def _summed(steps: np.ndarray) -> np.ndarray:
    """Format 1 laid frames out as (C, T, H, W), each value less the one before in the order (C, H, W, T)."""
    count, height, width, channels = steps.shape
    in_order = steps.reshape(channels, count, height, width).transpose(0, 2, 3, 1)
    return np.cumsum(in_order, dtype=np.uint8).reshape(in_order.shape).transpose(3, 1, 2, 0).copy()
