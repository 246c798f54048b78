"""A source's length and size, from its header or from its packets."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from mvsum.tasks.decode import images
from mvsum.tasks.decode.clock import needs_repair
from mvsum.tasks.decode.container import Container
from mvsum.tasks.decode.decoder import Decoder
from mvsum.tasks.decode.pictures import Painter, Size
from mvsum.tasks.decode.reader import Reader
from mvsum.tasks.decode.source import DecodeError, Probe, Source

_EARLIEST_YEAR = 1990
"""Cameras with no clock write the epoch of their container."""


@dataclass(frozen=True, slots=True)
class Header:
    """What a source says of itself. Its length may be wrong."""

    seconds: float | None
    width: int
    height: int
    created: float | None
    """POSIX seconds."""


def header(source: Source) -> Header:
    """Read no further than the first frame, which alone tells the displayed size."""
    if source.images:
        return Header(images.time_of(source, len(source.images)), *images.sequence_size(source), None)
    with Reader(source) as reader:
        container, size = reader.container, _displayed_size(reader)
        return Header(None if reader.has_shifted else container.stated_seconds, *size, _created(container))


def probe(source: Source) -> Probe:
    """Find where the footage ends, by demuxing all of it unless it has a sound index."""
    if source.images:
        return Probe(images.time_of(source, len(source.images)), *images.sequence_size(source), True)
    with Reader(source) as reader:
        size = _displayed_size(reader)
        last_indexed = _indexed_seconds(reader.container)
    with Reader(source, seekable=last_indexed is not None) as reader:
        reader.skip_to(math.inf if last_indexed is None else last_indexed)
        return Probe(max(group.end for group in reader.groups()), *size, reader.proved_seekable)


def _displayed_size(reader: Reader) -> Size:
    decoder = Decoder(reader.container)
    for group in reader.groups():
        for _, frame in decoder.frames(group, group.shown[:1]):
            return Painter(reader.container).size(frame)
    raise DecodeError(
        f"none of its frames can be decoded: {decoder.loss.cause if decoder.loss else 'no data'}"
    )


def _indexed_seconds(container: Container) -> float | None:
    """The time of the last frame of a whole MP4 file whose index has no jump that may need repair."""
    if container.format != "mov" or container.is_cut_short:
        return None
    stamps = np.array([entry.timestamp for entry in container.stream.index_entries]) * container.tick_seconds
    if len(stamps) < 2 or needs_repair(stamps):
        return None
    return float(stamps[-1] - stamps[0])


def _created(container: Container) -> float | None:
    try:
        moment = datetime.fromisoformat(container.input.metadata.get("creation_time", ""))
    except ValueError:
        return None
    if moment.year < _EARLIEST_YEAR:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
