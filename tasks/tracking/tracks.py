"""One camera's tracks, from those of its stretches."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from mvsum.tasks import rules
from mvsum.tasks.boxes import at_times, centres, containment, on_edge, sides
from mvsum.tasks.features.colours import LOOKS, unit
from mvsum.tasks.tables import concatenate, groups, pairs_within, take
from mvsum.tasks.tracking.fragments import Fragments, merge, reduce_chains
from mvsum.tasks.tracking.joining import join, link
from mvsum.tasks.tracking.sights import Sights
from mvsum.tasks.tracking.tables import SURE, Boxes, Tracks


def no_tracks() -> tuple[Tracks, Boxes]:
    whole, real, wide = np.zeros(0, np.int32), np.zeros(0), np.zeros((0, 4), np.float32)
    looks, small = np.zeros((0, LOOKS), np.uint8), real.astype(np.float32)
    tracks = Tracks(whole, real, real, real, wide, small, small, looks, whole > 0, wide[:, :2], *[small] * 4)
    return tracks, Boxes(whole, whole, real, real, wide, small)


def gather_tracks(
    stretches: Iterable[Sights], camera: int, size: tuple[int, int], scale: float, second: float
) -> tuple[Tracks, Boxes]:
    """Join tracks across the seams between stretches, and across a subject's rests.

    Frames of that `size` are the source's, shrunk by `scale`. The sights' times count `second`s.
    """
    found, facts, boxes, count = [], [], [], 0
    for number, sights in enumerate(own for own in stretches if len(own.time)):
        track = np.unique(sights.track, return_inverse=True)[1]
        found.append(reduce_chains(sights, track, size))
        for rows in groups(track):
            facts.append(
                (number, sights.score[rows[0]], sights.monochrome[rows].mean(), *sights.rests[rows[[0, -1]]])
            )
        span = sights.time * second, (sights.time + sights.seconds) * second
        boxes.append(
            Boxes(track + count, np.full(len(track), camera, np.int32), *span, sights.box, sights.quality)
        )
        count += len(found[-1].time)
    if not found:
        return no_tracks()
    parts, (stretch, score, monochrome, *rests) = concatenate(found), np.array(facts, float).T
    sure = score >= SURE
    chain = join(parts, size, True, lambda a, b: (stretch[a] != stretch[b]) & sure[a] & sure[b])
    chain = _across_rests(parts, chain, np.column_stack(rests).astype(bool) & sure[:, None], size)
    every = concatenate(boxes)
    every = replace(
        every, track=chain[every.track].astype(np.int32), quality=every.quality * np.float32(scale)
    )
    every, members = (
        one_a_frame(replace(every, box=every.box / np.tile(size, 2).astype(np.float32))),
        groups(chain),
    )
    score = np.array([score[rows].max() for rows in members])
    monochrome = np.array([monochrome[rows].mean() > 0.5 for rows in members])
    return tabulate(every, score, merge(parts, chain).looks, monochrome, size), every


def one_a_frame(boxes: Boxes) -> Boxes:
    """In order, with each track's best box where it has several in a frame."""
    boxes = take(boxes, np.lexsort((-boxes.quality, boxes.start, boxes.track)))
    return take(boxes, (np.diff(boxes.track, prepend=-1) > 0) | (np.diff(boxes.start, prepend=0) > 1e-6))


def tabulate(
    boxes: Boxes, score: np.ndarray, looks: np.ndarray, monochrome: np.ndarray, size: tuple[int, int]
) -> Tracks:
    """The tracks that these boxes make. `size` is that of the close frames."""
    own = groups(boxes.track)
    best = np.array([rows[boxes.quality[rows].argmax()] for rows in own])
    pixels = replace(boxes, box=(boxes.box * np.tile(size, 2)).round(3))
    ways = np.array([_way(take(pixels, rows), size) for rows in own], np.float32)
    return Tracks(
        camera=boxes.camera[best],
        start=boxes.start[[rows[0] for rows in own]],
        end=boxes.end[[rows[-1] for rows in own]],
        time=boxes.start[best],
        box=boxes.box[best],
        quality=boxes.quality[best],
        score=score.astype(np.float32),
        looks=(unit(looks) * 255 * 3**0.5).clip(0, 255).astype(np.uint8),
        monochrome=monochrome,
        heading=ways[:, :2],
        pace=ways[:, 2],
        straightness=ways[:, 3],
        height=ways[:, 4],
        foot=ways[:, 5],
    )


def _across_rests(
    parts: Fragments, chain: np.ndarray, rests: np.ndarray, size: tuple[int, int]
) -> np.ndarray:
    """Join each chain that ends at rest to the next that sets off from rest there, and looks like it."""
    chains = merge(parts, chain)
    rests = rests & (parts.time == chains.time[chain]) & ~on_edge(parts.box, size)
    stops, starts = np.flatnonzero(rests[:, 1]), np.flatnonzero(rests[:, 0])
    i, j = pairs_within(parts.time[stops, 1], parts.time[starts, 0], 0, rules.REST_SECONDS)
    a, b = stops[i], starts[j]
    same = (containment(parts.box[a, 1], parts.box[b, 0]) > 0.4) & (
        parts.recording[a, 1] == parts.recording[b, 0]
    )
    same &= np.linalg.norm(parts.near_looks[a, 1] - parts.near_looks[b, 0], axis=1) < 3 * rules.SAME_LOOKS
    soonest = np.flatnonzero(same)[np.argsort((parts.time[b, 0] - parts.time[a, 1])[same], kind="stable")]
    return link(len(chains.time), chain[a[soonest]], chain[b[soonest]])[chain]


def _way(own: Boxes, size: tuple[int, int]) -> tuple[float, ...]:
    """A track's heading, pace, straightness, height and foot, from its boxes in pixels."""
    whole = ~on_edge(own.box, size)
    own_heading = np.diff(centres(own.box[[0, -1]]), axis=0)[0] / size
    own = take(own, whole) if whole.sum() > 2 else own
    # Steps of a second leave out the sway of a gait.
    times = np.linspace(own.start[0], own.start[-1], 2 + int(own.start[-1] - own.start[0]))
    boxes = at_times(times, own.start, own.box)
    heights = sides(boxes)[:, 1]
    steps = np.diff(centres(boxes), axis=0) / ((heights[1:] + heights[:-1]) / 2)[:, None]
    lengths = np.linalg.norm(steps, axis=1)
    pace = np.quantile(lengths, 0.7) / max(times[1] - times[0], 1e-3)
    straightness = (np.linalg.norm(steps.sum(axis=0)) + 1) / (lengths.sum() + 1)
    return *own_heading, pace, straightness, np.median(heights) / size[1], np.median(boxes[:, 3]) / size[1]
