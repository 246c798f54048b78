"""A stored analysis, from which summaries of any length and selection are made."""

import numbers
import os
from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, get_args

import numpy as np

from mvsum.model.cameras import Problem
from mvsum.model.errors import UsageError
from mvsum.model.periods import whole_period
from mvsum.model.result import Footage, Result, analyses, read_rows, unit_rows
from mvsum.model.scope import Scope
from mvsum.model.times import When, format_wall, parse_length
from mvsum.model.wording import counted
from mvsum.outputs.document import CameraReport, Layout, Skim
from mvsum.query import cuts, picks, synopsis
from mvsum.query.files import file_table
from mvsum.query.filters import Filters, Names, Rectangle
from mvsum.query.likeness import example_of
from mvsum.query.lookup import scope_of_id
from mvsum.query.narrowing import narrowed
from mvsum.query.paths import relative_paths
from mvsum.query.search import Found, find, tracks_of
from mvsum.query.tables import Table, event_table, subject_table, track_table
from mvsum.stages.keys import digest
from mvsum.summary import Summary

if TYPE_CHECKING:
    import dask.array

    from mvsum.render.clips import Manifest

Length = str | float | timedelta
SHORTFALL_SECONDS = 0.05
"""A skim that falls further short of its request says so."""


def check_request(keyframes: int | None = None, length: Length | None = None, layout: str = "single") -> None:
    """Raise UsageError unless `Analysis.summarize` takes these. Needs no analysis."""
    if keyframes is not None and length is not None:
        raise UsageError("give a number of keyframes or a length, not both")
    is_count = isinstance(keyframes, numbers.Integral) and not isinstance(keyframes, bool)
    if keyframes is not None and not (is_count and keyframes >= 1):
        raise UsageError(f"keyframes must be a whole number of 1 or more, not {keyframes!r}")
    if layout not in get_args(Layout):
        raise UsageError(f"layout must be 'single', 'mosaic' or 'synopsis', not {layout!r}")
    if length is not None:
        parse_length(length)
    elif layout == "synopsis" and keyframes is not None:
        raise UsageError("a synopsis takes a length or none, but no number of keyframes")
    elif layout == "mosaic":
        raise UsageError(f"the {layout} layout is for a skim: give a length too")


class Analysis:
    """What `mvsum.analyze` and `mvsum.open` return. Summarizing it repeats no analysis."""

    def __init__(self, result: Result, spans_store: bool = False) -> None:
        self.result = result
        self._spans_store = spans_store

    @property
    def problems(self) -> tuple[Problem, ...]:
        """Footage that could not be read."""
        return self.result.overview.problems

    @property
    def cameras(self) -> tuple[CameraReport, ...]:
        scope = Scope.of(self.result)
        return tuple(map(scope.report, scope.windows))

    @property
    def events(self) -> Table:
        """A row for each event, in rank order."""
        return event_table(Scope.of(self.result))

    @property
    def subjects(self) -> Table:
        """A row for each subject, in order of arrival."""
        return self.search()

    @property
    def tracks(self) -> Table:
        """A row for each stay of a subject in one camera. A doubtful track has no subject and no event."""
        return track_table(Scope.of(self.result))

    @property
    def embedding(self) -> np.ndarray:
        """(events, 2): the place of each of `events` on the map of likeness."""
        events = picks.ranked(Scope.of(self.result), events_only=True)
        return np.array([pick.best.position or (np.nan, np.nan) for pick in events]).reshape(-1, 2)

    def times(self, camera: str) -> np.ndarray:
        """The seconds on a camera's own clock at which it was sampled."""
        return self._footage(camera).samples.time.copy()

    def frames(self, camera: str) -> "dask.array.Array":
        """The small RGB picture of each sample, (samples, height, width, 3), read when it is computed."""
        import cv2

        def rgb(frames: np.ndarray) -> np.ndarray:
            return np.array([cv2.cvtColor(frame, cv2.COLOR_YCrCb2RGB) for frame in frames])

        stored = self._lazy("frames", camera)
        return stored.map_blocks(rgb, meta=np.empty((0,) * 4, np.uint8)) if stored.size else stored

    def histograms(self, camera: str) -> "dask.array.Array":
        """The HSV histogram of each sample, (samples, bins), read when it is computed."""
        return self._lazy("histograms", camera)

    def _footage(self, camera: str) -> Footage:
        chosen = Scope.of(self.result, cameras=camera).windows
        if len(chosen) > 1:
            raise UsageError(f"{camera!r} names {len(chosen)} cameras; give one")
        return self.result.footage(min(chosen))

    def _lazy(self, name: str, camera: str) -> "dask.array.Array":
        import dask.array

        store, footage = self.result.store, self._footage(camera)
        slices = unit_rows(footage.units, footage.samples.unit, footage.samples.row)
        if not slices:
            return dask.array.empty(0)
        first = read_rows(store, name, slices[:1])
        label, zeros = f"{name}-{digest(store.url, slices)}", (0,) * (first.ndim - 1)
        tasks = {(label, n, *zeros): (partial(read_rows, store, name, [s]),) for n, s in enumerate(slices)}
        chunks = tuple(len(rows) for _, rows in slices), *((size,) for size in first.shape[1:])
        return dask.array.Array(tasks, label, chunks, first.dtype)

    def describe(self) -> str:
        """One line that names the analysis."""
        overview, scope = self.result.overview, Scope.of(self.result)
        events = counted(picks.count_events(scope), "event")
        return (
            f"Analysis {self.result.key[:12]} of {format_wall(int(overview.finished), overview.timezone)}: "
            f"{counted(len(overview.cameras), 'camera')}, {scope.period()}, {events}"
        )

    def __repr__(self) -> str:
        return f"<{self.describe()}>"

    def summarize(
        self,
        keyframes: int | None = None,
        length: Length | None = None,
        *,
        start: When | None = None,
        end: When | None = None,
        cameras: str | Sequence[str] | None = None,
        timezone: str | None = None,
        layout: Layout = "single",
        kind: Names | None = None,
        colour: Names | None = None,
        region: str | Rectangle | None = None,
        longer_than: Length | None = None,
        like: str | None = None,
    ) -> Summary:
        """The best summary of the given cameras from `start` up to `end`.

        By default it has one keyframe for each event. With `keyframes` it has that many. With
        `length` ("90s", "5%") it is a skim, and has a keyframe for each item in the skim. The
        `layout` "synopsis" plays subjects from different times at once, and needs no length. A length
        that cannot be met is explained in the summary's `notes`. After `mvsum.open`, a period on the
        wall clock takes in the store's earlier analyses too. With the filters of `search`, it shows
        only the subjects that match.
        """
        check_request(keyframes, length, layout)
        filters = Filters.of(kind, colour, region, longer_than, like)
        scope, notes = self._scope(start, end, cameras, timezone), tuple[str, ...]()
        if filters:
            found = self._find(scope, filters)
            scope, notes = narrowed(found), found.notes
        if layout == "synopsis":
            return _synopsis(scope, length, list(notes))
        if length is not None:
            return _skim(scope, length, layout, list(notes))
        if keyframes is None:
            events = list(picks.ranked(scope, events_only=True))
            return Summary.of(scope, events, notes if events or filters else ["No events were found."])
        chosen = picks.first(scope, keyframes)
        held = counted(len(chosen), "matching event" if filters else "analyzed frame")
        note = f"{keyframes:,} keyframes were asked for, but the selected footage has only {held}."
        return Summary.of(scope, chosen, [*notes, note] if len(chosen) < keyframes else notes)

    def search(
        self,
        *,
        kind: Names | None = None,
        colour: Names | None = None,
        region: str | Rectangle | None = None,
        longer_than: Length | None = None,
        like: str | None = None,
        start: When | None = None,
        end: When | None = None,
        cameras: str | Sequence[str] | None = None,
        timezone: str | None = None,
        per_file: bool = False,
        full_paths: bool = True,
    ) -> Table:
        """A row for each subject that meets every filter given or, if `per_file`, for every file.

        `kind` and `colour` take one name or several. `region` is a name from the network file, or left, top,
        right and bottom as fractions of the picture. `like` is the ID of a subject or an event, and puts the
        most alike first. A filter that can be answered of nobody raises MvsumError; if it cannot be
        answered of some, the table's `notes` say so.
        """
        filters = Filters.of(kind, colour, region, longer_than, like)
        found = self._find(self._scope(start, end, cameras, timezone), filters)
        table = file_table(found, with_scenes=not filters) if per_file else subject_table(found)
        return table if full_paths else table.relative_to(relative_paths(found.scope))

    def _scope(
        self, start: When | None, end: When | None, cameras: str | Sequence[str] | None, timezone: str | None
    ) -> Scope:
        result = self.result
        if self._spans_store:
            result, start, end = whole_period(result, start, end, timezone)
        return Scope.of(result, start, end, cameras, timezone)

    def _find(self, scope: Scope, filters: Filters) -> Found:
        def homes() -> Iterator[Result]:
            yield scope.result
            yield from analyses(scope.result.store) if self._spans_store else ()

        tracks_of(scope.result)
        return find(scope, filters, None if filters.like is None else example_of(homes(), filters.like))

    def clip(
        self,
        id: str | None = None,
        *,
        out: str | os.PathLike[str],
        start: When | None = None,
        end: When | None = None,
        cameras: str | Sequence[str] | None = None,
        timezone: str | None = None,
        full_paths: bool = False,
    ) -> "Manifest":
        """Copy footage out of the original files into the folder `out`, a file for each camera.

        Give the `id` of a keyframe or a subject, or else `start` and `end`. The folder's manifest names
        sources relative to the input, unless `full_paths`. Returns this call's part of it, with full paths.
        """
        from mvsum.render.clips import write_clips

        if (start is None, end is None) != (id is not None,) * 2:
            raise UsageError("give either an ID, or both the start and the end of a period")
        result = self.result
        if id is not None:
            results = analyses(result.store) if self._spans_store else [result]
            return write_clips(scope_of_id(results, id, cameras, timezone), out, full_paths)
        return write_clips(self._scope(start, end, cameras, timezone), out, full_paths)


def _seconds(scope: Scope, length: Length) -> float:
    parsed = parse_length(length)
    return parsed.seconds or (parsed.share or 0.0) * scope.covered_seconds()


def _synopsis(scope: Scope, length: Length | None, notes: list[str]) -> Summary:
    seconds = None if length is None else _seconds(scope, length)
    events = list(picks.ranked(scope, events_only=True))
    edit = synopsis.plan(scope, cuts.reels(scope), events, seconds)
    if not edit:
        cause = "The events have no length" if events else "No events were found"
        return Summary.of(scope, events, [*notes, f"{cause}, so there is no synopsis."])
    skim = cuts.describe(scope, edit, seconds or edit[-1].skim_end, "synopsis")
    shown = events[: max(max(cut.ranks) for cut in edit)]
    notes += [*_length_notes(skim, len(shown), len(events)), *synopsis.notes(edit)]
    return Summary.of(scope, shown, notes, edit, skim)


def _length_notes(skim: Skim, shown: int, events: int) -> Iterator[str]:
    if skim.seconds < skim.requested_seconds - SHORTFALL_SECONDS:
        lengths = f"{skim.seconds:.1f} s, not {skim.requested_seconds:.1f} s"
        yield f"The {skim.noun} lasts {lengths}: there is no more to show."
    if shown < events:
        yield f"The {skim.noun} has room for {shown:,} of {events:,} events, the highest ranked."


def _skim(scope: Scope, length: Length, layout: Layout, notes: list[str]) -> Summary:
    seconds = _seconds(scope, length)
    reel = cuts.reels(scope)
    events = cuts.enough_for(seconds, picks.ranked(scope, events_only=True), reel)
    offered, edit = events, cuts.plan(scope, reel, events, seconds, layout)
    is_short = not edit or edit[-1].skim_end < seconds - SHORTFALL_SECONDS
    if is_short and (scenes := picks.further_scenes(scope, events)):
        offered = events + scenes
        edit = cuts.plan(scope, reel, offered, seconds, layout)
    if not edit:
        cause = "The events have no length" if events else "No events were found"
        return Summary.of(scope, events, [*notes, f"{cause}, so there is no skim."])
    skim = cuts.describe(scope, edit, seconds, layout)
    shown = offered[: max(max(cut.ranks) for cut in edit)]
    notes += _length_notes(skim, len(shown), picks.count_events(scope))
    return Summary.of(scope, shown, notes, edit, skim)
