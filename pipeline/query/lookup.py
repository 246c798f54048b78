"""From the ID of a keyframe or a subject to the footage that shows it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mvsum.model.errors import MvsumError
from mvsum.model.result import Result
from mvsum.model.scope import Scope
from mvsum.model.spans import Span
from mvsum.query import picks
from mvsum.query.subjects import tracks_named

MARGIN_SECONDS = 2.0
_FURTHER_KEYFRAMES = 2000
"""Any stored frame can fill a summary, so the search among those that are no events has to end."""


def scope_of_id(
    results: Sequence[Result], id: str, cameras: str | Sequence[str] | None, timezone: str | None
) -> Scope:
    """Each chosen camera that saw it, with a margin of time, in the first result that has it."""
    wanted = id.strip().lower()
    for result in results:
        everything = Scope.of(result, timezone=timezone)
        if spans := _event_spans(result, wanted) or _frame_spans(everything, wanted):
            chosen = Scope.of(result, cameras=cameras).windows
            windows = {
                camera: (start - MARGIN_SECONDS, end + MARGIN_SECONDS)
                for camera, (start, end) in spans.items()
                if camera in chosen
            }
            if not windows:
                raise MvsumError(
                    f"{id} is seen only by {', '.join(everything.camera(c).name for c in spans)}"
                )
            return replace(everything, windows=windows)
    raise MvsumError(
        f"{results[0].store.url}: no event or subject has the ID {id!r}; "
        "take one from summary.json, or give a camera and a period"
    )


def _event_spans(result: Result, id: str) -> dict[int, Span]:
    """By camera, the best first, if the ID is that of a tracked subject or of an event that has some."""
    if result.tracks is None or not len(tracks := tracks_named(result, id)):
        return {}
    ranking = result.ranking
    rows = np.flatnonzero(ranking.is_event & (ranking.event == result.tracks.event[tracks[0]]))
    spans: dict[int, Span] = {}
    for row in rows:
        spans.setdefault(int(ranking.camera[row]), (float(ranking.start[row]), float(ranking.end[row])))
    return spans


def _frame_spans(scope: Scope, id: str) -> dict[int, Span]:
    for pick in picks.first(scope, picks.count_events(scope) + _FURTHER_KEYFRAMES):
        subjects = (subject.id for frame in pick.frames for subject in frame.subjects)
        if id in subjects or id == (pick.id or picks.keyframe(scope, pick, 1).id):
            return {frame.camera: (frame.start, frame.end) for frame in pick.frames}
    return {}
