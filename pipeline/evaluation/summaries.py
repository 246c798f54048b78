"""The parts of a summary that are scored. Another tool's output needs only these fields."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from mvsum.evaluation.files import PathLike, read_json

if TYPE_CHECKING:
    from mvsum.summary import Summary

DOCUMENT = "summary.json"
Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the picture."""


@dataclass(frozen=True)
class Camera:
    name: str
    seconds: float | None = None
    width: int | None = None
    height: int | None = None


@dataclass(frozen=True)
class View:
    camera: str
    time: float


@dataclass(frozen=True)
class Outline:
    box: Box | None = None
    kind: str | None = None
    colour: str | None = None


@dataclass(frozen=True)
class Shown(View):
    other_views: tuple[View, ...] = ()
    image: str | None = None
    box: Box | None = None
    subjects: tuple[Outline, ...] = ()

    @property
    def outlines(self) -> tuple[Outline, ...]:
        """At least one, so that a keyframe which outlines nothing counts as a miss."""
        return self.subjects or (Outline(self.box),)


@dataclass(frozen=True)
class Scored:
    cameras: tuple[Camera, ...]
    keyframes: tuple[Shown, ...]


def read_summary(summary: "PathLike | Summary") -> Scored:
    """From a summary.json, the folder that holds one, or a `Summary`."""
    if not isinstance(summary, str | os.PathLike):
        return msgspec.convert(summary.to_json(), Scored)
    return read_json(Path(summary, DOCUMENT) if os.path.isdir(summary) else summary, Scored, "a summary")
