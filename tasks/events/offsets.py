"""Which cameras overlap, and how far their clocks disagree, from the presences that they share."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Annotated

import msgspec
import numpy as np

from mvsum.tasks.events.appearance import unlikeness
from mvsum.tasks.events.sightings import Kind, Sightings
from mvsum.tasks.solvers.proximity import gaussian
from mvsum.tasks.tables import concatenate, take

LAG_STEP_SECONDS = 0.1
TIMING_SIGMA = 0.65
LENGTH_SIGMA = 0.9
"""Seconds by which the middles, and the lengths, of two views of one presence differ."""
SHARES = np.array([0.05, 0.15, 0.4, 0.8])
"""How many of one camera's presences another may see too."""
SKEW_EVIDENCE = 7.0
OVERLAP_EVIDENCE = 1.0
"""In nats: for a lag against none, and for lengths that agree against lengths that are independent."""
PROVEN_RELIEF = 2.5
"""Less is asked of both once some clock in the network has been shown to be wrong."""
FEWEST_MOMENTS = 3
USUAL_SHARE = 0.3
WALK_SHARE = 0.8
LONG_STAY_SECONDS = 15.0
SMALLEST_SKEW_SECONDS = 1.5
MATCH_SECONDS = 3.0
CHANCE_LAGS = (-53.0, -37.0, -23.0, 23.0, 37.0, 53.0)


@dataclass(frozen=True)
class OffsetSettings:
    max_seconds: Annotated[
        float, msgspec.Meta(ge=0, le=600, description="The largest clock offset sought; 0 turns this off.")
    ] = 60.0


@dataclass(frozen=True)
class Alignment:
    offsets: np.ndarray
    """Seconds to add to each camera's times."""
    overlap: np.ndarray
    """(K, K, 2). The chance that look-alikes seen at once by two cameras are more than a coincidence, and
    how well other shared presences attest that the two overlap, both from 0 to 1."""


@dataclass(frozen=True)
class _Pairs:
    """Presences of two cameras that are near enough in time to be one."""

    time: np.ndarray
    """The middle of the first camera's presence."""
    lag: np.ndarray
    length: np.ndarray
    alike: np.ndarray
    """Likelihood ratios, for one presence against two, of their looks,"""
    as_long: np.ndarray
    """and of their lengths."""
    best_alike: np.ndarray
    """What `alike` would be if they looked the same, which without colour is little."""


@dataclass(frozen=True)
class _Link:
    """Two cameras of different groups. Moving the later group by x puts them at `lag + sign * x`."""

    pairs: _Pairs
    evidence: np.ndarray
    lag: float
    sign: int
    most: int
    """The presences of the camera that has more."""

    def matches(self, shift: float) -> _Pairs:
        """The pairs that look alike and coincide after that move, with their times after it."""
        coincide = np.abs(self.pairs.lag - self.lag - self.sign * shift) < 4 * TIMING_SIGMA
        found = take(self.pairs, coincide & (self.pairs.alike > 0.5))
        return replace(found, time=found.time + shift * (self.sign > 0))


def align(sightings: Sightings, given: np.ndarray, settings: OffsetSettings) -> Alignment:
    """`sightings` are on the shared timeline. Cameras whose offset is `given` are not moved."""
    presences = take(sightings, sightings.kind == Kind.PRESENCE)
    views = [take(presences, presences.camera == camera) for camera in range(len(given))]
    links = list(combinations([camera for camera, view in enumerate(views) if len(view.start)], 2))
    offsets = np.zeros(len(given))
    if settings.max_seconds:
        reach = round((settings.max_seconds + 2) / LAG_STEP_SECONDS)
        lags = np.arange(-reach, reach + 1) * LAG_STEP_SECONDS
        pairs, evidence = {}, {}
        for a, b in links:
            near = _near_pairs(views[a], views[b], 0, lags[-1] + 4 * TIMING_SIGMA)
            # Most cameras are unrelated, and keeping their pairs too would take memory quadratic in cameras.
            if (curve := _evidence(near, views[a], views[b], lags)).max() > 0:
                pairs[a, b], evidence[a, b] = near, curve
        offsets = _merge_clocks(pairs, evidence, lags, given, [len(view.start) for view in views])

    overlap = np.ones((len(given), len(given), 2))
    for a, b in links:
        overlap[a, b] = overlap[b, a] = _overlap(views[a], views[b], offsets[a] - offsets[b])
    return Alignment(offsets, overlap)


def _overlap(one: Sightings, other: Sightings, lag: float) -> np.ndarray:
    """An entry of `Alignment.overlap`, for two cameras that are in step at `lag`."""
    pairs = _near_pairs(one, other, lag, max(CHANCE_LAGS) + MATCH_SECONDS)
    # Where colour is unknown, equal lengths stand in for it.
    agrees = np.minimum(2 * pairs.alike / pairs.best_alike, 1) * np.where(
        pairs.best_alike > 1, 1, np.minimum(pairs.as_long, 1)
    )
    seen, *by_chance = (agrees @ (np.abs(pairs.lag - lag - by) < MATCH_SECONDS) for by in (0, *CHANCE_LAGS))
    excess = seen - 1.5 * np.mean(by_chance)
    # One match, the one in question, attests nothing; with few presences, overlap is presumed.
    share = (max(0, excess - 0.5) + USUAL_SHARE) / min(len(one.start), len(other.start))
    return np.clip([(excess + 1) / (seen + 1), share / USUAL_SHARE], 0, 1)


def _near_pairs(one: Sightings, other: Sightings, lag: float, reach_seconds: float) -> _Pairs:
    other = take(other, np.argsort(other.start + other.end))
    middles, other_middles = (one.start + one.end) / 2, (other.start + other.end) / 2
    low, high = np.searchsorted(other_middles - lag, [middles - reach_seconds, middles + reach_seconds])
    i = np.repeat(np.arange(len(low)), high - low)
    j = np.arange(len(i)) - np.repeat(np.cumsum(high - low) - high, high - low)
    monochrome = one.monochrome[i] | other.monochrome[j]
    distance = unlikeness(one.colours[i], other.colours[j], monochrome)
    lengths, other_lengths = one.end - one.start, other.end - other.start
    # What the lengths' agreement is worth depends on how much lengths vary at all.
    quartiles = np.percentile(np.concatenate([lengths, other_lengths]), [16, 84])
    spread = max(LENGTH_SIGMA, np.diff(quartiles)[0] / np.sqrt(2))
    gap = lengths[i] - other_lengths[j]
    as_long = spread / LENGTH_SIGMA * np.exp(-0.5 * np.square(gap) * (LENGTH_SIGMA**-2 - spread**-2))
    best_alike = np.where(monochrome, 1.0, 4.0)
    return _Pairs(
        time=middles[i],
        lag=other_middles[j] - middles[i],
        length=(lengths[i] + other_lengths[j]) / 2,
        alike=best_alike * gaussian(distance, 1),
        best_alike=best_alike,
        as_long=0.1 + 0.9 * as_long,
    )


def _evidence(pairs: _Pairs, one: Sightings, other: Sightings, lags: np.ndarray) -> np.ndarray:
    """For each lag, the log likelihood ratio of "they overlap at this lag" against "they are unrelated"."""
    fewer, more = sorted([len(one.start), len(other.start)])
    seconds = max(one.end.max(), other.end.max()) - min(one.start.min(), other.start.min())
    ratio = pairs.alike * pairs.as_long * seconds / more / (TIMING_SIGMA * np.sqrt(2 * np.pi))
    useful = ratio > 0.2
    reach = round(4 * TIMING_SIGMA / LAG_STEP_SECONDS)
    bins = np.rint((pairs.lag[useful, None] - lags[0]) / LAG_STEP_SECONDS).astype(int)
    bins = bins + np.arange(-reach, reach + 1)
    inside = (bins >= 0) & (bins < len(lags))
    miss = lags[0] + bins * LAG_STEP_SECONDS - pairs.lag[useful, None]
    ratios = (ratio[useful, None] * np.exp(-0.5 * np.square(miss / TIMING_SIGMA)))[inside]
    curves = [
        np.bincount(bins[inside], np.log1p(share / (1 - share) * ratios), len(lags))
        + fewer * np.log1p(-share)
        for share in SHARES
    ]
    # The last alternative is that these two share nothing, which says nothing about their clocks.
    return np.logaddexp.reduce([*curves, np.zeros(len(lags))]) - np.log(len(SHARES) + 1)


def _merge_clocks(
    pairs: dict[tuple[int, int], _Pairs],
    evidence: dict[tuple[int, int], np.ndarray],
    lags: np.ndarray,
    given: np.ndarray,
    counts: list[int],
) -> np.ndarray:
    """Join groups of cameras, best evidence first, so that a camera is weighed against a whole group."""
    offsets, group = np.zeros(len(given)), np.arange(len(given))
    group[given] = np.argmax(given)
    is_skewed = np.zeros(len(given), bool)
    while True:
        between: dict[tuple[int, int], list[_Link]] = {}
        for (a, b), curve in evidence.items():
            if group[a] != group[b]:
                near = replace(pairs[a, b], time=pairs[a, b].time + offsets[a])
                sign = 1 if group[a] > group[b] else -1
                link = _Link(near, curve, offsets[a] - offsets[b], sign, max(counts[a], counts[b]))
                between.setdefault((min(group[a], group[b]), max(group[a], group[b])), []).append(link)
        relief = PROVEN_RELIEF * is_skewed.any()
        options = [
            (*move, *groups) for groups, links in between.items() if (move := _best_move(links, lags, relief))
        ]
        if not options:
            break
        _, shift, kept, moved = max(options)
        offsets[group == moved] += shift
        group[group == moved] = kept
        is_skewed[group == kept] = is_skewed[group == kept].any() or abs(shift) >= SMALLEST_SKEW_SECONDS

    for members in (group == label for label in np.unique(group)):
        own = offsets[members]
        own -= offsets[members & given][0] if given[members].any() else np.sort(own)[(len(own) - 1) // 2]
        offsets[members] = np.where(is_skewed[members] & (np.abs(own) > TIMING_SIGMA), own.round(1), 0)
    return offsets


def _best_move(links: list[_Link], lags: np.ndarray, relief: float) -> tuple[float, float] | None:
    """The evidence and the shift with which one group would join another, if there is enough."""
    curve = np.sum([np.interp(own.lag + own.sign * lags, lags, own.evidence, 0, 0) for own in links], 0)
    peak = np.argmax(curve)
    in_step = np.argmax(np.where(np.abs(lags) < SMALLEST_SKEW_SECONDS, curve, -np.inf))
    gain = curve[peak] - max(0, curve[in_step])
    if gain >= SKEW_EVIDENCE - relief:
        matches = [link.matches(lags[peak]) for link in links]
        times = np.sort(concatenate(matches).time)
        moments = np.count_nonzero(np.diff(times, prepend=-np.inf) > MATCH_SECONDS)
        # One coincidence between two groups shows in every pair of their cameras that saw it.
        if (
            moments >= FEWEST_MOMENTS
            and gain * moments / len(times) >= SKEW_EVIDENCE - relief
            and _overlap_evidence(matches, sum(link.most for link in links)) >= OVERLAP_EVIDENCE - relief
        ):
            return curve[peak], lags[peak]
    return (curve[in_step], lags[in_step]) if curve[in_step] > SKEW_EVIDENCE / 2 else None


def _overlap_evidence(matches: list[_Pairs], most: int) -> float:
    """Nats for matches at one lag being simultaneous views, and not a walk from one camera to the next.

    Simultaneous views of a presence are about equally long. On a walk the lengths are independent, or
    follow the walker's pace, and then so does the lag. If nearly all of the `most` possible presences
    match, each over before its match begins, a steady walk explains them as well as a clock does, unless
    someone lingered as long in both.
    """
    kept = [pairs for pairs in matches if len(pairs.lag)]
    lag = np.concatenate([np.abs(pairs.lag) - np.abs(pairs.lag).mean() for pairs in kept])
    length = np.concatenate([pairs.length - pairs.length.mean() for pairs in kept])
    every = concatenate(kept)
    follows_pace = np.square(lag - length).sum() < 0.6 * np.square(lag).sum()
    lingered = (every.length > max(LONG_STAY_SECONDS, 2 * np.median(every.length))) & (every.as_long > 0.5)
    in_turn = len(every.lag) >= WALK_SHARE * most and np.median(np.abs(every.lag) - every.length) > 0
    if follows_pace or (in_turn and not lingered.any()):
        return -np.inf
    return float(np.minimum(every.alike / 3, 1) @ np.log(every.as_long))
