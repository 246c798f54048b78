"""A row for every file of a selection, with what it shows."""

from collections.abc import Iterator

import numpy as np

from mvsum.model.scope import Scope
from mvsum.model.spans import TINY_SECONDS
from mvsum.query.reel import Piece
from mvsum.query.search import Found
from mvsum.query.subjects import UNKNOWN, subject_name
from mvsum.query.tables import Row, Table, span_of

_COLUMNS = "file camera start end wall_start wall_end subjects events ids kinds labels colours problem"


def file_table(found: Found, with_scenes: bool) -> Table:
    """`with_scenes` counts the events that have no subjects too, lest hand-held video pass for empty."""
    scope, overview = found.scope, found.scope.result.overview
    track, boxes = found.boxes(found.owner != UNKNOWN)
    # A track's last frame is on display for a moment, which may reach into the next file.
    last = np.full(len(found.owner), -np.inf)
    np.maximum.at(last, track, scope.result.boxes.start[boxes])
    is_cut = found.tracks.end > scope.limits(found.tracks.camera)[1]
    last = np.where(is_cut, found.tracks.end, last)
    rows = [row for camera in scope.windows for row in _read(found, camera, last, with_scenes)]

    problems = [(p.file, p.message) for p in scope.problems() if p in overview.problems]
    problems += [(p.file, f"skipped: {p.message}") for p in scope.skipped() if p in overview.skipped]
    gaps = {gap.file: (camera, gap.start, gap.end) for camera in scope.windows for gap in scope.lost(camera)}
    by_file = {row["file"]: row for row in rows}
    for file, message in problems:
        if file not in by_file:
            by_file[file] = dict.fromkeys(_COLUMNS.split()) | {"file": file}
            by_file[file] |= span_of(scope, *gaps[file]) if file in gaps else {}
            rows.append(by_file[file])
        by_file[file]["problem"] = "; ".join(filter(None, [by_file[file]["problem"], message]))
    unnamed = [f"Skipped: {p.file}, {p.message}." for p in scope.skipped() if p not in overview.skipped]
    return Table(_COLUMNS.split(), rows, [*found.notes, *scope.notes(), *unnamed], scope.problems())


def _pieces(scope: Scope, camera: int) -> Iterator[tuple[str, float, float]]:
    """Each file, and its span within the period. In an image sequence, each picture is a file."""
    covered = scope.covered(camera)
    for clip in scope.result.footage(camera).clips if covered else ():
        start, end = max(clip.start, covered[0][0]), min(clip.start + clip.seconds, covered[-1][1])
        if end - start > TINY_SECONDS:
            yield from (
                (file, part.start, part.end) for file, _, part in Piece(camera, clip, start, end).by_file()
            )


def _read(found: Found, camera: int, last: np.ndarray, with_scenes: bool) -> Iterator[Row]:
    scope, tracks, ranking = found.scope, found.tracks, found.scope.result.ranking
    own = np.flatnonzero((found.owner != UNKNOWN) & (tracks.camera == camera))
    own = own[np.argsort(tracks.start[own], kind="stable")]
    firsts, lasts = tracks.start[own] + TINY_SECONDS, last[own] + TINY_SECONDS
    scenes = np.flatnonzero(
        (ranking.is_event | ranking.is_scene)
        & (ranking.event == 0)
        & (ranking.camera == camera)
        & with_scenes
    )
    for file, start, end in _pieces(scope, camera):
        here = own[(firsts < end) & (lasts >= start)]
        subjects = list(dict.fromkeys(found.owner[here].tolist()))
        described = [found.subjects.described(subject) for subject in subjects]
        others = scenes[
            (ranking.start[scenes] + TINY_SECONDS < end) & (ranking.end[scenes] - TINY_SECONDS > start)
        ]
        yield {
            "file": file,
            **span_of(scope, camera, start, end),
            "subjects": len(subjects),
            "events": len(set(tracks.event[here].tolist())) + len(set(ranking.item[others].tolist())),
            "ids": [subject_name(found.subjects.id[subject]) for subject in subjects],
            **{
                f"{name}s": list(dict.fromkeys(one[name] for one in described if one[name]))
                for name in ("kind", "label", "colour")
            },
            "problem": None,
        }
