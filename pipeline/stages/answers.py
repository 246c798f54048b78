"""Call a detector or a describer, and check what it returns."""

import math
import reprlib
from typing import Any

import numpy as np

from mvsum.cluster.functions import Shipped
from mvsum.model.errors import MvsumError, one_line
from mvsum.model.kinds import KINDS
from mvsum.tasks.recognition.windows import Answer

MOST_NUMBERS = 16384
_LABELS = {
    "person": "person people human pedestrian man woman child cyclist rider",
    "vehicle": "vehicle car van truck bus bicycle bike motorcycle motorbike scooter tractor train boat"
    " airplane aeroplane",
    "animal": "animal bird cat dog horse sheep cow elephant bear zebra giraffe deer fox",
}
_KIND_OF = {label: kind for kind, labels in _LABELS.items() for label in labels.split()}


def detections_of(detector: Shipped, picture: np.ndarray) -> list[Answer]:
    answers = _called(detector, picture)
    try:
        return [_detection(*answer) for answer in ([] if answers is None else answers)]
    except (TypeError, ValueError) as error:
        raise MvsumError(
            f"{detector.name} must return a list of ((left, top, right, bottom), label, score), with a score"
            f" from 0 to 1 and perhaps then one of {', '.join(KINDS)}; it returned {_shown(answers)}"
        ) from error


def descriptor_of(describer: Shipped, crop: np.ndarray) -> np.ndarray:
    """Of length 1, since only its direction counts."""
    answer = _called(describer, crop)
    try:
        numbers = np.array(answer.tolist() if hasattr(answer, "tolist") else answer, float).ravel()
    except (TypeError, ValueError):
        numbers = np.zeros(0)
    if not 1 < len(numbers) <= MOST_NUMBERS or not np.isfinite(numbers).all():
        raise MvsumError(
            f"{describer.name} must return from 2 to {MOST_NUMBERS:,} finite numbers, not {_shown(answer)}"
        )
    return numbers / (np.linalg.norm(numbers) or 1)


def _called(function: Shipped, picture: np.ndarray) -> Any:
    try:
        answer = function.load()(picture)
        return list(answer) if hasattr(answer, "__next__") else answer
    except (Exception, SystemExit) as error:
        raise MvsumError(f"{function.name} failed on a worker: {one_line(error)}") from error


def _detection(box: Any, label: Any, score: Any, kind: str | None = None) -> Answer:
    left, top, right, bottom = sides = [float(side) for side in box]
    is_box = all(map(math.isfinite, sides)) and left <= right and top <= bottom
    if not (is_box and isinstance(label, str) and 0 <= float(score) <= 1):
        raise ValueError
    return sides, label, float(score), KINDS.index(kind or _KIND_OF.get(label.strip().lower(), "other"))


def _shown(answer: Any) -> str:
    return " ".join(reprlib.repr(answer).split())
