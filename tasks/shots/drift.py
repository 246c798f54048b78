"""Algorithm 4: follow a stream with a tensor model, and stop where frames no longer fit it.

`Detector` is the flow, and `published` and `extended` are its two strategies. Equations are numbered
as in the paper cited in `tensor`.
"""

import math
from abc import ABC, abstractmethod
from array import array
from collections import deque
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mvsum.tasks.shots import tensor
from mvsum.tasks.shots.settings import ShotSettings
from mvsum.tasks.shots.stream import Stream

_SHORTEST_WINDOW = 3  # frames: two differences are the fewest that have a deviation
_SMALL_MODE = 4  # a mode of up to this size, such as colour, may keep its full rank
_UPDATE_STEP = 4  # equation 20 takes every fourth frame of a batch


@dataclass(frozen=True, slots=True)
class Change:
    """The frames `first` to `last`, inclusive, differ from those before for the reason `kind`."""

    first: int
    last: int
    kind: Literal["cut", "gradual", "flash"]


def highest_ranks(shape: tuple[int, ...], share: float) -> list[int]:
    return [size if size <= _SMALL_MODE else max(round(share * size), 2) for size in shape]


class Detector(ABC):
    """Gathers each frame's fit error in `errors`, and what broke the model in `changes`."""

    frame_size: tuple[int, int]  # the width and height at which to decode
    block_frames: int  # examined before older ones are dropped
    history_frames: int  # needed before a block
    _longest_batch: int  # frames between two updates; a young model has shorter batches
    _untested_frames: int | None  # of a new model's window, or None for all
    _sweeps: int
    _iterations: int
    _model: tensor.TensorModel

    def __init__(self, stream: Stream, settings: ShotSettings) -> None:
        """The stream must have a frame."""
        self.errors = array("f")
        self.changes: list[Change] = []
        self._stream, self._settings = stream, settings
        self._window = stream.count(settings.window_seconds, _SHORTEST_WINDOW)  # W
        self._persist = stream.count(settings.persist_seconds)  # G
        self._rebuild(None)

    @staticmethod
    def prepare(frame: np.ndarray) -> np.ndarray:
        """The tensor that is modelled."""
        return frame

    def boundaries(self) -> list[Change]:
        """Once the stream has ended."""
        return self.changes

    @abstractmethod
    def _drifts(self, cores: np.ndarray, errors: np.ndarray, stored_error: float) -> list[float]:
        """From each frame to the next. The first frame had `stored_error` when it was examined."""

    @abstractmethod
    def _fits(self, drift: float) -> bool: ...

    @abstractmethod
    def _judge(self, number: int, drift: float) -> Change | None:
        """What happened at a frame that does not fit, or None if the shot goes on."""

    def advance(self, stop: float) -> None:
        """Examine frames until at least `stop` are done, or the stream ends."""
        while (start := len(self.errors)) < stop and self._stream.has(start):
            batch = min(self._window + start - self._built_at, self._longest_batch)
            stack = self._stream.stack(start - 1, start + batch)
            cores, errors = self._fit(stack)
            drifts = self._drifts(cores, errors, self.errors[-1])
            for drift, error in zip(drifts, errors[1:].tolist(), strict=True):
                if not self._fits(drift) and self._breaks(drift, error):
                    break
                self._recent.append(drift)
                self.errors.append(error)
            else:
                kept = self._settings.forgetting ** len(drifts)
                self._model = tensor.update(self._model, stack[1::_UPDATE_STEP], kept)  # step 6

    def _usual_drift(self) -> tuple[float, float]:
        """The mean of the last W drifts that fitted, and the departure from it that equation 30 allows."""
        count = max(len(self._recent), 1)
        mean = sum(self._recent) / count  # equation 26
        deviation = math.dist(self._recent, [mean] * len(self._recent)) / math.sqrt(max(count - 1, 1))  # 27
        return mean, self._settings.deviations * deviation + self._settings.margin_levels

    def _breaks(self, drift: float, error: float) -> bool:
        """Judge the next frame, a misfit. True if that stepped past a flash or rebuilt the model."""
        number = len(self.errors)
        if (change := self._judge(number, drift)) is None:
            return False
        self.changes.append(change)
        if change.kind == "cut" and number < self._built_at + self._window:
            return False  # the model was built from a window that holds this short shot too
        if change.kind == "flash":
            self.errors.extend(self._fit(self._stream.stack(number, change.last + 1))[1].tolist())
        else:
            self._rebuild(self._model)  # step 5
            self.errors[number] = error  # in the model that it broke
        return True

    def _rebuild(self, previous: tensor.TensorModel | None) -> None:
        """Steps 1 and 5."""
        self._built_at = len(self.errors)
        stack = self._stream.stack(self._built_at, self._built_at + self._window)
        ranks = highest_ranks(stack.shape[1:], self._settings.rank_share)
        self._model = tensor.decompose(
            stack, ranks, previous, max_sweeps=self._sweeps, max_iterations=self._iterations, tolerance=1e-5
        )
        cores, errors = self._fit(stack)
        self._recent = deque(self._drifts(cores, errors, errors[0]), maxlen=self._window - 1)
        self.errors.extend(errors[: self._untested_frames].tolist())

    def _fit(self, stack: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Cores, scaled so that their distances are in grey levels, and fit errors.

        The errors are at the automatic ranks. The cores keep the highest, since for a title card the
        automatic ones are 1, and all title cards would look alike.
        """
        subspaces = self._model.subspaces
        cores = tensor.project(stack, [subspace.vectors for subspace in subspaces])
        errors = tensor.fit_errors(stack, cores[:, *(slice(subspace.rank) for subspace in subspaces)])
        return cores.reshape(len(stack), -1) / math.sqrt(stack[0].size), errors
