"""Split each view into shots, find the activity within them, and group it into sightings."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mvsum.inputs.regions import mask
from mvsum.model.cameras import Camera, Region
from mvsum.model.result import Footage, Samples, write_footage
from mvsum.settings import Settings
from mvsum.stages.keys import ANALYSIS, digest
from mvsum.stages.placing import Timeline, read_slices
from mvsum.storage import Store
from mvsum.tasks.activity.detect import Activity, detect_activity
from mvsum.tasks.events.frames import frame_sightings
from mvsum.tasks.events.sightings import Sightings, find_sightings
from mvsum.tasks.shots.detect import split_samples
from mvsum.tasks.tables import columns, concatenate

STRETCH_SAMPLES = 300
CONTEXT_SAMPLES = 60
"""Read on either side of a stretch, so that its seams are neither boundaries nor blind spots."""


@dataclass(frozen=True)
class Stretch:
    """Samples `first` to `last` of the stored frames in `slices`. The others are context."""

    slices: tuple[tuple[str, tuple[int, ...]], ...]
    times: np.ndarray
    first: int
    last: int
    regions: tuple[tuple[Region, ...], tuple[Region, ...]]
    settings: Settings

    @cached_property
    def shots_key(self) -> str:
        shots = None if self.settings.ranking.without == "shots" else self.settings.shots
        return digest(ANALYSIS, self.slices, self.times, shots)

    @cached_property
    def key(self) -> str:
        """Of its last record: its activity, unless frames are ranked without any."""
        if self.kind == "shots":
            return self.shots_key
        return digest(self.shots_key, self.first, self.last, self.regions, self.settings.activity)

    @property
    def kind(self) -> str:
        return "activity" if self.settings.ranking.candidates == "activity" else "shots"


@dataclass(frozen=True)
class View:
    camera: int
    timeline: Timeline
    stretches: list[Stretch]

    @cached_property
    def key(self) -> str:
        return digest(self.timeline, [stretch.key for stretch in self.stretches])


def plan_stretches(camera: Camera, timeline: Timeline, settings: Settings) -> list[Stretch]:
    stretches = []
    for first in range(0, len(timeline.time), STRETCH_SAMPLES):
        last = min(first + STRETCH_SAMPLES, len(timeline.time))
        # A short last stretch looks further back, to have as much to learn from.
        start = max(0, min(first - CONTEXT_SAMPLES, last - 3 * CONTEXT_SAMPLES))
        read = slice(start, last + CONTEXT_SAMPLES)
        times = (timeline.time[read] - timeline.time[start]).round(4)
        regions = camera.include, camera.ignore
        stretches.append(
            Stretch(timeline.slices(read), times, first - start, last - start, regions, settings)
        )
    return stretches


def segment(store: Store, stretch: Stretch) -> None:
    frames, settings = read_slices(store, "frames", stretch.slices), stretch.settings
    if store.has("shots", stretch.shots_key):
        starts_shot = store.arrays("shots", stretch.shots_key)["starts_shot"]
    else:
        starts_shot = np.zeros(len(frames), bool)
        if settings.ranking.without != "shots":
            boundaries = split_samples(frames, stretch.times, settings.shots).boundaries
            starts_shot[[boundary.frame for boundary in boundaries]] = True
        store.write("shots", stretch.shots_key, {"starts_shot": starts_shot}, {})
    if stretch.kind == "activity":
        watched = mask(*stretch.regions, *frames.shape[1:3])
        wanted = slice(stretch.first, stretch.last)
        activity = detect_activity(frames, stretch.times, starts_shot, watched, settings.activity, wanted)
        store.write("activity", stretch.key, columns(activity), {})


def gather_view(store: Store, view: View) -> Sightings | None:
    """Store what summaries need to know of the camera, and return its sightings."""
    timeline, found = view.timeline, None
    starts_shot, area = np.zeros(0, bool), np.zeros(len(timeline.time), np.float32)
    if view.stretches and view.stretches[0].kind == "activity":
        activity = concatenate([Activity(**store.arrays("activity", s.key)) for s in view.stretches])
        starts_shot, area = activity.starts_shot, activity.area
        found = find_sightings(activity, timeline.time, timeline.end, view.camera)
    elif view.stretches:
        starts_shot = np.concatenate(
            [store.arrays("shots", s.key)["starts_shot"][s.first : s.last] for s in view.stretches]
        )
        found = frame_sightings(starts_shot, timeline.time, timeline.end, view.camera)
    shot = np.cumsum(starts_shot, dtype=np.int32)
    samples = Samples(timeline.time, timeline.clip, timeline.unit, timeline.row, area, shot)
    write_footage(store, view.key, Footage(timeline.clips, timeline.units, samples))
    return found
