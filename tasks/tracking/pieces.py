"""Tracks that are pieces of one subject, and tracks that hold several."""

import numpy as np

from mvsum.tasks import rules
from mvsum.tasks.boxes import areas, at_times, centres, containment, grown, sides
from mvsum.tasks.detection.detect import Detections
from mvsum.tasks.features.colours import unit
from mvsum.tasks.tracking.scores import SLOW_FRAME_SECONDS

_PIECE_SECONDS = 6.0
"""What touches a subject for all of a shorter life is its head, bag or shadow, unless it walks upright."""
_SIDE_SECONDS = 2.0
"""Looks are compared over at least this long on either side of a change."""


def is_apart(found: Detections, rows: np.ndarray, known: list[np.ndarray]) -> bool:
    """Whether a chain is more than where `known` subjects were hidden, or a small piece of one."""
    times, boxes, explained = found.time[rows], found.box[rows], np.zeros(len(rows), bool)
    width, height = np.median(sides(boxes), axis=0)
    walks = width < 0.6 * height and np.ptp(centres(boxes), axis=0).max() > 0.3 * height
    seconds = times[-1] - times[0]
    walks = walks and found.seconds[rows].sum() > 0.6 * seconds
    for other in known:
        if found.time[other[0]] <= times[-1] and found.time[other[-1]] >= times[0]:
            there = at_times(times, found.time[other], found.box[other])
            full = np.quantile(sides(found.box[other]), 0.8, axis=0)
            # A speck may lie anywhere on a subject of which only another part shows.
            is_speck = seconds < _PIECE_SECONDS and width * height < min(0.1 * full.prod(), 300)
            near = containment(
                boxes, grown(there, full.max() if is_speck else 0.1 * sides(there).max(axis=1))
            )
            is_figure = walks and height > 0.5 * full[1]
            if (
                seconds < _PIECE_SECONDS
                and not is_figure
                and (near > 0.1).mean() > max(0.5, 0.8 * np.isfinite(near).mean())
            ):
                return False
            explained |= (near > 0.5) & (
                ~np.isin(times, found.time[other]) | (areas(boxes) < 0.4 * areas(there))
            )
    own = found.seconds[rows][~explained].sum()
    return not explained.any() or bool(
        own >= rules.BRIEFEST_SECONDS and 1 - explained.mean() > rules.OWN_SHARE
    )


def take_turns(found: Detections, one: np.ndarray, other: np.ndarray) -> bool:
    """Whether two tracks go one way, each seen where the other is not."""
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
        and (shares > 0.4).mean() > 0.75
        and len(np.intersect1d(found.time[one], found.time[other])) < 0.25 * len(shares)
    )


def carries(found: Detections, body: np.ndarray, speck: np.ndarray) -> bool:
    """Whether a faint `body` is always at a bright `speck`, as someone at night is at their torch."""
    if not np.median(found.area[speck]) < min(150, np.median(found.area[body]) / 2):
        return False
    boxes, there = found.box[body], at_times(found.time[body], found.time[speck], found.box[speck])
    return bool((containment(grown(boxes, 0.3 * sides(boxes).max(axis=1)), there) > 0.1).mean() > 0.7)


def one_a_frame(found: Detections, chains: list[np.ndarray]) -> np.ndarray:
    rows = np.concatenate(chains)
    rows = rows[np.lexsort((-found.area[rows], found.time[rows]))]
    return rows[np.diff(found.time[rows], prepend=-np.inf) > 0]


def in_turn(found: Detections, rows: np.ndarray, met: np.ndarray) -> list[np.ndarray]:
    """Cut a track where its looks change at once and for good: it has passed from one subject to another.

    That can happen only at the detections where it `met` someone, in the picture or at its edge.
    """
    times = found.time[rows]
    cuts = np.flatnonzero(
        (times - times[0] >= _SIDE_SECONDS) & (times[-1] - times >= _SIDE_SECONDS) & met[rows]
    )
    # A speck takes the colours around it, and each photo those of its own light.
    if (
        not len(cuts)
        or np.median(found.area[rows]) < 300
        or np.median(found.seconds[rows]) > SLOW_FRAME_SECONDS
    ):
        return [rows]
    total = np.cumsum(unit(found.looks[rows]) * found.area[rows, None], axis=0)
    total = np.vstack([np.zeros_like(total[:1]), total])
    first, last = np.searchsorted(times, [times[cuts - 1] - 4, times[cuts] + 4])
    change = np.minimum(
        *(
            np.linalg.norm(unit(total[cuts] - before) - unit(after - total[cuts]), axis=1)
            for before, after in ((total[first], total[last]), (total[0], total[-1]))
        )
    )
    if change.max() < rules.OTHER_LOOKS:
        return [rows]
    return [piece for part in np.split(rows, [cuts[change.argmax()]]) for piece in in_turn(found, part, met)]


def in_file(found: Detections, rows: np.ndarray) -> list[np.ndarray]:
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
    return [piece for piece in np.split(rows, cuts) if found.seconds[piece].sum() > 0.4]
