"""Rejoin a view's fragments by their Gaussian proximity (equation 1) in looks, size, place and velocity."""

from collections.abc import Callable

import numpy as np

from mvsum.tasks import rules
from mvsum.tasks.boxes import areas, centres, containment, grown, intersections, on_edge, sides
from mvsum.tasks.features.colours import unit
from mvsum.tasks.tables import pairs_within
from mvsum.tasks.tracking.fragments import LASTING_SECONDS, Fragments, bodies, merge, outermost

_OVERLAP_SECONDS = 3.0
_PLACE, _DRIFT, _GROWTH, _TURN = 0.35, 0.55, 0.45, 0.45
"""σ of the place in bodies, and its growth with the way unseen; of log area; and of the turn."""
_COAST_SECONDS = 1.5
"""A velocity predicts about this far ahead."""

Pairs = tuple[np.ndarray, np.ndarray]


def are_groups(parts: Fragments) -> np.ndarray:
    """Which fragments are several figures in one blob: two ran in as it began, or came out as it ended."""
    is_group = np.zeros(len(parts.time), bool)
    for end, (low, high) in enumerate([(-0.8, -1e-6), (1e-6, 0.8)]):
        i, j = pairs_within(parts.time[:, end], parts.time[:, 1 - end], low, high)
        whole, part, share = (
            parts.box[i, end],
            parts.box[j, 1 - end],
            parts.area[j, 1 - end] / parts.area[i, end],
        )
        member = (parts.seconds[j] >= LASTING_SECONDS) & (intersections(whole, part) > 0.4 * areas(part))
        member &= (share > rules.GROUP_PART) & (share < 0.9) & (sides(part)[:, 1] > 0.55 * sides(whole)[:, 1])
        # Brief blobs that are no figures are the pieces of one subject.
        member &= (sides(part)[:, 0] < 0.6 * sides(part)[:, 1]) | (parts.seconds[j] >= 2)
        is_group |= np.bincount(i[member], minlength=len(is_group)) >= 2
    return is_group


def join(
    parts: Fragments, size: tuple[int, int], are_subjects: bool, allowed: Callable[..., np.ndarray]
) -> np.ndarray:
    """The chain of each fragment. The surest joins come first, since each improves what the next go by.

    `allowed` says which pairs of fragments may join, given the rows of the earlier and of the later.
    """
    chain, chains = np.arange(len(parts.time)), parts
    for bar in (4.5, 3, 1.5, 0, 0):
        ends = outermost(parts, chain)
        a, b = _candidates(chains, size, are_subjects)
        a, b = np.array([a, b])[:, allowed(ends[a, 1], ends[b, 0])]
        score = (
            rules.JOIN_NATS
            + rules.SURE_JOIN_NATS * are_subjects
            + log_proximity(chains, a, b, size, are_subjects)
        )
        favour = 0.5 * np.log(np.minimum(chains.seconds[a], chains.seconds[b]))
        best = np.flatnonzero(score > bar)
        best = best[np.argsort(-(score + favour)[best], kind="stable")]
        merged = link(len(chains.time), a[best], b[best])
        chain, chains = merged[chain], merge(chains, merged)
    return chain


def link(count: int, earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
    """Number the chains that these links make, taken in turn while each end is free."""
    before, taken = np.arange(count), set()
    for a, b in zip(earlier.tolist(), later.tolist(), strict=True):
        if a not in taken and before[b] == b:
            before[b] = a
            taken.add(a)
    while not np.array_equal(before, before[before]):
        before = before[before]
    return np.unique(before, return_inverse=True)[1]


def _candidates(parts: Fragments, size: tuple[int, int], are_subjects: bool) -> Pairs:
    (starts, ends), lasting = parts.time.T, np.flatnonzero(parts.seconds >= LASTING_SECONDS)
    near = pairs_within(ends, starts, -_OVERLAP_SECONDS * are_subjects + 1e-6, 1.0)
    far = pairs_within(ends[lasting], starts[lasting], 1.0, rules.UNSEEN_SECONDS)
    a, b = (np.append(one, lasting[other]) for one, other in zip(near, far, strict=True))
    tail, head = parts.box[a, 1], parts.box[b, 0]
    possible = (
        (parts.recording[a, 1] == parts.recording[b, 0]) & (starts[b] > starts[a]) & (ends[b] > ends[a])
    )
    possible &= np.abs(centres(tail) - centres(head)).max(axis=1) < 8 * bodies(tail)
    # Both are seen at once only if they are parts of one subject, such as an animal's two ends.
    then = tail + np.tile(parts.velocity[a, 1], 2) * (starts[b] - ends[a])[:, None]
    is_end = (sides(tail)[:, 0] > 0.6 * sides(tail)[:, 1]) & (parts.area[a, 1] > 300) & ~on_edge(tail, size)
    touches = is_end & (containment(grown(then, 0.15 * bodies(tail)), head) > 0.1)
    possible &= (starts[b] > ends[a] - 0.5) | (containment(tail, head) > 0.3) | touches
    return a[possible], b[possible]


def log_proximity(
    parts: Fragments, a: np.ndarray, b: np.ndarray, size: tuple[int, int], are_subjects: bool
) -> np.ndarray:
    """How well each fragment `b` continues `a`, in nats: 0 at best."""
    gap = np.abs(parts.time[b, 0] - parts.time[a, 1])
    tail, head = parts.box[a, 1], parts.box[b, 0]
    body = np.maximum(bodies(tail), bodies(head))[:, None]
    leaves, enters = on_edge(tail, size), on_edge(head, size)
    stays = ~(leaves & enters)  # one who steps out of the picture turns round unseen
    going, coming = parts.velocity[a, 1] / body, parts.velocity[b, 0] / body
    # Unseen, it may have slowed, or have gone steadily on behind something.
    leap, velocity = (centres(head) - centres(tail)) / body, (going + coming) / 2 * stays[:, None]
    coasts = _COAST_SECONDS * gap / (gap + _COAST_SECONDS), np.minimum(parts.time[b, 0] - parts.time[a, 1], 4)
    miss = np.minimum(*(np.square(leap - velocity * coast[:, None]).sum(axis=1) for coast in coasts))
    pace = (np.linalg.norm(going, axis=1) + np.linalg.norm(coming, axis=1)) / 2
    # One frame of a time lapse shows no velocity, and its subject may have any.
    is_lone = (parts.time[:, 0] == parts.time[:, 1]) & (parts.seconds >= LASTING_SECONDS)
    pace[is_lone[a] | is_lone[b]] = 5
    spread = (
        _PLACE
        + _DRIFT * np.minimum(gap, 4) * (0.3 + np.minimum(pace, 2 + 3 * (is_lone[a] | is_lone[b]))) * stays
    )
    looks = unit(parts.looks)
    unlike = 2 - np.vecdot(looks[a], looks[b]) - np.vecdot(parts.near_looks[a, 1], parts.near_looks[b, 0])
    pixels = np.minimum(parts.area[a, 1], parts.area[b, 0])  # a speck takes the colours around it
    growth = np.log((parts.area[a, 1] + 40) / (parts.area[b, 0] + 40)) / _GROWTH / (1 + (leaves | enters))
    # The picture's edge cuts whoever leaves or enters to any size, so there the usual sizes count.
    usual = np.linalg.norm(parts.looks, axis=1) / parts.seconds
    growth = np.where(stays | (gap < 0.7), growth, 2 * np.log(usual[a] / usual[b]) / _GROWTH)
    # A subject of which only a part shows against the background changes its looks and size, but goes on.
    goes_on = (
        are_subjects & (gap < 0.7) & (containment(tail + np.tile(going * body * gap[:, None], 2), head) > 0.5)
    )
    squares = (
        miss / spread**2
        + 1.5 * np.log(spread / _PLACE)
        + np.square(going - coming).sum(axis=1) / (_TURN * (1 + pace) * (1 + gap)) ** 2 * stays
        + (np.square(growth) + unlike / rules.SAME_LOOKS**2 * pixels / (pixels + 40))
        * np.where(goes_on, 0.3, 1)
    )
    # The more others are about, the sooner a newcomer is the better explanation.
    movers = np.sort(parts.time[(parts.travel > 1) & (parts.seconds > LASTING_SECONDS), 0])
    crowd = np.diff(np.searchsorted(movers, parts.time[b, :1] + [-30, 30]))[:, 0]
    waiting = np.log1p(2 * gap) * (0.5 + 0.4 * np.log1p(crowd))
    # To get far unseen takes something to hide behind, which is mostly those others.
    unseen = np.minimum(np.linalg.norm(leap, axis=1), gap / 2).clip(1, 5) - 1
    waiting += 1.2 * unseen / np.maximum(crowd - 1, 1)
    return -squares / 2 - waiting - rules.EDGE_NATS * (leaves | enters) * np.clip(gap - 0.7, 0, 2)
