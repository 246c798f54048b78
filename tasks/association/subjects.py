"""Tracks into subjects, and subjects into events."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from mvsum.tasks import rules
from mvsum.tasks.association.ground import ground_odds
from mvsum.tasks.association.neighbours import find_neighbours
from mvsum.tasks.association.pairing import coincide, pair_off
from mvsum.tasks.boxes import centres, sides
from mvsum.tasks.tables import groups, pairs_within, take
from mvsum.tasks.tracking.tables import Boxes, Tracks

_BRIEF_SECONDS = 1.0


class _Sets:
    """Disjoint sets of the numbers below `count`, each known by its least member."""

    def __init__(self, count: int) -> None:
        self.label = np.arange(count)
        self.members = {number: [number] for number in range(count)}

    def of(self, number: int) -> list[int]:
        return self.members[self.label[number]]

    def unite(self, one: int, other: int) -> None:
        kept, gone = sorted((self.label[one], self.label[other]))
        self.members[kept] += self.members.pop(gone)
        self.label[self.members[kept]] = kept


def find_subjects(
    tracks: Tracks,
    boxes: Sequence[Boxes],
    stated: Mapping[tuple[int, int], bool],
    zeros: np.ndarray,
    use_slh: bool = True,
) -> np.ndarray:
    """For each track, the first that is the same subject.

    Tracks are on the shared timeline, on which each camera's own clock, that of their `boxes`, starts at
    `zeros`. `stated` says of some pairs of cameras, the lower first, whether they overlap. The others are
    unrelated until their tracks show otherwise.
    """
    cameras = {int(tracks.camera[rows[0]]): rows for rows in groups(tracks.camera)}
    views = {camera: take(tracks, rows) for camera, rows in cameras.items()}
    shared = [
        replace(own, start=own.start + zeros[c], end=own.end + zeros[c])
        for own, c in zip(boxes, tracks.camera, strict=True)
    ]
    # Among many pairs of cameras, some coincide by luck.
    needed = rules.RELATED_NATS + np.log(max(len(cameras) - 1, 1))
    found, related = {}, set()
    for a, b in find_neighbours(tracks, stated, 0):
        own = coincide(views[a], views[b], zeros)
        odds = np.maximum(own.odds, own.pairs.alike * rules.TIMING_ODDS) if (a, b) in stated else own.odds
        rows = cameras[a][own.pairs.one], cameras[b][own.pairs.other]
        is_related = (a, b) in stated or own.evidence >= needed
        ones, others = ([shared[row] for row in side] for side in rows)
        ground = ground_odds(ones, others, own.pairs.alike, is_related)
        found[a, b] = own, rows, odds if ground is None else ground * np.sqrt(own.pairs.alike + 0.02)
        if is_related or ground is not None:
            related.add((a, b))
    # Less is asked of cameras that overlap others already: they are on one site.
    placed = {camera for pair in related for camera in pair}
    links: list[tuple[float, int, int]] = []
    for (a, b), (own, rows, odds) in found.items():
        if (a, b) in related or (placed & {a, b} and own.evidence >= needed / (1 + len(placed & {a, b}))):
            strengths = pair_off(views[a], views[b], own.pairs, odds, use_slh)
            links += zip(strengths.tolist(), rows[0].tolist(), rows[1].tolist(), strict=True)
    subjects = _Sets(len(tracks.start))
    for strength, one, other in sorted(links, reverse=True):
        if strength < rules.SAME_SUBJECT:
            break
        if subjects.label[one] != subjects.label[other] and not _seen_at_once(
            tracks, subjects.of(one), subjects.of(other)
        ):
            subjects.unite(one, other)
    return subjects.label


def _seen_at_once(tracks: Tracks, ones: list[int], others: list[int]) -> bool:
    """Whether some camera shows both at once, which makes them two."""
    shared = np.minimum.outer(tracks.end[ones], tracks.end[others]) - np.maximum.outer(
        tracks.start[ones], tracks.start[others]
    )
    return bool(((shared > _BRIEF_SECONDS) & (tracks.camera[ones, None] == tracks.camera[others])).any())


def find_events(
    tracks: Tracks, boxes: Sequence[Boxes], subject: np.ndarray, aspect: np.ndarray
) -> np.ndarray:
    """For each track, the first of its event: a subject, and any who come, move and go with it.

    `boxes` are each track's, and `aspect` is each camera's width over its height.
    """
    own = groups(subject)
    index = np.unique(subject, return_inverse=True)[1]
    start, end = (
        np.array([pick(times[rows]) for rows in own])
        for pick, times in ((min, tracks.start), (max, tracks.end))
    )
    slack = np.clip(0.2 * (end - start), 1.0, 5.0)
    events = _Sets(len(own))
    for a, b in zip(*pairs_within(start, start, -1e-9, slack), strict=True):
        if abs(end[a] - end[b]) <= slack[a] and events.label[a] != events.label[b]:
            both = [(i, j) for i in own[a] for j in own[b] if tracks.camera[i] == tracks.camera[j]]
            apart = [_apart(boxes[i], boxes[j], aspect[tracks.camera[i]]) for i, j in both]
            if (
                len(distances := np.concatenate([np.zeros(0), *apart])) >= 3
                and np.quantile(distances, 0.85) < rules.COMPANION_BODIES
            ):
                everyone = np.concatenate([own[member] for member in events.of(a) + events.of(b)])
                if _in_one_frame(tracks, boxes, subject, everyone):
                    events.unite(a, b)
    return np.array([rows[0] for rows in own], np.intp)[events.label[index]]


def _apart(one: Boxes, other: Boxes, aspect: float) -> np.ndarray:
    """The distance between two tracks, in heights of the taller, in each frame that shows both."""
    _, i, j = np.intersect1d(one.start, other.start, return_indices=True)
    between = (centres(one.box[i]) - centres(other.box[j])) * [aspect, 1.5]
    return np.linalg.norm(between, axis=1) / np.maximum(sides(one.box[i])[:, 1], sides(other.box[j])[:, 1])


def _in_one_frame(tracks: Tracks, boxes: Sequence[Boxes], subject: np.ndarray, rows: np.ndarray) -> bool:
    """Whether some frame shows all these tracks' subjects, as an event's keyframe must."""
    return any(
        np.unique(np.concatenate([boxes[row].start for row in rows[own]]), return_counts=True)[1].max()
        >= len(np.unique(subject[rows]))
        for own in groups(tracks.camera[rows])
    )
