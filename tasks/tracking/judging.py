"""From a stretch's detections to its tracks."""

from dataclasses import dataclass

import numpy as np

from mvsum.tasks.boxes import on_edge
from mvsum.tasks.detection.detect import Detections
from mvsum.tasks.tables import groups, take
from mvsum.tasks.tracking.fragments import merge, reduce_chains
from mvsum.tasks.tracking.joining import are_groups, join
from mvsum.tasks.tracking.pieces import carries, in_file, in_turn, is_apart, one_a_frame, take_turns
from mvsum.tasks.tracking.scores import score_chains
from mvsum.tasks.tracking.tables import SURE
from mvsum.tasks.tracking.tracklets import follow

_DOUBTFUL = 0.25
_MOST_DOUBTFUL = 5


@dataclass(frozen=True)
class Judged:
    rows: np.ndarray
    """Of `Detections`, one a frame."""
    score: float
    """From 0 to 1."""


def find_tracks(found: Detections, size: tuple[int, int], triggered: dict[int, float]) -> list[Judged]:
    """The subjects among one camera's detections, and a few doubtful tracks.

    `triggered` gives the length of each recording, or infinity unless it is short.
    """
    if not len(found.time):
        return []
    tracklet = follow(found)
    parts = reduce_chains(found, tracklet, size)
    is_group = are_groups(parts)
    # What lies still is a moved chair more often than a subject, whose rests are bridged later.
    motion = np.bincount(tracklet, found.motion) / np.bincount(tracklet)
    is_still = (motion < 0.05) & (parts.travel < 0.3) & (parts.seconds > 2)
    is_moving = (motion > 0.3) | (parts.travel > 0.6)
    chain = join(
        parts,
        size,
        False,
        lambda a, b: ~(is_group[a] | is_group[b] | is_still[a] & is_moving[b] | is_moving[a] & is_still[b]),
    )
    chains, rows = merge(parts, chain), groups(chain[tracklet])
    score = score_chains(found, tracklet, parts, chain, chains, triggered)
    grouped = np.bincount(chain, is_group) > 0
    weight = np.bincount(chain[tracklet], np.sqrt(found.area)) * np.clip(chains.travel, 0.5, 2)

    def apart(candidates: np.ndarray, known: list[np.ndarray]) -> np.ndarray:
        """Those that no weightier one explains, which join the `known`."""
        kept = []
        for index in candidates[np.lexsort((-weight[candidates], grouped[candidates]))].tolist():
            if is_apart(found, rows[index], known):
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
                Judged(one_a_frame(found, [rows[i] for i in sure[members]]), score[sure[members]].max())
            )
    tracks.sort(key=lambda track: (bool(grouped[chain[tracklet[track.rows]]].all()), -len(track.rows)))
    doubtful = np.flatnonzero((score >= _DOUBTFUL) & (score < SURE))
    doubtful = doubtful[np.argsort(-weight[doubtful], kind="stable")[:_MOST_DOUBTFUL]]
    faint = [
        Judged(rows[i], score[i]) for i in doubtful if any(carries(found, rows[i], t.rows) for t in tracks)
    ]
    tracks = [track for track in _distinct(found, tracks + faint) if track.score >= SURE]
    known = [track.rows for track in tracks]
    spans = np.array([found.time[rows[[0, -1]]] for rows in known]).reshape(-1, 2)
    met = (
        np.searchsorted(np.sort(spans[:, 0] - 3), found.time)
        - np.searchsorted(np.sort(spans[:, 1] + 3), found.time)
        > 1
    )
    met |= on_edge(found.box, size)
    taken = np.concatenate([np.zeros(0, np.intp), *known])
    doubtful = apart(doubtful[[not np.isin(rows[i], taken).any() for i in doubtful]], known)
    return [
        *(
            Judged(piece, track.score)
            for track in tracks
            for part in in_file(found, track.rows)
            for piece in in_turn(found, part, met)
        ),
        *(Judged(rows[index], score[index]) for index in doubtful),
    ]


def _distinct(found: Detections, tracks: list[Judged]) -> list[Judged]:
    """Without those that an earlier one explains. Two that take turns along one way become one."""
    kept: list[Judged] = []
    for track in tracks:
        for number, other in enumerate(kept):
            if take_turns(found, track.rows, other.rows) or carries(found, track.rows, other.rows):
                kept[number] = Judged(
                    one_a_frame(found, [other.rows, track.rows]), max(other.score, track.score)
                )
                break
        else:
            if is_apart(found, track.rows, [other.rows for other in kept]):
                kept.append(track)
    return kept
