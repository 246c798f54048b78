"""Put one camera's stretches together: its tracks, its scenes and when it was blind."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from mvsum.model.result import Footage, Outages, Samples, write_footage
from mvsum.stages.watching import CameraPlan
from mvsum.storage import Store
from mvsum.tasks.boxes import areas
from mvsum.tasks.detection.glance import Glance, lasting_outages
from mvsum.tasks.detection.views import MOVING
from mvsum.tasks.ranking.scenes import Scenes, find_scenes
from mvsum.tasks.tracking.sights import Sights
from mvsum.tasks.tracking.tables import SURE, Boxes, Tracks
from mvsum.tasks.tracking.tracks import gather_tracks, no_tracks


@dataclass(frozen=True)
class Gathered:
    tracks: Tracks
    boxes: Boxes
    scenes: Scenes
    outages: Outages
    aspect: float


def gather_camera(store: Store, plan: CameraPlan) -> Gathered:
    """Also stores what summaries need to know of the camera."""
    line, (width, height) = plan.timeline, plan.timeline.size
    if plan.work:
        parts = [store.arrays("glances", work.key) for work in plan.work]
        table = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        starts_shot, size = table.pop("starts_shot"), plan.work[0].size
        seen = Glance(**table)
        tracks, boxes = gather_tracks(
            _sights(store, plan), plan.number, size, height / size[1], plan.work[0].second
        )
    else:
        starts_shot, (tracks, boxes) = np.zeros(0, bool), no_tracks()
        seen = Glance(*[starts_shot] * 5, palette=np.zeros((0, 36), np.uint8))  # type: ignore[misc]

    activity = np.where(seen.view == MOVING, seen.change, 0).astype(np.float32)
    sure = tracks.score[boxes.track] >= SURE
    np.maximum.at(activity, np.searchsorted(line.time, boxes.start[sure] + 1e-3) - 1, areas(boxes.box[sure]))
    write_samples(store, plan, activity, starts_shot)
    first, last, cause = lasting_outages(seen, line.end - line.time, plan.recording)
    outages = Outages(np.full(len(cause), plan.number, np.int32), line.time[first], line.end[last], cause)
    return Gathered(
        tracks,
        boxes,
        find_scenes(seen, starts_shot, line.time, line.end, plan.number),
        outages,
        width / height,
    )


def write_samples(store: Store, plan: CameraPlan, activity: np.ndarray, starts_shot: np.ndarray) -> None:
    line = plan.timeline
    samples = Samples(
        line.time, line.clip, line.unit, line.row, activity, np.cumsum(starts_shot, dtype=np.int32)
    )
    write_footage(store, plan.key, Footage(line.clips, line.units, samples))


def _sights(store: Store, plan: CameraPlan) -> Iterator[Sights]:
    """Each stretch's, one at a time, on the camera's clock."""
    for work in plan.work:
        own, first = store.table("sights", work.sights_key, Sights), work.stretch.first_sample
        zero = plan.timeline.time[first] / work.second
        yield replace(own, time=own.time + zero, recording=own.recording + plan.recording[first])
