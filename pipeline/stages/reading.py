"""Drive the decoding tasks, so that a file which fails, or kills its process, costs only itself."""

import dataclasses
from collections.abc import Sequence
from itertools import groupby

import msgspec

from mvsum.cluster.runner import Runner
from mvsum.model.cameras import Camera, Problem
from mvsum.model.result import Gap
from mvsum.stages.decoding import decode_units, probe_clip
from mvsum.stages.keys import undone
from mvsum.stages.placing import Timeline, gaps_in, loss_problem
from mvsum.stages.planning import Piece, Unit, batches, needs_probe, probe_key
from mvsum.tasks.decode.source import Probe

Failures = list[tuple[Piece, str]]


def probe_cameras(runner: Runner, cameras: Sequence[Camera]) -> tuple[dict[str, Probe], dict[str, str]]:
    """The probes of the files that need one, by key, and why the others have none, by path."""
    clips = {probe_key(clip): clip for camera in cameras for clip in camera.clips if needs_probe(clip)}
    missing = runner.store.missing("probes", clips)
    todo = [clip for key, clip in clips.items() if key in missing]
    outcomes = runner.map("probe", probe_clip, todo, survive_crash=True)
    probes = {key: msgspec.convert(meta, Probe) for key, meta in runner.store.metas("probes", clips).items()}
    return probes, {clip.source.path: bad.reason for clip, bad in zip(todo, outcomes, strict=True) if bad}


def decode_cameras(runner: Runner, planned: list[list[Unit]]) -> list[tuple[list[Unit], Failures]]:
    """For each camera, the units that are now in the store and the pieces that could not be read."""
    everything = [unit for units in planned for unit in units]
    runner.map("decode", decode_units, batches(undone(runner.store, "units", everything)), survive_crash=True)
    # What a failed task left undone is tried again piece by piece, so that no healthy file is blamed.
    singles = {
        unit.key: [dataclasses.replace(unit, pieces=(piece,)) for piece in unit.pieces]
        for unit in undone(runner.store, "units", everything)
    }
    retried = undone(runner.store, "units", [unit for units in singles.values() for unit in units])
    outcomes = runner.map("decode again", decode_units, [(unit,) for unit in retried], survive_crash=True)
    reasons = {unit.key: bad.reason for unit, bad in zip(retried, outcomes, strict=True) if bad}
    decoded = []
    for units in planned:
        final = [
            single
            for unit in units
            for single in (
                [Unit((p,), unit.settings) for p in unit.pieces] if unit.key in singles else [unit]
            )
        ]
        failures = [(unit.pieces[0], reasons[unit.key]) for unit in final if unit.key in reasons]
        decoded.append(([unit for unit in final if unit.key not in reasons], failures))
    return decoded


def with_unread(timeline: Timeline, camera: Camera, unprobed: dict[str, str], failures: Failures) -> Timeline:
    """Add to a camera's losses the files, or parts of files, that gave nothing at all."""
    problems, gaps = [], []
    for clip in camera.clips:
        if reason := unprobed.get(clip.source.path):
            start = 0.0 if clip.start is None or camera.origin is None else clip.start - camera.origin
            gaps.append(Gap(clip.source.path, start, start + (clip.seconds or 0)))
            lost = f"; about {clip.seconds:.0f} s lost" if clip.seconds else ""
            problems.append(Problem(clip.source.path, reason + lost))
    for number, pieces in groupby(failures, lambda failure: failure[0].number):
        placed = timeline.clips[number]
        spans = [(piece.start, min(piece.end, piece.clip.seconds), reason) for piece, reason in pieces]
        gaps += gaps_in(placed, spans)
        problems.append(loss_problem(placed.source.path, spans))
    return dataclasses.replace(
        timeline, lost=(*gaps, *timeline.lost), problems=(*problems, *timeline.problems)
    )
