"""Each stretch of a camera: a glance at its samples, then a close look at what changed, giving tracks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from mvsum.cluster.runner import Runner
from mvsum.inputs.regions import mask
from mvsum.model.cameras import Camera, Problem, Region
from mvsum.model.result import read_rows
from mvsum.settings import Settings
from mvsum.stages.decoding import Unreadable
from mvsum.stages.keys import ANALYSIS, digest, undone
from mvsum.stages.placing import Timeline
from mvsum.stages.stretches import Stretch, plan_stretches
from mvsum.storage import Store
from mvsum.tasks import rules
from mvsum.tasks.decode.close import close_frames
from mvsum.tasks.decode.source import DecodeError
from mvsum.tasks.detection.detect import close_size, detect
from mvsum.tasks.detection.frames import Frame
from mvsum.tasks.detection.glance import Glance, glance, worth_a_look
from mvsum.tasks.detection.views import MOVING
from mvsum.tasks.shots.detect import split_samples
from mvsum.tasks.tables import columns, runs, take
from mvsum.tasks.tracking.judging import find_tracks
from mvsum.tasks.tracking.sights import sights_of

SEAM_SAMPLES = 5
"""Tracks are followed this far into a stretch's context, so that one on the seam is judged whole."""
CONTEXT_STEP = 6
"""Beyond that, a moment of every so many samples is decoded, for the background."""


@dataclass(frozen=True)
class Watching:
    """The work on one stretch."""

    stretch: Stretch
    seconds: np.ndarray
    """For how long each sample stands."""
    recording: np.ndarray
    triggered: np.ndarray
    """For each sample, the length of its recording if that is short; else infinity."""
    size: tuple[int, int]
    """Of close frames."""
    regions: tuple[tuple[Region, ...], tuple[Region, ...]]
    settings: Settings
    is_coarse: bool = False
    """The sources failed, so the stored samples stand in for close frames."""

    @property
    def second(self) -> float:
        """The unit of time in which subjects are followed. It is shorter where shorter events are sought."""
        return min(self.settings.decode.shortest_event_seconds, 1.0)

    @cached_property
    def sights_key(self) -> str:
        facts = self.seconds, self.recording, self.triggered, self.size, self.regions, self.is_coarse
        return digest(ANALYSIS, self.stretch.key, facts, self.settings.activity)

    @cached_property
    def key(self) -> str:
        """Of its last record: its glance or, if frames are ranked without one, its shots."""
        shots = None if self.settings.ranking.without == "shots" else self.settings.shots
        is_glanced = self.settings.ranking.candidates == "activity"
        return digest(ANALYSIS, self.sights_key if is_glanced else self.stretch.key, shots)

    def starts_shot(self, frames: np.ndarray) -> np.ndarray:
        starts = np.zeros(len(frames), bool)
        if self.settings.ranking.without != "shots":
            boundaries = split_samples(frames, self.stretch.times, self.settings.shots).boundaries
            starts[[boundary.frame for boundary in boundaries]] = True
        return starts


@dataclass(frozen=True)
class CameraPlan:
    number: int
    camera: Camera
    timeline: Timeline
    recording: np.ndarray
    """For each sample, counts up by one at each gap, and at each short file that has no wall clock."""
    work: list[Watching]
    key: str


def plan_camera(number: int, camera: Camera, line: Timeline, settings: Settings) -> CameraPlan:
    is_short = np.array([clip.seconds < rules.TRIGGERED_SECONDS for clip in line.clips], bool)[line.clip]
    apart = (np.diff(line.clip) != 0) & is_short[:-1] & (camera.origin is None)
    recording = np.append(0, np.cumsum(apart | (line.time[1:] - line.end[:-1] > 0.5)))[: len(line.time)]
    seconds = (line.end - line.time).round(3)
    lengths = np.bincount(recording, seconds).round(1)
    triggered = np.where(lengths < rules.TRIGGERED_SECONDS, lengths, np.inf)[recording]
    size, work = close_size(*line.size, settings.activity.pixels), []
    for stretch in plan_stretches(camera, line):
        rows = slice(stretch.first_sample, stretch.first_sample + len(stretch.times))
        facts = seconds[rows], recording[rows] - recording[rows.start], triggered[rows]
        work.append(Watching(stretch, *facts, size, (camera.include, camera.ignore), settings))
    return CameraPlan(number, camera, line, recording, work, digest(line, [each.key for each in work]))


def watch_cameras(runner: Runner, plans: list[CameraPlan]) -> tuple[list[CameraPlan], tuple[Problem, ...]]:
    """Watch every stretch. Returns the plans as they were carried out, and the sources that failed."""
    every = [work for plan in plans for work in plan.work]
    lacking = runner.store.missing("sights", [work.sights_key for work in every])
    todo = undone(runner.store, "glances", every) + [work for work in every if work.sights_key in lacking]
    todo = list({work.key: work for work in todo}.values())
    outcomes = runner.map("track", watch, todo, survive_crash=True)
    failed = {work.key: (work, bad.reason) for work, bad in zip(todo, outcomes, strict=True) if bad}
    # Where a sub stream has failed, the main files are still there.
    again = [replace(w, stretch=w.stretch.on_main) for w, _ in failed.values() if w.stretch.on_main]
    for work, bad in zip(again, runner.map("track again", watch, again, survive_crash=True), strict=True):
        del failed[work.key]
        failed |= {work.key: (work, bad.reason)} if bad else {}
    coarse = {key: replace(work, is_coarse=True) for key, (work, _) in failed.items()}
    runner.map("track again", watch, list(coarse.values()))
    problems = {
        Problem(
            work.stretch.clips[work.stretch.clip[work.stretch.own.start]].source.path,
            f"{reason}; subjects in or near this file were followed at one small frame a second",
        )
        for work, reason in failed.values()
    }
    plans = [replace(plan, work=[coarse.get(work.key, work) for work in plan.work]) for plan in plans]
    return plans, tuple(sorted(problems, key=str))


def watch(store: Store, work: Watching) -> Unreadable | None:
    stretch, level = work.stretch, work.settings.activity.level
    frames = read_rows(store, "frames", stretch.slices)
    watched = mask(*work.regions, *frames.shape[1:3])
    seen = glance(frames, work.seconds / work.second, work.recording, watched, level)
    starts_shot = np.append(False, np.diff(seen.view) != 0)
    if (is_moving := seen.view == MOVING).any():
        starts_shot |= (work.starts_shot(frames) | (np.diff(work.recording, prepend=0) != 0)) & is_moving
    if not store.has("sights", work.sights_key):
        try:
            found = detect(_close_look(work, seen, frames), mask(*work.regions, *work.size[::-1]), level)
        except DecodeError as error:
            return Unreadable(str(error))
        triggered = dict(zip(work.recording.tolist(), (work.triggered / work.second).tolist(), strict=True))
        sights = sights_of(found, find_tracks(found, work.size, triggered), work.size)
        start, end = (
            np.append(stretch.times, np.inf)[[stretch.own.start, stretch.own.stop]] / work.second - 1e-3
        )
        own = take(sights, (sights.time >= start) & (sights.time < end))
        store.write("sights", work.sights_key, own, extent=stretch.extent)
    table = {
        name: column[stretch.own] for name, column in (columns(seen) | {"starts_shot": starts_shot}).items()
    }
    store.write("glances", work.key, table, extent=stretch.extent)
    return None


def _close_look(work: Watching, seen: Glance, samples: np.ndarray) -> Iterator[Frame]:
    """The close frames of what changed in the stretch, and enough around them to learn a background."""
    stretch, second, numbers = work.stretch, work.second, np.arange(len(work.seconds))
    changed = worth_a_look(seen, work.recording, np.isfinite(work.triggered) & work.recording.any())
    examined = (
        changed & (numbers >= stretch.own.start - SEAM_SAMPLES) & (numbers < stretch.own.stop + SEAM_SAMPLES)
    )
    if not examined[stretch.own].any():
        return
    rate = work.settings.activity.rate / second
    steps = np.minimum(work.seconds / second, max(work.settings.decode.shortest_event_seconds, 1.0))
    clock = np.append(0, np.cumsum(steps))
    first, last = clock[np.flatnonzero(examined)[[0, -1]]] + [
        -rules.BACKGROUND_SECONDS,
        rules.BACKGROUND_SECONDS,
    ]
    context = changed & ~examined & (clock[:-1] > first) & (clock[:-1] < last)
    context &= (numbers % CONTEXT_STEP == 0) | (work.triggered < CONTEXT_STEP) | (work.seconds > 2 * second)
    # A moment of the quiet sample after a change is enough to see that all is still.
    is_whole = examined & (np.append(examined[1:], False) | (seen.change > 0) | np.isfinite(work.triggered))
    lengths = np.where(is_whole, work.seconds, np.minimum(work.seconds, 2.5 / rate))
    # A quiet sample looks like the changing ones on either side of it, as far as its view reaches.
    same = np.diff(seen.view) == 0
    quiet = np.array([(rows.start, rows.stop) for rows in runs(changed[1:] | changed[:-1] | ~same)])
    quiet = np.repeat(quiet, np.diff(quiet)[:, 0], axis=0)
    since = np.where(np.append(False, same), np.roll(quiet[:, 0], 1), numbers)
    until = np.where(np.append(same, False), np.roll(quiet[:, 1], -1), numbers + 1)

    for rows in runs(np.diff(stretch.clip) != 0):
        wanted = rows.start + np.flatnonzero((examined | context)[rows])
        clip, starts = stretch.clips[stretch.clip[rows.start]], stretch.file_times[wanted]
        found: Iterator[tuple[float, np.ndarray]]
        if work.is_coarse:
            found = (
                (time, cv2.resize(samples[row], work.size)) for time, row in zip(starts, wanted, strict=True)
            )
        else:
            spans = zip((starts - 1e-3).tolist(), (starts + lengths[wanted] + 1e-3).tolist(), strict=True)
            found = close_frames(clip.source, spans, rate, work.size, clip.seekable)
        for (file_time, pixels), seconds in _with_steps(found if len(wanted) else iter(()), 1 / rate):
            row = wanted[max(np.searchsorted(starts, file_time + 1e-3) - 1, 0)]
            into = file_time - stretch.file_times[row]
            if into < work.seconds[row] - 1e-3:
                yield Frame(
                    pixels=cv2.GaussianBlur(pixels, (3, 3), 0),
                    time=(stretch.times[row] + into) / second,
                    seconds=min(seconds, max(work.seconds[row], 1 / rate)) / second,
                    clock=clock[row] + steps[row] * into / work.seconds[row],
                    stands_for=(clock[since[row]], clock[until[row]]),
                    view=int(seen.view[row]),
                    recording=int(work.recording[row]),
                    is_examined=bool(examined[row]),
                )


def _with_steps(
    frames: Iterator[tuple[float, np.ndarray]], least: float
) -> Iterator[tuple[tuple[float, np.ndarray], float]]:
    """Each frame with the time to its nearer neighbour, which a gap between spans does not lengthen."""
    before, current = -np.inf, next(frames, None)
    while current is not None:
        following = next(frames, None)
        after = np.inf if following is None else following[0]
        yield current, max(min(current[0] - before, after - current[0]), least)
        before, current = current[0], following
