"""The summary for spreadsheets and for video editors."""

import importlib.util
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from mvsum.model.errors import MvsumError, UsageError
from mvsum.outputs.document import Keyframe
from mvsum.outputs.spreadsheet import csv_bytes
from mvsum.query.clock import SharedClock
from mvsum.query.cuts import reels

if TYPE_CHECKING:
    from mvsum.query.contents import Contents

EXPORTS = ("csv", "otio")
_COLUMNS = ("rank", "camera", "time", "start", "end", "file", "file_time", "wall_time", "image", "is_event")
_OTIO_RATE = 30.0
"""The unit of OpenTimelineIO's times. They need not be whole, so any source's rate is kept exactly."""


def check_exports(exports: str | Sequence[str]) -> tuple[str, ...]:
    """The names of the exports, if all of them can be written."""
    names = (exports,) if isinstance(exports, str) else tuple(exports)
    for name in names:
        if name not in EXPORTS:
            raise UsageError(f"there is no export {name!r}; choose from {', '.join(EXPORTS)}")
    if "otio" in names and importlib.util.find_spec("opentimelineio") is None:
        raise MvsumError("the otio export needs OpenTimelineIO: install mvsum[otio]")
    return names


def write_csv(keyframes: Sequence[Keyframe], path: Path) -> None:
    rows = ([*(getattr(k, name) for name in _COLUMNS), [v.camera for v in k.other_views]] for k in keyframes)
    path.write_bytes(csv_bytes([*_COLUMNS, "other_views"], rows))


def write_otio(summary: "Contents", path: Path) -> None:
    """One track that refers to the sources: the skim's edit, or each keyframe's span in time order."""
    import opentimelineio as otio

    def span(start: float, seconds: float) -> otio.opentime.TimeRange:
        return otio.opentime.TimeRange(
            *(otio.opentime.RationalTime(round(t * _OTIO_RATE, 4), _OTIO_RATE) for t in (start, seconds))
        )

    scope, clock = summary.scope, SharedClock(summary.scope)
    edit = [(cut.ranks, [placed.piece for placed in cut.main]) for cut in summary.cuts]
    if not edit:
        reel = reels(scope)
        frames = {rank: pick.best for rank, pick in enumerate(summary.picks, 1)}
        in_time = sorted(frames.items(), key=lambda item: item[1].start + scope.to_shared(item[1].camera))
        edit = [((rank,), reel(f.camera).between(f.start, f.end)) for rank, f in in_time]
    track = otio.schema.Track(name="Summary")
    for ranks, pieces in edit:
        for file, file_time, part in (media for piece in pieces for media in piece.by_file()):
            source = part.clip.source
            clip = otio.schema.Clip(
                name=f"{scope.camera(part.camera).name}, {clock.text(part.camera, part.start)}",
                media_reference=otio.schema.ExternalReference(
                    file if "://" in file else Path(file).absolute().as_uri(),
                    available_range=span(0.0, 1 / source.rate if source.images else part.clip.seconds),
                ),
                source_range=span(file_time, part.seconds),
            )
            for rank in ranks:
                if part.start <= (time := summary.keyframes[rank - 1].time) < part.end:
                    at = span(file_time + time - part.start, 0.0)
                    clip.markers.append(otio.schema.Marker(f"Keyframe {rank}", at))
            track.append(clip)
    timeline = otio.schema.Timeline(name="mvsum summary", tracks=[track])
    path.write_text(timeline.to_json_string(), encoding="utf-8")
