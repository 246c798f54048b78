"""The published method's stages: shots, then every sample's histogram embedded and selected."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mvsum.model.result import Ranking, UnitRows, read_rows
from mvsum.settings import Settings
from mvsum.stages.gathering import write_samples
from mvsum.stages.keys import ANALYSIS, digest
from mvsum.stages.watching import CameraPlan, Watching
from mvsum.storage import Extent, Store
from mvsum.tasks.ranking.frames import WINDOW_FRAMES, Weights, frame_spans, weigh_frames
from mvsum.tasks.ranking.order import Solvers, windows
from mvsum.tasks.tables import concatenate, take


@dataclass(frozen=True)
class Frames:
    """One row a sample, with the span that it stands for."""

    camera: np.ndarray
    sample: np.ndarray
    time: np.ndarray
    start: np.ndarray
    end: np.ndarray


@dataclass(frozen=True)
class FrameWindow:
    rows: np.ndarray
    views: np.ndarray
    histograms: tuple[UnitRows, ...]
    solvers: Solvers
    extent: Extent

    @cached_property
    def key(self) -> str:
        return digest(ANALYSIS, self.views, self.histograms, self.solvers)


def split_stretch(store: Store, work: Watching) -> None:
    starts_shot = work.starts_shot(read_rows(store, "frames", work.stretch.slices))
    store.write("shots", work.key, {"starts_shot": starts_shot[work.stretch.own]}, extent=work.stretch.extent)


def gather_frames(store: Store, plan: CameraPlan) -> Frames:
    line, count = plan.timeline, len(plan.timeline.time)
    starts_shot = np.concatenate(
        [np.zeros(0, bool), *(store.arrays("shots", w.key)["starts_shot"] for w in plan.work)]
    )
    write_samples(store, plan, np.zeros(count, np.float32), starts_shot)
    spans = frame_spans(np.cumsum(starts_shot), line.time, line.end)
    return Frames(np.full(count, plan.number, np.int32), np.arange(count), line.time, *spans)


def plan_frame_windows(frames: Frames, plans: list[CameraPlan], settings: Settings) -> list[FrameWindow]:
    shared = frames.start + np.array([plan.camera.shift_seconds for plan in plans])[frames.camera]
    zero = min((plan.camera.origin for plan in plans if plan.camera.origin is not None), default=None)
    planned = []
    for rows in windows(shared, WINDOW_FRAMES):
        own = take(frames, rows)
        slices = sum((plan.timeline.slices(own.sample[own.camera == plan.number]) for plan in plans), ())
        start, end = (float((zero or 0) + time) for time in (shared[rows].min(), shared[rows].max()))
        solvers = Solvers(settings.embedding, settings.selection)
        planned.append(
            FrameWindow(rows, own.camera, slices, solvers, Extent(None, start, end, zero is not None))
        )
    return planned


def weigh_window(store: Store, window: FrameWindow) -> None:
    found = weigh_frames(read_rows(store, "histograms", window.histograms), window.views, window.solvers)
    store.write("windows", window.key, found, extent=window.extent)


def rank_frames(store: Store, frames: Frames, solved: list[FrameWindow]) -> tuple[Ranking, bool]:
    """The nonzero rows of C, by their norms; and whether the solvers converged."""
    found = concatenate([store.table("windows", window.key, Weights) for window in solved])
    found = take(found, np.argsort(np.concatenate([window.rows for window in solved])))
    rows = np.argsort(-found.weight, kind="stable")[: np.count_nonzero(found.weight)]
    own, every, boxes = (
        take(frames, rows),
        np.ones(len(rows), bool),
        np.full((len(rows), 4), np.nan, np.float32),
    )
    ranking = Ranking(
        np.arange(len(rows)),
        every,
        every,
        own.camera,
        own.sample,
        own.time,
        own.start,
        own.end,
        boxes,
        found.position[rows],
        np.zeros(len(rows), np.int64),
    )
    return ranking, bool(found.converged.all())
