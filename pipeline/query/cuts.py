"""The edit: which stretches of which cameras make a skim of a given length."""

import bisect
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mvsum.model.scope import Scope, file_at, tidy
from mvsum.model.spans import Span, union
from mvsum.outputs.document import Chapter, Excerpt, Layout, Skim
from mvsum.query.clock import SharedClock
from mvsum.query.picks import Frame, Pick
from mvsum.query.reel import Piece, Reel
from mvsum.query.tubes import Tube

SKIM_FILE = "skim.mp4"
SHORTEST_SECONDS = 2.0
"""Less than this of an event is too brief to follow, so a short skim holds fewer events instead."""
PADDING_SECONDS = 1.0
"""Shown before and after each event, once there is room for every event whole."""
MOST_BESIDE = 8
"""Other views in a mosaic."""
_SLACK_SECONDS = 1e-3
_BISECTIONS = 48


@dataclass(frozen=True)
class Placed:
    """A piece of footage, and the time in the skim at which it begins."""

    piece: Piece
    skim_time: float


@dataclass(frozen=True)
class Appearance:
    """One event in a synopsis."""

    rank: int
    placed: tuple[Placed, ...]
    own: tuple[Tube, ...]
    bystanders: tuple[Tube, ...]

    @property
    def camera(self) -> int:
        return self.placed[0].piece.camera

    @property
    def skim_span(self) -> Span:
        return self.placed[0].skim_time, tidy(self.placed[-1].skim_time + self.placed[-1].piece.seconds)


@dataclass(frozen=True)
class Cut:
    """One chapter of the skim."""

    ranks: tuple[int, ...]
    main: tuple[Placed, ...]
    beside: tuple[tuple[Placed, ...], ...]
    """For each other camera, its footage of the same moments."""
    parts: tuple[Span, ...]
    """For each of `ranks`, the stretch of the skim that shows it."""
    cast: tuple[Appearance, ...] = ()
    """In a synopsis, the events that play at once over one background. `main` holds all their pieces."""

    @property
    def skim_end(self) -> float:
        return max(placed.skim_time + placed.piece.seconds for placed in self.main)


def _marks(frame: Frame, reel: Reel) -> list[float]:
    times = frame.start - PADDING_SECONDS, frame.start, frame.time, frame.end, frame.end + PADDING_SECONDS
    return [reel.position(time) for time in times]


class _Trimmer:
    """Trims picks around their keyframes, on one axis that holds each camera's reel after the last."""

    def __init__(self, picks: Sequence[Pick], reel: Callable[[int], Reel]) -> None:
        marks = np.array([_marks(pick.best, reel(pick.best.camera)) for pick in picks])
        self.bases = np.array([pick.best.camera for pick in picks]) * (np.ceil(marks.max()) + 1)
        self._marks = marks + self.bases[:, None]
        self.longest = float((marks[:, 3] - marks[:, 1]).max())
        self.fullest = self.longest + PADDING_SECONDS

    def spans(self, count: int, allowance: float) -> tuple[np.ndarray, np.ndarray]:
        """The first picks at up to `allowance` seconds each. What exceeds the longest is padding."""
        before, start, keyframe, end, after = self._marks[:count].T
        seconds = np.minimum(end - start, allowance)
        low = np.maximum(np.minimum(keyframe - seconds / 2, end - seconds), start)
        padding = max(allowance - self.longest, 0.0)
        return np.maximum(low - padding, before), np.minimum(low + seconds + padding, after)

    def seconds(self, count: int, allowance: float) -> float:
        """The length of those spans, counting overlaps once."""
        low, high = self.spans(count, allowance)
        order = np.argsort(low)
        reached = np.maximum.accumulate(high[order])
        return float((reached - np.maximum(low[order], np.r_[-np.inf, reached[:-1]])).sum())

    def seconds_at_shortest(self, count: int) -> float:
        return self.seconds(count, min(SHORTEST_SECONDS, self.longest))

    def fit(self, seconds: float, events: int) -> tuple[np.ndarray, np.ndarray]:
        """Spans for as many of the first `events` as fit, and as many more picks as it takes to fill."""
        counts = range(1, len(self.bases) + 1)
        that_fit = bisect.bisect_right(
            counts[:events], seconds + _SLACK_SECONDS, key=self.seconds_at_shortest
        )
        that_fill = (
            bisect.bisect_left(counts, seconds - _SLACK_SECONDS, key=lambda n: self.seconds(n, self.fullest))
            + 1
        )
        count = min(max(that_fit, that_fill), len(counts))
        low, high = 0.0, self.fullest
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            low, high = (middle, high) if self.seconds(count, middle) < seconds else (low, middle)
        return self.spans(count, high)


def reels(scope: Scope) -> Callable[[int], Reel]:
    return functools.cache(functools.partial(Reel, scope))


def enough_for(seconds: float, picks: Iterator[Pick], reel: Callable[[int], Reel]) -> list[Pick]:
    """The first picks: all of them, or more than a skim of `seconds` has room for."""
    taken: list[Pick] = []
    while more := list(itertools.islice(picks, len(taken) // 2 + 32)):
        taken += more
        if _Trimmer(taken, reel).seconds_at_shortest(len(taken)) > seconds + _SLACK_SECONDS:
            break
    return taken


def plan(
    scope: Scope, reel: Callable[[int], Reel], picks: Sequence[Pick], seconds: float, layout: Layout
) -> list[Cut]:
    """Cuts in time order, lasting `seconds` if the picks hold that much. Events must come first."""
    if not picks:
        return []
    trimmer = _Trimmer(picks, reel)
    lows, highs = trimmer.fit(seconds, sum(pick.is_event for pick in picks))
    merged = union(zip(lows.tolist(), highs.tolist(), strict=True))
    members: list[list[int]] = [[] for _ in merged]
    for index, group in enumerate(np.searchsorted([low for low, _ in merged], lows, side="right") - 1):
        members[group].append(index)
    stretches = []
    for (low, high), indices in zip(merged, members, strict=True):
        camera, base = picks[indices[0]].best.camera, trimmer.bases[indices[0]]
        if pieces := reel(camera).between_positions(low - base, high - base):
            stretches.append((pieces[0].start + scope.to_shared(camera), indices, pieces, low))
    cuts, skim_time = [], 0.0
    for _, indices, pieces, low in sorted(stretches, key=lambda stretch: stretch[:2]):
        main, to_skim = [], skim_time - low
        parts = tuple((tidy(lows[index] + to_skim), tidy(highs[index] + to_skim)) for index in indices)
        for piece in pieces:
            main.append(Placed(piece, skim_time))
            skim_time = tidy(skim_time + piece.seconds)
        beside = _beside(scope, reel, main, [picks[i] for i in indices]) if layout == "mosaic" else ()
        cuts.append(Cut(tuple(index + 1 for index in indices), tuple(main), beside, parts))
    return cuts


def _beside(
    scope: Scope, reel: Callable[[int], Reel], main: list[Placed], picks: list[Pick]
) -> tuple[tuple[Placed, ...], ...]:
    """What the picks' other cameras recorded while the main one plays."""
    columns = []
    for camera in dict.fromkeys(frame.camera for pick in picks for frame in pick.frames[1:]):
        ahead = scope.to_shared(main[0].piece.camera) - scope.to_shared(camera)
        column = tuple(
            Placed(piece, tidy(placed.skim_time + piece.start - ahead - placed.piece.start))
            for placed in main
            for piece in reel(camera).between(placed.piece.start + ahead, placed.piece.end + ahead)
        )
        if column:
            columns.append(column)
    return tuple(columns[:MOST_BESIDE])


def chapter_time(clock: SharedClock, cut: Cut) -> str:
    """When its footage begins and, in a synopsis, when it ends."""
    camera, pieces = cut.main[0].piece.camera, [placed.piece for placed in cut.main]
    first, last = (clock.text(camera, t) for t in (min(p.start for p in pieces), max(p.end for p in pieces)))
    return f"{first} to {last.removeprefix(first[: first.find(' ') + 1])}" if cut.cast else first


def describe(scope: Scope, cuts: Sequence[Cut], requested_seconds: float, layout: Layout) -> Skim:
    """The edit as summary.json gives it."""
    clock = SharedClock(scope)

    def excerpt(placed: Placed, rank: int | None = None) -> Excerpt:
        piece = placed.piece
        return Excerpt(
            camera=scope.camera(piece.camera).name,
            start=piece.start,
            end=piece.end,
            file=file_at(piece.clip, piece.file_start),
            file_time=piece.file_start,
            wall_time=scope.wall_time(piece.camera, piece.start),
            skim_time=placed.skim_time,
            rank=rank,
        )

    def chapter(cut: Cut) -> Chapter:
        opening = cut.main[0]
        camera = opening.piece.camera
        cast = tuple(excerpt(placed, one.rank) for one in cut.cast for placed in one.placed)
        return Chapter(
            title=f"{scope.camera(camera).name}, {chapter_time(clock, cut)}",
            skim_time=opening.skim_time,
            seconds=tidy(cut.skim_end - opening.skim_time),
            ranks=cut.ranks,
            excerpts=cast or tuple(map(excerpt, cut.main)),
            beside=tuple(excerpt(placed) for column in cut.beside for placed in column),
        )

    return Skim(
        SKIM_FILE, layout, tidy(requested_seconds), tidy(cuts[-1].skim_end), tuple(map(chapter, cuts))
    )
