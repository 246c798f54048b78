"""Shot boundaries from a tensor model of the stream."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from mvsum.tasks import tensor


@dataclass(frozen=True, slots=True)
class ShotSettings:
    """Settings of the tensor shot detector."""

    window_seconds: Annotated[
        float, Meta(gt=0, description="Footage that a new model is built from (W).")
    ] = 0.43
    margin_levels: Annotated[float, Meta(ge=0, description="Drift that always fits, in grey levels (b).")] = (
        30.0
    )


PAPER = ShotSettings(margin_levels=10.0)


@dataclass(frozen=True, slots=True)
class Boundary:
    """`frame` counts from 0 and is the new shot's first; `time` is that frame's."""

    frame: int
    time: float
    kind: Literal["cut", "gradual"]


@dataclass(frozen=True, slots=True)
class Shots:
    """The boundaries in order, and each frame's fit error Θ in grey levels."""

    boundaries: tuple[Boundary, ...]
    errors: np.ndarray


def detect_shots(frames: Iterable[np.ndarray], times: Iterable[float], settings: ShotSettings) -> Shots:
    """Split a stream of tensors where one does not fit the model of those before it."""
    boundaries, errors = [], []
    model, last = None, None
    for index, (frame, time) in enumerate(zip(frames, times, strict=True)):
        stack = frame[None].astype(np.float32)
        if model is not None:
            step = tensor.project(stack - last, model.bases)
            if np.sqrt(tensor.energies(step)[0] / stack.size) > settings.margin_levels:
                boundaries.append(Boundary(index, float(time), "cut"))
                model = None
        if model is None:
            model = tensor.decompose(stack, [max(1, size // 4) for size in frame.shape], max_sweeps=2)
        errors.append(tensor.fit_errors(stack, tensor.project(stack, model.bases))[0])
        last = stack
    return Shots(tuple(boundaries), np.array(errors, np.float32))


def split_samples(frames: np.ndarray, times: np.ndarray, settings: ShotSettings) -> Shots:
    """Split a view's samples (n, H, W, 3), about one a second, into shots."""
    return detect_shots(frames[:, ::3, ::3], times, settings)
