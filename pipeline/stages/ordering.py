"""Embed and select window by window, and merge the windows into the stored ranking."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mvsum.model.result import Ranking, UnitRows, read_rows
from mvsum.settings import Settings
from mvsum.stages.keys import ANALYSIS, digest
from mvsum.stages.placing import Timeline
from mvsum.storage import Extent, Store
from mvsum.tasks.events.frames import frame_windows, rank_frames, weigh_frames
from mvsum.tasks.events.offsets import Alignment, OffsetSettings, align
from mvsum.tasks.events.ranking import rank, windows
from mvsum.tasks.events.representatives import Representatives, find_representatives
from mvsum.tasks.events.sightings import Kind, Sightings
from mvsum.tasks.tables import concatenate, take


@dataclass(frozen=True)
class Window:
    rows: np.ndarray
    decided: int
    """It decides this many of `rows`; the rest are context."""
    sightings: Sightings
    overlap: np.ndarray
    histograms: tuple[UnitRows, ...]
    """Where its frames' histograms are stored, if frames are what is ranked."""
    settings: Settings
    wall_zero: float | None
    """The shared timeline's zero in POSIX seconds."""

    @cached_property
    def key(self) -> str:
        solvers = self.settings.embedding, self.settings.selection, self.settings.ranking
        return digest(ANALYSIS, self.sightings, self.overlap, self.histograms, solvers)


def shifted(sightings: Sightings, seconds: np.ndarray) -> Sightings:
    """Move each camera's spans by its entry in `seconds`."""
    by = seconds[sightings.camera]
    return dataclasses.replace(sightings, start=sightings.start + by, end=sightings.end + by)


def align_clocks(_: Store, work: tuple[Sightings, np.ndarray, OffsetSettings]) -> Alignment:
    return align(*work)


def plan_windows(
    sightings: Sightings,
    overlap: np.ndarray,
    timelines: Sequence[Timeline],
    settings: Settings,
    wall_zero: float | None,
) -> list[Window]:
    if settings.ranking.candidates == "activity":
        return [
            Window(rows, n, take(sightings, rows), overlap, (), settings, wall_zero)
            for rows, n in windows(sightings)
        ]
    planned = []
    for rows in frame_windows(sightings):
        own = take(sightings, rows)
        slices = [line.slices(own.sample[own.camera == camera, 0]) for camera, line in enumerate(timelines)]
        planned.append(Window(rows, len(rows), own, overlap, sum(slices, ()), settings, wall_zero))
    return planned


def solve_window(store: Store, window: Window) -> None:
    solvers = window.settings.embedding, window.settings.selection
    if window.histograms:
        histograms = read_rows(store, "histograms", window.histograms)
        found = weigh_frames(histograms, window.sightings.camera, *solvers)
    else:
        found = find_representatives(
            window.sightings, window.overlap, *solvers, window.settings.ranking.without
        )
    start, end = float(window.sightings.start.min()), float(window.sightings.end.max())
    zero = window.wall_zero or 0.0
    store.write(
        "windows",
        window.key,
        found,
        extent=Extent(None, zero + start, zero + end, window.wall_zero is not None),
    )


def merge_windows(store: Store, solved: list[Window], own: Sightings, shared: Sightings) -> Ranking:
    """`own` and `shared` are the same sightings, on their cameras' clocks and on the shared timeline."""
    parts = []
    for window in solved:
        found = take(store.table("windows", window.key, Representatives), slice(window.decided))
        parts.append(dataclasses.replace(found, leader=window.rows[found.leader]))
    decided = np.concatenate([window.rows[: window.decided] for window in solved])
    found = take(concatenate(parts), np.argsort(decided))
    order = rank_frames(found) if solved[0].histograms else rank(shared, found)
    rows, frames = order.sighting, (order.sighting, order.candidate)
    return Ranking(
        item=order.item,
        is_event=order.is_event,
        is_scene=own.kind[rows] == Kind.SCENE,
        camera=own.camera[rows],
        sample=own.sample[frames],
        time=own.time[frames],
        start=own.start[rows],
        end=own.end[rows],
        box=own.box[frames],
        position=found.position[rows].astype(np.float32),
    )
