"""Drive the decoding tasks, so that a file which fails, or kills its process, costs only itself."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence

import msgspec

from mvsum.cluster.runner import Runner
from mvsum.inputs.model import Camera, Problem
from mvsum.stages.decoding import decode_units, probe_clip
from mvsum.stages.keys import undone
from mvsum.stages.placing import loss_problem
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


def unread(camera: Camera, unprobed: dict[str, str], failures: Failures) -> tuple[list[Problem], float]:
    """A camera's files, or parts of files, that gave nothing at all, and the seconds known to be lost."""
    lost = defaultdict(list)
    problems = []
    for clip in camera.clips:
        if reason := unprobed.get(clip.source.path):
            if clip.seconds:
                lost[clip.source.path].append((0.0, clip.seconds, reason))
            else:
                problems.append(Problem(clip.source.path, reason))
    for piece, reason in failures:
        lost[piece.clip.source.path].append((piece.start, min(piece.end, piece.clip.seconds), reason))
    problems += [loss_problem(path, spans) for path, spans in lost.items()]
    return problems, sum(end - start for spans in lost.values() for start, end, _ in spans)
