"""Sample a camera's sub stream in place of its main files, wherever it is large enough and in step."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import accumulate, groupby, islice
from typing import Any

import msgspec
import numpy as np

from mvsum.cluster.runner import Runner
from mvsum.model.cameras import Camera
from mvsum.model.result import PlacedClip
from mvsum.model.spans import Span, union
from mvsum.settings import Settings
from mvsum.stages.decoding import PartReport, write_unit
from mvsum.stages.keys import digest, extent_of, undone
from mvsum.stages.planning import (
    SLIVER_SECONDS,
    UNIT_SECONDS,
    ClipPart,
    Content,
    Unit,
    batches,
    packed,
    place_clips,
    plan_parts,
)
from mvsum.stages.reading import identify_files
from mvsum.storage import Store
from mvsum.tasks.decode.sampling import Sampled
from mvsum.tasks.decode.source import DecodeError, Probe, Source
from mvsum.tasks.decode.substream import SEARCH_SECONDS, Pair, sample_substream
from mvsum.tasks.detection.detect import close_size

SHORTEST_SECONDS = 2.0
"""Less of a main file than this is decoded as quickly as it is compared."""


@dataclass(frozen=True)
class Served:
    """What sub streams gave one camera."""

    units: list[Unit] = field(default_factory=list)
    spans: dict[Source, list[Span]] = field(default_factory=dict)
    """The file time of each main file that they cover."""
    contents: dict[Source, Content] = field(default_factory=dict)
    """Of those files, which were not read through."""


def serve_cameras(runner: Runner, cameras: Sequence[Camera], settings: Settings) -> list[Served]:
    """A fault here is no problem: it leaves that footage to the main files."""
    subs = [_sub_camera(camera) for camera in cameras]
    sub_contents, _ = identify_files(runner, subs, stage="probe sub streams")
    # Where every sub file is far too small, the main files are not even probed.
    least = settings.activity.pixels * 0.9
    large = {
        s for s, each in sub_contents.items() if each.probe and each.probe.width * each.probe.height > least
    }
    mains = [c if any(sub.source in large for sub in c.sub_clips) else replace(c, clips=()) for c in cameras]
    contents, _ = identify_files(runner, mains, stage="probe main streams", is_skimmed=True)
    planned = [
        packed(list(_parts(camera, contents, sub_contents, settings)), settings.decode) for camera in mains
    ]
    todo = batches(undone(runner.store, "units", [unit for units in planned for unit in units]))
    runner.map("decode sub streams", decode_substream, todo, survive_crash=True)
    return [_served(runner.store, units, contents) for units in planned]


def decode_substream(store: Store, units: tuple[Unit, ...]) -> None:
    """A part that is out of step is stored with no samples, so that it is not compared again."""
    settings, found = units[0].settings, list[tuple[Sampled, float | None]]()
    nothing = Sampled(np.zeros(0), np.zeros((0, settings.height, settings.width, 3), np.uint8), (), (), 0, 0)
    for pair, group in groupby((part for unit in units for part in unit.parts), lambda part: part.pair):
        assert pair
        spans, sampled = [(part.start, part.end) for part in group], None
        with suppress(DecodeError):
            sampled = sample_substream(pair, settings, spans)
        found += sampled if sampled else ((nothing, None) for _ in spans)
    results = iter(found)
    for unit in units:
        write_unit(store, unit, *zip(*islice(results, len(unit.parts)), strict=True))


def renumbered(units: list[Unit], clips: tuple[PlacedClip, ...]) -> list[Unit]:
    """For the camera's final list of files, in which those read through may lie otherwise or be missing."""
    places: dict[Source, dict[str, Any]] = (
        {clip.source: {"number": number, "clip": clip} for number, clip in enumerate(clips)} if units else {}
    )
    return [
        replace(unit, parts=tuple(replace(part, **places[part.clip.source]) for part in unit.parts))
        for unit in units
    ]


def _sub_camera(camera: Camera) -> Camera:
    """Less the files that are analyzed in their own right. With no length, each is probed."""
    mains = {clip.source.path for clip in camera.clips}
    subs = [clip for clip in camera.sub_clips if clip.source.path not in mains and not clip.source.images]
    return replace(camera, clips=tuple(replace(clip, seconds=None) for clip in subs))


def _parts(
    camera: Camera, contents: Mapping[Source, Content], subs: Mapping[Source, Content], settings: Settings
) -> Iterator[ClipPart]:
    """The main files' minutes, cut to what each sub file shares with them."""
    clips = place_clips(camera, contents)
    copies = _copies(camera, clips, subs)
    for part in plan_parts(camera, clips, contents):
        main, content = part.clip, contents[part.clip.source]
        for copy in copies[part.number] if not main.source.images else ():
            small, lead = subs[copy.source], round(main.start - copy.start, 3)
            assert content.probe and small.probe
            start, end = max(part.start, -lead), min(part.end, main.seconds, copy.seconds - lead)
            if end - start < SHORTEST_SECONDS or not _is_large_enough(small.probe, content.probe, settings):
                continue
            pair = Pair(main.source, content.probe, copy.source, small.probe, lead, settings.activity.rate)
            first, last = (
                int(max(time + lead, 0) // UNIT_SECONDS)
                for time in (start - 2 * SEARCH_SECONDS, end + 2 * SEARCH_SECONDS)
            )
            # The main file counts by what a copy or a move leaves as it is.
            facts = main.fingerprint or main.stamp, main.source.stream, content.probe, lead, pair.least_rate
            digests = (digest(facts), *(small.digests[first : last + 1] or small.digests))
            extent = extent_of(camera, main.start + start, main.start + end)
            yield ClipPart(part.number, main, start, end, digests, extent, pair)


def _copies(
    camera: Camera, clips: tuple[PlacedClip, ...], subs: Mapping[Source, Content]
) -> list[list[PlacedClip]]:
    """For each main file, the readable sub files that overlap it."""
    placed = place_clips(_sub_camera(camera), subs)
    if any(clip.start is None for clip in (*camera.clips, *camera.sub_clips)):
        by_source = {copy.source: copy for copy in placed}
        pairs = zip(camera.clips, camera.sub_clips, strict=False)
        own = {clip.source: by_source[sub.source] for clip, sub in pairs if sub.source in by_source}
        return [[replace(own[c.source], start=c.start)] if c.source in own else [] for c in clips]
    starts, ends = [c.start for c in placed], list(accumulate((c.start + c.seconds for c in placed), max))
    return [
        list(placed[bisect_right(ends, c.start) : bisect_left(starts, c.start + c.seconds)]) for c in clips
    ]


def _is_large_enough(sub: Probe, main: Probe, settings: Settings) -> bool:
    """It holds close frames and samples, whatever its aspect."""
    width, height = close_size(main.width, main.height, settings.activity.pixels)
    is_smaller = sub.width * sub.height < main.width * main.height
    least = max(width, settings.decode.width), max(height, settings.decode.height)
    return is_smaller and sub.width >= least[0] and sub.height >= least[1]


def _served(store: Store, units: list[Unit], contents: Mapping[Source, Content]) -> Served:
    """A sub file that is out of step anywhere serves nowhere, and nor do the ones before and after it:
    their still minutes pass any comparison, though the main stream may have a subject just then."""
    metas = store.metas("units", [unit.key for unit in units])
    units = [unit for unit in units if unit.key in metas]
    reports = [msgspec.convert(metas[unit.key]["parts"], list[PartReport]) for unit in units]
    is_in_step: dict[Source, bool] = defaultdict(lambda: True)
    for unit, own in zip(units, reports, strict=True):
        for part, report in zip(unit.parts, own, strict=True):
            assert part.pair
            is_in_step[part.pair.sub] &= report.lead is not None
    verdicts = list(is_in_step.values())
    trusted = {sub for n, sub in enumerate(is_in_step) if all(verdicts[max(n - 1, 0) : n + 2])}
    served = Served()
    for unit, own in zip(units, reports, strict=True):
        if all(part.pair and part.pair.sub in trusted for part in unit.parts):
            served.units.append(unit)
            for part, report in zip(unit.parts, own, strict=True):
                served.spans.setdefault(part.clip.source, []).extend(report.covered)
                served.contents[part.clip.source] = contents[part.clip.source]
    # Where the main file takes over, it begins a step early, so that no two samples lie further apart.
    for source, spans in served.spans.items():
        probe, step = contents[source].probe, units[0].settings.shortest_event_seconds
        end = probe.seconds - SLIVER_SECONDS if probe else 0.0
        spans[:] = [(a, b if b >= end else max(b - step, a)) for a, b in union(spans, SLIVER_SECONDS)]
    return served
