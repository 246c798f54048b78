"""Whether two cameras see the same subjects and, if they do, which of their tracks are one."""

from dataclasses import dataclass

import numpy as np

from mvsum.tasks import rules
from mvsum.tasks.association.coincidences import SHARES, TIMING_SIGMA, Pairs, chance_seconds, near_pairs
from mvsum.tasks.solvers.proximity import slh
from mvsum.tasks.tables import take
from mvsum.tasks.tracking.tables import Tracks

_CHANCE_LAGS = (-53.0, -37.0, -23.0, 23.0, 37.0, 53.0)
_IN_STEP_SHARES = np.array([0.05, 0.5, 0.9])
"""How often two views of a subject begin and end together: seldom if the cameras overlap in part."""


@dataclass(frozen=True)
class Coincidences:
    """The tracks that two cameras see at once."""

    pairs: Pairs
    odds: np.ndarray
    """That each pair is one subject, if the cameras overlap."""
    evidence: float
    """Nats that they do, beyond the most that other lags give by chance."""


def coincide(one: Tracks, other: Tracks, zeros: np.ndarray) -> Coincidences:
    """Times are on the shared timeline. Recordings begin at `zeros`, where tracks start together anyway."""
    pairs, between = near_pairs(one, other, max(_CHANCE_LAGS)), chance_seconds(one, other)
    fewer = (
        (pairs.one, len(one.start)) if len(one.start) <= len(other.start) else (pairs.other, len(other.start))
    )
    lengths = (one.end - one.start)[pairs.one], (other.end - other.start)[pairs.other]
    is_cut = (one.start - zeros[one.camera] < 0.5)[pairs.one] | (other.start - zeros[other.camera] < 0.5)[
        pairs.other
    ]

    def weigh(lag: float) -> tuple[float, np.ndarray, np.ndarray]:
        miss = np.abs(pairs.lag - lag)
        shared = np.clip((pairs.length - miss + 0.5) / (np.minimum(*lengths) + 0.5), 0, 1)
        loose = shared * between / np.maximum(np.maximum(*lengths), np.minimum(between, 2 * pairs.length))
        tight = between * pairs.as_long * np.exp(-0.5 * np.square(miss / TIMING_SIGMA)) / (2.5 * TIMING_SIGMA)
        tight = np.where(is_cut, loose, tight)
        timing = np.outer(1 - _IN_STEP_SHARES, loose) + np.outer(_IN_STEP_SHARES, tight)
        ratios = pairs.alike * timing
        totals = np.array([np.bincount(fewer[0], own, fewer[1]) for own in ratios])
        nats = np.log1p(SHARES[:, None, None] * (totals - 1)).sum(axis=2)
        share, in_step = np.unravel_index(nats.argmax(), nats.shape)
        # People arrive together far more often than by chance, so timing alone makes no two of them one.
        odds = pairs.alike * np.minimum(
            timing[in_step] * min(SHARES[share] / (1 - SHARES[share]), 1), rules.TIMING_ODDS
        )
        return float(np.logaddexp.reduce(nats, axis=None) - np.log(nats.size)), odds, shared > 0

    evidence, odds, at_once = weigh(0)
    by_chance = max(0, *(weigh(lag)[0] for lag in _CHANCE_LAGS))
    return Coincidences(take(pairs, at_once), odds[at_once], evidence - by_chance)


def pair_off(one: Tracks, other: Tracks, pairs: Pairs, odds: np.ndarray, use_slh: bool = True) -> np.ndarray:
    """How strongly each pair is one subject, from 0 to 1.

    At each moment SLH lets the tracks in view compete, so that none is paired with two at once, though one
    may be with several fragments in turn. The proximity keeps a doubtful pair weaker than a sure one.
    """
    near = odds / (1 + odds)
    rivals = np.flatnonzero(near > 0.05)
    if not use_slh or not len(rivals):
        return near
    i, j = pairs.one[rivals], pairs.other[rivals]
    start, end = np.maximum(one.start[i], other.start[j]), np.minimum(one.end[i], other.end[j])
    start, end = np.minimum(start, end) - 0.05, np.maximum(start, end) + 0.05
    edges, paired = np.unique([start, end]), np.zeros(len(near))
    begun, current = np.argsort(start, kind="stable").tolist()[::-1], np.zeros(0, np.intp)
    for low, high in zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True):
        while begun and start[begun[-1]] <= low:
            current = np.append(current, begun.pop())
        current = current[end[current] > low]
        share = np.ones(len(current))
        if len(current) > 1:
            rows, columns = (np.unique(side[current], return_inverse=True)[1] for side in (i, j))
            block = np.zeros((rows.max() + 1, columns.max() + 1))
            block[rows, columns] = np.sqrt(odds[rivals[current]])
            share = np.square(slh(block)[rows, columns])
        paired[rivals[current]] += share * (high - low) / (end - start)[current]
    return paired * near
