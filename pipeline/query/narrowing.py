"""An analysis as if nobody had come but a search's matches, so that every output shows only them."""

from dataclasses import replace

import numpy as np

from mvsum.model.result import Footage, Ranking, Result
from mvsum.model.scope import Scope
from mvsum.query.search import Found
from mvsum.query.subjects import UNKNOWN, best_of, rows_of
from mvsum.tasks.boxes import areas
from mvsum.tasks.tables import groups, take


class _Narrowed(Result):
    """It keeps all tracks and boxes, since what hides a bystander must know where they are."""

    def __init__(self, found: Found) -> None:
        self._whole = whole = found.scope.result
        super().__init__(whole.store, whole.key)
        self.sought, self.is_by_likeness = found.owner != UNKNOWN, found.resemblance is not None
        self.overview, self.tables = whole.overview, whole.tables
        self._track, self._boxes = found.boxes(self.sought)
        self.ranking = _ranking(found, self._track, self._boxes)

    def footage(self, camera: int) -> Footage:
        """With the activity of the matches alone."""
        if camera not in self.footages:
            whole, boxes = self._whole.footage(camera), self.boxes
            rows = self._boxes[boxes.camera[self._boxes] == camera]
            activity = np.zeros_like(whole.samples.activity)
            sample = np.searchsorted(whole.samples.time, boxes.start[rows] + 1e-3) - 1
            np.maximum.at(activity, sample.clip(0), areas(boxes.box[rows]))
            self.footages[camera] = replace(whole, samples=replace(whole.samples, activity=activity))
        return self.footages[camera]


def narrowed(found: Found) -> Scope:
    return replace(found.scope, result=_Narrowed(found))


def _ranking(found: Found, track: np.ndarray, boxes: np.ndarray) -> Ranking:
    """The rows of the events and cameras that hold a match. `boxes` are the matches', of those `track`s."""
    result, tracks = found.scope.result, found.tracks
    sought = np.flatnonzero(found.owner != UNKNOWN)

    # A view is one event in one camera.
    def view_key(event: np.ndarray, camera: np.ndarray) -> np.ndarray:
        return np.searchsorted(events, event) * len(result.overview.cameras) + camera

    events = np.unique(tracks.event[sought])
    views, view = np.unique(view_key(tracks.event[sought], tracks.camera[sought]), return_inverse=True)
    ranking = take(result.ranking, result.ranking.is_event & np.isin(result.ranking.event, events))
    own = rows_of(views, view_key(ranking.event, ranking.camera))
    ranking, own = take(ranking, own != UNKNOWN), own[own != UNKNOWN]
    start, end = np.full(len(views), np.inf), np.full(len(views), -np.inf)
    np.minimum.at(start, view, tracks.start[sought])
    np.maximum.at(end, view, tracks.end[sought])
    ranking = replace(
        ranking, start=np.maximum(start[own], ranking.start), end=np.minimum(end[own], ranking.end)
    )

    # The analysis's frame may show a companion best, or a moment outside the region.
    companions = (tracks.subject > 0) & ~np.isin(tracks.subject, tracks.subject[sought])
    anew = np.isin(tracks.event, tracks.event[companions]) | (found.in_region is not None)
    track, boxes = track[anew[track]], boxes[anew[track]]
    merit = np.zeros(len(own))
    if len(boxes):
        in_region = np.zeros(len(boxes), bool) if found.in_region is None else found.in_region[boxes]
        seen, time, worth = _best_frames(
            view[np.searchsorted(sought, track)],
            result.boxes.start[boxes],
            result.boxes.quality[boxes],
            in_region,
        )
        best = rows_of(seen, own)
        for rows in groups(np.where(best == UNKNOWN, UNKNOWN, ranking.camera)):
            if best[rows[0]] != UNKNOWN:
                footage = result.footage(int(ranking.camera[rows[0]]))
                ranking.time[rows], merit[rows] = time[best[rows]], worth[best[rows]]
                ranking.sample[rows] = footage.sample_at(ranking.time[rows])

    alike = np.zeros(len(events))
    if found.resemblance is not None:
        alike -= np.inf
        np.maximum.at(
            alike, np.searchsorted(events, tracks.event[sought]), found.resemblance[found.owner[sought]]
        )
    ranking = take(
        ranking, np.lexsort((-merit, ranking.item, -alike[np.searchsorted(events, ranking.event)]))
    )
    return replace(ranking, item=np.cumsum(np.diff(ranking.item, prepend=-1) != 0) - 1)


def _best_frames(
    view: np.ndarray, time: np.ndarray, quality: np.ndarray, in_region: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of boxes: each view, and the time and merit of its frame that shows most, in the region if any is."""
    order = np.lexsort((time, view))
    view, time = view[order], time[order]
    firsts = np.flatnonzero((np.diff(view, prepend=-1) != 0) | (np.diff(time, prepend=0) != 0))
    count = np.diff(firsts, append=len(order))
    inside, total = (np.add.reduceat(column[order].astype(float), firsts) for column in (in_region, quality))
    merit = 1e9 * inside + 1e6 * count + total / count
    best = best_of(view[firsts], merit)
    return view[firsts[best]], time[firsts[best]], merit[best]
