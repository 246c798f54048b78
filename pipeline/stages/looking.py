"""Show windows of frames to a detector or a describer, and store its answers stretch by stretch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from mvsum.cluster.functions import Shipped
from mvsum.cluster.runner import Runner
from mvsum.model.cameras import Problem
from mvsum.model.errors import MvsumError
from mvsum.stages.answers import descriptor_of, detections_of
from mvsum.stages.keys import digest, undone
from mvsum.stages.stretches import Stretch
from mvsum.stages.watching import CameraPlan
from mvsum.storage import Store
from mvsum.tasks.decode.close import close_frames
from mvsum.tasks.decode.source import DecodeError
from mvsum.tasks.recognition.windows import Found, Windows, cut_out, found_in, nothing_found, shown
from mvsum.tasks.tables import columns, concatenate, groups, take

LOOKING = 1
"""Raise this when pictures are cut, pretrained models are run or answers are stored otherwise."""
MOST_PIXELS = 1920 * 1080
WINDOWS_PER_TASK = 100
"""A process takes as long to load a model as to look at this many, so fewer are not shared out."""
_SAME_FRAME_SECONDS = 0.002
_NEXT_FRAME_SECONDS = 0.25
"""A main file stands in for a sub stream that fails, though its frames come at other times."""
_EVERY_FRAME = 1000.0

Frames = Iterator[tuple[int, np.ndarray]]
"""Each window's row and YCrCb frame."""
Records = Sequence[tuple[str, np.ndarray]]
"""The key and the rows of each of a camera's looks."""


@dataclass(frozen=True)
class Look:
    """The windows of one stretch. Their times count from its first sample."""

    kind: str
    """Of its record: `detections` or `descriptors`."""
    function: Shipped
    stretch: Stretch
    size: tuple[int, int]
    windows: Windows
    rows: np.ndarray
    """Of these windows among all of the camera's."""

    @cached_property
    def key(self) -> str:
        return digest(LOOKING, self.function.key, self.stretch.key, self.size, self.windows)


def plan_looks(kind: str, function: Shipped, plan: CameraPlan, windows: Windows) -> list[Look]:
    line, stretches = plan.timeline, [work.stretch for work in plan.work]
    scale = min(MOST_PIXELS / np.prod(line.size), 1) ** 0.5
    size = round(line.size[0] * scale), round(line.size[1] * scale)
    firsts = line.time[[stretch.first_sample + stretch.own.start for stretch in stretches]]
    owner, looks = np.searchsorted(firsts[1:], windows.time + 1e-3), []
    for rows in groups(owner):
        if plan.work[owner[rows[0]]].is_coarse:  # its files have failed once, and are reported
            continue
        stretch = stretches[owner[rows[0]]]
        own = Windows((windows.time[rows] - line.time[stretch.first_sample]).round(4), windows.box[rows])
        looks.append(Look(kind, function, stretch, size, own, rows))
    return looks


def look_at_all(runner: Runner, stage: str, looks: Sequence[Look]) -> set[Problem]:
    """Make the records that the store lacks. A stretch whose files fail gets none, and a problem."""
    batches: list[list[Look]] = []
    for look in undone(runner.store, looks[0].kind, looks) if looks else ():
        if not batches or sum(len(each.rows) for each in batches[-1]) >= WINDOWS_PER_TASK:
            batches.append([])
        batches[-1].append(look)
    return {problem for own in runner.map(stage, look_at, batches, prefers={"GPU": 1}) for problem in own}


def look_at(store: Store, looks: list[Look]) -> list[Problem]:
    problems = []
    for look in looks:
        try:
            table = _answers(look)
        except _Unread as error:
            problems.append(
                Problem(error.path, f"{error}; subjects in or near this file were not recognized")
            )
        else:
            store.write(look.kind, look.key, table, extent=look.stretch.extent)
    return problems


def read_detections(store: Store, records: Records, count: int) -> tuple[Found, np.ndarray]:
    """What was found in a camera's `count` windows, and which of them were seen."""
    parts, is_seen = [nothing_found()], np.zeros(count, bool)
    for rows, table in _stored(store, "detections", records):
        parts.append(replace(Found(**table), window=rows[table["window"]]))
        is_seen[rows] = True
    found = concatenate(parts)
    return take(found, np.argsort(found.window, kind="stable")), is_seen


def read_descriptors(store: Store, records: Records, count: int) -> np.ndarray:
    """(count, d), with zeros for the windows that were not seen."""
    parts = [(rows, table["descriptor"]) for rows, table in _stored(store, "descriptors", records)]
    descriptors = np.zeros((count, common_length([own for _, own in parts])), np.float32)
    for rows, own in parts:
        descriptors[rows] = own
    return descriptors


def common_length(descriptors: Sequence[np.ndarray]) -> int:
    lengths = sorted({own.shape[-1] for own in descriptors} - {0})
    if len(lengths) > 1:
        raise MvsumError(f"describe must always return as many numbers, not {lengths[0]} and {lengths[1]}")
    return lengths[0] if lengths else 0


def _stored(store: Store, kind: str, records: Records) -> Iterator[tuple[np.ndarray, dict[str, np.ndarray]]]:
    missing = store.missing(kind, [key for key, _ in records])
    return ((rows, store.arrays(kind, key)) for key, rows in records if key not in missing)


def _answers(look: Look) -> dict[str, np.ndarray]:
    answer = _detect if look.kind == "detections" else _describe
    try:
        return answer(look, _frames(look, look.stretch, _SAME_FRAME_SECONDS))
    except _Unread:
        if look.stretch.on_main is None:
            raise
    return answer(look, _frames(look, look.stretch.on_main, _NEXT_FRAME_SECONDS))


def _detect(look: Look, frames: Frames) -> dict[str, np.ndarray]:
    parts = [nothing_found()]
    for row, frame in frames:
        picture = shown(frame, look.windows.box[row])
        answers = detections_of(look.function, picture)
        parts.append(found_in(frame, row, look.windows.box[row], picture.shape[1::-1], answers))
    return columns(concatenate(parts))


def _describe(look: Look, frames: Frames) -> dict[str, np.ndarray]:
    described = {}
    for row, frame in frames:
        crop = cv2.cvtColor(cut_out(frame, look.windows.box[row]), cv2.COLOR_YCrCb2RGB)
        described[row] = descriptor_of(look.function, crop)
    common_length(list(described.values()))
    return {"descriptor": np.array([described[row] for row in sorted(described)], np.float16)}


class _Unread(Exception):
    def __init__(self, path: str, cause: object) -> None:
        super().__init__(cause)
        self.path = path


def _frames(look: Look, stretch: Stretch, late_seconds: float) -> Frames:
    times = look.windows.time
    sample = np.maximum(np.searchsorted(stretch.times, times + 1e-3) - 1, 0)
    file_times = stretch.file_times[sample] + times - stretch.times[sample]
    for rows in groups(stretch.clip[sample]):
        clip, unseen = stretch.clips[stretch.clip[sample[rows[0]]]], rows
        spans = (file_times[rows, None] + [-_SAME_FRAME_SECONDS, late_seconds]).tolist()
        try:
            for time, frame in close_frames(clip.source, spans, _EVERY_FRAME, look.size, clip.seekable):
                is_now = (time - file_times[unseen] >= -_SAME_FRAME_SECONDS) & (
                    time - file_times[unseen] <= late_seconds
                )
                for row in unseen[is_now].tolist():
                    yield row, frame
                unseen = unseen[~is_now]
        except DecodeError as error:
            raise _Unread(clip.source.path, error) from error
        if len(unseen):
            raise _Unread(clip.source.path, f"its frame at {file_times[unseen[0]]:.1f} s could not be read")
