"""Scores a summary against boxed subjects: each should be outlined once, in any camera that saw it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from mvsum.evaluation.boxes import Labelled, read_boxes, read_mot
from mvsum.evaluation.files import PathLike, spell_cameras
from mvsum.evaluation.scores import Score
from mvsum.evaluation.summaries import Box, Outline, Shown, read_summary
from mvsum.model.errors import UsageError
from mvsum.model.names import folded
from mvsum.tasks.boxes import iou

if TYPE_CHECKING:
    from mvsum.summary import Summary

WITHIN_SECONDS = 0.21
"""Reaches a box on either side of any moment where labels come five times a second."""
LEAST_IOU = 0.3
_KINDS = {
    **dict.fromkeys(("car", "van", "truck", "bus", "bicycle", "motorcycle"), "vehicle"),
    **dict.fromkeys(("cat", "dog", "bird"), "animal"),
    "pedestrian": "person",
}
_COLOURS = {"gray": "grey", "silver": "grey", "navy": "blue", "tan": "brown", "beige": "brown"}


@dataclass(frozen=True)
class Agreement:
    """Over the subjects that were hit, where both the label and the outline name one."""

    agreed: int
    compared: int

    def __str__(self) -> str:
        return f"{self.agreed} of {self.compared} agree"


@dataclass(frozen=True)
class SubjectReport:
    subjects: Score
    ranks: dict[str, int]
    """For each subject that was hit, the rank of the first keyframe to outline it; in order of rank."""
    missed: tuple[str, ...]
    surplus: tuple[int, ...]
    """Ranks of the keyframes with an outline that hits no subject, or repeats one."""
    optional: tuple[str, ...]
    """The subjects that are not required. They and the outlines that hit them are left out."""
    kinds: Agreement
    colours: Agreement

    def to_json(self) -> dict[str, Any]:
        lists = {name: list(getattr(self, name)) for name in ("missed", "surplus", "optional")}
        return asdict(self) | lists | {"subjects": self.subjects.to_json()}


def evaluate_subjects(
    summary: "PathLike | Summary", labels: PathLike, *, camera: str | None = None, rate: float | None = None
) -> SubjectReport:
    """Score a summary.json, an output folder or a `Summary` against boxed subjects.

    `labels` is NAME.boxes.csv, with NAME.subjects.csv beside it, or a .txt file in MOT format. For the
    latter, `camera` says which of several it labels, and `rate` replaces the frame rate of seqinfo.ini.
    """
    scored = read_summary(summary)
    if Path(labels).suffix.lower() == ".txt":
        return score_subjects(scored.keyframes, read_mot(labels, scored.cameras, camera, rate))
    if camera is not None or rate is not None:
        raise UsageError(f"a camera and a rate are for MOT labels (.txt); {labels} gives its own")
    subjects = read_boxes(labels)
    named = (placed.camera for subject in subjects for placed in subject.boxes)
    spelling = spell_cameras(named, [one.name for one in scored.cameras], labels, "summary")
    respelled = [
        replace(subject, boxes=tuple(one._replace(camera=spelling[one.camera]) for one in subject.boxes))
        for subject in subjects
    ]
    return score_subjects(scored.keyframes, respelled)


def score_subjects(keyframes: Sequence[Shown], subjects: Sequence[Labelled]) -> SubjectReport:
    """An outline hits the subject that it overlaps most. Any further hit on that subject is a miss."""
    index = _Index(subjects)
    first: dict[int, tuple[int, Outline]] = {}
    surplus = []
    for rank, keyframe in enumerate(keyframes, 1):
        for outline in keyframe.outlines:
            hit = index.hit(keyframe.camera, keyframe.time, outline.box)
            if hit is None or hit in first:
                surplus.append(rank)
            elif subjects[hit].required:
                first[hit] = rank, outline
    pairs = [(subjects[number], outline) for number, (_, outline) in first.items()]
    return SubjectReport(
        subjects=Score(len(first), len(first) + len(surplus), sum(one.required for one in subjects)),
        ranks={subjects[number].name: rank for number, (rank, _) in first.items()},
        missed=tuple(one.name for number, one in enumerate(subjects) if one.required and number not in first),
        surplus=tuple(dict.fromkeys(surplus)),
        optional=tuple(one.name for one in subjects if not one.required),
        kinds=_agreement(((label.kind, outline.kind) for label, outline in pairs), _KINDS),
        colours=_agreement(((label.colour, outline.colour) for label, outline in pairs), _COLOURS),
    )


def _agreement(pairs: Iterable[tuple[str, str | None]], broader: Mapping[str, str]) -> Agreement:
    both = [(folded(label), folded(given)) for label, given in pairs if label and given]
    return Agreement(
        sum(broader.get(one, one) == broader.get(other, other) for one, other in both), len(both)
    )


class _Index:
    """Finds the subject under a box."""

    def __init__(self, subjects: Sequence[Labelled]) -> None:
        rows = defaultdict(list)
        for number, subject in enumerate(subjects):
            for camera, time, box in subject.boxes:
                rows[camera].append((number, time, *box))
        self._rows = {camera: np.array(own) for camera, own in rows.items()}

    def hit(self, camera: str, time: float, box: Box | None) -> int | None:
        rows = self._rows.get(camera, np.empty((0, 6)))
        rows = rows[np.abs(rows[:, 1] - time) <= WITHIN_SECONDS + 1e-9]
        if box is None or not len(rows):
            return None
        overlap = iou(np.array(box), rows[:, 2:])
        return int(rows[overlap.argmax(), 0]) if overlap.max() >= LEAST_IOU - 1e-9 else None
