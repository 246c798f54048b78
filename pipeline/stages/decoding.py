"""Tasks that open video files. A file's faults come back as data, since an error would stop the job."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mvsum.model.spans import Span
from mvsum.stages.fingerprints import Unreadable
from mvsum.stages.planning import Unit
from mvsum.storage import Store
from mvsum.tasks.decode.coarsening import coarsened
from mvsum.tasks.decode.sampling import Sampled, sample
from mvsum.tasks.decode.source import DecodeError
from mvsum.tasks.features.histograms import hsv_histograms


@dataclass(frozen=True)
class PartReport:
    """What a unit's record says of each of its parts, in file time."""

    times: list[float]
    covered: tuple[tuple[float, float], ...]
    lost: tuple[tuple[float, float, str], ...]
    width: int
    height: int
    streams: int = 1
    lead: float | None = None
    """If it came from a sub stream: added to these times, gives that file's."""


def decode_units(store: Store, units: tuple[Unit, ...]) -> Unreadable | dict[str, tuple[Span, ...]]:
    """Decode one unit, or several consecutive ones of one file. Returns what was withheld, by key."""
    withheld = {}
    try:
        for unit, parts in zip(units, _sampled(units), strict=True):
            if spans := tuple((x.start, x.end) for part in parts for x in part.lost if x.is_withheld):
                withheld[unit.key] = spans
            write_unit(store, replace(unit, withheld=spans), parts, [None] * len(parts))
    except DecodeError as error:
        return Unreadable(str(error))
    return withheld


def _sampled(units: tuple[Unit, ...]) -> Iterator[list[Sampled]]:
    settings, first = units[0].settings, units[0].parts
    if len(first) > 1:
        yield [
            part
            for p in first
            for part in sample(p.clip.source, settings, [(p.start, p.end)], p.clip.seekable)
        ]
        return
    spans = [(unit.parts[0].start, unit.parts[0].end) for unit in units]
    for part in sample(first[0].clip.source, settings, spans, first[0].clip.seekable):
        yield [part]


def write_unit(store: Store, unit: Unit, parts: Sequence[Sampled], leads: Sequence[float | None]) -> None:
    frames = np.concatenate([part.frames for part in parts])
    reports = [
        PartReport(
            part.times.tolist(),
            part.covered,
            tuple((loss.start, loss.end, loss.cause) for loss in part.lost),
            part.width,
            part.height,
            part.streams,
            lead,
        )
        for part, lead in zip(parts, leads, strict=True)
    ]
    arrays = {"frames": coarsened(frames), "histograms": hsv_histograms(frames)}
    extent = replace(unit.parts[0].extent, end=unit.parts[-1].extent.end)
    store.write("units", unit.key, arrays, {"parts": reports}, extent)
