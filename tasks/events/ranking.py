"""Cut all sightings into windows, and merge the windows' representatives into one ranking."""

from dataclasses import dataclass

import numpy as np

from mvsum.tasks.events.representatives import Representatives
from mvsum.tasks.events.sightings import CANDIDATES, Kind, Sightings

WINDOW_SIGHTINGS = 80
CONTEXT_SIGHTINGS = 120
SCENES_PER_ROOT_SECOND = 2.0
"""Edited and hand-held video gets this many keyframes times the square root of its length."""


@dataclass(frozen=True)
class Order:
    """Candidates from first to last, as rows of `Sightings` and indices into their candidates."""

    sighting: np.ndarray
    candidate: np.ndarray
    item: np.ndarray
    is_event: np.ndarray


def windows(sightings: Sightings) -> list[tuple[np.ndarray, int]]:
    """Each window's rows, and how many of them, from the first, it decides. The rest are their context.

    Proximities between views vanish unless sightings overlap in time, so P is banded and its windows can
    be solved apart.
    """
    in_time = np.argsort(sightings.start, kind="stable")
    found = []
    for first in range(0, len(in_time), WINDOW_SIGHTINGS):
        own = in_time[first : first + WINDOW_SIGHTINGS]
        subjects = own[sightings.kind[own] != Kind.EMPTY]
        start, end = sightings.start[own[0]], sightings.end[subjects].max(initial=-np.inf)
        beside = (sightings.end >= start) & (sightings.start <= end) & (sightings.kind != Kind.EMPTY)
        beside[own] = False
        context = np.flatnonzero(beside)
        nearest = np.argsort(sightings.start[context], kind="stable")[:CONTEXT_SIGHTINGS]
        found.append((np.concatenate([own, context[nearest]]), len(own)))
    return found


def rank(sightings: Sightings, representatives: Representatives) -> Order:
    """Put every event first, by importance, and then ever less new frames.

    `representatives` has a row for each sighting. Two windows may name different leaders for an event
    at their seam, so leaders are followed until the groups close.
    """
    count, kind = len(sightings.start), sightings.kind
    group = _close_groups(representatives.leader)
    best_first = np.lexsort((-sightings.quality[:, 0], group))
    heads = best_first[np.unique(group[best_first], return_index=True)[1]]
    weight = np.zeros(count)
    np.maximum.at(weight, group, representatives.weight)
    head_weight = weight[group[heads]]
    heads = heads[np.argsort(-head_weight, kind="stable")]

    scenes = kind[heads] == Kind.SCENE
    scene_seconds = np.bincount(sightings.camera, (sightings.end - sightings.start) * (kind == Kind.SCENE))
    budget = np.ceil(SCENES_PER_ROOT_SECOND * np.sqrt(scene_seconds.sum()))
    is_event = (kind[heads] <= Kind.CROWD) | (scenes & (np.cumsum(scenes) <= budget))
    events, others = heads[is_event], heads[~is_event]

    # An event's item holds all its candidates, best first.
    item_of = np.full(count, -1)
    item_of[group[events]] = np.arange(len(events))
    members = np.flatnonzero(item_of[group] >= 0)
    # Of a scene's repeats, only those at the same moment are other views of it.
    head = events[item_of[group[members]]]
    at_once = (sightings.start[members] < sightings.end[head]) & (
        sightings.end[members] > sightings.start[head]
    )
    members = members[at_once | (kind[members] != Kind.SCENE)]
    rows, candidates = np.repeat(members, CANDIDATES), np.tile(np.arange(CANDIDATES), len(members))
    items = item_of[group[rows]]
    order = np.lexsort((-sightings.quality[rows, candidates], items))

    # Then one frame an item: what is new, repeats from the least sure on, empty views, and later moments.
    by_quality = np.argsort(-sightings.quality[:, 0], kind="stable")
    closeness = representatives.closeness.copy()
    # A leader that is not its group's best view is as surely a repeat as that view is.
    np.minimum.at(closeness, representatives.leader[heads], closeness[heads])
    repeats = np.argsort(closeness, kind="stable")
    repeats = repeats[~np.isin(repeats, heads) & (kind[repeats] != Kind.EMPTY)]
    again = by_quality[(kind[by_quality] <= Kind.SCENE) & (np.ptp(sightings.sample[by_quality], axis=1) > 1)]
    empty = kind[others] == Kind.EMPTY
    further = [(others[~empty], 0), (repeats, 0), (others[empty], 0), (again, 1)]
    further_count = sum(len(extra) for extra, _ in further)
    return Order(
        sighting=np.concatenate([rows[order], *(extra for extra, _ in further)]),
        candidate=np.concatenate([candidates[order], *(np.full(len(extra), c) for extra, c in further)]),
        item=np.concatenate([items[order], len(events) + np.arange(further_count)]),
        is_event=np.arange(len(rows) + further_count) < len(rows),
    )


def _close_groups(leader: np.ndarray) -> np.ndarray:
    """The least row that each row is linked to, through any chain of leaders."""
    group = np.arange(len(leader))
    while True:
        lowest = np.minimum(group, group[leader])
        np.minimum.at(lowest, leader, lowest)
        if np.array_equal(lowest, group):
            return group
        group = lowest
