"""The way that a visitor takes through each camera's picture."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from mvsum.synthetic.scene import FAR_HEIGHT, NEAR_HEIGHT, Scene
from mvsum.synthetic.schedule import Visit
from mvsum.synthetic.truth import HALF_WIDTH, Sighting, Waypoint

DOOR_SHARE = 0.35
DOOR_SECONDS = 0.5
COMPANION_STEP = 0.45
"""How far a companion keeps behind, in body heights."""
LONGEST_LAG_SECONDS = 1.0
PEAK_HEIGHTS = ((0.32, NEAR_HEIGHT), (0.2, 0.3), (0.11, 0.19))
"""The near, middle and far view of an event. No two of its cameras get the same."""


def sightings_of(
    event: int, visit: Visit, scenes: list[Scene], leads: list[float], rng: np.random.Generator
) -> list[Sighting]:
    """The visit as each of its cameras sees it."""
    halt = visit.start + (0 if visit.already_there else rng.uniform(0.4, 0.6) * visit.walking_seconds)
    ranges = rng.permutation(PEAK_HEIGHTS)
    slack = min(0.9, visit.walking_seconds / 8)
    sightings = []
    for view, camera in enumerate(visit.cameras):
        start = visit.start + (0 if visit.already_there else rng.uniform(0, slack))
        times = np.array([start, halt, halt + visit.standing_seconds, visit.end - rng.uniform(0, slack)])
        peak = rng.uniform(*ranges[view % len(ranges)])
        sightings.append(_route(event, visit, scenes[camera], (times + leads[camera]).tolist(), peak, rng))
    return sightings


def companion_of(leader: Sighting, person: int) -> Sighting:
    """Someone who takes the same way a step behind, and stands when the leader does."""
    first, last = leader.path[0], leader.path[-1]
    halt, resume = next((a, b) for a, b in pairwise(leader.path) if a[1:] == b[1:])
    walking_seconds = last.time - first.time - (resume.time - halt.time)
    way = leader.aspect * sum(abs(b.x - a.x) for a, b in pairwise(leader.path))
    lag = round(min(COMPANION_STEP * halt.height * walking_seconds / way, LONGEST_LAG_SECONDS), 2)
    short = leader.place(halt.time - lag)
    path = [
        stop._replace(time=stop.time + lag)
        for stop in leader.path
        if not halt.time - lag < stop.time < resume.time
    ]
    path += [short._replace(time=halt.time), short._replace(time=resume.time)]
    door = leader.doorway
    doorway = door and (round(door[0] + lag, 2), round(door[1] + lag, 2), *door[2:])
    start, end = round(leader.start + lag, 2), round(leader.end + lag, 2)
    return replace(leader, person=person, start=start, end=end, path=tuple(sorted(path)), doorway=doorway)


def _route(
    event: int, visit: Visit, scene: Scene, times: list[float], peak: float, rng: np.random.Generator
) -> Sighting:
    """From a door or an edge, by way of a point mid-picture, to a nearer point on an edge; or the reverse."""
    start, end = round(times[0], 2), round(times[-1], 2)
    side = int(rng.choice([-1, 1]))

    def beyond(limit: float, direction: int, height: float) -> float:
        return limit + direction * 0.6 * HALF_WIDTH * height / scene.aspect

    far = max(FAR_HEIGHT, peak * rng.uniform(0.5, 0.8))
    middle, near = (peak, 0.85 * peak) if rng.random() < 0.4 else ((far + 2 * peak) / 3, peak)
    centre = (rng.uniform(0.35, 0.65), middle)
    stops = [
        (beyond(0.5 - side / 2, -side, far), far),
        centre,
        centre,
        (beyond(0.5 + side / 2, side, near), near),
    ]
    approaching = visit.already_there or rng.random() < 0.5
    doorway = None
    if not visit.already_there and rng.random() < DOOR_SHARE:
        left, right = scene.doors[rng.integers(len(scene.doors))]
        stops[:1] = [(beyond(left, -1, FAR_HEIGHT), FAR_HEIGHT), ((left + right) / 2, FAR_HEIGHT)]
        inside = (start, start + DOOR_SECONDS) if approaching else (end - DOOR_SECONDS, end)
        times = sorted([*times, inside[approaching]])
        doorway = (*inside, left, right)
    path = tuple(
        Waypoint(time, x, scene.feet(height), height)
        for time, (x, height) in zip(times, stops if approaching else stops[::-1], strict=True)
    )
    return Sighting(event, scene.camera, start, end, visit.person, path, scene.aspect, doorway)
