"""Name each camera's tracks, split those that hold several subjects, and rejoin those that repeat one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mvsum.cluster.functions import Shipped
from mvsum.cluster.runner import Runner
from mvsum.model.cameras import Problem
from mvsum.model.result import NamedTracks
from mvsum.model.wording import counted
from mvsum.stages.gathering import Gathered
from mvsum.stages.looking import (
    Records,
    common_length,
    look_at_all,
    plan_looks,
    read_descriptors,
    read_detections,
)
from mvsum.stages.recognizer import Recognizer
from mvsum.stages.watching import CameraPlan
from mvsum.storage import Store
from mvsum.tasks.recognition.crowds import are_crowded, crowd_times, split_crowds
from mvsum.tasks.recognition.named import Named, Viewpoint
from mvsum.tasks.recognition.naming import best_rows, fits, hold_several, name_tracks, no_names, rescored
from mvsum.tasks.recognition.rejoining import rejoin
from mvsum.tasks.recognition.windows import WHOLE, Windows, around
from mvsum.tasks.tables import columns
from mvsum.tasks.tracking.tables import SURE, Boxes

NAMED_CROPS = 3
DESCRIBED_CROPS = 4


@dataclass(frozen=True)
class _Camera:
    """One camera on its way through the steps."""

    named: Named
    moved: Boxes
    """As motion alone had them."""
    view: Viewpoint
    windows: Windows
    """Those that the next step needs seen."""
    records: Records = ()
    descriptors: np.ndarray | None = None
    set_aside: int = 0


@dataclass(frozen=True)
class Recognized:
    gathered: list[Gathered]
    named: tuple[dict[str, np.ndarray], ...] = ()
    problems: tuple[Problem, ...] = ()
    notes: tuple[str, ...] = ()

    def table(self, tracks: NamedTracks) -> dict[str, np.ndarray]:
        """The `recognitions` of all cameras' tracks, which are in the order of `gathered`."""
        if not self.named:
            return {}
        own = {name: np.concatenate([each[name] for each in self.named]) for name in self.named[0]}
        return {"camera": tracks.camera, "start": tracks.start, "end": tracks.end, "track": tracks.id, **own}


def recognize(
    runner: Runner, recognizer: Recognizer | None, plans: Sequence[CameraPlan], gathered: list[Gathered]
) -> Recognized:
    if recognizer is None:
        return Recognized(gathered)
    cameras, problems = list(map(_begun, plans, gathered)), set[Problem]()

    def step(
        stage: str, kind: str, function: Shipped | None, then: Callable[[Store, _Camera], _Camera]
    ) -> None:
        """Show each camera's windows to the function, and go on with those cameras that have tracks."""
        looks = [
            plan_looks(kind, function, plan, own.windows) if function else []
            for plan, own in zip(plans, cameras, strict=True)
        ]
        problems.update(look_at_all(runner, stage, [look for own in looks for look in own]))
        busy = [number for number, own in enumerate(cameras) if len(own.named.tracks.start)]
        items = [replace(cameras[n], records=tuple((look.key, look.rows) for look in looks[n])) for n in busy]
        for number, camera in zip(busy, runner.map(then.__name__.strip("_"), then, items), strict=True):
            cameras[number] = camera

    if recognizer.detector:
        step("recognize", "detections", recognizer.detector, _name)
        step("recognize crowds", "detections", recognizer.detector, _split)
    cameras = [replace(own, windows=_crops(own.named, DESCRIBED_CROPS)) for own in cameras]
    step("describe", "descriptors", recognizer.describer, _rejoin)

    length = common_length([own.descriptors for own in cameras if own.descriptors is not None])
    set_aside = sum(own.set_aside for own in cameras)
    note = f"Recognition found nothing in {counted(set_aside, 'weak track')}, which more keyframes show."
    return Recognized(
        [
            replace(old, tracks=own.named.tracks, boxes=own.named.boxes)
            for old, own in zip(gathered, cameras, strict=True)
        ],
        tuple(_columns(own, length) for own in cameras),
        tuple(sorted(problems, key=str)),
        (note,) if set_aside else (),
    )


def _begun(plan: CameraPlan, gathered: Gathered) -> _Camera:
    named, line = Named(gathered.tracks, gathered.boxes, no_names(len(gathered.tracks.start))), plan.timeline
    size, second = (plan.work[0].size, plan.work[0].second) if plan.work else (line.size, 1.0)
    breaks = line.time[1:][np.diff(plan.recording) > 0]
    crops = _crops(named, NAMED_CROPS)
    view = Viewpoint(size, line.size[1], second, breaks)
    return _Camera(named, gathered.boxes, view, replace(crops, box=around(crops.box, gathered.aspect)))


def _crops(named: Named, count: int) -> Windows:
    rows = best_rows(named.boxes, count)
    return Windows(named.boxes.start[rows], named.boxes.box[rows])


def _name(store: Store, camera: _Camera) -> _Camera:
    tracks, boxes = camera.named.tracks, camera.named.boxes
    found, is_seen = read_detections(store, camera.records, len(camera.windows.time))
    rows = best_rows(boxes, NAMED_CROPS)
    track, moved = boxes.track[rows], boxes.box[rows]
    names = name_tracks(found, track[found.window], fits(found, moved), len(tracks.start))
    tracks = replace(tracks, score=rescored(tracks, names, found, track, moved, is_seen, camera.view.second))
    names.score[np.bincount(track, is_seen) == 0] = np.nan
    is_merged = (np.bincount(track, hold_several(found, moved)) > 0) & (tracks.score >= SURE)
    times = crowd_times(tracks, boxes, is_merged | are_crowded(tracks, boxes), camera.view.second)
    return replace(
        camera,
        named=Named(tracks, boxes, names),
        windows=Windows(times, np.tile(WHOLE, (len(times), 1))),
        set_aside=int(((camera.named.tracks.score >= SURE) & (tracks.score < SURE)).sum()),
    )


def _split(store: Store, camera: _Camera) -> _Camera:
    found, _ = read_detections(store, camera.records, len(camera.windows.time))
    return replace(camera, named=split_crowds(camera.named, found, camera.windows.time, camera.view))


def _rejoin(store: Store, camera: _Camera) -> _Camera:
    crops = read_descriptors(store, camera.records, len(camera.windows.time))
    boxes = camera.named.boxes
    named, descriptors = rejoin(
        camera.named, camera.moved, crops, boxes.track[best_rows(boxes, DESCRIBED_CROPS)], camera.view
    )
    return replace(camera, named=named, descriptors=descriptors)


def _columns(camera: _Camera, length: int) -> dict[str, np.ndarray]:
    descriptor = np.zeros((len(camera.named.tracks.start), length), np.float16)
    if camera.descriptors is not None and camera.descriptors.size:
        descriptor[:] = camera.descriptors
    return columns(camera.named.names) | {"descriptor": descriptor}
