"""A camera's tracks with their boxes and names, and how to put such tables together."""

from dataclasses import dataclass, replace

import numpy as np

from mvsum.tasks.features.colours import unit
from mvsum.tasks.recognition.naming import Names
from mvsum.tasks.tables import concatenate, groups, take
from mvsum.tasks.tracking.tables import Boxes, Tracks
from mvsum.tasks.tracking.tracks import one_a_frame, tabulate

Size = tuple[int, int]


@dataclass(frozen=True)
class Viewpoint:
    """What is known of a camera."""

    size: Size
    """Of its close frames."""
    source_height: int
    second: float
    """The unit of time in which subjects are followed."""
    breaks: np.ndarray
    """When each recording but the first begins."""

    def clock(self, time: np.ndarray) -> np.ndarray:
        """Times in that unit, with an hour between recordings: no track runs on into the next."""
        return time / self.second + 3600 * np.searchsorted(self.breaks, time + 1e-3)


@dataclass(frozen=True)
class Named:
    tracks: Tracks
    boxes: Boxes
    names: Names


def chosen(named: Named, keep: np.ndarray) -> Named:
    boxes = take(named.boxes, keep[named.boxes.track])
    boxes = replace(boxes, track=(np.cumsum(keep, dtype=np.int32) - 1)[boxes.track])
    return Named(take(named.tracks, keep), boxes, take(named.names, keep))


def together(one: Named, other: Named) -> Named:
    later = replace(other.boxes, track=other.boxes.track + len(one.tracks.start))
    return Named(
        concatenate([one.tracks, other.tracks]),
        concatenate([one.boxes, later]),
        concatenate([one.names, other.names]),
    )


def united(named: Named, label: np.ndarray, size: Size) -> Named:
    """One track for each `label`, which count from 0. It has the name of its longest named member."""
    tracks, members = named.tracks, groups(label)
    boxes = one_a_frame(replace(named.boxes, track=label[named.boxes.track].astype(np.int32)))
    weight = np.bincount(named.boxes.track)
    first = np.array(
        [rows[(weight[rows] * (1 + 1e6 * (named.names.kind[rows] > 0))).argmax()] for rows in members]
    )
    score = np.array([tracks.score[rows].max() for rows in members])
    looks = np.array([weight[rows] @ unit(tracks.looks[rows]) for rows in members])
    return Named(
        tabulate(boxes, score, looks, tracks.monochrome[first], size), boxes, take(named.names, first)
    )
