"""Which chains of detections are subjects, by what they do over time."""

from dataclasses import dataclass

import numpy as np

from mvsum.tasks import rules
from mvsum.tasks.boxes import areas, at_times, centres, containment, grown, sides
from mvsum.tasks.detection.detect import Detections
from mvsum.tasks.tables import groups, runs, take
from mvsum.tasks.tracking.fragments import Fragments, merge, reduce_chains
from mvsum.tasks.tracking.joining import are_groups, join
from mvsum.tasks.tracking.tables import SURE
from mvsum.tasks.tracking.tracklets import follow

SMALL = 300
LEAST = 0.15
PIECE = 3.0
TURNS = 0.75
_DOUBTFUL = 0.25
_MOST_DOUBTFUL = 5
_SLOW_FRAME_SECONDS = 0.7


@dataclass(frozen=True)
class Judged:
    rows: np.ndarray
    """Of `Detections`, one a frame."""
    score: float
    """From 0 to 1."""


def find_tracks(found: Detections, size: tuple[int, int], triggered: dict[int, float]) -> list[Judged]:
    """The subjects among one camera's detections, and a few doubtful tracks.

    `triggered` gives the length of each recording that is short and one of several.
    """
    if not len(found.time):
        return []
    tracklet = follow(found)
    parts = reduce_chains(found, tracklet, size)
    is_group = are_groups(parts)
    # What lies still is a moved chair more often than a subject, whose rests are bridged later.
    is_still = (
        (np.bincount(tracklet, found.motion) < 0.05 * np.bincount(tracklet))
        & (parts.travel < 0.3)
        & (parts.seconds > 2)
    )
    is_moving = (parts.travel > rules.TRAVEL) | (
        np.bincount(tracklet, found.motion) > 0.3 * np.bincount(tracklet)
    )
    chain = join(
        parts,
        size,
        False,
        lambda a, b: ~(is_group[a] | is_group[b] | is_still[a] & is_moving[b] | is_moving[a] & is_still[b]),
    )
    chains, rows = merge(parts, chain), groups(chain[tracklet])
    score = _scores(found, tracklet, parts, chain, chains, triggered)
    grouped = np.bincount(chain, is_group) > 0
    weight = np.bincount(chain[tracklet], np.sqrt(found.area)) * np.clip(chains.travel, 0.5, 2)

    def apart(candidates: np.ndarray, known: list[np.ndarray]) -> np.ndarray:
        """Those that no weightier one explains, which join the `known`."""
        kept = []
        for index in candidates[np.lexsort((-weight[candidates], grouped[candidates]))].tolist():
            if _is_apart(found, rows[index], known):
                kept.append(index)
                known.append(rows[index])
        return np.array(kept, np.intp)

    sure = apart(np.flatnonzero(score >= SURE), [])
    tracks = []
    if len(sure):
        for members in groups(
            join(take(chains, sure), size, True, lambda a, b: ~grouped[sure[a]] & ~grouped[sure[b]])
        ):
            tracks.append(
                Judged(_one_a_frame(found, [rows[i] for i in sure[members]]), score[sure[members]].max())
            )
    tracks.sort(key=lambda track: (bool(grouped[chain[tracklet[track.rows]]].all()), -len(track.rows)))
    tracks = _distinct(found, tracks)
    known = [track.rows for track in tracks]
    doubtful = np.flatnonzero((score >= _DOUBTFUL) & (score < SURE))
    doubtful = apart(doubtful[np.argsort(-weight[doubtful], kind="stable")[:_MOST_DOUBTFUL]], known)
    return [
        *(Judged(piece, track.score) for track in tracks for piece in _in_file(found, track.rows)),
        *(Judged(rows[index], score[index]) for index in doubtful),
    ]


def _scores(
    found: Detections,
    tracklet: np.ndarray,
    parts: Fragments,
    chain: np.ndarray,
    chains: Fragments,
    triggered: dict[int, float],
) -> np.ndarray:
    """Each test gives a chain a ratio that is 1 at its threshold. The least of them makes its score."""
    label, count = chain[tracklet], len(chains.time)

    def mean(values: np.ndarray, weights: np.ndarray = found.area) -> np.ndarray:
        return np.bincount(label, values * weights, count) / np.bincount(label, weights, count)

    longest = np.zeros(count)
    np.maximum.at(longest, chain, parts.seconds)
    width, height = sides(found.box).T
    clutter = mean(_clutter(found, (parts.travel < 1)[tracklet]))
    unrest = mean(found.unrest, found.area * (found.motion + 0.01))
    # A crowd is its own clutter and unrest, but of larger things than drops and leaves.
    doubt = (rules.CLUTTER_TRAVEL * clutter**2 + rules.UNREST_TRAVEL * unrest) * np.clip(
        SMALL / mean(found.area), LEAST, 2.5
    )
    goes = np.minimum(chains.travel, 10) / (rules.TRAVEL + doubt + 1e-9)
    # Frames that come seldom show no way, and an animal that set off a trap may graze through its clip.
    lengths = np.array([triggered.get(each, np.inf) for each in chains.recording[:, 0].tolist()])
    motion, is_slow = mean(found.motion), mean(found.seconds) > _SLOW_FRAME_SECONDS
    alive = np.where(is_slow, motion / 0.3, (chains.seconds > 0.6 * lengths) * motion / 0.015)
    came = np.minimum.reduce(
        [alive, np.where(is_slow, 0.45, 0.25) / (unrest + 0.01), mean(found.strength) / 2, 2 / (1 + clutter)]
    )
    ratios = [
        np.maximum(goes, came),
        (longest / (rules.BRIEFEST_SECONDS + 1e-9)) ** 3,
        (mean(found.sharpness) / (rules.SHARP_OUTLINE + 1e-9)) ** 3,
        mean(~found.is_hole) / 0.3,
        (1 - mean(found.through)) / (1 - rules.SHOWS_THROUGH + 1e-9),
        mean(np.minimum(width, height)) / (rules.THINNEST_PIXELS + 1e-9),
        np.maximum(rules.FLATTEST / mean(width / height), mean(height) / 20),
        (mean(found.strength) / 1.5) ** 3,
    ]
    least = np.maximum(np.minimum.reduce(ratios), 0)
    return least / (1 + least)


def _clutter(found: Detections, idle: np.ndarray) -> np.ndarray:
    """For each detection, how many `idle` others in its frame are at least a quarter of its size."""
    counts = np.zeros(len(idle))
    for rows in runs(np.diff(found.time) > 0):
        others = np.sort(found.area[rows][idle[rows]])
        counts[rows] = len(others) - np.searchsorted(others, found.area[rows] / 4) - idle[rows]
    return counts


def _is_apart(found: Detections, rows: np.ndarray, known: list[np.ndarray]) -> bool:
    """Whether a chain is more than where `known` subjects were hidden, or a small piece of one."""
    times, boxes, explained = found.time[rows], found.box[rows], np.zeros(len(rows), bool)
    for other in known:
        if found.time[other[0]] <= times[-1] and found.time[other[-1]] >= times[0]:
            there = at_times(times, found.time[other], found.box[other])
            near = containment(boxes, grown(there, 0.1 * sides(there).max(axis=1))) > 0.5
            if (
                times[-1] - times[0] < PIECE
                and (containment(boxes, grown(there, 0.1 * sides(there).max(axis=1))) > 0.1).all()
            ):
                return False
            explained |= near & (~np.isin(times, found.time[other]) | (areas(boxes) < 0.4 * areas(there)))
    own = found.seconds[rows][~explained].sum()
    return not explained.any() or bool(
        own >= rules.BRIEFEST_SECONDS and 1 - explained.mean() > rules.OWN_SHARE
    )


def _distinct(found: Detections, tracks: list[Judged]) -> list[Judged]:
    """Without those that an earlier one explains. Two that take turns along one way become one."""
    kept: list[Judged] = []
    for track in tracks:
        for number, other in enumerate(kept):
            if _take_turns(found, track.rows, other.rows):
                kept[number] = Judged(
                    _one_a_frame(found, [other.rows, track.rows]), max(other.score, track.score)
                )
                break
        else:
            if _is_apart(found, track.rows, [other.rows for other in kept]):
                kept.append(track)
    return kept


def _take_turns(found: Detections, one: np.ndarray, other: np.ndarray) -> bool:
    if found.time[one[0]] >= found.time[other[-1]] or found.time[other[0]] >= found.time[one[-1]]:
        return False
    shares = np.concatenate(
        [
            containment(found.box[a], at_times(found.time[a], found.time[b], found.box[b]))
            for a, b in ((one, other), (other, one))
        ]
    )
    shares = shares[~np.isnan(shares)]
    return (
        len(shares) > 2
        and (shares > 0.4).mean() > TURNS
        and len(np.intersect1d(found.time[one], found.time[other])) < 0.25 * len(shares)
    )


def _one_a_frame(found: Detections, chains: list[np.ndarray]) -> np.ndarray:
    rows = np.concatenate(chains)
    rows = rows[np.lexsort((-found.area[rows], found.time[rows]))]
    return rows[np.diff(found.time[rows], prepend=-np.inf) > 0]


def _in_file(found: Detections, rows: np.ndarray) -> list[np.ndarray]:
    """Cut a track whose contents keep flowing through its box into one piece for each who passed."""
    box, flow = found.box[rows], found.flow[rows]
    slip = np.nan_to_num(flow - np.diff(centres(box), axis=0, prepend=centres(box[:1]))) / sides(box)
    length = np.linalg.norm(slip.sum(axis=0))
    # One who leaves the picture slips by up to half a body, and again on entering it.
    if length < 1 + rules.IN_FILE_SLIP:
        return [rows]
    way = slip.sum(axis=0) / length
    carried = np.nan_to_num(flow / sides(box)) @ way
    if carried.sum() < max(0.7 * np.abs(carried).sum(), 0.6 * length):
        return [rows]
    count = round(length / rules.IN_FILE_SLIP)
    cuts = np.searchsorted(np.maximum.accumulate(np.cumsum(slip @ way)), np.arange(1, count) * length / count)
    return [piece for piece in np.split(rows, cuts) if len(piece)]
