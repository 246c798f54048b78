"""Compares keyframes with users' choices by their look: the Comparison of User Summaries (CUS), and F.

CUS is from Avila, Lopes, da Luz and Araújo's VSUMM (2011). Cyganek and Woźniak restate it beside F, which is
their equation 32.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from PIL import Image

from mvsum.evaluation.files import PathLike
from mvsum.evaluation.scores import Score, match
from mvsum.evaluation.summaries import DOCUMENT, read_summary
from mvsum.model.errors import MvsumError, UsageError

HUE_BINS = 16
MATCH_DISTANCE = 0.5
"""Two pictures match when their hue histograms are less than this Manhattan distance apart."""
PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".gif", ".ppm", ".tif", ".tiff", ".webp")


@dataclass(frozen=True)
class Comparison:
    """A summary against one user's."""

    user: str
    score: Score

    @property
    def cus_accuracy(self) -> float:
        """Matched keyframes over the user's count."""
        return self.score.recall

    @property
    def cus_error(self) -> float:
        """Unmatched keyframes over the user's count, so it can exceed 1."""
        return (self.score.found - self.score.hits) / self.score.expected


@dataclass(frozen=True)
class KeyframeReport:
    """The measures are means over users."""

    users: tuple[Comparison, ...]
    cus_accuracy: float
    cus_error: float
    f: float

    def to_json(self) -> dict[str, Any]:
        users = [
            {
                "user": one.user,
                "cus_accuracy": one.cus_accuracy,
                "cus_error": one.cus_error,
                **one.score.to_json(),
            }
            for one in self.users
        ]
        return {"cus_accuracy": self.cus_accuracy, "cus_error": self.cus_error, "f": self.f, "users": users}


def evaluate_keyframes(summary: PathLike, users: PathLike | Sequence[PathLike]) -> KeyframeReport:
    """Compare an output folder, or any folder of pictures, with a folder of pictures from each user."""
    folders = [users] if isinstance(users, str | os.PathLike) else users
    if not folders:
        raise UsageError("give at least one user's folder of keyframes")
    ours = [_hue_histogram(path) for path in _pictures(Path(summary))]
    compared = tuple(_compare(ours, Path(folder)) for folder in folders)
    return KeyframeReport(
        compared,
        cus_accuracy=fmean(one.cus_accuracy for one in compared),
        cus_error=fmean(one.cus_error for one in compared),
        f=fmean(one.score.f for one in compared),
    )


def _compare(ours: list[np.ndarray], folder: Path) -> Comparison:
    theirs = np.array([_hue_histogram(path) for path in _pictures(folder)])
    if not len(theirs):
        raise MvsumError(f"{folder} has no keyframes to compare with")
    candidates = [np.flatnonzero(np.abs(theirs - own).sum(axis=1) < MATCH_DISTANCE).tolist() for own in ours]
    return Comparison(str(folder), Score(len(match(candidates, len(theirs))), len(ours), len(theirs)))


def _pictures(folder: Path) -> list[Path]:
    if (folder / DOCUMENT).exists():
        images = [keyframe.image for keyframe in read_summary(folder).keyframes]
        if not all(images):
            raise MvsumError(f"{folder / DOCUMENT} has a keyframe with no image")
        return [folder / str(image) for image in images]
    if not folder.is_dir():
        raise MvsumError(f"{folder} is not a folder")
    visible = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    if pictures := [path for path in visible if path.suffix.lower() in PICTURE_SUFFIXES]:
        return pictures
    raise MvsumError(f"{folder} holds neither pictures nor a {DOCUMENT}")


def _hue_histogram(path: Path) -> np.ndarray:
    try:
        with Image.open(path) as picture:
            counts = np.array(picture.convert("RGB").convert("HSV").getchannel("H").histogram())
    except (OSError, Image.DecompressionBombError) as error:
        raise MvsumError(f"cannot read the picture {path}: {error}") from error
    return counts.reshape(HUE_BINS, -1).sum(axis=1) / counts.sum()
