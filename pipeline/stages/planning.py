"""Cut each camera's files into units of about a minute, on a grid that no worker count changes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise

from mvsum.model.cameras import Camera, Clip
from mvsum.model.result import PlacedClip
from mvsum.stages.keys import DECODING, digest
from mvsum.tasks.decode.sampling import DecodeSettings
from mvsum.tasks.decode.source import Probe, Source

UNIT_SECONDS = 60.0
WHOLE_FILE_SECONDS = 90.0
"""A shorter file is neither split nor, if the wall clock places it, probed."""
UNSEEKABLE_PARTS = 8
"""Each part of such a file demuxes all that precedes it, so only a fixed number keeps the cost linear."""
SEQUENCE_PARTS = 64
"""Each part of an image sequence carries the names of all its pictures."""


@dataclass(frozen=True)
class Piece:
    """A half-open span of file time in the clip of that `number`."""

    number: int
    clip: PlacedClip
    start: float
    end: float


@dataclass(frozen=True)
class Unit:
    """What one record of decoded frames holds: part of a long file, or several short ones."""

    pieces: tuple[Piece, ...]
    settings: DecodeSettings

    @cached_property
    def key(self) -> str:
        # Where the files lie on the timeline is left out, so that other footage never moves a unit.
        spans = [(*_name(p.clip.source), p.clip.stamp, p.start, p.end) for p in self.pieces]
        return digest(DECODING, spans, self.settings)


def probe_key(clip: Clip) -> str:
    return digest(DECODING, *_name(clip.source), clip.stamp)


def _name(source: Source) -> tuple[object, ...]:
    return source.path, source.rate, *([] if source.stream is None else [source.stream])


def needs_probe(clip: Clip) -> bool:
    return clip.start is None or clip.seconds is None or clip.seconds >= WHOLE_FILE_SECONDS


def place_clips(camera: Camera, probes: Mapping[str, Probe]) -> tuple[PlacedClip, ...]:
    """Put the files on the camera's clock. One that could not be probed takes no time and is left out."""
    placed, end = [], 0.0
    for clip in camera.clips:
        if not needs_probe(clip):
            seconds, seekable = clip.seconds or 0.0, False
        elif probe := probes.get(probe_key(clip)):
            seconds, seekable = probe.seconds, probe.seekable
        else:
            continue
        start = end if clip.start is None or camera.origin is None else clip.start - camera.origin
        placed.append(PlacedClip(clip.source, clip.stamp, start, seconds, seekable))
        end = start + seconds
    return tuple(placed)


def plan_units(camera: Camera, clips: tuple[PlacedClip, ...], settings: DecodeSettings) -> list[Unit]:
    """The units that hold the camera's window."""
    first, last = camera.window
    pieces = [
        Piece(number, clip, start, end)
        for number, clip in enumerate(clips)
        for start, end in _spans(clip.seconds)
        if clip.start + start < last and clip.start + min(end, clip.seconds + 1) > first
    ]

    def cell(piece: Piece) -> tuple[float, ...]:
        if piece.clip.seconds >= UNIT_SECONDS / 2:
            return piece.number, piece.start
        return (((camera.origin or 0) + piece.clip.start) // UNIT_SECONDS,)

    return [Unit(tuple(group), settings) for _, group in groupby(pieces, cell)]


def batches(units: list[Unit]) -> list[tuple[Unit, ...]]:
    """Group units into tasks: one each, unless their file is best read in a few long passes."""
    found: list[tuple[Unit, ...]] = []
    for _, group in groupby(units, lambda unit: id(unit.pieces[0].clip)):
        same_file = tuple(group)
        clip = same_file[0].pieces[0].clip
        parts = (
            SEQUENCE_PARTS if clip.source.images else len(same_file) if clip.seekable else UNSEEKABLE_PARTS
        )
        size = math.ceil(len(same_file) / parts)
        found += [same_file[first : first + size] for first in range(0, len(same_file), size)]
    return found


def _spans(seconds: float) -> list[tuple[float, float]]:
    """The last is open, so that a length which turns out too short loses nothing."""
    count = max(1, round(seconds / UNIT_SECONDS))
    return list(pairwise([*(index * UNIT_SECONDS for index in range(count)), math.inf]))
