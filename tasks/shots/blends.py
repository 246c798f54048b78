"""Fades, dissolves and wipes.

A model of low rank takes the broad layout of each frame into its core and leaves the detail in the
residual of equation 7. That is linear, so through a fade or a dissolve the residual runs along a
straight line from one shot to the next, and through a wipe nearly so. Moving detail is somewhere
else in every frame, and takes a long detour. A transition is thus a nearly straight path between
two ends that do not match.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mvsum.tasks.shots import tensor
from mvsum.tasks.shots.drift import Change, highest_ranks
from mvsum.tasks.shots.settings import ShotSettings
from mvsum.tasks.shots.stream import Stream

_LAYOUT_RANK_SHARE = 0.25
_LEGS = 4  # a stretch's path is measured in this many legs
_LEAST_CHORD_LEVELS = 15.0  # the ends of a transition are at least this far apart
_LONGEST_LEG = 0.48  # share of the path; just under a half, which motion in doubled frames reaches
_LONGEST_DETOUR = 2.7  # path over chord; unrelated frames give 4
_SETTLED = 0.08  # a transition has not begun, or is over, within this share of the chord from an end
_BLANK_LEVELS = 5.0  # a frame with less contrast shows nothing
_JOINED_FRAMES = 2  # changes with no more picture than this between them are one


@dataclass(frozen=True, slots=True)
class _Part:
    """A cut, or a stretch from `first` to `last` that is half done at `middle`."""

    first: int
    middle: int
    last: int
    evidence: float = 0.0
    is_cut: bool = False


class BlendFinder:
    """Finds gradual transitions a block of frames at a time, then joins them with the cuts."""

    def __init__(self, stream: Stream, settings: ShotSettings) -> None:
        self._stream, self._settings = stream, settings
        longest_leg = stream.count(settings.longest_transition_seconds / _LEGS)
        self._legs = sorted({round(longest_leg / 2 ** (step / 2)) for step in range(20)} - {0})
        self._longest = _LEGS * longest_leg
        self._persist = stream.count(settings.persist_seconds)
        self.frames_needed = self._longest + self._persist  # before a block
        self._model: tensor.TensorModel | None = None
        self._blends: list[_Part] = []
        self._blank = bytearray()

    def advance(self, stop: int, sudden: Sequence[Change]) -> None:
        """Examine the stretches that end before frame `stop` and hold none of the `sudden` changes."""
        done = len(self._blank)
        start = max(done - self._longest, 0)
        stack = self._stream.stack(start, stop)
        self._blank += (_contrasts(stack[done - start :]) < _BLANK_LEVELS).tobytes()
        broken = np.zeros(len(stack), bool)
        for change in reversed(sudden):
            if change.last < start:
                break
            broken[max(change.first - start, 0) : change.last - start + 1] = True
        whole, detail = self._distances(stack)
        for leg in self._legs:
            for first, detour in _straight_stretches(whole, detail, broken, leg, done - start):
                last = first + _LEGS * leg
                if evidence := self._evidence(start + first, start + last, detour):
                    begun, middle, over = (start + number for number in _extent(whole, first, last))
                    self._blends.append(_Part(begun, middle, over, evidence))

    def _distances(self, stack: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Between every two frames, and between their residuals, in grey levels."""
        ranks = highest_ranks(stack.shape[1:], _LAYOUT_RANK_SHARE)
        self._model = tensor.decompose(
            stack[::8], ranks, self._model, max_sweeps=1, max_iterations=3, choose_rank=False
        )
        stack -= stack.mean(axis=0)  # for precision
        whole = _squared_distances(stack)
        detail = np.maximum(whole - _squared_distances(tensor.project(stack, self._model.bases)), 0)
        return np.sqrt(whole / stack[0].size), np.sqrt(detail / stack[0].size)

    def _evidence(self, first: int, last: int, detour: float) -> float:
        """The ends' mismatch over the detour, or 0 if that is too little.

        It must hold G frames further out too, or the stretch is the rise or decay of a flash.
        """
        later = last + self._persist if self._stream.has(last + self._persist) else last
        least = np.inf
        for ends in ((first, last), (max(first - self._persist, 0), last), (first, later)):
            least = min(least, self._stream.mismatch(*ends) / detour)
            if least < self._settings.min_mismatch:
                return 0.0
        return least

    def join(self, sudden: Sequence[Change]) -> list[Change]:
        """The first frame of each shot but the first.

        Stretches that touch are one transition, and so are a fade out and a fade in. A fade at either
        end of the video is none.
        """
        cuts = [
            _Part(each.first, each.first, each.first, is_cut=True) for each in sudden if each.kind == "cut"
        ]
        groups: list[list[_Part]] = []
        reached = 0
        for part in sorted(cuts + self._blends, key=lambda part: part.first):
            if not groups or not self._continues(groups[-1], reached, part):
                groups.append([])
            groups[-1].append(part)
            reached = max(reached, part.last)
        return [change for group in groups for change in self._starts(group)]

    def _continues(self, group: list[_Part], reached: int, part: _Part) -> bool:
        gap = part.first - reached
        if part.is_cut and all(
            earlier.is_cut for earlier in group
        ):  # a mixed frame, or a blink of blank ones
            return gap == 1 or (gap < self._persist and all(self._blank[reached : part.first]))
        return gap <= self._longest and self._is_empty(reached, part.first)

    def _starts(self, group: list[_Part]) -> Iterator[Change]:
        """Cuts and the ends of blank frames place a transition best, and otherwise its clearest stretch."""
        cuts = {part.first for part in group if part.is_cut}
        first, last = max(group[0].first - 1, 0), max(part.last for part in group)
        blanks = [n for n in range(first, last + 1) if self._blank[n]] if len(group) > 1 or not cuts else []
        marks = sorted(cuts.union(blanks)) or [max(group, key=lambda part: part.evidence).middle]
        for mark, following in zip(marks, [*marks[1:], None], strict=True):
            if following is not None and self._is_empty(mark, following + 1):
                continue
            opens = self._blank[0] and self._is_empty(0, mark)
            closes = self._blank[-1] and self._is_empty(mark, len(self._blank))
            if mark in cuts and not any(self._is_empty(*sorted((n, mark))) for n in blanks):
                yield Change(mark, mark, "cut")
            elif not (opens or closes):
                yield Change(mark, mark, "gradual")

    def _is_empty(self, start: int, stop: int) -> bool:
        return self._blank.count(0, start, stop) <= _JOINED_FRAMES


def _contrasts(stack: np.ndarray) -> np.ndarray:
    """Each thumbnail's deviation from its mean colour."""
    pixels = stack.reshape(len(stack), stack.shape[1] * stack.shape[2], -1)
    means = np.full(pixels.shape[1], 1 / pixels.shape[1], np.float32) @ pixels
    return np.sqrt(np.maximum(tensor.energies(stack) / stack[0].size - (means**2).mean(axis=1), 0))


def _squared_distances(stack: np.ndarray) -> np.ndarray:
    rows = stack.reshape(len(stack), -1)
    products = rows @ rows.T
    return np.maximum(products.diagonal() + products.diagonal()[:, None] - 2 * products, 0)


def _straight_stretches(
    whole: np.ndarray, detail: np.ndarray, broken: np.ndarray, leg: int, earliest_end: int
) -> Iterator[tuple[int, float]]:
    """The first frame and the detour of the best stretches with legs this long."""
    span = _LEGS * leg
    firsts = np.arange(max(earliest_end - span, 0), len(whole) - span)
    lasts = firsts + span
    corners = firsts[:, None] + leg * np.arange(_LEGS + 1)
    legs = corners[:, :-1], corners[:, 1:]
    chords = whole[firsts, lasts]
    detours = np.maximum(detail[legs].sum(axis=1) / (detail[firsts, lasts] + 1e-3), 1)
    breaks = np.cumsum(broken)
    usable = np.flatnonzero(
        (chords >= _LEAST_CHORD_LEVELS)
        & (detours <= _LONGEST_DETOUR)
        & (whole[legs].max(axis=1) <= _LONGEST_LEG * whole[legs].sum(axis=1))
        & (breaks[lasts] == breaks[firsts])
    )
    covered = np.zeros(len(firsts), bool)
    for best in usable[np.argsort(detours[usable] / chords[usable])].tolist():  # far and straight first
        if not covered[best]:
            covered[max(best - span // 2, 0) : best + span // 2 + 1] = True
            yield int(firsts[best]), float(detours[best])


def _extent(whole: np.ndarray, first: int, last: int) -> tuple[int, int, int]:
    """The frames of a stretch at which its progress along the chord begins, is half, and is complete."""
    from_first, from_last = whole[[first, last], first : last + 1] ** 2
    progress = 0.5 + (from_first - from_last) / (2 * from_first[-1])
    middle, over = int(np.argmax(progress >= 0.5)), int(np.argmax(progress >= 1 - _SETTLED))
    begun = int(np.flatnonzero(progress[:middle] <= _SETTLED)[-1]) + 1
    return first + begun, first + middle, first + over
