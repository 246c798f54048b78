"""Where each track is at any moment: its boxes, joined up into a tube through time."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mvsum.model.result import Result
from mvsum.model.spans import Span
from mvsum.query.subjects import event_name
from mvsum.tasks.boxes import at_times, grown, sides
from mvsum.tasks.tables import groups

_ROUNDING_SECONDS = 1e-3
_SLOW_SECONDS = 1.5
"""A box that lasts this long is of time-lapse footage, in which nothing moves until the next frame."""
_MISSED_SECONDS = 0.4
"""A subject who is undetected for longer may be hidden, and someone else may stand in its place."""
_STRAY_SECONDS = 1.0
"""A bystander is taken to be there this long before and after its track, which may end by merging."""
_MARGIN = 0.1


@dataclass(frozen=True)
class Tube:
    """One track. Boxes are fractions of the picture, and times are on its camera's clock."""

    event: str | None
    """Its event's id, unless it is doubtful."""
    is_sought: bool
    """False if a search left it out, though a companion may have matched."""
    monochrome: bool
    starts: np.ndarray
    ends: np.ndarray
    boxes: np.ndarray

    @cached_property
    def _knots(self) -> tuple[np.ndarray, np.ndarray]:
        is_held = np.append((self.ends - self.starts)[:-1] >= _SLOW_SECONDS, True)
        times = np.append(self.starts, self.ends[is_held] - 2 * _ROUNDING_SECONDS) - _ROUNDING_SECONDS
        order = np.argsort(times, kind="stable")
        return times[order], np.vstack([self.boxes, self.boxes[is_held]])[order]

    def at(self, times: np.ndarray, beyond_seconds: float = 0.0) -> np.ndarray:
        """(n, 4), straight across gaps. NaN further than `beyond_seconds` from its ends."""
        known, boxes = self._knots
        nearest = np.clip(times, known[0], known[-1])
        return at_times(np.where(abs(times - nearest) <= beyond_seconds, nearest, times), known, boxes)

    def gap_seconds(self, times: np.ndarray) -> np.ndarray:
        """How long the gap between detections lasts in which each time lies; 0 if in none."""
        before = np.maximum(np.searchsorted(self.starts, times + _ROUNDING_SECONDS) - 1, 0)
        gaps = np.append(self.starts[1:] - self.ends[:-1], 0)[before]
        return np.where(times + _ROUNDING_SECONDS < self.ends[before], 0, gaps)

    def is_seen(self, time: float) -> bool:
        is_there = self.starts[0] - _ROUNDING_SECONDS <= time < self.ends[-1]
        return bool(is_there and self.gap_seconds(np.array([time]))[0] <= _MISSED_SECONDS)


def boxes_at(tubes: Sequence[Tube], times: np.ndarray, beyond_seconds: float = 0.0) -> np.ndarray:
    """(tubes, times, 4), by `Tube.at`."""
    return np.reshape([tube.at(times, beyond_seconds) for tube in tubes], (len(tubes), len(times), 4))


def present(tubes: Sequence[Tube], time: float, beyond_seconds: float = 0.0) -> np.ndarray:
    """(n, 4): the boxes of those that are there at one time."""
    boxes = boxes_at(tubes, np.array([time]), beyond_seconds)[:, 0]
    return boxes[~np.isnan(boxes[:, 0])]


@dataclass(frozen=True)
class Clearing:
    """What stays sharp in a blurred frame: the `own` boxes, less the `bystanders`'."""

    own: np.ndarray
    bystanders: np.ndarray

    @classmethod
    def of(
        cls, tubes: Sequence[Tube], time: float, shown: Collection[str | None], selected: Collection[str]
    ) -> "Clearing":
        """For a picture of the `shown` events. The other `selected` ones are not sharp, but hide nothing."""
        own = [tube for tube in tubes if tube.is_sought and tube.event and tube.event in shown]
        hidden = [tube for tube in tubes if not (tube.is_sought and tube.event in selected)]
        others = present(hidden, time, _STRAY_SECONDS)
        return cls(
            present([tube for tube in own if tube.is_seen(time)], time),
            grown(others, _MARGIN * sides(others).min(axis=1)),
        )


class Tubes:
    """Looks up an analysis's tubes by camera and time. One that followed no subjects has none."""

    def __init__(self, result: Result) -> None:
        self._result = result

    @cached_property
    def _rows(self) -> dict[int, np.ndarray]:
        track = self._result.boxes.track
        return {int(track[rows[0]]): rows for rows in groups(track)}

    def during(self, camera: int, span: Span) -> list[Tube]:
        """Those that are there in `span`, or shortly before or after it."""
        tracks = self._result.tracks
        if tracks is None:
            return []
        is_near = (tracks.start <= span[1] + _STRAY_SECONDS) & (tracks.end >= span[0] - _STRAY_SECONDS)
        boxes, sought, found = self._result.boxes, self._result.sought, []
        for track in np.flatnonzero(is_near & (tracks.camera == camera)):
            if (rows := self._rows.get(int(tracks.id[track]))) is not None:
                event = event_name(tracks.event[track]) if tracks.event[track] else None
                own = boxes.start[rows], boxes.end[rows], boxes.box[rows]
                is_sought = sought is None or bool(sought[track])
                found.append(Tube(event, is_sought, bool(tracks.monochrome[track]), *own))
        return found
