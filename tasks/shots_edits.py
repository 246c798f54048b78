"""What an editor did: cuts told from motion and flashes, and fades, dissolves and wipes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mvsum.tasks import tensor
from mvsum.tasks.shots_drift import Change, highest_ranks
from mvsum.tasks.shots_settings import ShotSettings
from mvsum.tasks.shots_stream import Stream

NEIGHBOURS = 3  # steps on each side of a cut that show how much mismatch motion alone makes
_RETURNED = 0.6  # a flash is over when the mismatch falls to this share of its first

_LEGS = 4  # a stretch's path through core space is measured in this many legs
_LEAST_CHORD_LEVELS = 15.0  # the ends of a transition are at least this far apart
_LONGEST_LEG = 0.6  # share of the path; a longer leg belongs to a shorter stretch
DETOUR_COST = 0.35  # further mismatch asked for a path twice as long as its chord
_LONGEST_DETOUR = 2.0
_SETTLED = 0.08  # a transition has not begun, or is over, within this share of the chord from an end
_BLANK_LEVELS = 5.0  # a frame with less contrast shows nothing
_JOINED_FRAMES = 2  # changes with no more picture than this between them are one


def judge_cut(stream: Stream, number: int, persist: int, *, min_mismatch: float) -> Change | None:
    """A cut brings more new texture than the motion around it does, and the old does not return."""
    new = stream.mismatch(number - 1, number)
    if new < min_mismatch:
        return None
    steps = range(max(number - NEIGHBOURS, 1), number + NEIGHBOURS + 1)
    around = sorted(stream.mismatch(step - 1, step) for step in steps if step != number and stream.has(step))
    # The largest may be another cut or a flash's end. Repeated frames rule out the median.
    motion = around[-2] if len(around) > 1 else 0.0
    if new - motion < min_mismatch:
        return None
    for later in range(number + 1, number + persist):
        if stream.has(later) and stream.mismatch(number - 1, later) < _RETURNED * new:
            return Change(number, later, "flash")
    return Change(number, number, "cut")


@dataclass(frozen=True, slots=True)
class _Blend:
    change: Change
    evidence: float


class BlendFinder:
    """Finds gradual transitions, a block of frames at a time.

    Projection is linear, so the cores of a fade or dissolve run along a straight line from one shot
    to the next, and those of a wipe nearly so. Motion runs straight only for as long as its two ends
    still match. A transition is thus a straight path between ends that do not match.
    """

    def __init__(self, stream: Stream, settings: ShotSettings) -> None:
        self._stream, self._settings = stream, settings
        longest_leg = stream.count(settings.longest_transition_seconds / _LEGS)
        self._legs = sorted({round(longest_leg / 2 ** (step / 2)) for step in range(20)} - {0})
        self.reach = _LEGS * longest_leg  # how far back a block looks
        self._model: tensor.TensorModel | None = None
        self._blends: list[_Blend] = []
        self._blank = bytearray()

    def advance(self, stop: int, sudden: Sequence[Change]) -> None:
        """Examine the stretches that end before frame `stop` and hold none of the `sudden` changes."""
        done = len(self._blank)
        start = max(done - self.reach, 0)
        stack = self._stream.stack(start, stop)
        self._blank += (_contrasts(stack[done - start :]) < _BLANK_LEVELS).tobytes()
        squares = self._squared_distances(stack)
        broken = np.zeros(len(stack), bool)
        for change in reversed(sudden):
            if change.last < start:
                break
            broken[max(change.first - start, 0) : change.last - start + 1] = True
        for leg in self._legs:
            for first, detour in _straight_stretches(squares, broken, leg, done - start):
                last = first + _LEGS * leg
                new = self._stream.mismatch(start + first, start + last)
                evidence = new - DETOUR_COST * (detour - 1)
                if evidence >= self._settings.min_mismatch:
                    begun, over = _extent(squares, first, last)
                    self._blends.append(_Blend(Change(start + begun, start + over, "gradual"), evidence))

    def _squared_distances(self, stack: np.ndarray) -> np.ndarray:
        """Between every two frames' cores in a model of the whole block, in squared grey levels."""
        ranks = highest_ranks(stack.shape[1:], 2 * self._settings.rank_share)  # it holds several shots
        self._model = tensor.decompose(stack[::4], ranks, self._model, max_sweeps=1, max_iterations=3)
        cores = tensor.project(stack, [part.vectors for part in self._model.subspaces]).reshape(
            len(stack), -1
        )
        cores -= cores.mean(axis=0)
        products = cores @ cores.T / stack[0].size
        return np.maximum(products.diagonal() + products.diagonal()[:, None] - 2 * products, 0)

    def join(self, sudden: Sequence[Change]) -> list[Change]:
        """All cuts and transitions in order, with the parts of one transition joined.

        A fade out and a fade in are one transition. A fade at either end of the video is none.
        """
        changes = [change for change in sudden if change.kind == "cut"]
        changes += [blend.change for blend in self._blends]
        joined: list[Change] = []
        for change in sorted(changes, key=lambda change: change.first):
            if not joined or not self._adjoin(joined[-1], change):
                joined.append(change)
            elif "gradual" in (joined[-1].kind, change.kind):
                joined[-1] = Change(joined[-1].first, max(joined[-1].last, change.last), "gradual")
        if joined and joined[0].kind == "gradual" and self._blank[0] and self._empty(0, joined[0].first):
            del joined[0]
        if joined and joined[-1].kind == "gradual" and self._blank[-1] and self._empty(joined[-1].last, None):
            del joined[-1]
        return joined

    def _adjoin(self, earlier: Change, later: Change) -> bool:
        if earlier.kind == later.kind == "cut":
            return later.first - earlier.last == 1  # a frame that mixes the two shots
        return later.first - earlier.last <= self.reach and self._empty(earlier.last, later.first)

    def _empty(self, start: int, stop: int | None) -> bool:
        return self._blank[start:stop].count(0) <= _JOINED_FRAMES


def _contrasts(stack: np.ndarray) -> np.ndarray:
    """Each thumbnail's deviation from its mean colour."""
    pixels = stack.reshape(len(stack), stack.shape[1] * stack.shape[2], -1)
    means = np.full(pixels.shape[1], 1 / pixels.shape[1], np.float32) @ pixels
    return np.sqrt(np.maximum(tensor.energies(stack) / stack[0].size - (means**2).mean(axis=1), 0))


def _straight_stretches(
    squares: np.ndarray, broken: np.ndarray, leg: int, earliest_end: int
) -> Iterator[tuple[int, float]]:
    """The first frame and the detour (path over chord) of the best stretches with legs this long."""
    span = _LEGS * leg
    firsts = np.arange(max(earliest_end - span, 0), len(squares) - span)
    corners = firsts[:, None] + leg * np.arange(_LEGS + 1)
    legs = np.sqrt(squares[corners[:, :-1], corners[:, 1:]])
    paths, chords = legs.sum(axis=1), np.sqrt(squares[firsts, firsts + span])
    breaks = np.cumsum(broken)
    usable = np.flatnonzero(
        (chords >= _LEAST_CHORD_LEVELS)
        & (paths <= _LONGEST_DETOUR * chords)
        & (legs.max(axis=1) <= _LONGEST_LEG * paths)
        & (breaks[firsts + span] == breaks[firsts])
    )
    detours = paths[usable] / chords[usable]
    covered = np.zeros(len(firsts), bool)
    for best in np.argsort(detours**2 / chords[usable]).tolist():  # far and straight first
        at = int(usable[best])
        if not covered[at]:
            covered[max(at - span // 2, 0) : at + span // 2 + 1] = True
            yield int(firsts[at]), float(detours[best])


def _extent(squares: np.ndarray, first: int, last: int) -> tuple[int, int]:
    """The frames of a stretch at which its progress along the chord begins and is complete."""
    stretch = np.s_[first : last + 1]
    progress = 0.5 + (squares[first, stretch] - squares[last, stretch]) / (2 * squares[first, last])
    over = int(np.argmax(progress >= 1 - _SETTLED))
    begun = int(np.flatnonzero(progress[:over] <= _SETTLED)[-1]) + 1
    return first + begun, first + over
