"""Algorithm 4: follow a stream with a tensor model, and stop where frames no longer fit it.

Equations are numbered as in the paper cited in `tensor`.
"""

import math
from array import array
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mvsum.tasks.shots import tensor
from mvsum.tasks.shots.settings import ShotSettings
from mvsum.tasks.shots.stream import Stream

_SHORTEST_WINDOW = 3  # frames: two differences are the fewest that have a deviation
_SMALL_MODE = 4  # a mode of up to this size, such as colour, may keep its full rank
_HARD_LEVELS = 3.0  # the paper's hard boundaries are those whose drift exceeds a threshold
_NEVER_FITS_LEVELS = 20.0  # in the extended test, or fast motion would hide a cut
# The extended detector applies equation 20 to batches of up to this many frames, of which it takes
# every fourth. A young model has shorter batches.
_UPDATE_FRAMES, _UPDATE_STEP = 32, 4


@dataclass(frozen=True, slots=True)
class Change:
    """The frames `first` to `last`, inclusive, differ from those before for the reason `kind`."""

    first: int
    last: int
    kind: Literal["cut", "gradual", "flash"]


# Given a frame that does not fit, and G: what happened there, or None if the shot goes on.
Judge = Callable[[Stream, int, int], Change | None]


def highest_ranks(shape: tuple[int, ...], share: float) -> list[int]:
    return [size if size <= _SMALL_MODE else max(round(share * size), 2) for size in shape]


class DriftTest:
    """Equation 30, on the drifts of the last W frames that fitted."""

    def __init__(self, drifts: Iterable[float], window: int, settings: ShotSettings) -> None:
        self._recent = deque(drifts, maxlen=window - 1)
        self._settings = settings

    def fits(self, drift: float) -> bool:
        count = max(len(self._recent), 1)
        mean = sum(self._recent) / count  # equation 26
        deviation = math.dist(self._recent, [mean] * len(self._recent)) / math.sqrt(max(count - 1, 1))  # 27
        allowed = self._settings.deviations * deviation + self._settings.margin_levels
        if self._settings.extended:  # this drift is a distance, and a small one is no sign of change
            return drift < min(mean + allowed, _NEVER_FITS_LEVELS)
        return abs(drift - mean) <= allowed  # equations 28 and 30

    def add(self, drift: float) -> None:
        self._recent.append(drift)


class Tracker:
    """Gathers each frame's fit error in `errors`, and what broke the model in `changes`."""

    _model: tensor.TensorModel
    _test: DriftTest
    _built: int  # the first frame of the model's window

    def __init__(self, stream: Stream, settings: ShotSettings, judge: Judge) -> None:
        """The stream must have a frame. Only the extended detector consults `judge`."""
        self.errors = array("f")
        self.changes: list[Change] = []
        self._stream, self._settings, self._judge = stream, settings, judge
        self._window = stream.count(settings.window_seconds, _SHORTEST_WINDOW)  # W
        self._persist = stream.count(settings.persist_seconds)  # G
        self._rebuild(None)

    def advance(self, stop: float) -> None:
        """Examine frames until at least `stop` are done, or the stream ends."""
        while (start := len(self.errors)) < stop and self._stream.has(start):
            batch = min(self._window + start - self._built, _UPDATE_FRAMES) if self._settings.extended else 1
            stack = self._stream.stack(start - 1, start + batch)
            cores, errors = self._fit(stack)
            if not self._settings.extended:
                errors[0] = self.errors[-1]  # equation 29 takes the error as it was stored
            drifts = self._drifts(cores, errors)
            for drift, error in zip(drifts, errors[1:].tolist(), strict=True):
                if not self._test.fits(drift) and self._breaks(drift, error):
                    break
                self._test.add(drift)
                self.errors.append(error)
            else:
                kept = self._settings.forgetting ** len(drifts)
                self._model = tensor.update(self._model, stack[1::_UPDATE_STEP], kept)  # step 6

    def _breaks(self, drift: float, error: float) -> bool:
        """Judge the next frame, a misfit. True if that stepped past a flash or rebuilt the model."""
        number = len(self.errors)
        change = (
            self._judge(self._stream, number, self._persist)
            if self._settings.extended
            else self._published(number, drift)
        )
        if change is None:
            return False
        self.changes.append(change)
        if change.kind == "cut" and number < self._built + self._window:
            return False  # the model was built from a window that holds this short shot too
        if change.kind == "flash":
            self.errors.extend(self._fit(self._stream.stack(number, change.last + 1))[1].tolist())
        else:
            self._rebuild(self._model)  # step 5
            self.errors[number] = error  # in the model that it broke
        return True

    def _published(self, number: int, drift: float) -> Change:
        """Equation 31: a shot begins if G frames in a row do not fit. Fewer are spurious.

        The model, its statistics and the error compared with stay as they are meanwhile. Otherwise
        only the first of the G differences would be large.
        """
        _, errors = self._fit(self._stream.stack(number, number + self._persist))
        for ahead, error in enumerate(errors[1:].tolist(), 1):
            if self._test.fits(self.errors[-1] - error):
                return Change(number, number + ahead, "flash")
        if len(errors) < self._persist:  # the stream has ended
            return Change(number, number + len(errors) - 1, "flash")
        return Change(number, number, "cut" if abs(drift) > _HARD_LEVELS else "gradual")

    def _rebuild(self, previous: tensor.TensorModel | None) -> None:
        """Steps 1 and 5. The paper passes over the window's frames; the extended detector tests them."""
        extended = self._settings.extended
        start = self._built = len(self.errors)
        stack = self._stream.stack(start, start + self._window)
        ranks = highest_ranks(stack.shape[1:], self._settings.rank_share)
        sweeps, iterations = (1, 2) if extended else (10, 10)
        self._model = tensor.decompose(
            stack, ranks, previous, max_sweeps=sweeps, max_iterations=iterations, tolerance=1e-5
        )
        cores, errors = self._fit(stack)
        drifts = self._drifts(cores, errors)
        self._test = DriftTest(drifts, self._window, self._settings)
        self.errors.extend(errors[: 1 if extended else None].tolist())

    def _fit(self, stack: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Cores, scaled so that their distances are in grey levels, and fit errors.

        The errors are at the automatic ranks. The cores keep the highest, since for a title card the
        automatic ones are 1, and all title cards would look alike.
        """
        subspaces = self._model.subspaces
        cores = tensor.project(stack, [subspace.vectors for subspace in subspaces])
        errors = tensor.fit_errors(stack, cores[:, *(slice(subspace.rank) for subspace in subspaces)])
        return cores.reshape(len(stack), -1) / math.sqrt(stack[0].size), errors

    def _drifts(self, cores: np.ndarray, errors: np.ndarray) -> list[float]:
        """From each frame to the next."""
        drifts = errors[:-1] - errors[1:]  # equation 29
        if self._settings.extended:  # two shots can have the same error, but hardly the same core
            drifts = np.hypot(drifts, np.sqrt(tensor.energies(cores[1:] - cores[:-1])))
        return drifts.tolist()
