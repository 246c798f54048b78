"""Scores detected shot boundaries against labelled ones."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mvsum.evaluation.files import PathLike, Row, read_json, read_table
from mvsum.evaluation.scores import Score, match

if TYPE_CHECKING:
    from mvsum.tasks.shots.detect import Shots

TOLERANCE_FRAMES = 2


@dataclass(frozen=True)
class Transition:
    """A labelled boundary. Frames count from 0, and for a cut both are the new shot's first."""

    first_frame: int
    last_frame: int


@dataclass(frozen=True)
class _Detection:
    frame: int


@dataclass(frozen=True)
class _Detections:
    boundaries: tuple[_Detection, ...]


def evaluate_boundaries(shots: "PathLike | Shots", labels: PathLike) -> Score:
    """Score the output of `mvsum shots --json`, or of `find_shots`, against a cuts CSV."""
    if isinstance(shots, str | os.PathLike):
        found = read_json(shots, _Detections, "the output of `mvsum shots --json`")
        return score_boundaries([boundary.frame for boundary in found.boundaries], read_boundaries(labels))
    return score_boundaries([boundary.frame for boundary in shots.boundaries], read_boundaries(labels))


def read_boundaries(path: PathLike) -> tuple[Transition, ...]:
    """Read a CSV of first_frame and last_frame, with a row for each boundary."""
    return tuple(map(_transition, read_table(path, ("first_frame", "last_frame"))))


def score_boundaries(frames: Sequence[int], labels: Sequence[Transition]) -> Score:
    """A detection hits a boundary, once, when it lies within two frames of its range."""
    reach = [range(t.first_frame - TOLERANCE_FRAMES, t.last_frame + TOLERANCE_FRAMES + 1) for t in labels]
    candidates = [[number for number, near in enumerate(reach) if int(frame) in near] for frame in frames]
    return Score(len(match(candidates, len(labels))), len(frames), len(labels))


def _transition(row: Row) -> Transition:
    first, last = _frame(row, "first_frame"), _frame(row, "last_frame")
    if last < first:
        raise row.error(f"last_frame, {last}, is before first_frame, {first}")
    return Transition(first, last)


def _frame(row: Row, column: str) -> int:
    # Three zeros after the mark may as well be thousands.
    if number := re.fullmatch(r"\+?(\d{1,12})(?:[.,]00?)?", row.cells[column]):
        return int(number[1])
    raise row.error(f"cannot read the {column} {row.cells[column]!r}; write a whole number, like 1234")
