"""Tasks that open video files. A file's faults come back as data, since an error would stop the job."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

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


def decode_units(store: Store, units: tuple[Unit, ...]) -> Unreadable | None:
    """Decode one unit, or several consecutive ones of one file."""
    try:
        for unit, parts in zip(units, _sampled(units), strict=True):
            _write(store, unit, parts)
    except DecodeError as error:
        return Unreadable(str(error))
    return None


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


def _write(store: Store, unit: Unit, parts: list[Sampled]) -> None:
    frames = np.concatenate([part.frames for part in parts])
    reports = [
        PartReport(
            part.times.tolist(),
            part.covered,
            tuple((loss.start, loss.end, loss.cause) for loss in part.lost),
            part.width,
            part.height,
        )
        for part in parts
    ]
    arrays = {"frames": coarsened(frames), "histograms": hsv_histograms(frames)}
    extent = replace(unit.parts[0].extent, end=unit.parts[-1].extent.end)
    store.write("units", unit.key, arrays, {"parts": reports}, extent)
