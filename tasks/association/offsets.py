"""How far cameras' clocks disagree, from the subjects that they share."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated

import msgspec
import numpy as np

from mvsum.tasks.association.coincidences import SHARES, TIMING_SIGMA, Pairs, chance_seconds, near_pairs
from mvsum.tasks.association.neighbours import find_neighbours
from mvsum.tasks.tables import concatenate, take
from mvsum.tasks.tracking.tables import Tracks

LAG_STEP_SECONDS = 0.1
SKEW_EVIDENCE = 7.0
OVERLAP_EVIDENCE = 1.0
"""In nats: for a lag against none, and for lengths that agree against lengths that are independent."""
PROVEN_RELIEF = 2.5
"""Less is asked of both once some clock in the network has been shown to be wrong."""
FEWEST_MOMENTS = 3
WALK_SHARE = 0.8
LONG_STAY_SECONDS = 15.0
SMALLEST_SKEW_SECONDS = 1.5
MATCH_SECONDS = 3.0


@dataclass(frozen=True)
class OffsetSettings:
    max_seconds: Annotated[
        float, msgspec.Meta(ge=0, le=600, description="The largest clock offset sought; 0 turns this off.")
    ] = 60.0


@dataclass(frozen=True)
class _Link:
    """Two cameras of different groups. Moving the later group by x puts them at `lag + sign * x`."""

    pairs: Pairs
    evidence: np.ndarray
    lag: float
    sign: int
    most: int
    """The tracks of the camera that has more."""

    def matches(self, shift: float) -> Pairs:
        """The pairs that look alike and coincide after that move, with their times after it."""
        coincide = np.abs(self.pairs.lag - self.lag - self.sign * shift) < 4 * TIMING_SIGMA
        found = take(self.pairs, coincide & (self.pairs.alike > 0.5))
        return replace(found, time=found.time + shift * (self.sign > 0))


def find_offsets(
    tracks: Tracks, given: np.ndarray, stated: Mapping[tuple[int, int], bool], settings: OffsetSettings
) -> np.ndarray:
    """Seconds to add to each camera's times on the shared timeline; none where the offset is `given`."""
    if not settings.max_seconds:
        return np.zeros(len(given))
    views = [take(tracks, tracks.camera == camera) for camera in range(len(given))]
    reach = round((settings.max_seconds + 2) / LAG_STEP_SECONDS)
    lags = np.arange(-reach, reach + 1) * LAG_STEP_SECONDS
    pairs, evidence = {}, {}
    for a, b in find_neighbours(tracks, stated, settings.max_seconds):
        near = near_pairs(views[a], views[b], lags[-1])
        # Most cameras are unrelated, and keeping their pairs too would take memory quadratic in cameras.
        if (curve := _evidence(near, views[a], views[b], lags)).max() > 0:
            pairs[a, b], evidence[a, b] = near, curve
    return _merge_clocks(pairs, evidence, lags, given, [len(view.start) for view in views])


def _evidence(pairs: Pairs, one: Tracks, other: Tracks, lags: np.ndarray) -> np.ndarray:
    """For each lag, the log likelihood ratio of "they overlap at this lag" against "they are unrelated"."""
    fewer = min(len(one.start), len(other.start))
    ratio = pairs.alike * pairs.as_long * chance_seconds(one, other) / (TIMING_SIGMA * np.sqrt(2 * np.pi))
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
    pairs: dict[tuple[int, int], Pairs],
    evidence: dict[tuple[int, int], np.ndarray],
    lags: np.ndarray,
    given: np.ndarray,
    counts: list[int],
) -> np.ndarray:
    """Join groups of cameras, best evidence first, so that a camera is weighed against a whole group."""
    offsets, group = np.zeros(len(given)), np.arange(len(given))
    group[given] = np.argmax(given)
    is_skewed = np.zeros(len(given), bool)
    moves: dict[tuple[int, int], tuple[float, float] | None] = {}
    while True:
        between: dict[tuple[int, int], list[_Link]] = {}
        labels = group.tolist()
        for (a, b), curve in evidence.items():
            groups = min(labels[a], labels[b]), max(labels[a], labels[b])
            if labels[a] != labels[b] and groups not in moves:
                near = replace(pairs[a, b], time=pairs[a, b].time + offsets[a])
                sign = 1 if labels[a] > labels[b] else -1
                link = _Link(near, curve, offsets[a] - offsets[b], sign, max(counts[a], counts[b]))
                between.setdefault(groups, []).append(link)
        was_skewed = is_skewed.any()
        moves |= {
            groups: _best_move(links, lags, PROVEN_RELIEF * was_skewed) for groups, links in between.items()
        }
        options = [(*move, *groups) for groups, move in moves.items() if move]
        if not options:
            break
        _, shift, kept, moved = max(options)
        offsets[group == moved] += shift
        group[group == moved] = kept
        is_skewed[group == kept] = is_skewed[group == kept].any() or abs(shift) >= SMALLEST_SKEW_SECONDS
        moves = {
            g: m for g, m in moves.items() if not {kept, moved} & set(g) and is_skewed.any() == was_skewed
        }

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
            and _is_sharp(links, lags[peak])
            and _overlap_evidence(matches, sum(link.most for link in links)) >= OVERLAP_EVIDENCE - relief
        ):
            return curve[peak], lags[peak]
    return (curve[in_step], lags[in_step]) if curve[in_step] > SKEW_EVIDENCE / 2 else None


def _is_sharp(links: list[_Link], shift: float) -> bool:
    """Whether look-alikes coincide at that one lag. Walks between cameras vary in length and go both ways."""
    miss = np.concatenate([(link.pairs.lag - link.lag) * link.sign - shift for link in links])
    alike = np.concatenate([link.pairs.alike for link in links]) > 3
    counts = np.histogram(miss[alike], np.arange(-62, 63, 4))[0]
    others = np.delete(counts, len(counts) // 2)
    return bool(np.sort(others - np.median(others))[-2:].sum() < 2 + 0.25 * counts[len(counts) // 2])


def _overlap_evidence(matches: list[Pairs], most: int) -> float:
    """Nats for matches at one lag being simultaneous views, and not a walk from one camera to the next.

    Simultaneous views of a subject are about equally long. On a walk the lengths are independent, or
    follow the walker's pace, and then so does the lag. If nearly all of the `most` possible tracks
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
