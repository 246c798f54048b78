"""Drive the decoding tasks, so that a file which fails, or kills its process, costs only itself."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from mvsum.cluster.runner import Runner
from mvsum.model.cameras import Camera, Problem
from mvsum.model.result import Gap
from mvsum.model.spans import Span
from mvsum.stages.decoding import decode_units
from mvsum.stages.fingerprints import identify
from mvsum.stages.keys import undone
from mvsum.stages.placing import Timeline, gaps_in, loss_problem
from mvsum.stages.planning import ClipPart, Content, Unit, batches
from mvsum.storage import Extent
from mvsum.tasks.decode.source import Source

Failures = list[tuple[ClipPart, str]]


def identify_files(
    runner: Runner, cameras: Sequence[Camera], stage: str = "probe", is_skimmed: bool = False
) -> tuple[dict[Source, Content], dict[Source, str]]:
    """What each file holds, and why the others cannot be read."""
    work = [
        (
            c,
            None if c.start is None else Extent(camera.name, c.start, c.start + (c.seconds or 0), True),
            is_skimmed,
        )
        for camera in cameras
        for c in camera.clips
    ]
    outcomes = runner.map(stage, identify, work, survive_crash=True)
    found = {clip.source: outcome for (clip, *_), outcome in zip(work, outcomes, strict=True)}
    contents = {source: each for source, each in found.items() if isinstance(each, Content)}
    return contents, {source: each.reason for source, each in found.items() if not isinstance(each, Content)}


def decode_cameras(runner: Runner, planned: list[list[Unit]]) -> list[tuple[list[Unit], Failures]]:
    """For each camera, the units that are now in the store and the parts that could not be read."""
    everything = [unit for units in planned for unit in units]
    todo = batches(undone(runner.store, "units", everything))
    withheld: dict[str, tuple[Span, ...]] = {}
    for outcome in runner.map("decode", decode_units, todo, survive_crash=True):
        withheld |= outcome if isinstance(outcome, dict) else {}
    # What a failed task left undone is tried again file by file, so that no healthy file is blamed.
    failed = {unit.key for unit in undone(runner.store, "units", [u for own in todo for u in own])} - set(
        withheld
    )
    final = [[each for unit in units for each in _apart(unit, unit.key in failed)] for units in planned]
    singles = [each for unit in everything if unit.key in failed for each in _apart(unit, True)]
    retried = undone(runner.store, "units", singles)
    outcomes = runner.map("decode again", decode_units, [(unit,) for unit in retried], survive_crash=True)
    reasons = {}
    for unit, outcome in zip(retried, outcomes, strict=True):
        if isinstance(outcome, dict):
            withheld |= outcome
        else:
            reasons[unit.key] = outcome.reason
    return [
        (
            [
                replace(u, withheld=withheld[u.key]) if u.key in withheld else u
                for u in units
                if u.key not in reasons
            ],
            [(u.parts[0], reasons[u.key]) for u in units if u.key in reasons],
        )
        for units in final
    ]


def _apart(unit: Unit, has_failed: bool) -> list[Unit]:
    return [Unit((part,), unit.settings) for part in unit.parts] if has_failed else [unit]


def with_unread(
    timeline: Timeline, camera: Camera, failures: Failures, unread: dict[Source, str]
) -> Timeline:
    """Add to a camera's losses the files, or parts of files, that gave nothing at all."""
    problems, gaps = [], []
    for clip in camera.clips:
        if reason := unread.get(clip.source):
            start = 0.0 if clip.start is None or camera.origin is None else clip.start - camera.origin
            gaps.append(Gap(clip.source.path, start, start + (clip.seconds or 0)))
            lost = f"; about {clip.seconds:.0f} s lost" if clip.seconds else ""
            problems.append(Problem(clip.source.path, reason + lost))
    for number, parts in groupby(failures, lambda failure: failure[0].number):
        placed = timeline.clips[number]
        spans = [(part.start, min(part.end, part.clip.seconds), reason) for part, reason in parts]
        gaps += gaps_in(placed, spans)
        problems.append(loss_problem(placed.source.path, spans))
    if problems:
        order = {clip.source.path: number for number, clip in enumerate(camera.clips)}
        problems.sort(key=lambda problem: order[problem.file])
    return replace(timeline, lost=(*gaps, *timeline.lost), problems=(*problems, *timeline.problems))
