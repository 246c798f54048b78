"""The whole analysis, as rounds of Dask tasks. Whatever the store already holds is not done again."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mvsum.cluster.runner import Runner
from mvsum.model.cameras import Camera, Network, Problem
from mvsum.model.errors import MvsumError
from mvsum.model.result import AnalyzedCamera, Overview, Ranking, write_result
from mvsum.model.spans import clipped, total_seconds
from mvsum.settings import Settings, declarations
from mvsum.stages.keys import digest, undone
from mvsum.stages.ordering import align_clocks, merge_windows, plan_windows, shifted, solve_window
from mvsum.stages.placing import Layout, Timeline, lay_out
from mvsum.stages.planning import place_clips, plan_units
from mvsum.stages.reading import decode_cameras, probe_cameras, with_unread
from mvsum.stages.segmenting import View, gather_view, plan_stretches, segment
from mvsum.tasks.events.sightings import Sightings
from mvsum.tasks.tables import concatenate


@dataclass(frozen=True)
class Request:
    network: Network
    settings: Settings


def run(request: Request, runner: Runner) -> str:
    """Analyze the request, make it the store's latest analysis and return its key."""
    cameras, settings, store = request.network.cameras, request.settings, runner.store

    # Plan and decode.
    probes, unprobed = probe_cameras(runner, cameras)
    clips = [place_clips(camera, probes) for camera in cameras]
    planned = [plan_units(camera, own, settings.decode) for camera, own in zip(cameras, clips, strict=True)]
    decoded = decode_cameras(runner, planned)
    layouts = [
        Layout(own, units, c.window) for c, own, (units, _) in zip(cameras, clips, decoded, strict=True)
    ]
    timelines = [
        with_unread(line, camera, unprobed, failures)
        for line, camera, (_, failures) in zip(
            runner.map("timeline", lay_out, layouts), cameras, decoded, strict=True
        )
    ]
    problems = (*request.network.problems, *(problem for line in timelines for problem in line.problems))
    _require_footage(timelines, problems)

    # Segment each view.
    views = [View(i, line, plan_stretches(cameras[i], line, settings)) for i, line in enumerate(timelines)]
    key = digest(request, problems, [view.key for view in views])
    if not store.has("analyses", key) or store.missing("cameras", [view.key for view in views]):
        stretches = [stretch for view in views for stretch in view.stretches]
        runner.map("segment", segment, undone(store, stretches[0].kind, stretches))
        sightings = concatenate([found for found in runner.map("gather", gather_view, views) if found])

        # Relate the views, embed and select.
        shifts = np.array([camera.shift_seconds for camera in cameras])
        given = np.array([camera.shift_is_given for camera in cameras])
        ranking, offsets = rank_sightings(runner, sightings, shifts, given, timelines, settings)
        analyzed_cameras = tuple(map(_analyzed, cameras, views, offsets))
        used = {declaration.name: declaration.value for declaration in declarations(settings)}
        write_result(
            store,
            key,
            Overview(analyzed_cameras, problems, request.network.timezone, used, time.time()),
            ranking,
        )
    store.set_latest(key)
    return key


def rank_sightings(
    runner: Runner,
    sightings: Sightings,
    shifts: np.ndarray,
    given: np.ndarray,
    timelines: Sequence[Timeline],
    settings: Settings,
) -> tuple[Ranking, np.ndarray]:
    """The ranking, and the clock offsets estimated on top of each camera's `shifts` unless `given`."""
    [alignment] = runner.map("align", align_clocks, [(shifted(sightings, shifts), given, settings.offsets)])
    shared = shifted(sightings, shifts + alignment.offsets)
    windows = plan_windows(shared, alignment.overlap, timelines, settings)
    runner.map("embed and select", solve_window, undone(runner.store, "windows", windows))
    return merge_windows(runner.store, windows, sightings, shared), alignment.offsets


def _analyzed(camera: Camera, view: View, offset_seconds: float) -> AnalyzedCamera:
    line = view.timeline
    lost = clipped([(gap.start, gap.end) for gap in line.lost], camera.window)
    return AnalyzedCamera(
        name=camera.name,
        seconds=line.seconds,
        expected_seconds=line.seconds + total_seconds(lost),
        covered=line.covered,
        lost=line.lost,
        origin=camera.origin,
        shift_seconds=camera.shift_seconds,
        offset_seconds=float(offset_seconds),
        width=line.size[0],
        height=line.size[1],
        key=view.key,
    )


def _require_footage(timelines: list[Timeline], problems: tuple[Problem, ...]) -> None:
    if any(len(line.time) for line in timelines):
        return
    if not problems:
        raise MvsumError("the input holds no footage in the period asked for")
    others = f" (nor could {len(problems) - 1} more be read)" if len(problems) > 1 else ""
    raise MvsumError(f"{problems[0].file}: {problems[0].message}{others}")
