"""Embed and select events and scenes window by window, and merge the windows into the stored ranking."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mvsum.model.result import Ranking, sample_at
from mvsum.settings import Settings
from mvsum.stages.placing import Timeline
from mvsum.stages.relating import Related, shifted
from mvsum.storage import Store
from mvsum.tasks.ranking.events import Traits, event_proximities, traits_of
from mvsum.tasks.ranking.order import Order, Solvers, find_order, windows
from mvsum.tasks.ranking.scenes import Scenes, scene_proximities, worth_showing
from mvsum.tasks.tables import concatenate, groups, take

# The ranking's parts, in order.
EVENTS, FURTHER_SCENES, DOUBTFUL, OTHER_VIEWS = range(4)


@dataclass(frozen=True)
class Window:
    rows: np.ndarray
    """Of the events by ascending id, or of the scenes."""
    items: Traits | Scenes
    solvers: Solvers


def plan_windows(related: Related, scenes: Scenes, settings: Settings) -> list[Window]:
    solvers = Solvers(settings.embedding, settings.selection, settings.ranking.without)
    sure = shifted(take(related.tracks, related.tracks.event > 0), related.to_shared)
    tables: list[Traits | Scenes] = [traits_of(sure, sure.event), scenes] if len(sure.start) else [scenes]
    return [Window(rows, take(table, rows), solvers) for table in tables for rows in windows(table.start)]


def order_window(_: Store, window: Window) -> Order:
    items = window.items
    near = event_proximities(items) if isinstance(items, Traits) else scene_proximities(items)
    return find_order(near, items.worth, window.solvers)


@dataclass(frozen=True)
class _Rows:
    """Rows of the ranking, before they are in order. Those of one `item` of one `part` belong together."""

    part: np.ndarray
    place: np.ndarray
    item: np.ndarray
    quality: np.ndarray
    is_scene: np.ndarray
    camera: np.ndarray
    time: np.ndarray
    start: np.ndarray
    end: np.ndarray
    box: np.ndarray
    position: np.ndarray
    event: np.ndarray


def build_ranking(
    related: Related, scenes: Scenes, solved: list[Window], orders: list[Order], timelines: Sequence[Timeline]
) -> Ranking:
    def merged(kind: type, count: int) -> tuple[np.ndarray, np.ndarray]:
        place, position = np.zeros(count), np.zeros((count, 2), np.float32)
        for window, order in zip(solved, orders, strict=True):
            if isinstance(window.items, kind):
                place[window.rows], position[window.rows] = order.place, order.position
        return place, position

    ids = np.unique(related.tracks.event[related.tracks.event > 0])
    views = _views(related, ids, *merged(Traits, len(ids)))
    best_first = np.lexsort((-views.quality, views.item))
    others = take(views, best_first[np.diff(views.item[best_first], prepend=-1) == 0])
    others.part[:], others.item[:] = OTHER_VIEWS, np.arange(len(others.item))
    rows = concatenate(
        [views, others, _scenes(scenes, *merged(Scenes, len(scenes.start))), _doubtful(related)]
    )
    rows = take(rows, np.lexsort((-rows.quality, rows.item, rows.is_scene, rows.place, rows.part)))
    is_next = np.any(
        [np.diff(column, prepend=-1) != 0 for column in (rows.part, rows.item, rows.is_scene)], axis=0
    )
    sample = np.zeros(len(rows.time), np.intp)
    for own in groups(rows.camera):
        line = timelines[rows.camera[own[0]]]
        sample[own] = sample_at(line.time, line.clip, line.clips, rows.time[own])
    return Ranking(
        np.cumsum(is_next) - 1,
        rows.part == EVENTS,
        rows.is_scene,
        rows.camera,
        sample,
        rows.time,
        rows.start,
        rows.end,
        rows.box.astype(np.float32),
        rows.position.astype(np.float32),
        rows.event,
    )


def _views(related: Related, ids: np.ndarray, place: np.ndarray, position: np.ndarray) -> _Rows:
    """For each event, the best frame of each camera that saw it: one that shows most of its subjects."""
    tracks, boxes = related.tracks, related.boxes
    edges = np.flatnonzero(np.diff(boxes.track, prepend=-1, append=-1))
    sure, found = np.flatnonzero(tracks.event), []
    item = np.searchsorted(ids, tracks.event[sure])
    for members in groups(item * (tracks.camera.max(initial=0) + 1) + tracks.camera[sure]):
        own = sure[members]
        rows = np.concatenate([np.arange(edges[track], edges[track + 1]) for track in own])
        times, frame = np.unique(boxes.start[rows], return_inverse=True)
        shown = np.minimum(np.bincount(frame), len(np.unique(tracks.subject[own])))
        quality = 1e6 * shown + np.bincount(frame, boxes.quality[rows]) / np.bincount(frame)
        best = boxes.box[rows[frame == quality.argmax()]]
        span = tracks.start[own].min(), tracks.end[own].max()
        found.append(
            (
                item[members[0]],
                quality.max(),
                tracks.camera[own[0]],
                times[quality.argmax()],
                *span,
                *best[:, :2].min(axis=0),
                *best[:, 2:].max(axis=0),
            )
        )
    table = np.array(found).reshape(-1, 10)
    item, camera = table[:, 0].astype(np.intp), table[:, 2].astype(np.int32)
    time, start, end = table[:, 3:6].T
    return _Rows(
        np.full(len(item), EVENTS),
        place[item],
        item,
        table[:, 1],
        item < 0,
        camera,
        time,
        start,
        end,
        table[:, 6:],
        position[item],
        ids[item],
    )


def _scenes(scenes: Scenes, place: np.ndarray, position: np.ndarray) -> _Rows:
    item, part = np.arange(len(place)), np.where(worth_showing(scenes, place), EVENTS, FURTHER_SCENES)
    return _Rows(
        part,
        place,
        item,
        scenes.worth,
        item >= 0,
        scenes.camera,
        scenes.time,
        scenes.start,
        scenes.end,
        np.full((len(item), 4), np.nan),
        position,
        np.zeros_like(item),
    )


def _doubtful(related: Related) -> _Rows:
    own = take(related.tracks, related.tracks.event == 0)
    item = np.arange(len(own.start))
    return _Rows(
        np.full(len(item), DOUBTFUL),
        -own.score,
        item,
        own.quality,
        item < 0,
        own.camera,
        own.time,
        own.start,
        own.end,
        own.box,
        np.full((len(item), 2), np.nan),
        own.event,
    )
