"""Split each view into shots, find the activity within them, and group it into sightings."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mvsum.inputs.regions import mask
from mvsum.model.cameras import Camera, Region
from mvsum.model.result import Footage, Samples, read_rows, write_footage
from mvsum.settings import Settings
from mvsum.stages.keys import ANALYSIS, digest
from mvsum.stages.placing import Timeline
from mvsum.stages.stretches import Stretch, plan_stretches
from mvsum.storage import Store
from mvsum.tasks.activity.detect import Activity, detect_activity
from mvsum.tasks.events.frames import frame_sightings
from mvsum.tasks.events.sightings import Sightings, find_sightings
from mvsum.tasks.shots.detect import split_samples
from mvsum.tasks.tables import concatenate


@dataclass(frozen=True)
class Segmenting:
    """The work on one stretch."""

    stretch: Stretch
    regions: tuple[tuple[Region, ...], tuple[Region, ...]]
    settings: Settings

    @cached_property
    def shots_key(self) -> str:
        shots = None if self.settings.ranking.without == "shots" else self.settings.shots
        return digest(ANALYSIS, self.stretch.slices, self.stretch.times, shots)

    @cached_property
    def key(self) -> str:
        """Of its last record: its activity, unless frames are ranked without any."""
        if self.kind == "shots":
            return self.shots_key
        return digest(self.shots_key, self.stretch.key, self.regions, self.settings.activity)

    @property
    def kind(self) -> str:
        return "activity" if self.settings.ranking.candidates == "activity" else "shots"


@dataclass(frozen=True)
class SegmentedCamera:
    camera: int
    timeline: Timeline
    work: list[Segmenting]

    @cached_property
    def key(self) -> str:
        return digest(self.timeline, [each.key for each in self.work])


def plan_segmenting(camera: Camera, timeline: Timeline, settings: Settings) -> list[Segmenting]:
    return [
        Segmenting(s, (camera.include, camera.ignore), settings) for s in plan_stretches(camera, timeline)
    ]


def segment(store: Store, work: Segmenting) -> None:
    stretch, settings = work.stretch, work.settings
    frames = read_rows(store, "frames", stretch.slices)
    if store.has("shots", work.shots_key):
        starts_shot = store.arrays("shots", work.shots_key)["starts_shot"]
    else:
        starts_shot = np.zeros(len(frames), bool)
        if settings.ranking.without != "shots":
            boundaries = split_samples(frames, stretch.times, settings.shots).boundaries
            starts_shot[[boundary.frame for boundary in boundaries]] = True
        store.write("shots", work.shots_key, {"starts_shot": starts_shot}, extent=stretch.extent)
    if work.kind == "activity":
        watched = mask(*work.regions, *frames.shape[1:3])
        activity = detect_activity(
            frames, stretch.times, starts_shot, watched, settings.activity, stretch.own
        )
        store.write("activity", work.key, activity, extent=stretch.extent)


def gather_camera(store: Store, segmented: SegmentedCamera) -> Sightings | None:
    """Store what summaries need to know of the camera, and return its sightings."""
    timeline, work, found = segmented.timeline, segmented.work, None
    starts_shot, area = np.zeros(0, bool), np.zeros(len(timeline.time), np.float32)
    if work and work[0].kind == "activity":
        activity = concatenate([store.table("activity", each.key, Activity) for each in work])
        starts_shot, area = activity.starts_shot, activity.area
        found = find_sightings(activity, timeline.time, timeline.end, segmented.camera)
    elif work:
        starts_shot = np.concatenate(
            [store.arrays("shots", w.key)["starts_shot"][w.stretch.own] for w in work]
        )
        found = frame_sightings(starts_shot, timeline.time, timeline.end, segmented.camera)
    shot = np.cumsum(starts_shot, dtype=np.int32)
    samples = Samples(timeline.time, timeline.clip, timeline.unit, timeline.row, area, shot)
    write_footage(store, segmented.key, Footage(timeline.clips, timeline.units, samples))
    return found
