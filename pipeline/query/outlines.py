"""Where an event's subjects stand in a frame."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from mvsum.model.result import NamedTracks, Result
from mvsum.model.spans import Span
from mvsum.outputs.document import Box, Subject
from mvsum.query.subjects import Subjects, subject_name
from mvsum.tasks.tables import spanned

_SAME_FRAME_SECONDS = 1e-3


def rounded(box: np.ndarray) -> Box:
    left, top, right, bottom = (round(side * 1e4) / 1e4 for side in box.tolist())
    return left, top, right, bottom


def hull(boxes: Sequence[Box]) -> Box | None:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True) if boxes else ((),) * 4
    return (min(lefts), min(tops), max(rights), max(bottoms)) if boxes else None


class Outlines:
    """Looks up boxes by event: after a search, the matches' alone. They are read when first needed."""

    def __init__(self, result: Result) -> None:
        self._result = result

    @cached_property
    def _tracks(self) -> NamedTracks:
        assert self._result.tracks is not None  # only its analysis names events
        return self._result.tracks

    @cached_property
    def _subjects(self) -> Subjects:
        return Subjects.of(self._result, self._tracks)

    @cached_property
    def _by_event(self) -> tuple[np.ndarray, np.ndarray]:
        order, sought = np.argsort(self._tracks.event, kind="stable"), self._result.sought
        order = order if sought is None else order[sought[order]]
        return order, self._tracks.event[order]

    @cached_property
    def _by_track(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(self._result.boxes.track, kind="stable")
        return order, self._result.boxes.track[order]

    def rows(self, event: int, camera: int) -> tuple[np.ndarray, np.ndarray]:
        """The event's boxes in that camera, as rows of the analysis's `tracks` and of its `boxes`."""
        order, events = self._by_event
        tracks = order[slice(*np.searchsorted(events, [event, event + 1]))]
        tracks = tracks[self._tracks.camera[tracks] == camera]
        order, ids = self._by_track
        owner, places = spanned(*np.searchsorted(ids, self._tracks.id[tracks] + [[0], [1]]))
        return tracks[owner], order[places]

    def best_time(self, event: int, camera: int, span: Span) -> float | None:
        """Of the frame in `span` that shows the event best, if any shows it."""
        boxes, rows = self._result.boxes, self.rows(event, camera)[1]
        rows = rows[(boxes.start[rows] >= span[0]) & (boxes.start[rows] < span[1])]
        times, frame = np.unique(boxes.start[rows], return_inverse=True)
        return float(times[np.bincount(frame, boxes.quality[rows]).argmax()]) if len(rows) else None

    def at(self, event: int, camera: int, time: float) -> tuple[Subject, ...]:
        boxes, (tracks, rows) = self._result.boxes, self.rows(event, camera)
        now = np.abs(boxes.start[rows] - time) < _SAME_FRAME_SECONDS
        found = dict(zip(self._tracks.subject[tracks[now]].tolist(), rows[now].tolist(), strict=True))
        return tuple(self._subject(subject, boxes.box[row]) for subject, row in found.items())

    def _subject(self, id: int, box: np.ndarray) -> Subject:
        facts = self._subjects.described(int(self._subjects.id.searchsorted(id)))
        return Subject(subject_name(id), rounded(box), **facts)
