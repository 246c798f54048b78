"""An analysis's subjects, events and tracks, as rows of plain values."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from mvsum.model.cameras import Problem
from mvsum.model.result import NamedTracks
from mvsum.model.scope import Scope, file_at, tidy
from mvsum.outputs.paths import RelativePaths
from mvsum.query import picks
from mvsum.query.outlines import rounded
from mvsum.query.search import Found, tracks_of
from mvsum.query.subjects import UNKNOWN, best_of, event_name, subject_name
from mvsum.tasks.tables import groups

Row = dict[str, Any]
_STILL_HEIGHTS = 0.3
"""A subject that ends nearer than this to where it began has no direction."""
_SUBJECT = (
    "id event kind label score colour cameras camera start end wall_start wall_end stay direction pace"
    " time file file_time box"
)
_EVENT = "id rank subjects cameras camera start end wall_start wall_end time file file_time box"
_TRACK = "id subject event camera start end wall_start wall_end score monochrome direction pace time box"


class Table(list[Row]):
    """A list of dicts, which `pandas.DataFrame` takes as it is."""

    def __init__(
        self,
        columns: Sequence[str],
        rows: Iterable[Row],
        notes: Sequence[str] = (),
        problems: Sequence[Problem] = (),
    ) -> None:
        super().__init__({name: row[name] for name in columns} for row in rows)
        self.columns = tuple(columns)
        self.notes = tuple(notes)
        """Lines to show the user: what a search could not tell, and when a camera could not see."""
        self.problems = tuple(problems)
        """Selected footage that could not be read."""

    def relative_to(self, paths: RelativePaths) -> "Table":
        """With the files named as in a summary's folder."""
        rows = [row | {"file": paths.file(row["file"])} for row in self]
        for row in rows:
            if row.get("problem"):
                row["problem"] = paths.text(row["problem"])
        return Table(self.columns, rows, self.notes, self.problems)


def span_of(scope: Scope, camera: int, start: float, end: float) -> Row:
    return {
        "camera": scope.camera(camera).name,
        "start": tidy(start),
        "end": tidy(end),
        "wall_start": scope.wall_time(camera, start),
        "wall_end": scope.wall_time(camera, end),
    }


def _ways(scope: Scope, tracks: NamedTracks, rows: np.ndarray) -> list[Row]:
    aspects = np.array([one.width / max(one.height, 1) for one in scope.result.overview.cameras])
    x, y = tracks.heading[rows, 0] * aspects[tracks.camera[rows]], tracks.heading[rows, 1]
    names = np.where(np.abs(x) >= np.abs(y), np.where(x > 0, "right", "left"), np.where(y > 0, "down", "up"))
    moves = np.hypot(x, y) > _STILL_HEIGHTS * tracks.height[rows]
    ways = zip(names.tolist(), moves.tolist(), tracks.pace[rows].tolist(), strict=True)
    return [{"direction": name if moved else None, "pace": round(pace, 2)} for name, moved, pace in ways]


def _best_sights(found: Found) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each match, the row of its best track, and its best time and box in the period and region."""
    tracks, is_sought = found.tracks, found.owner != UNKNOWN
    low, high = found.scope.limits(tracks.camera)
    time, box, merit = tracks.time.copy(), tracks.box.copy(), tracks.quality.astype(float)
    anew = is_sought & ((time < low) | (time >= high) | (found.in_region is not None))
    if anew.any():
        # One who rests out of sight all through the period has no box in it.
        time[anew], box[anew], merit[anew] = np.maximum(tracks.start, low)[anew], np.nan, -1
        boxes, (track, rows) = found.scope.result.boxes, found.boxes(anew)
        worth = boxes.quality[rows] + (0 if found.in_region is None else 1e6 * found.in_region[rows])
        best = best_of(track, worth)
        own = track[best]
        time[own], box[own], merit[own] = boxes.start[rows[best]], boxes.box[rows[best]], worth[best]
    sought = np.flatnonzero(is_sought)
    best = sought[best_of(found.owner[sought], merit[sought])]
    best = best[np.searchsorted(found.owner[best], found.matches)]
    return best, time[best], box[best]


def _files(scope: Scope, camera: np.ndarray, time: np.ndarray) -> list[Row]:
    found: list[Row] = [{}] * len(time)
    for rows in groups(camera):
        footage = scope.result.footage(int(camera[rows[0]]))
        clips = footage.samples.clip[footage.sample_at(time[rows])]
        for row, clip, moment in zip(rows.tolist(), clips.tolist(), time[rows].tolist(), strict=True):
            file_time = max(tidy(moment - footage.clips[clip].start), 0.0)
            found[row] = {
                "time": tidy(moment),
                "file": file_at(footage.clips[clip], file_time),
                "file_time": file_time,
            }
    return found


def subject_table(found: Found) -> Table:
    scope, tracks = found.scope, found.tracks
    best, time, box = _best_sights(found)
    sought = np.flatnonzero(found.owner != UNKNOWN)
    sought = sought[np.argsort(tracks.camera[sought], kind="stable")]
    seen: dict[int, dict[str, None]] = {}
    for owner, camera in zip(found.owner[sought].tolist(), tracks.camera[sought].tolist(), strict=True):
        seen.setdefault(owner, {})[scope.camera(camera).name] = None
    ways, files, rows = _ways(scope, tracks, best), _files(scope, tracks.camera[best], time), []
    for number, (match, track) in enumerate(zip(found.matches.tolist(), best.tolist(), strict=True)):
        camera, start, end = int(tracks.camera[track]), float(found.start[match]), float(found.end[match])
        shift = scope.to_shared(camera)
        rows.append(
            {
                "id": subject_name(int(tracks.subject[track])),
                "event": event_name(int(tracks.event[track])),
                **found.subjects.described(match),
                "cameras": list(seen[match]),
                **span_of(scope, camera, start - shift, end - shift),
                "stay": round(end - start, 3),
                **ways[number],
                **files[number],
                "box": None if np.isnan(box[number, 0]) else list(rounded(box[number])),
                "resemblance": None
                if found.resemblance is None
                else round(float(found.resemblance[match]), 3),
            }
        )
    columns = _SUBJECT.split() + ["resemblance"] * (found.resemblance is not None)
    return Table(columns, rows, [*found.notes, *scope.notes()], scope.problems())


def event_table(scope: Scope) -> Table:
    members: dict[str, dict[str, None]] = {}
    if tracks := scope.result.tracks:
        for event, subject in zip(tracks.event.tolist(), tracks.subject.tolist(), strict=True):
            members.setdefault(event_name(event), {})[subject_name(subject)] = None
    rows = []
    for rank, pick in enumerate(picks.ranked(scope, events_only=True), 1):
        keyframe, best = picks.keyframe(scope, pick, rank), pick.best
        shifts = [scope.to_shared(frame.camera) - scope.to_shared(best.camera) for frame in pick.frames]
        ends = [
            t + shift
            for frame, shift in zip(pick.frames, shifts, strict=True)
            for t in (frame.start, frame.end)
        ]
        rows.append(
            {
                **vars(keyframe),
                **span_of(scope, best.camera, min(ends), max(ends)),
                "subjects": list(members.get(keyframe.id) or (one.id for one in keyframe.subjects)),
                "cameras": [view.camera for view in (keyframe, *keyframe.other_views)],
                "box": keyframe.box and list(keyframe.box),
            }
        )
    return Table(_EVENT.split(), rows, scope.notes(), scope.problems())


def track_table(scope: Scope) -> Table:
    tracks = tracks_of(scope.result)
    rows = (
        {
            "id": f"t{tracks.id[row]:012x}",
            "subject": subject_name(tracks.subject[row]) if tracks.subject[row] else None,
            "event": event_name(tracks.event[row]) if tracks.event[row] else None,
            **span_of(scope, int(tracks.camera[row]), float(tracks.start[row]), float(tracks.end[row])),
            "score": round(float(tracks.score[row]), 2),
            "monochrome": bool(tracks.monochrome[row]),
            **way,
            "time": tidy(float(tracks.time[row])),
            "box": list(rounded(tracks.box[row])),
        }
        for row, way in enumerate(_ways(scope, tracks, np.arange(len(tracks.id))))
    )
    return Table(_TRACK.split(), rows, scope.notes(), scope.problems())
