"""From the ID of a keyframe or a subject to the footage that shows it."""

from collections.abc import Sequence
from dataclasses import replace

from mvsum.model.errors import MvsumError
from mvsum.model.result import Result
from mvsum.model.scope import Scope
from mvsum.query import picks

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
        for pick in picks.first(everything, picks.count_events(everything) + _FURTHER_KEYFRAMES):
            subjects = (subject.id for frame in pick.frames for subject in frame.subjects)
            if wanted in subjects or wanted == (pick.id or picks.keyframe(everything, pick, 1).id):
                chosen = Scope.of(result, cameras=cameras).windows
                windows = {
                    frame.camera: (frame.start - MARGIN_SECONDS, frame.end + MARGIN_SECONDS)
                    for frame in pick.frames
                    if frame.camera in chosen
                }
                if not windows:
                    names = ", ".join(everything.camera(frame.camera).name for frame in pick.frames)
                    raise MvsumError(f"{id} is seen only by {names}")
                return replace(everything, windows=windows)
    raise MvsumError(
        f"{results[0].store.url}: no event or subject has the ID {id!r}; "
        "take one from summary.json, or give a camera and a period"
    )
