"""Rejoin the tracks of one camera that show one subject, by place, colours and descriptors together."""

import numpy as np

from mvsum.tasks.boxes import areas, at_times, centres, containment, iou
from mvsum.tasks.features.colours import unit
from mvsum.tasks.recognition.named import Named, Size, Viewpoint, united
from mvsum.tasks.tables import groups, pairs_within
from mvsum.tasks.tracking.tables import SURE, Boxes

UNSEEN_SECONDS = 20.0
JOIN_NATS = 11.0
"""What a join is worth. All that follows counts against it."""
COLOUR_NATS = 14.0
"""For each unit of squared Hellinger distance."""
DESCRIPTOR_NATS = 2.0
"""For each multiple of the distance that is usual between two crops of one track."""
PLACE, DRIFT, GROWTH = 0.5, 0.8, 0.3
"""σ of the place in bodies, its growth with the time unseen, and σ of log size."""
OVERLAP_NATS = 4.5
"""For a second in which both are seen, one within the other."""
EDGE_NATS = 2.5
"""For leaving the picture, and again for entering it: neither needs explaining."""
DOOR_NATS = 2.0
"""The same where many tracks begin or many end."""
MOTION_NATS = 1.75
"""If motion took them for two. It counts for the join if motion took them for one."""
APART_FRAMES = 4
"""Tracks that stand apart in this many frames are never one."""
_BARS = (6, 5, 4, 3, 2, 1, 0, 0, 0)


def rejoin(
    named: Named, moved: Boxes, crops: np.ndarray, track: np.ndarray, view: Viewpoint
) -> tuple[Named, np.ndarray]:
    """The joined tracks and a descriptor of each. `crops` are descriptors, and `track` says whose."""
    tracks, kind, count = named.tracks, named.names.kind, len(named.tracks.start)
    start, end = (
        view.clock(tracks.start),
        view.clock(named.boxes.start)[np.cumsum(np.bincount(named.boxes.track)) - 1],
    )
    a, b = pairs_within(start, start, -1e-9, end - start + UNSEEN_SECONDS)
    counts = (tracks.score >= SURE) | (kind > 0)
    a, b = np.array([a, b])[:, (a != b) & counts[a] & counts[b] & (kind[a] == kind[b])]
    rivals = _seen_apart(named)
    nats = JOIN_NATS + _continues(named, a, b, view) - DESCRIPTOR_NATS * _unlike(crops, track, a, b)
    first, last = _moved_under(named.boxes, moved)
    nats += np.where(last[a] == first[b], MOTION_NATS, -MOTION_NATS) * (last[a] >= 0) * (first[b] >= 0)
    a, b, nats = a[nats > 0], b[nats > 0], nats[nats > 0]

    label, members = np.arange(count), {row: [row] for row in range(count)}
    looks = unit(tracks.looks) * np.bincount(named.boxes.track)[:, None]
    # The surest joins come first, since each improves the colours that the next go by.
    for bar in _BARS:
        colours = unit(looks)
        score = nats - COLOUR_NATS * (2 - 2 * np.vecdot(colours[label[a]], colours[label[b]]))
        best = np.flatnonzero((score > bar) & (label[a] != label[b]))
        for pair in best[np.argsort(-score[best], kind="stable")]:
            kept, gone = sorted(label[[a[pair], b[pair]]].tolist())
            if kept == gone or any(rivals[row].intersection(members[gone]) for row in members[kept]):
                continue
            both = members[kept] + members[gone]
            if not ((start[both] > end[a[pair]]) & (end[both] < start[b[pair]])).any():
                label[members.pop(gone)], members[kept] = kept, both
                looks[kept] += looks[gone]
    label = np.unique(label, return_inverse=True)[1]
    weight = np.bincount(named.boxes.track)[track, None]
    descriptors = unit(np.array([(weight[rows] * crops[rows]).sum(axis=0) for rows in groups(label[track])]))
    return united(named, label, view.size), descriptors


def _moved_under(boxes: Boxes, moved: Boxes) -> np.ndarray:
    """(2, n): the track of `moved` that lies under each track as it begins and as it ends, or -1."""
    i, j = pairs_within(boxes.start, moved.start, -1e-4, 1e-4)
    overlap, under = iou(boxes.box[i], moved.box[j]), np.full(len(boxes.start), -1)
    best_last = np.flatnonzero(overlap > 0.3)[np.argsort(overlap[overlap > 0.3])]
    under[i[best_last]] = moved.track[j[best_last]]
    ends = [(under[rows[:6]], under[rows[-6:]]) for rows in groups(boxes.track)]
    return np.array([[np.bincount(end + 1).argmax() - 1 for end in own] for own in ends]).T


def _seen_apart(named: Named) -> list[set[int]]:
    """For each track, those that stand elsewhere in the same frames, and so are others."""
    boxes = named.boxes
    i, j = pairs_within(boxes.start, boxes.start, -1e-4, 1e-4)
    apart = containment(boxes.box[i], boxes.box[j]) < 0.7
    pairs, frames = np.unique([boxes.track[i[apart]], boxes.track[j[apart]]], axis=1, return_counts=True)
    rivals: list[set[int]] = [set() for _ in named.tracks.start]
    for one, other in pairs.T[frames >= APART_FRAMES].tolist():
        rivals[one].add(other)
    return rivals


def _continues(named: Named, a: np.ndarray, b: np.ndarray, view: Viewpoint) -> np.ndarray:
    """How well each track `b` begins where `a` is by then, in nats: 0 at best."""
    time, pixels = view.clock(named.boxes.start), named.boxes.box * np.tile(view.size, 2)
    own = groups(named.boxes.track)
    ends = np.array([time[rows[[0, -1]]] for rows in own])
    near = np.clip(np.add(ends, [1, -1]), ends[:, :1], ends[:, 1:])
    outer = np.array([pixels[rows[[0, -1]]] for rows in own])
    inner = np.array(
        [at_times(times, time[rows], pixels[rows]) for times, rows in zip(near, own, strict=True)]
    )
    velocity = (centres(inner) - centres(outer)) / (near - ends + [1e-3, -1e-3])[..., None]
    body = np.sqrt(np.maximum(areas(outer), areas(inner)))

    gap, tail, head = ends[b, 0] - ends[a, 1], outer[a, 1], outer[b, 0]
    for pair in np.flatnonzero(gap < 0):
        rows = own[a[pair]]
        tail[pair] = at_times(ends[b[pair], :1], time[rows], pixels[rows])[0]
    shared, gap = np.minimum(-gap, np.diff(ends[b])[:, 0]).clip(0), gap.clip(0)
    leaves, enters = _goes_out(tail, velocity[a, 1], view.size), _goes_out(head, -velocity[b, 0], view.size)
    coast = gap / (gap + 1) * ~(leaves & enters)  # one who steps out turns unseen
    miss = centres(head) - centres(tail) - (velocity[a, 1] + velocity[b, 0]) / 2 * coast[:, None]
    spread = (PLACE + DRIFT * np.sqrt(gap)) * np.maximum(body[a, 1], body[b, 0])
    squares = np.square(miss).sum(axis=1) / spread**2
    squares += np.square(np.log(body[a, 1] / body[b, 0]) / GROWTH) / (1 + gap)
    # The more that come and go, the sooner a newcomer is the better explanation.
    others = np.diff(np.searchsorted(np.sort(ends[:, 0]), ends[b, :1] + [-10, 10]))[:, 0]
    waiting = np.log1p(gap) + np.log(others)
    doors = _doors(ends, outer)
    explained = DOOR_NATS * (doors[a, 1] + doors[b, 0]) + EDGE_NATS * np.add(leaves, enters, dtype=int)
    return -squares / 2 - waiting - OVERLAP_NATS * np.sqrt(shared) - explained


def _doors(ends: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """(n, 2): the log of starts over ends where each track starts, and the reverse where it ends.

    At a door they mostly do one or the other. Behind a post, as many come out as go in.
    """
    times, boxes = ends.ravel(), boxes.reshape(-1, 4)
    i, j = pairs_within(times, times, -UNSEEN_SECONDS, UNSEEN_SECONDS)
    is_near = (iou(boxes[i], boxes[j]) > 0.3) & (i // 2 != j // 2)
    alike, unlike = (np.bincount(i, is_near & own) for own in (i % 2 == j % 2, i % 2 != j % 2))
    return np.log((1 + alike) / (1 + unlike)).clip(0).reshape(-1, 2)


def _goes_out(boxes: np.ndarray, velocity: np.ndarray, size: Size) -> np.ndarray:
    """Whether a box is at an edge of the picture, and heads mostly that way."""
    gaps = np.hstack([boxes[:, :2], size - boxes[:, 2:]])
    outward = np.hstack([-velocity, velocity]) > 0.3 * np.linalg.norm(velocity, axis=1, keepdims=True)
    return (outward & (gaps < 0.03 * np.tile(size, 2))).any(axis=1)


def _unlike(crops: np.ndarray, track: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The distance of two tracks' closest crops, over the usual within one: describers differ in scale."""
    own = [crops[rows] for rows in groups(track)]
    within = np.concatenate([1 - (each @ each.T)[np.triu_indices(len(each), 1)] for each in own])
    usual = max(float(np.median(within)) if len(within) else 0, 1e-3)
    distances = np.array([1 - (own[i] @ own[j].T).max() for i, j in zip(a, b, strict=True)])
    is_described = np.bincount(track, crops.any(axis=1)) > 0
    return np.where(is_described[a] & is_described[b], distances / usual, 1)
