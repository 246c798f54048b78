"""The subjects of a selection that meet some filters. It reads tables, and no pictures."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from mvsum.model.errors import MvsumError
from mvsum.model.kinds import KINDS
from mvsum.model.result import NamedTracks, Result
from mvsum.model.scope import Scope
from mvsum.model.spans import TINY_SECONDS
from mvsum.model.wording import counted
from mvsum.query import regions
from mvsum.query.filters import Filters
from mvsum.query.likeness import resemblances
from mvsum.query.picks import rows_within
from mvsum.query.subjects import UNKNOWN, Subjects, rows_of
from mvsum.tasks.features.naming import COLOURS
from mvsum.tasks.tables import spanned

_RECOGNIZE = "analyze the footage again with --recognize, which repeats no other work"
_WHY_UNKNOWN = {
    "kind": f"; {_RECOGNIZE}",
    "colour": ", since the picture is black and white, as under infrared",
}


@dataclass(frozen=True)
class Found:
    scope: Scope
    tracks: NamedTracks
    subjects: Subjects
    """These two are all of the analysis's."""
    owner: np.ndarray
    """For each track that is selected and belongs to a match, its row of `subjects`; else UNKNOWN."""
    matches: np.ndarray
    """Rows of `subjects`: in order of arrival, or the most alike first."""
    start: np.ndarray
    end: np.ndarray
    """Of each of `subjects`: its stay within the selection, on the shared timeline."""
    resemblance: np.ndarray | None = None
    """Of each of `subjects`."""
    in_region: np.ndarray | None = None
    """For each of the analysis's boxes."""
    notes: tuple[str, ...] = ()

    def boxes(self, tracks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The boxes in the period of the tracks in that mask: their tracks' rows, and their own."""
        boxes = self.scope.result.boxes
        edges = np.flatnonzero(np.diff(boxes.track, prepend=-1, append=-1))
        chosen = np.flatnonzero(tracks)
        track = rows_of(self.tracks.id[chosen], boxes.track[edges[:-1]])
        kept = track != UNKNOWN
        run, rows = spanned(edges[:-1][kept], edges[1:][kept])
        track = chosen[track[kept]]
        low, high = self.scope.limits(self.tracks.camera[track])
        time = boxes.start[rows]
        is_inside = (time >= low[run]) & (time < high[run])
        return track[run[is_inside]], rows[is_inside]


def tracks_of(result: Result) -> NamedTracks:
    if result.tracks is None:
        raise MvsumError(
            f"{result.store.url}: this analysis followed no subjects, since it was made by an earlier mvsum"
            " or by --method paper; analyze the footage again with the default method"
        )
    return result.tracks


def find(scope: Scope, filters: Filters, example: tuple[Result, np.ndarray] | None = None) -> Found:
    """`example` is where `filters.like` was found. Raises if a filter cannot be answered of any subject."""
    result, tracks = scope.result, tracks_of(scope.result)
    if filters.kinds and not result.columns("recognitions"):
        raise MvsumError(f"{result.store.url}: this analysis does not know kinds; {_RECOGNIZE}")
    found = _selected(scope, tracks)
    subjects, owner = found.subjects, found.owner
    present = np.isfinite(found.start)
    notes = list(_untracked(scope, is_fatal=bool(filters) and not present.any()))

    meets = present
    if filters.longer_than_seconds is not None:
        meets = meets & (found.end - found.start > filters.longer_than_seconds + TINY_SECONDS)
    if filters.region is not None:
        track, boxes = found.boxes(np.append(meets, False)[owner])
        entered = regions.entering(result.boxes, boxes, regions.polygons_of(scope, filters.region))
        meets = np.bincount(owner[track[entered]], minlength=len(meets)) > 0
        found = replace(found, in_region=np.bincount(boxes[entered], minlength=len(result.boxes.track)) > 0)
    for what, column, wanted, names in (
        ("kind", subjects.kind, filters.kinds, KINDS),
        ("colour", subjects.colour, filters.colours, COLOURS),
    ):
        if wanted and (count := int((column[meets] == UNKNOWN).sum())):
            line = f"the {what} of {counted(count, 'subject')} is not known{_WHY_UNKNOWN[what]}"
            if count == meets.sum():
                raise MvsumError(f"{result.store.url}: cannot search by {what}: {line}")
            notes.append(f"Left out: {line}.")
        if wanted:
            meets = meets & np.isin(column, [names.index(name) for name in wanted])

    matches = np.flatnonzero(meets)
    matches = matches[np.argsort(found.start[matches], kind="stable")]
    if example:
        alike = resemblances(result, subjects.id, *example)
        matches = matches[np.argsort(-alike[matches], kind="stable")]
        found = replace(found, resemblance=alike)
        notes.append("The most alike come first. They are candidates: a resemblance is no proof of identity.")
    if filters:
        total = counted(int(present.sum()), "subject")
        notes.insert(0, f"Search ({filters.describe()}): {len(matches):,} of {total}.")
    owner = np.where(np.append(meets, False)[owner], owner, UNKNOWN)
    return replace(found, owner=owner, matches=matches, notes=tuple(notes))


def _selected(scope: Scope, tracks: NamedTracks) -> Found:
    """Who is in the selection, and when. Nobody is a match yet."""
    subjects, (low, high) = Subjects.of(scope.result, tracks), scope.limits(tracks.camera)
    is_selected = (tracks.start < high) & (tracks.end > low)
    owner = np.where(is_selected, rows_of(subjects.id, tracks.subject), UNKNOWN)
    rows, cameras = np.flatnonzero(owner != UNKNOWN), range(len(scope.result.overview.cameras))
    shift = np.array([scope.to_shared(camera) for camera in cameras])[tracks.camera[rows]]
    start, end = np.full(len(subjects.id), np.inf), np.full(len(subjects.id), -np.inf)
    np.minimum.at(start, owner[rows], np.maximum(tracks.start, low)[rows] + shift)
    np.maximum.at(end, owner[rows], np.minimum(tracks.end, high)[rows] + shift)
    return Found(scope, tracks, subjects, owner, np.zeros(0, np.intp), start, end)


def _untracked(scope: Scope, is_fatal: bool) -> Iterator[str]:
    ranking = scope.result.ranking
    rows = ranking.is_event & (ranking.event == 0) & np.logical_or(*rows_within(scope))
    if count := len(np.unique(ranking.item[rows])):
        line = (
            f"no subjects were followed in {counted(count, 'event')},"
            " of edited or hand-held video or of an earlier mvsum's analysis"
        )
        if is_fatal:
            raise MvsumError(f"{scope.result.store.url}: cannot search: {line}")
        yield f"Left out: {line}."
