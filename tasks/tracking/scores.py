"""How surely each chain of detections is a subject, by what it does over time."""

import numpy as np

from mvsum.tasks import rules
from mvsum.tasks.boxes import sides
from mvsum.tasks.detection.detect import Detections
from mvsum.tasks.tables import runs
from mvsum.tasks.tracking.fragments import Fragments

SLOW_FRAME_SECONDS = 0.7
"""Frames further apart, as in photos and time lapses, show no motion."""
_SMALL_PIXELS = 300
"""The area of a large raindrop, wave or bunch of leaves."""


def score_chains(
    found: Detections,
    tracklet: np.ndarray,
    parts: Fragments,
    chain: np.ndarray,
    chains: Fragments,
    triggered: dict[int, float],
) -> np.ndarray:
    """Each test gives a chain a ratio that is 1 at its threshold. The least of them makes its score."""
    label, count = chain[tracklet], len(chains.time)

    def mean(values: np.ndarray, weights: np.ndarray = found.area * (found.motion + 0.03)) -> np.ndarray:
        """Over each chain, and mostly over the frames in which it is large and moves."""
        return np.bincount(label, values * weights, count) / np.bincount(label, weights, count)

    longest = np.zeros(count)
    np.maximum.at(longest, chain, parts.seconds)
    width, height = sides(found.box).T
    idle = (parts.travel < 1)[tracklet]
    clutter = mean(_clutter(found, idle))
    unrest = (
        1 / mean(1 / (found.unrest + 0.1)) - 0.1
    )  # one who sat is astir in that place, and then leaves it
    # A crowd is its own clutter and unrest, but of larger things than drops and leaves.
    smallness = np.minimum(_SMALL_PIXELS / np.exp(mean(np.log(found.area + 1), found.seconds)), 2.5)
    needed = rules.TRAVEL * (1 + np.minimum(smallness, 1)) + 1e-9
    # Drops on a lens slide straight down, so fewer of them make that way suspect.
    allowance = np.where(chains.moved[:, 1] > 3 * np.abs(chains.moved[:, 0]), 2, 4)
    needed += rules.CLUTTER_TRAVEL * np.maximum(clutter - allowance, 0) ** 2 * np.clip(smallness, 0.15, 1.5)
    astir = np.minimum(rules.UNREST_TRAVEL * unrest**2 * smallness, 7)
    # Where much is astir, glimpses line up by chance, the more so the longer the gaps between them.
    astir *= np.maximum(np.ptp(chains.time, axis=1) / chains.seconds, 1)
    # A road is always astir too, but what keeps to one way for seconds is no wave.
    steady = np.zeros(count)
    np.maximum.at(steady, chain, np.linalg.norm(parts.moved[:, :2], axis=1) * (parts.seconds >= 2))
    goes = np.maximum(np.minimum(chains.travel, 10) / (needed + astir), steady / (needed + 1.5))
    # Frames that come seldom show no way, and an animal that set off a trap may graze through its clip.
    lengths = np.array([triggered.get(each, np.inf) for each in chains.recording[:, 0].tolist()])
    motion, is_slow = mean(found.motion, found.area), mean(found.seconds) > SLOW_FRAME_SECONDS
    alive = np.where(is_slow, motion / 0.3, (chains.seconds > 0.6 * lengths) * motion / 0.015)
    # What is large and stirs throughout a short clip is the visitor, however much unrest it makes.
    calm = np.maximum(
        np.where(is_slow, 0.45, 0.33) / (unrest + 0.01), np.minimum(mean(found.area) / 3000, motion / 0.15)
    )
    came = np.minimum.reduce([alive, calm, mean(found.strength) / 2, 2 / (1 + clutter)])
    came = np.where(is_slow | (len(triggered) > 1) | (mean(found.area) > 3000), came, 0)
    solid = np.minimum.reduce(
        [
            (mean(found.sharpness) / (rules.SHARP_OUTLINE + 1e-9)) ** 3,
            mean(~found.is_hole) / 0.4,
            (1 - mean(found.through)) / (1 - rules.SHOWS_THROUGH + 1e-9),
            mean(np.minimum(width, height)) / (rules.THINNEST_PIXELS + 1e-9),
            np.maximum(rules.FLATTEST / mean(width / height), mean(height) / 20),
            (mean(found.strength) * np.minimum(2 * mean(found.area / (width * height)), 1) / rules.FAINTEST)
            ** 3,
        ]
    )
    # Among a hundred drops, some seem to go on for a second.
    frame = np.unique(found.time, return_inverse=True)[1]
    lasts = longest / (
        rules.BRIEFEST_SECONDS * np.maximum(mean(np.bincount(frame, idle)[frame]) / 30, 1) + 1e-9
    )
    least = np.minimum.reduce([solid, np.maximum(goes, came), lasts**3])
    # In a crowd nobody is followed for long or far, and what has a figure like the others' is one of them.
    middles, (starts, ends) = chains.time.mean(axis=1), chains.time[least >= 1].T
    heights = np.where(
        (starts <= middles[:, None] + 1) & (ends >= middles[:, None] - 1), mean(height)[least >= 1], np.inf
    )
    is_peer = (
        (np.count_nonzero(heights < mean(height)[:, None] * 3, axis=1) >= rules.CROWD)
        & (mean(width / height) < 0.6)
        & (clutter < 5)
    )
    as_peer = np.minimum.reduce(
        [solid, chains.travel / (1.3 * rules.TRAVEL + 1e-9), lasts**3, np.full(count, 1.1)]
    )
    least = np.maximum(least, np.where(is_peer, as_peer, 0)).clip(0)
    return least / (1 + least)


def _clutter(found: Detections, idle: np.ndarray) -> np.ndarray:
    """For each detection, how many `idle` others in its frame are at least a quarter of its size."""
    counts = np.zeros(len(idle))
    for rows in runs(np.diff(found.time) > 0):
        others = np.sort(found.area[rows][idle[rows]])
        counts[rows] = len(others) - np.searchsorted(others, found.area[rows] / 4) - idle[rows]
    return counts
