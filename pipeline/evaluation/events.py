"""Scores a summary against labelled events: each should be shown once, from any camera that saw it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from mvsum.evaluation.files import PathLike, Row, read_table, spell_cameras
from mvsum.evaluation.scores import Score, match
from mvsum.evaluation.summaries import Shown, read_summary

if TYPE_CHECKING:
    from mvsum.analysis import Analysis
    from mvsum.summary import Summary


@dataclass(frozen=True)
class Span:
    """When one camera sees an event: seconds on its own clock, both ends included."""

    camera: str
    start: float
    end: float


@dataclass(frozen=True)
class Event:
    name: str
    spans: tuple[Span, ...]


@dataclass(frozen=True)
class EventReport:
    events: Score
    other_views: Score
    missed: tuple[str, ...]
    """Names of the events that no keyframe shows."""
    surplus: tuple[int, ...]
    """Ranks of the keyframes that show no event, or repeat one."""
    baselines: dict[str, Score]
    """Simpler methods with as many keyframes, by name."""

    def to_json(self) -> dict[str, Any]:
        return {
            "events": self.events.to_json(),
            "other_views": self.other_views.to_json(),
            "missed": list(self.missed),
            "surplus": list(self.surplus),
            "baselines": {name: score.to_json() for name, score in self.baselines.items()},
        }


def evaluate_events(
    summary: "PathLike | Summary", labels: PathLike, baselines: "Analysis | None" = None
) -> EventReport:
    """Score a summary.json, an output folder or a `Summary` against an events CSV.

    Given the analysis as `baselines`, also score simpler methods on it at the summary's length.
    """
    scored = read_summary(summary)
    events = _on_cameras(read_events(labels), [camera.name for camera in scored.cameras], labels, "summary")
    shown = _Index(events).match([(keyframe.camera, keyframe.time) for keyframe in scored.keyframes])
    hit = set(shown.values())
    return EventReport(
        events=Score(len(shown), len(scored.keyframes), len(events)),
        other_views=_score_other_views(scored.keyframes, shown, events),
        missed=tuple(event.name for number, event in enumerate(events) if number not in hit),
        surplus=tuple(row + 1 for row in range(len(scored.keyframes)) if row not in shown),
        baselines={}
        if baselines is None
        else _score_baselines(baselines, len(scored.keyframes), events, labels),
    )


def read_events(path: PathLike) -> tuple[Event, ...]:
    """Read a CSV of event, camera, start and end, with a row for each camera that sees an event."""
    rows: dict[str, list[Row]] = defaultdict(list)
    for row in read_table(path, ("event", "camera", "start", "end")):
        rows[row.key("event")].append(row)
    return tuple(Event(own[0].cells["event"], tuple(map(_span, own))) for own in rows.values())


def score_events(keyframes: Sequence[tuple[str, float]], events: Sequence[Event]) -> Score:
    """Score (camera, time) pairs. An event is hit once at most, so a repeat lowers precision."""
    return Score(len(_Index(events).match(keyframes)), len(keyframes), len(events))


def _span(row: Row) -> Span:
    start, end = row.seconds("start"), row.seconds("end")
    if end < start:
        raise row.error(f"the end, {row.cells['end']}, is before the start, {row.cells['start']}")
    return Span(row.cells["camera"], start, end)


def _on_cameras(events: Sequence[Event], cameras: list[str], labels: PathLike, owner: str) -> list[Event]:
    spelling = spell_cameras(
        (span.camera for event in events for span in event.spans), cameras, labels, owner
    )
    return [
        Event(event.name, tuple(replace(span, camera=spelling[span.camera]) for span in event.spans))
        for event in events
    ]


class _Index:
    """Finds the events in view at a camera and time."""

    def __init__(self, events: Sequence[Event]) -> None:
        rows = defaultdict(list)
        for number, event in enumerate(events):
            for span in event.spans:
                rows[span.camera].append((number, span.start, span.end))
        self._columns = {camera: np.array(own).T for camera, own in rows.items()}
        self._count = len(events)

    def at(self, camera: str, time: float) -> list[int]:
        numbers, starts, ends = self._columns.get(camera, np.empty((3, 0)))
        return numbers[(starts <= time) & (time <= ends)].astype(int).tolist()

    def match(self, keyframes: Sequence[tuple[str, float]]) -> dict[int, int]:
        return match([self.at(camera, time) for camera, time in keyframes], self._count)


def _score_other_views(keyframes: Sequence[Shown], shown: dict[int, int], events: Sequence[Event]) -> Score:
    """Every event owes one view for each of its cameras but one, whether or not a keyframe shows it."""
    index, hits = _Index(events), 0
    for row, event in shown.items():
        right = {
            view.camera for view in keyframes[row].other_views if event in index.at(view.camera, view.time)
        }
        hits += len(right - {keyframes[row].camera})
    expected = sum(len({span.camera for span in event.spans}) - 1 for event in events)
    return Score(hits, sum(len(keyframe.other_views) for keyframe in keyframes), expected)


def _score_baselines(
    analysis: "Analysis", keyframes: int, events: Sequence[Event], labels: PathLike
) -> dict[str, Score]:
    from mvsum.evaluation.baselines import baselines

    events = _on_cameras(events, [camera.name for camera in analysis.cameras], labels, "store")
    return {name: score_events(picks, events) for name, picks in baselines(analysis, keyframes).items()}
