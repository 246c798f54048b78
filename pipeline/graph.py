"""The whole analysis, as rounds of Dask tasks. Whatever the store already holds is not done again."""

import time
from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mvsum.cluster.runner import Runner
from mvsum.model.cameras import Camera, Network, Problem
from mvsum.model.errors import MvsumError
from mvsum.model.result import AnalyzedCamera, Overview, Ranking, write_result
from mvsum.model.spans import clipped, total_seconds
from mvsum.settings import Settings, declarations
from mvsum.stages.gathering import gather_camera
from mvsum.stages.keys import digest, undone
from mvsum.stages.ordering import build_ranking, order_window, plan_windows
from mvsum.stages.paper import gather_frames, plan_frame_windows, rank_frames, split_stretch, weigh_window
from mvsum.stages.placing import DecodedCamera, Timeline, lay_out
from mvsum.stages.planning import packed, place_clips, plan_parts
from mvsum.stages.reading import decode_cameras, identify_files, with_unread
from mvsum.stages.recognizer import Recognizer
from mvsum.stages.recognizing import recognize
from mvsum.stages.relating import Site, relate
from mvsum.stages.substreams import renumbered, serve_cameras
from mvsum.stages.watching import CameraPlan, plan_camera, watch_cameras
from mvsum.storage import DamagedRecord, kinds_of
from mvsum.tasks.tables import concatenate

UNCONVERGED = (
    "A solver ran out of steps, so the order is less varied than it could be."
    " Raise embedding.max_iterations or selection.max_iterations."
)


@dataclass(frozen=True)
class Request:
    network: Network
    settings: Settings
    recognizer: Recognizer | None = None


@dataclass(frozen=True)
class Findings:
    ranking: Ranking
    offsets: np.ndarray
    converged: bool
    tables: dict[str, Any]
    problems: tuple[Problem, ...] = ()
    notes: tuple[str, ...] = ()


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

    timelines = _timelines(runner, cameras, settings)
    problems = (*request.network.problems, *(problem for line in timelines for problem in line.problems))
    _require_footage(timelines, problems)

    plans = [plan_camera(number, cameras[number], line, settings) for number, line in enumerate(timelines)]
    recognizer = request.recognizer and request.recognizer.key
    key = digest(request.network, settings, recognizer, problems, [plan.key for plan in plans])
    is_whole = all(store.has(kind, key) for kind in kinds_of("table"))
    if not is_whole or store.missing("cameras", [plan.key for plan in plans]):
        found = (_subjects if settings.ranking.candidates == "activity" else _frames)(runner, plans, request)
        overview = Overview(
            cameras=tuple(map(_analyzed, plans, found.offsets)),
            problems=(*problems, *found.problems),
            timezone=request.network.timezone,
            settings={declaration.name: declaration.value for declaration in declarations(settings)},
            finished=time.time(),
            skipped=request.network.skipped,
            regions=request.network.regions,
            notes=found.notes if found.converged else (*found.notes, UNCONVERGED),
        )
        # An analysis that had to do without some close frames is not what the next run should find.
        key = digest(key, found.problems) if found.problems else key
        write_result(store, key, overview, found.ranking, **found.tables)
    store.set_latest(key)
    return key


def _timelines(runner: Runner, cameras: Sequence[Camera], settings: Settings) -> list[Timeline]:
    """Sample the sub streams, then what those leave of the main files."""
    served = serve_cameras(runner, cameras, settings)
    rest = [
        replace(camera, clips=tuple(clip for clip in camera.clips if clip.source not in own.contents))
        for camera, own in zip(cameras, served, strict=True)
    ]
    contents, unread = identify_files(runner, rest)
    clips, planned = [], []
    for camera, own in zip(cameras, served, strict=True):
        known = ChainMap(own.contents, contents)
        clips.append(place_clips(camera, known))
        planned.append(packed(plan_parts(camera, clips[-1], known, own.spans), settings.decode))
    units, failures = zip(*decode_cameras(runner, planned), strict=True)
    decoded = [
        DecodedCamera(placed, renumbered(own.units, placed) + others, camera.window)
        for camera, placed, own, others in zip(cameras, clips, served, units, strict=True)
    ]
    laid_out = runner.map("timeline", lay_out, decoded)
    return [with_unread(*each, unread) for each in zip(laid_out, cameras, failures, strict=True)]


def _subjects(runner: Runner, plans: list[CameraPlan], request: Request) -> Findings:
    """The default method."""
    settings = request.settings

    # Glance, look closely, detect and track.
    plans, problems = watch_cameras(runner, plans)
    gathered = runner.map("gather", gather_camera, plans)

    # Name, split and rejoin tracks, if a recognizer is given.
    recognized = recognize(runner, request.recognizer, plans, gathered)
    gathered, problems = recognized.gathered, (*problems, *recognized.problems)

    # Associate tracks into subjects and events.
    site = Site.of([plan.camera for plan in plans], gathered, settings)
    [related] = runner.map("associate", relate, [site])

    # Embed and select.
    scenes = concatenate([camera.scenes for camera in gathered])
    windows = plan_windows(related, scenes, settings)
    orders = runner.map("embed and select", order_window, windows)
    ranking = build_ranking(related, scenes, windows, orders, [plan.timeline for plan in plans])
    outages = concatenate([camera.outages for camera in gathered])
    tables: dict[str, Any] = {"tracks": related.tracks, "boxes": related.boxes, "outages": outages}
    tables["recognitions"] = recognized.table(related.tracks)
    converged = all(order.converged for order in orders)
    return Findings(ranking, related.offsets, converged, tables, problems, recognized.notes)


def _frames(runner: Runner, plans: list[CameraPlan], request: Request) -> Findings:
    """The published method."""
    settings = request.settings
    runner.map("shots", split_stretch, undone(runner.store, "shots", [w for p in plans for w in p.work]))
    frames = concatenate(runner.map("gather", gather_frames, plans))
    windows = plan_frame_windows(frames, plans, settings)
    runner.map("embed and select", weigh_window, undone(runner.store, "windows", windows))
    ranking, converged = rank_frames(runner.store, frames, windows)
    return Findings(
        ranking,
        np.zeros(len(plans)),
        converged,
        {kind: {} for kind in ("tracks", "boxes", "outages", "recognitions")},
    )


def _analyzed(plan: CameraPlan, offset_seconds: float) -> AnalyzedCamera:
    camera, line = plan.camera, plan.timeline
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
        key=plan.key,
    )


def _require_footage(timelines: list[Timeline], problems: tuple[Problem, ...]) -> None:
    if any(len(line.time) for line in timelines):
        return
    if not problems:
        raise MvsumError("the input holds no footage in the period asked for")
    others = f" (nor could {len(problems) - 1} more be read)" if len(problems) > 1 else ""
    raise MvsumError(f"{problems[0].file}: {problems[0].message}{others}")
