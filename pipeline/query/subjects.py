"""What each subject is, whichever cameras and period are selected: its kind and its colour."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from mvsum.model.kinds import KINDS
from mvsum.model.result import NamedTracks, Result
from mvsum.tasks.features.naming import COLOURS, name_colours
from mvsum.tasks.features.resemblance import pooled

UNKNOWN = -1


def event_name(number: int) -> str:
    return f"e{number:012x}"


def subject_name(number: int) -> str:
    return f"s{number:012x}"


def tracks_named(result: Result, name: str) -> np.ndarray:
    """The rows of the tracks of the subject or event that has this ID. There may be none."""
    match = re.fullmatch("([se])([0-9a-f]{12})", name.strip().lower())
    if not match or not (number := int(match[2], 16)) or result.tracks is None:
        return np.zeros(0, np.intp)
    return np.flatnonzero((result.tracks.subject if match[1] == "s" else result.tracks.event) == number)


def rows_of(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The first row of `keys` that holds each of `wanted`, or UNKNOWN.

    >>> rows_of(np.array([7, 2, 7]), np.array([7, 9, 2]))
    array([ 0, -1,  1])
    """
    if not len(keys):
        return np.full(len(wanted), UNKNOWN)
    order = np.argsort(keys, kind="stable")
    rows = order[np.minimum(np.searchsorted(keys[order], wanted), len(keys) - 1)]
    return np.where(keys[rows] == wanted, rows, UNKNOWN)


def best_of(group: np.ndarray, *merits: np.ndarray) -> np.ndarray:
    """For each group in ascending order, its row of the highest merit. Further merits break ties."""
    order = np.lexsort((*(-merit.astype(float) for merit in reversed(merits)), group))
    return order[np.diff(group[order], prepend=-1) != 0]


def recognition_rows(result: Result, tracks: NamedTracks) -> np.ndarray:
    """Each track's row of `recognitions`, or UNKNOWN."""
    return rows_of(result.columns("recognitions").get("track", np.zeros(0, np.int64)), tracks.id)


@dataclass(frozen=True)
class Subjects:
    """One row for each subject of an analysis, by ascending id."""

    id: np.ndarray
    kind: np.ndarray
    """Index into KINDS, or UNKNOWN."""
    label: np.ndarray
    """(n, bytes): the recognizer's finer name, in UTF-8 padded with zeros."""
    score: np.ndarray
    colour: np.ndarray
    """Index into COLOURS, or UNKNOWN if it was seen only in black and white."""

    @classmethod
    def of(cls, result: Result, tracks: NamedTracks) -> "Subjects":
        sure = np.flatnonzero(tracks.subject)
        ids, owner = np.unique(tracks.subject[sure], return_inverse=True)
        named = recognition_rows(result, tracks)[sure]
        is_named, score = named != UNKNOWN, tracks.score[sure].astype(float)
        kind, label = np.full(len(sure), UNKNOWN), np.zeros((len(sure), 0), np.uint8)
        if is_named.any():
            table = result.columns("recognitions")
            is_named &= ~np.isnan(table["score"][named])  # described, but no detector saw it
            kind[is_named], score[is_named] = (table[name][named[is_named]] for name in ("kind", "score"))
            label = table["label"][named] * is_named[:, None]
        best = best_of(owner, is_named, score)

        # A close view shows more of the subject and less of what lies around it.
        weight = ~tracks.monochrome[sure] * np.sqrt(np.maximum(tracks.quality[sure], 1))
        looks = pooled(tracks.looks[sure] * weight[:, None], owner, len(ids))
        colour = np.where(looks.any(axis=1), name_colours(looks), UNKNOWN)
        return cls(ids, kind[best], label[best], score[best], colour)

    def described(self, row: int) -> dict[str, Any]:
        """Its `kind`, `label`, `score` and `colour`, as people read them."""
        kind, colour = self.kind[row], self.colour[row]
        return {
            "kind": None if kind == UNKNOWN else KINDS[kind],
            "label": self.label[row].tobytes().rstrip(b"\0").decode(errors="ignore") or None,
            "score": round(float(self.score[row]), 2),
            "colour": None if colour == UNKNOWN else COLOURS[colour],
        }
