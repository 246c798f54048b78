"""Tasks that open video files. A file's faults come back as data, since an error would stop the job."""

from collections.abc import Iterator
from dataclasses import dataclass

import msgspec
import numpy as np

from mvsum.model.cameras import Clip
from mvsum.stages.planning import Unit, probe_key
from mvsum.storage import Store
from mvsum.tasks.decode.coarsening import coarsened
from mvsum.tasks.decode.probe import probe
from mvsum.tasks.decode.sampling import Sampled, sample
from mvsum.tasks.decode.source import DecodeError
from mvsum.tasks.features.histograms import hsv_histograms


@dataclass(frozen=True)
class Unreadable:
    """It is not stored, so a later run tries the file again."""

    reason: str


@dataclass(frozen=True)
class PieceReport:
    """What a unit's record says of each of its pieces, in file time."""

    samples: int
    covered: tuple[tuple[float, float], ...]
    lost: tuple[tuple[float, float, str], ...]
    width: int
    height: int


def probe_clip(store: Store, clip: Clip) -> Unreadable | None:
    try:
        found = probe(clip.source)
    except DecodeError as error:
        return Unreadable(str(error))
    store.write("probes", probe_key(clip), {}, msgspec.to_builtins(found))
    return None


def decode_units(store: Store, units: tuple[Unit, ...]) -> Unreadable | None:
    """Decode one unit, or several consecutive ones of one file."""
    try:
        for unit, parts in zip(units, _sampled(units), strict=True):
            _write(store, unit, parts)
    except DecodeError as error:
        return Unreadable(str(error))
    return None


def _sampled(units: tuple[Unit, ...]) -> Iterator[list[Sampled]]:
    settings, first = units[0].settings, units[0].pieces
    if len(first) > 1:
        yield [
            part
            for p in first
            for part in sample(p.clip.source, settings, [(p.start, p.end)], p.clip.seekable)
        ]
        return
    spans = [(unit.pieces[0].start, unit.pieces[0].end) for unit in units]
    for part in sample(first[0].clip.source, settings, spans, first[0].clip.seekable):
        yield [part]


def _write(store: Store, unit: Unit, parts: list[Sampled]) -> None:
    frames = np.concatenate([part.frames for part in parts])
    reports = [
        PieceReport(
            len(part.times),
            part.covered,
            tuple((loss.start, loss.end, loss.cause) for loss in part.lost),
            part.width,
            part.height,
        )
        for part in parts
    ]
    arrays = {
        "times": np.concatenate([part.times for part in parts]),
        "frames": coarsened(frames),
        "histograms": hsv_histograms(frames),
    }
    store.write("units", unit.key, arrays, {"pieces": msgspec.to_builtins(reports)})
