"""Cut each camera's files into units of about a minute, on a grid that no worker count changes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from mvsum.model.cameras import Camera, Clip
from mvsum.model.result import PlacedClip
from mvsum.model.spans import Span, union
from mvsum.stages.keys import DECODING, digest, extent_of
from mvsum.storage import Extent
from mvsum.tasks.decode.sampling import DecodeSettings
from mvsum.tasks.decode.source import Probe, Source
from mvsum.tasks.decode.substream import Pair

UNIT_SECONDS = 60.0
WHOLE_FILE_SECONDS = 90.0
"""A shorter file is neither split nor, if the wall clock places it, probed."""
UNSEEKABLE_PARTS = 8
"""Each part of such a file demuxes all that precedes it, so only a fixed number keeps the cost linear."""
SEQUENCE_PARTS = 64
"""Each part of an image sequence carries the names of all its pictures."""
SUBSTREAM_UNITS = 16
"""The most that one task holds in memory."""
SLIVER_SECONDS = 0.2
"""Two streams of one recording end a few frames apart."""


@dataclass(frozen=True)
class Content:
    """What a file holds, wherever it lies."""

    fingerprint: str
    probe: Probe | None
    digests: tuple[str, ...]
    """One for each minute of a long video or a sequence, and otherwise one for all.

    That of a file which was not read through changes with its dates.
    """


@dataclass(frozen=True)
class ClipPart:
    """A half-open span of file time in the clip of that `number`."""

    number: int
    clip: PlacedClip
    start: float
    end: float
    digests: tuple[str, ...]
    extent: Extent
    pair: Pair | None = None
    """If it is sampled from a sub stream."""


@dataclass(frozen=True)
class Unit:
    """What one record of decoded frames holds: part of a long file, or several short ones."""

    parts: tuple[ClipPart, ...]
    settings: DecodeSettings
    withheld: tuple[Span, ...] = ()
    """The pictures that it had to do without. No run looks for such a record, so each tries them again."""

    @cached_property
    def key(self) -> str:
        # Paths and the place on the timeline are left out, so that neither moves a unit.
        parts = [(part.digests, part.start, part.end) for part in self.parts]
        return digest(DECODING, parts, self.settings, *self.withheld)


def needs_probe(clip: Clip) -> bool:
    return clip.start is None or clip.seconds is None or clip.seconds >= WHOLE_FILE_SECONDS


def place_clips(camera: Camera, contents: Mapping[Source, Content]) -> tuple[PlacedClip, ...]:
    """Put the files on the camera's clock. One that could not be read takes no time and is left out."""
    placed, end = [], 0.0
    for clip in camera.clips:
        if (content := contents.get(clip.source)) is None:
            continue
        probe = content.probe
        seconds, seekable = (probe.seconds, probe.seekable) if probe else (clip.seconds or 0.0, False)
        start = end if clip.start is None or camera.origin is None else clip.start - camera.origin
        placed.append(PlacedClip(clip.source, clip.stamp, start, seconds, seekable, content.fingerprint))
        end = start + seconds
    return tuple(placed)


def plan_parts(
    camera: Camera,
    clips: tuple[PlacedClip, ...],
    contents: Mapping[Source, Content],
    served: Mapping[Source, list[Span]] = {},
) -> list[ClipPart]:
    """The minutes that hold the camera's window, less the spans of each file that are `served` already."""
    (first, last), parts = camera.window, []
    for number, clip in enumerate(clips):
        digests, count = contents[clip.source].digests, max(1, round(clip.seconds / UNIT_SECONDS))
        for minute in range(count):
            # The last is open, so that a length which turns out too short loses nothing.
            start, end = (
                minute * UNIT_SECONDS,
                (minute + 1) * UNIT_SECONDS if minute + 1 < count else math.inf,
            )
            own = digests[minute : minute + 1 if minute + 1 < count else None] or digests
            for a, b in _without((start, end), served.get(clip.source, ()), clip.seconds):
                if clip.start + a < last and clip.start + min(b, clip.seconds + 1) > first:
                    extent = extent_of(camera, clip.start + a, clip.start + min(b, clip.seconds))
                    parts.append(ClipPart(number, clip, a, b, own, extent))
    return parts


def _without(span: Span, served: Sequence[Span], seconds: float) -> list[Span]:
    if not served:
        return [span]
    inside = union((a, b) for a, b in served if a < span[1] and b > span[0])
    edges = [span[0], *(edge for each in inside for edge in each), span[1]]
    return [
        (a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if min(b, seconds) - a > SLIVER_SECONDS
    ]


def packed(parts: list[ClipPart], settings: DecodeSettings) -> list[Unit]:
    def cell(part: ClipPart) -> tuple[float, ...]:
        is_alone = part.clip.seconds >= UNIT_SECONDS / 2
        return (part.number, part.start) if is_alone else (part.extent.start // UNIT_SECONDS,)

    return [Unit(tuple(group), settings) for _, group in groupby(parts, cell)]


def batches(units: list[Unit]) -> list[tuple[Unit, ...]]:
    """Group units into tasks: one each, unless their file is best read in a few long passes."""
    found: list[tuple[Unit, ...]] = []
    for _, group in groupby(units, lambda unit: (id(unit.parts[0].clip), unit.parts[0].pair)):
        same_file = tuple(group)
        clip, pair = same_file[0].parts[0].clip, same_file[0].parts[0].pair
        seekable = clip.seekable and (pair is None or pair.sub_probe.seekable)
        passes = SEQUENCE_PARTS if clip.source.images else len(same_file) if seekable else UNSEEKABLE_PARTS
        size = min(math.ceil(len(same_file) / passes), SUBSTREAM_UNITS if pair else len(same_file))
        found += [same_file[first : first + size] for first in range(0, len(same_file), size)]
    return found
