"""The plan of a synopsis: which stretch of each event plays, over which background, and when."""

import bisect
import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mvsum.model.scope import Scope, tidy
from mvsum.model.spans import Span, clipped, union
from mvsum.model.wording import counted
from mvsum.query.cuts import SHORTEST_SECONDS, Appearance, Cut, Placed
from mvsum.query.packing import STEP_SECONDS, pack
from mvsum.query.picks import Pick
from mvsum.query.reel import Reel
from mvsum.query.tubes import Tube, Tubes, boxes_at
from mvsum.tasks.boxes import containment
from mvsum.tasks.tables import runs

USUAL_SECONDS = 10.0
"""The most of one event that plays unless a length allows more, or one who lingers would set the length."""
LONGEST_SECONDS = 60.0
CROSSING_SECONDS = 1.6
"""A subject who is hidden, or among others, for longer than this plays only before that or after it."""
TOUCHING = 0.1
"""The share of the smaller of two boxes that lies in the other."""
_EDGE = 0.004


@dataclass(frozen=True)
class _Event:
    """The stretch of an event that can play."""

    rank: int
    camera: int
    start: float
    steps: int
    keyframe_step: int
    stage: tuple[int, int, bool] | None = None
    """Its camera, its view and whether it is under infrared. None if it has no subjects to cut out."""
    own: tuple[Tube, ...] = ()
    bystanders: tuple[Tube, ...] = ()
    is_clear: np.ndarray | None = None

    def times(self, most_steps: int) -> np.ndarray:
        """Of up to that many steps around its keyframe. They begin early rather than among bystanders."""
        steps = min(self.steps, most_steps)
        first = min(max(self.keyframe_step - steps // 2, 0), self.steps - steps)
        if self.is_clear is not None and self.is_clear[: first + 1].any():
            first = int(np.flatnonzero(self.is_clear[: first + 1])[-1])
        return self.start + STEP_SECONDS * np.arange(first, first + steps)


def _steps(seconds: float) -> int:
    return max(math.floor(seconds / STEP_SECONDS + 1e-6), 1)


def _event(scope: Scope, tubes: Tubes, pick: Pick, rank: int) -> _Event:
    frame = pick.best
    reach = frame.time - LONGEST_SECONDS, frame.time + LONGEST_SECONDS
    covered = clipped(clipped(scope.covered(frame.camera), (frame.start, frame.end)), reach)
    start, end = min(
        union(covered, STEP_SECONDS) or [(frame.start, frame.end)],
        key=lambda span: max(span[0] - frame.time, frame.time - span[1]),
    )
    steps = _steps(end - start)
    keyframe_step = min(max(round((frame.time - start) / STEP_SECONDS), 0), steps - 1)
    near = [tube for tube in tubes.during(frame.camera, (start, end)) if tube.event]
    own = tuple(tube for tube in near if tube.event == pick.id)
    if not own:
        return _Event(rank, frame.camera, start, steps, keyframe_step)
    bystanders = tuple(tube for tube in near if tube.event != pick.id)
    is_clear, can_play = _clear_steps(own, bystanders, start + STEP_SECONDS * np.arange(steps))
    stretches = [run for run in runs(np.diff(can_play)) if can_play[run.start]]
    best = max(
        (run for run in stretches if run.stop - run.start >= min(_steps(SHORTEST_SECONDS), steps / 2)),
        key=lambda run: (run.stop - run.start) * (2 if run.start <= keyframe_step < run.stop else 1),
        default=slice(0, steps),
    )
    view = int(scope.result.footage(frame.camera).samples.shot[frame.sample])
    return _Event(
        rank,
        frame.camera,
        start + STEP_SECONDS * best.start,
        best.stop - best.start,
        keyframe_step - best.start,
        (frame.camera, view, own[0].monochrome),
        own,
        bystanders,
        is_clear[best],
    )


def _clear_steps(
    own: Sequence[Tube], bystanders: Sequence[Tube], times: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """When the subjects are in view and apart from others; and that with brief crossings bridged."""
    boxes, others = boxes_at(own, times), boxes_at(bystanders, times)
    is_there = ~np.isnan(boxes[..., 0]) & (np.array([t.gap_seconds(times) for t in own]) <= CROSSING_SECONDS)
    is_touched = (containment(boxes[:, None], others) > TOUCHING).any(axis=(0, 1))
    is_clear = np.asarray(is_there.any(axis=0) & ~is_touched)
    is_cut = np.asarray((abs(boxes[..., ::2] - 0.5) > 0.5 - _EDGE).any(axis=(0, 2)))
    can_play = is_clear.copy()
    for run in runs(np.diff(is_clear))[1:-1]:
        # Its last clear picture stands in while it crosses, so that one has to be whole.
        if run.stop - run.start <= _steps(CROSSING_SECONDS) and not is_cut[run.start - 1]:
            can_play[run] = True
    return is_clear, can_play


Chapter = list[tuple[_Event, Span, float]]
"""Each event with its span, and the seconds into the chapter at which that begins."""


def _chapters(events: Sequence[_Event], most_steps: int) -> list[Chapter]:
    """One for each background, and then one for each event that has none."""
    stages, plain = defaultdict(list), []
    for event in sorted(events, key=lambda event: (event.camera, event.start)):
        times = event.times(most_steps)
        span = float(times[0]), float(times[-1]) + STEP_SECONDS
        if event.stage:
            stages[event.stage].append((event, span, np.nan_to_num(boxes_at(event.own, times))))
        else:
            plain.append([(event, span, 0.0)])
    packed = [
        [
            (event, span, step * STEP_SECONDS)
            for (event, span, _), step in zip(cast, pack([path for *_, path in cast]), strict=True)
        ]
        for cast in stages.values()
    ]
    return packed + plain


def _seconds(chapters: Sequence[Chapter]) -> float:
    return sum(max(delay + end - start for _, (start, end), delay in chapter) for chapter in chapters)


def _spaced(chapters: Sequence[Chapter], seconds: float) -> list[Chapter]:
    """The same, drawn out to last `seconds`, as far as that leaves no background empty."""

    def drawn_out(chapter: Chapter, factor: float) -> Iterator[tuple[_Event, Span, float]]:
        reached = 0.0
        for place, (event, span, delay) in enumerate(sorted(chapter, key=lambda part: part[2])):
            later = min(delay + factor * (delay + STEP_SECONDS * bool(place)), reached)
            reached = max(reached, later + span[1] - span[0])
            yield event, span, later

    low, high = 0.0, 1.0
    for _ in range(32):
        middle = (low + high) / 2
        fits = _seconds([list(drawn_out(chapter, middle)) for chapter in chapters]) <= seconds
        low, high = (middle, high) if fits else (low, middle)
    return [list(drawn_out(chapter, low)) for chapter in chapters]


def _fitted(events: Iterator[_Event], seconds: float) -> list[Chapter]:
    """As many of the first events as fit at their shortest, each then as long as fits."""
    taken: list[_Event] = []

    @functools.cache
    def is_too_long(count: int, most_steps: int) -> bool:
        return _seconds(_chapters(taken[:count], most_steps)) > seconds + 1e-6

    shortest = _steps(min(SHORTEST_SECONDS, seconds))
    while more := list(itertools.islice(events, len(taken) + 32)):
        taken += more
        if is_too_long(len(taken), shortest):
            break
    count = len(taken)
    if is_too_long(count, shortest):
        count = max(bisect.bisect(range(1, count), False, key=lambda n: is_too_long(n, shortest)), 1)
    longer = range(shortest + 1, _steps(LONGEST_SECONDS) + 1)
    most_steps = shortest + bisect.bisect(longer, False, key=lambda steps: is_too_long(count, steps))
    chapters = _chapters(taken[:count], most_steps)
    is_trimmed = any(event.steps > most_steps for event in taken[:count])
    return _spaced(chapters, seconds) if is_trimmed or count < len(taken) else chapters


def plan(
    scope: Scope, reel: Callable[[int], Reel], picks: Sequence[Pick], seconds: float | None
) -> list[Cut]:
    """Cuts that show all the picks or, within `seconds`, as many of the first as they can."""
    tubes = Tubes(scope.result)
    events = (_event(scope, tubes, pick, rank) for rank, pick in enumerate(picks, 1))
    chapters = _fitted(events, seconds) if seconds else _chapters(list(events), _steps(USUAL_SECONDS))
    cuts: list[Cut] = []
    for chapter in chapters:
        opening, cast = cuts[-1].skim_end if cuts else 0.0, []
        for event, (start, end), delay in sorted(chapter, key=lambda part: part[2]):
            pieces = reel(event.camera).between(start, end)
            placed = tuple(Placed(piece, tidy(opening + delay + piece.start - start)) for piece in pieces)
            if placed:
                cast.append(Appearance(event.rank, placed, event.own, event.bystanders))
        if cast:
            ranks, parts = zip(*((one.rank, one.skim_span) for one in cast), strict=True)
            main = tuple(placed for one in cast for placed in one.placed)
            cuts.append(Cut(ranks, main, (), parts, tuple(one for one in cast if one.own)))
    return cuts


def notes(cuts: Sequence[Cut]) -> list[str]:
    plain = sum(not cut.cast for cut in cuts)
    line = (
        f"The synopsis plays {counted(plain, 'event')} full-frame and in turn, for want of subjects to"
        " cut out: the video is edited or hand-held, or its analysis followed none."
    )
    return [line] if plain else []
