"""The ranking as a selection sees it: an order of frames, of which every summary is a prefix."""

import hashlib
import heapq
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mvsum.model.result import PlacedClip
from mvsum.model.scope import Scope, file_at, tidy
from mvsum.outputs.document import Box, Keyframe, Subject, View
from mvsum.query.outlines import Outlines, hull, rounded
from mvsum.query.subjects import event_name

FILLER_SECONDS = 1.0
"""The longest span given to a frame that belongs to no item."""


@dataclass(frozen=True, slots=True)
class Frame:
    """A frame, its nearest stored sample, and the selected span in which its camera sees the item."""

    camera: int
    sample: int
    time: float
    start: float
    end: float
    box: Box | None = None
    position: tuple[float, float] | None = None
    subjects: tuple[Subject, ...] = ()


@dataclass(frozen=True, slots=True)
class Pick:
    """An item, with one frame from each selected camera that saw it, the best first."""

    frames: tuple[Frame, ...]
    is_event: bool
    id: str | None = None
    """An event's. Any other pick is known by its frame."""

    @property
    def best(self) -> Frame:
        return self.frames[0]


def rows_within(scope: Scope) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the ranking's rows: the frame lies in the selection, and the span overlaps it."""
    ranking = scope.result.ranking
    low, high = scope.limits(ranking.camera)
    return (ranking.time >= low) & (ranking.time < high), (ranking.start < high) & (ranking.end > low)


def ranked(scope: Scope, events_only: bool = False) -> Iterator[Pick]:
    """The items that the selection holds, in rank order. Only events of different subjects share a frame."""
    ranking = scope.result.ranking
    inside, overlaps = rows_within(scope)
    rows = np.flatnonzero((inside | overlaps) & ranking.is_event | inside & (not events_only))
    # Within an item, a frame that the analysis chose beats one that stands in for it.
    rows = rows[np.argsort(2 * ranking.item[rows].astype(np.int64) + ~inside[rows], kind="stable")]
    edges = np.flatnonzero(np.diff(ranking.item[rows].astype(np.int64), prepend=-1, append=-1)).tolist()
    row_list, cameras, are_inside = rows.tolist(), ranking.camera[rows].tolist(), inside[rows].tolist()
    shown: set[tuple[int, int]] = set()
    outlines = Outlines(scope.result)
    for first, last in itertools.pairwise(edges):
        best: Frame | None = None
        views: dict[int, Frame] = {}
        is_event = bool(ranking.is_event[row_list[first]])
        for index in range(first, last):
            if best and cameras[index] in views:
                continue
            frame = _frame(scope, row_list[index], are_inside[index], outlines)
            if frame is None:
                continue
            views.setdefault(frame.camera, frame)
            has_subjects = is_event and ranking.event[row_list[index]]
            if best is None and (has_subjects or (frame.camera, frame.sample) not in shown):
                best = frame
        if best:
            shown.add((best.camera, best.sample))
            del views[best.camera]
            yield Pick((best, *views.values()), is_event, _event_id(scope, row_list[first]))


def count_events(scope: Scope) -> int:
    ranking = scope.result.ranking
    return len(np.unique(ranking.item[ranking.is_event & np.logical_or(*rows_within(scope))]))


def _digest(scope: Scope, camera: int, time: float, *more: object) -> str:
    """Names a moment of a camera. On a wall clock, earlier footage does not change the name."""
    analyzed = scope.camera(camera)
    text = ascii((analyzed.name, f"{(analyzed.origin or 0.0) + time:.3f}", *more))
    return hashlib.blake2s(text.encode(), digest_size=5).hexdigest()


def _event_id(scope: Scope, row: int) -> str | None:
    """That of its subjects or, if it has none, from its best frame, whether or not that is selected."""
    ranking = scope.result.ranking
    if not ranking.is_event[row]:
        return None
    if ranking.event[row]:
        return event_name(ranking.event[row])
    best = int(np.searchsorted(ranking.item, ranking.item[row]))
    return "e" + _digest(
        scope, int(ranking.camera[best]), float(ranking.time[best]), ranking.box[best].tolist()
    )


def _frame(scope: Scope, row: int, is_inside: bool, outlines: Outlines) -> Frame | None:
    """The row's frame or, if that is outside the period, the best one of its span inside."""
    ranking = scope.result.ranking
    camera, event = int(ranking.camera[row]), int(ranking.event[row])
    low, high = scope.windows[camera]
    span = max(float(ranking.start[row]), low), min(float(ranking.end[row]), high)
    x, y = ranking.position[row].tolist()
    position = (x, y) if math.isfinite(x + y) else None
    sample, time = int(ranking.sample[row]), float(ranking.time[row])
    if is_inside and not event:
        box = None if math.isnan(ranking.box[row, 0]) else rounded(ranking.box[row])
        name = None if scope.result.tracks else _event_id(scope, row)  # format 1 knew one box an event
        return Frame(
            camera,
            sample,
            time,
            *span,
            box,
            position,
            (Subject(f"s{name[1:]}", box),) if box and name else (),
        )
    footage = scope.result.footage(camera)
    if not is_inside:
        if event and (best := outlines.best_time(event, camera, span)) is not None:
            time, sample = best, int(footage.sample_at(np.array([best]))[0])
        elif within := scope.sample_range(camera, span):
            sample = within[int(np.argmax(footage.samples.activity[within.start : within.stop]))]
            time = float(footage.samples.time[sample])
        else:
            return None
    subjects = outlines.at(event, camera, time) if event else ()
    return Frame(camera, sample, time, *span, hull([subject.box for subject in subjects]), position, subjects)


def further_scenes(scope: Scope, events: list[Pick]) -> list[Pick]:
    """The shots of edited or hand-held video that `events` leave out, in rank order."""
    ranking = scope.result.ranking
    is_scene = ranking.is_scene & ~ranking.is_event
    shown = {camera: np.zeros(scope.sample_range(camera).stop, bool) for camera in scope.windows}

    def show(frame: Frame) -> None:
        within = scope.sample_range(frame.camera, (frame.start, frame.end))
        shown[frame.camera][within.start : within.stop] = True

    rows, scenes = np.flatnonzero(is_scene & rows_within(scope)[0]).tolist(), []
    for event in events if len(rows) else ():
        for view in event.frames:
            show(view)
    for row in rows:
        if not shown[ranking.camera[row]][ranking.sample[row]] and (
            frame := _frame(scope, row, True, Outlines(scope.result))
        ):
            show(frame)
            scenes.append(Pick((frame,), is_event=False))
    return scenes


def spread(scope: Scope, picked: list[Pick]) -> Iterator[Pick]:
    """Every other stored sample, each the farthest in time from all that its camera has given."""
    times = {camera: scope.result.footage(camera).samples.time for camera in scope.windows}
    within = {camera: scope.sample_range(camera) for camera in scope.windows}
    gaps: list[tuple[float, int, int, int, int]] = []

    def add_gap(camera: int, before: int, after: int) -> None:
        """Queue the best sample between two taken ones. Either may be just outside the range."""
        if after - before < 2:
            return
        time = times[camera]
        left = time[before] if before in within[camera] else -math.inf
        right = time[after] if after in within[camera] else math.inf
        if math.isinf(left) and math.isinf(right):
            options = [(before + after) // 2]
        else:
            middle = int(np.searchsorted(time, (left + right) / 2))
            options = [min(max(index, before + 1), after - 1) for index in (middle - 1, middle)]
        nearness, sample = min((-min(time[i] - left, right - time[i]), i) for i in options)
        heapq.heappush(gaps, (nearness, camera, sample, before, after))

    for camera, samples in within.items():
        taken = sorted(
            {p.best.sample for p in picked if p.best.camera == camera and p.best.sample in samples}
        )
        for before, after in itertools.pairwise([samples.start - 1, *taken, samples.stop]):
            add_gap(camera, before, after)
    while gaps:
        _, camera, sample, before, after = heapq.heappop(gaps)
        add_gap(camera, before, sample)
        add_gap(camera, sample, after)
        time = float(times[camera][sample])
        clip = _clip(scope, camera, sample)
        end = min(time + FILLER_SECONDS, scope.windows[camera][1], max(clip.start + clip.seconds, time))
        yield Pick((Frame(camera, sample, time, time, end),), is_event=False)


def first(scope: Scope, count: int) -> list[Pick]:
    """The first `count` frames of the order, or all that there are. A search has only its matches."""
    picks = [pick for _, pick in zip(range(count), ranked(scope), strict=False)]
    if len(picks) < count and not scope.is_search:
        picks += [pick for _, pick in zip(range(count - len(picks)), spread(scope, picks), strict=False)]
    return picks


def _clip(scope: Scope, camera: int, sample: int) -> PlacedClip:
    footage = scope.result.footage(camera)
    return footage.clips[footage.samples.clip[sample]]


def locate(scope: Scope, frame: Frame) -> tuple[PlacedClip, float]:
    """The clip that holds a frame, and the frame's time in it."""
    clip = _clip(scope, frame.camera, frame.sample)
    return clip, max(tidy(frame.time - clip.start), 0.0)


def _view(scope: Scope, frame: Frame, image: str) -> View:
    clip, file_time = locate(scope, frame)
    return View(
        camera=scope.camera(frame.camera).name,
        time=tidy(frame.time),
        start=tidy(frame.start),
        end=tidy(frame.end),
        file=file_at(clip, file_time),
        file_time=file_time,
        wall_time=scope.wall_time(frame.camera, frame.time),
        box=frame.box,
        subjects=frame.subjects,
        image=image,
        degraded=False,
    )


def keyframe(scope: Scope, pick: Pick, rank: int) -> Keyframe:
    others = (_view(scope, f, f"views/{rank:03}-{n}.jpg") for n, f in enumerate(pick.frames[1:], 1))
    best = _view(scope, pick.best, f"keyframes/{rank:03}.jpg")
    name = pick.id or "f" + _digest(scope, pick.best.camera, pick.best.time)
    return Keyframe(**vars(best), id=name, rank=rank, is_event=pick.is_event, other_views=tuple(others))
