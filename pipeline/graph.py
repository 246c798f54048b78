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
from mvsum.stages.placing import DecodedCamera, Timeline, lay_out
from mvsum.stages.planning import place_clips, plan_units
from mvsum.stages.reading import decode_cameras, identify_files, with_unread
from mvsum.stages.segmenting import SegmentedCamera, gather_camera, plan_segmenting, segment
from mvsum.storage import DamagedRecord, kinds_of
from mvsum.tasks.events.sightings import Sightings
from mvsum.tasks.tables import concatenate


@dataclass(frozen=True)
class Request:
    network: Network
    settings: Settings


def run(request: Request, runner: Runner) -> str:
    """Analyze the request, make it the store's latest analysis and return its key."""
    mended = set()
    while True:
        try:
            return _run(request, runner)
        except DamagedRecord as error:
            if error.record in mended:
                raise
            mended.add(error.record)
            runner.store.delete(*error.record)


def _run(request: Request, runner: Runner) -> str:
    cameras, settings, store = request.network.cameras, request.settings, runner.store

    # Plan and decode.
    contents, unread = identify_files(runner, cameras)
    clips = [place_clips(camera, contents) for camera in cameras]
    planned = [plan_units(c, own, contents, settings.decode) for c, own in zip(cameras, clips, strict=True)]
    units, failures = zip(*decode_cameras(runner, planned), strict=True)
    decoded = list(map(DecodedCamera, clips, units, [camera.window for camera in cameras]))
    laid_out = runner.map("timeline", lay_out, decoded)
    timelines = [with_unread(*each, unread) for each in zip(laid_out, cameras, failures, strict=True)]
    problems = (*request.network.problems, *(problem for line in timelines for problem in line.problems))
    _require_footage(timelines, problems)

    # Segment each camera.
    segmented = [
        SegmentedCamera(i, line, plan_segmenting(cameras[i], line, settings))
        for i, line in enumerate(timelines)
    ]
    key = digest(request, problems, [each.key for each in segmented])
    is_whole = all(store.has(kind, key) for kind in kinds_of("table"))
    if not is_whole or store.missing("cameras", [each.key for each in segmented]):
        work = [stretch for each in segmented for stretch in each.work]
        runner.map("segment", segment, undone(store, work[0].kind, work))
        sightings = concatenate([found for found in runner.map("gather", gather_camera, segmented) if found])

        # Relate the cameras, embed and select.
        ranking, offsets = rank_sightings(runner, sightings, cameras, timelines, settings)
        analyzed = tuple(map(_analyzed, cameras, segmented, offsets))
        used = {declaration.name: declaration.value for declaration in declarations(settings)}
        overview = Overview(
            analyzed, problems, request.network.timezone, used, time.time(), request.network.skipped
        )
        write_result(store, key, overview, ranking)
    store.set_latest(key)
    return key


def rank_sightings(
    runner: Runner,
    sightings: Sightings,
    cameras: Sequence[Camera],
    timelines: Sequence[Timeline],
    settings: Settings,
) -> tuple[Ranking, np.ndarray]:
    """The ranking, and the clock offsets estimated on top of each camera's shift unless that is given."""
    shifts = np.array([camera.shift_seconds for camera in cameras])
    given = np.array([camera.shift_is_given for camera in cameras])
    wall_zero = min((camera.origin for camera in cameras if camera.origin is not None), default=None)
    [alignment] = runner.map("align", align_clocks, [(shifted(sightings, shifts), given, settings.offsets)])
    shared = shifted(sightings, shifts + alignment.offsets)
    windows = plan_windows(shared, alignment.overlap, timelines, settings, wall_zero)
    runner.map("embed and select", solve_window, undone(runner.store, "windows", windows))
    return merge_windows(runner.store, windows, sightings, shared), alignment.offsets


def _analyzed(camera: Camera, segmented: SegmentedCamera, offset_seconds: float) -> AnalyzedCamera:
    line = segmented.timeline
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
        key=segmented.key,
    )


def _require_footage(timelines: list[Timeline], problems: tuple[Problem, ...]) -> None:
    if any(len(line.time) for line in timelines):
        return
    if not problems:
        raise MvsumError("the input holds no footage in the period asked for")
    others = f" (nor could {len(problems) - 1} more be read)" if len(problems) > 1 else ""
    raise MvsumError(f"{problems[0].file}: {problems[0].message}{others}")
