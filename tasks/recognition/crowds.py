"""Where subjects crowd, motion shows them as one blob. There a detector's boxes take the place of its."""

from collections.abc import Callable

import numpy as np

from mvsum.tasks.boxes import areas, at_times, centres, containment, intersections, iou, on_edge, sides
from mvsum.tasks.features.colours import unit
from mvsum.tasks.recognition.following import follow
from mvsum.tasks.recognition.named import Named, Size, Viewpoint, chosen, together
from mvsum.tasks.recognition.naming import name_tracks
from mvsum.tasks.recognition.windows import Found
from mvsum.tasks.tables import concatenate, groups, pairs_within, take
from mvsum.tasks.tracking.sights import CUT_OFF
from mvsum.tasks.tracking.tables import SURE, Boxes, Tracks
from mvsum.tasks.tracking.tracks import tabulate

RATE = 3.0
"""Whole frames a second."""
BRIEF_SECONDS = 3.0
"""Every frame of a briefer track is looked at, since its subject goes far between two."""
CERTAIN = 0.9
"""The score of a detection that is followed."""
LEAST_FRAMES = 3
MOVED_SHARE, MOVED_BODIES = 0.06, 0.5
"""One whom motion mostly missed is a subject if it saw them in this share of frames, and they go this far."""
SLIGHT_SECONDS, SLIGHT_BODIES = 1.2, 0.25
"""One who is followed for less time than this, and less far, is doubtful."""
_AT_ONCE = 1e-4


def are_crowded(tracks: Tracks, boxes: Boxes) -> np.ndarray:
    """Which subjects' tracks touch another's."""
    sure = take(boxes, tracks.score[boxes.track] >= SURE)
    i, j = pairs_within(sure.start, sure.start, -0.5, 0.5)
    touch = (sure.track[i] != sure.track[j]) & (containment(sure.box[i], sure.box[j]) > 0.1)
    return np.isin(np.arange(len(tracks.start)), sure.track[i[touch]])


def crowd_times(tracks: Tracks, boxes: Boxes, is_crowded: np.ndarray, second: float) -> np.ndarray:
    """The first frame with a box in it of each step in which a crowded track is about."""
    times = np.unique(boxes.start)
    is_first = np.diff((times * RATE / second + 0.01) // 1, prepend=-np.inf) > 0

    def during(chosen: np.ndarray) -> np.ndarray:
        begun, ended = (np.sort(edge[chosen]) for edge in (tracks.start, tracks.end))
        return np.searchsorted(begun, times, "right") > np.searchsorted(ended, times, "right")

    is_brief = tracks.end - tracks.start < BRIEF_SECONDS * second
    return times[(is_first & during(is_crowded)) | during(is_crowded & is_brief)]


def split_crowds(named: Named, found: Found, times: np.ndarray, view: Viewpoint) -> Named:
    """Follow what was `found` in the whole frames at `times`, and drop the tracks that this accounts for."""
    found = take(found, (found.kind > 0) & (found.score >= CERTAIN))
    found = take(found, ~_are_parts(found))
    time, size = times[found.window], view.size
    chain = follow(found, view.clock(time), size[0] / size[1])
    i, j = pairs_within(time, named.boxes.start, -_AT_ONCE, _AT_ONCE)
    moved = np.bincount(i, intersections(found.box[i], named.boxes.box[j]), len(time)) > 0.3 * areas(
        found.box
    )
    kept = [rows for rows in groups(chain) if _is_subject(found.box[rows], moved[rows], size)]
    if not kept:
        return named
    quality = _quality(found, size) * view.source_height
    rows, track = np.concatenate(kept), np.repeat(np.arange(len(kept)), [len(own) for own in kept])
    found, time, quality = take(found, rows), time[rows], quality[rows]
    frames = take(named.boxes, np.unique(named.boxes.start, return_index=True)[1])
    boxes = concatenate(
        [
            _filled_in(n, time[own], found.box[own], quality[own], frames)
            for n, own in enumerate(groups(track))
        ]
    )
    names = name_tracks(found, track, quality, len(kept))
    looks = np.array([quality[own] @ unit(found.looks[own]) for own in groups(track)])
    nearest = frames.track[np.searchsorted(frames.start, [time[own[0]] for own in groups(track)])]
    is_slight = [_is_slight(found.box[own], view.clock(time[own]), size) for own in groups(track)]
    score = np.where(is_slight, 0.9 * SURE, names.score)
    followed = Named(tabulate(boxes, score, looks, named.tracks.monochrome[nearest], size), boxes, names)

    # Doubtful or not, a track goes only if those followed stand in its place.
    left = chosen(named, _share_under(named.boxes, _sure_boxes(followed), containment) < 0.5)
    return together(left, chosen(followed, _share_under(followed.boxes, _sure_boxes(left), iou) < 0.5))


def _sure_boxes(named: Named) -> Boxes:
    return take(named.boxes, named.tracks.score[named.boxes.track] >= SURE)


def _are_parts(found: Found) -> np.ndarray:
    """A box that holds a surer one of its kind, or lies in it, and is not far from its size, repeats it."""
    i, j = pairs_within(found.window, found.window, -0.5, 0.5)
    i, j = np.array([i, j])[
        :, (i != j) & (found.kind[i] == found.kind[j]) & (found.score[i] < found.score[j])
    ]
    repeats = (containment(found.box[i], found.box[j]) > 0.85) & (iou(found.box[i], found.box[j]) > 0.4)
    return np.bincount(i[repeats], minlength=len(found.window)) > 0


def _is_subject(boxes: np.ndarray, moved: np.ndarray, size: Size) -> bool:
    """A parked car or a poster is found as surely as a walker, but goes nowhere."""
    if len(boxes) < LEAST_FRAMES:
        return False
    return bool(moved.mean() > 0.5 or (moved.mean() > MOVED_SHARE and _travel(boxes, size) > MOVED_BODIES))


def _is_slight(boxes: np.ndarray, clock: np.ndarray, size: Size) -> bool:
    """What is seen briefly and in one place is as a rule a glimpse of someone who is followed elsewhere."""
    return bool(np.ptp(clock) < SLIGHT_SECONDS and _travel(boxes, size) < SLIGHT_BODIES)


def _travel(boxes: np.ndarray, size: Size) -> float:
    """In bodies."""
    return np.ptp(centres(boxes) * size, axis=0).max() / np.median((sides(boxes) * size).max(axis=1))


def _quality(found: Found, size: Size) -> np.ndarray:
    """About its height as a share of the picture's, if it is whole, alone and beyond doubt."""
    i, j = pairs_within(found.window, found.window, -0.5, 0.5)
    covered = intersections(found.box[i], found.box[j]) / areas(found.box[i]) * (i != j)
    covered *= np.where(found.box[j, 3] > found.box[i, 3], 1, 0.4)  # the lower in the picture is in front
    clear = 1 - 0.8 * np.minimum(np.bincount(i, covered, len(found.window)), 1)
    whole = np.where(on_edge(found.box * np.tile(size, 2), size), CUT_OFF, 1)
    return 0.85 * sides(found.box)[:, 1] * clear * whole * found.score**8


def _filled_in(track: int, time: np.ndarray, box: np.ndarray, quality: np.ndarray, frames: Boxes) -> Boxes:
    """A box in every frame that has any, as other tracks have. Those in between make poor keyframes."""
    first, last = np.searchsorted(frames.start, time[[0, -1]])
    own = take(frames, slice(first, last + 1))
    start = own.start
    quality = np.interp(start, time, quality) * np.where(np.isin(start, time), 1, 0.3)
    return Boxes(
        np.full(len(start), track, np.int32),
        own.camera,
        start,
        own.end,
        at_times(start, time, box).astype(np.float32),
        quality.astype(np.float32),
    )


def _share_under(boxes: Boxes, others: Boxes, overlap: Callable[..., np.ndarray]) -> np.ndarray:
    """For each track, the share of its boxes that one of the `others` overlaps by half."""
    i, j = pairs_within(boxes.start, others.start, -_AT_ONCE, _AT_ONCE)
    under = np.bincount(i, overlap(boxes.box[i], others.box[j]) > 0.5, len(boxes.start)) > 0
    return np.bincount(boxes.track, under) / np.bincount(boxes.track)
