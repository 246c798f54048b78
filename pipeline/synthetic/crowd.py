"""A promenade that overlapping cameras watch from both sides. Places are metres along it and across it."""

import math
from dataclasses import dataclass, replace

import numpy as np

from mvsum.synthetic.scenario import DEFAULT_EVENTS, Scenario
from mvsum.synthetic.scene import Scene
from mvsum.synthetic.truth import HALF_WIDTH, Sighting, Waypoint

UNUSUAL = ("runs", "small", "loiters", "turns back", "bright")
PLAIN_COLOURS = ("black", "grey", "white", "blue", "green", "brown", "red")
BRIGHT_COLOURS = ("orange", "yellow", "pink")
ADULT_METRES = 1.75
FOCAL_LENGTH = 1.5
"""In picture heights."""
CAMERA_SPACING_METRES = 5.0
HALF_BREADTH_METRES = 3.0
STEP_SECONDS = 0.25
"""Between the points at which a walk is projected."""


@dataclass(frozen=True)
class _Walk:
    person: int
    stops: np.ndarray
    """Rows of time, along and across."""
    stature: float
    """As a share of an adult's."""
    behaviour: str
    colour: str


@dataclass(frozen=True)
class _Mount:
    """A level pinhole camera."""

    place: np.ndarray
    heading: float

    def project(self, places: np.ndarray, aspect: float) -> tuple[np.ndarray, np.ndarray]:
        """Where in the picture's width these places lie, and how tall an adult is there."""
        cos, sin = math.cos(self.heading), math.sin(self.heading)
        depth, right = np.array([[cos, sin], [sin, -cos]]) @ (places - self.place).T
        scale = FOCAL_LENGTH / depth.clip(1)
        return 0.5 + right * scale / aspect, ADULT_METRES * scale


def crowd(
    scenario: Scenario, scenes: list[Scene], leads: list[float], rng: np.random.Generator
) -> list[Sighting]:
    """Everyone as each camera sees them. Each walk begins and ends out of every view."""
    events = DEFAULT_EVENTS if scenario.events is None else scenario.events
    if scenario.unusual + scenario.companions > events:
        raise ValueError(f"the unusual people and the companions do not fit into {events} events")
    mounts = [_mount(number, len(scenes), rng) for number in range(len(scenes))]
    reach = _reach(mounts, scenario.aspect)
    behaviours = np.resize(rng.permutation(UNUSUAL), scenario.unusual).tolist()
    behaviours += ["walks"] * (events - scenario.unusual)
    groups = []
    for person, behaviour in enumerate(behaviours):
        walk = _walk(person, behaviour, reach, scenario.seconds - max(leads), rng)
        groups.append([walk])
        if person >= events - scenario.companions:
            beside = (0, rng.uniform(0.5, 0.8), rng.choice([-0.5, 0.5]))
            colour = str(rng.choice([other for other in PLAIN_COLOURS if other != walk.colour]))
            groups[-1].append(replace(walk, person=events + person, stops=walk.stops + beside, colour=colour))
    groups.sort(key=lambda group: group[0].stops[0, 0])
    return [
        sighting
        for event, group in enumerate(groups)
        for walk in group
        for scene, mount, lead in zip(scenes, mounts, leads, strict=True)
        for sighting in _sightings(event, walk, scene, mount, lead)
    ]


def _mount(number: int, cameras: int, rng: np.random.Generator) -> _Mount:
    side = (-1) ** number
    along = (number - (cameras - 1) / 2) * CAMERA_SPACING_METRES
    across = -side * (HALF_BREADTH_METRES + rng.uniform(8, 12))
    return _Mount(np.array([along, across]), side * math.pi / 2 + rng.uniform(-0.2, 0.2))


def _reach(mounts: list[_Mount], aspect: float) -> float:
    """How far from the middle of the promenade no camera sees anyone."""
    edge = HALF_BREADTH_METRES + 1
    places = np.array([(along, across) for along in range(-500, 500) for across in (-edge, edge)])
    seen = np.any([np.abs(mount.project(places, aspect)[0] - 0.5) < 0.5 for mount in mounts], axis=0)
    return float(np.abs(places[seen, 0]).max()) + 2.5


def _walk(person: int, behaviour: str, reach: float, seconds: float, rng: np.random.Generator) -> _Walk:
    way = rng.choice([-1, 1])
    alongs = way * reach * np.array([-1, rng.uniform(-0.2, 0.2), -1 if behaviour == "turns back" else 1])
    acrosses = (rng.uniform(-1, 1) + rng.uniform(-0.4, 0.4, 3)).clip(-1, 1) * HALF_BREADTH_METRES
    places = np.column_stack([alongs, acrosses])[[0, 1, 1, 2]]
    speed = rng.uniform(3.4, 4.2) if behaviour == "runs" else rng.uniform(1.15, 1.55)
    legs = np.hypot(*np.diff(places, axis=0).T) / speed
    if legs.sum() > seconds:
        raise ValueError(f"the events do not fit: one walk past the cameras takes {legs.sum():.0f} s")
    if behaviour == "loiters":
        legs[1] = min(rng.uniform(30, 50), seconds - legs.sum())
    times = rng.random() * (seconds - legs.sum()) + np.cumsum([0, *legs])
    stature = rng.uniform(0.55, 0.65) if behaviour == "small" else rng.uniform(0.92, 1.06)
    colour = str(rng.choice(BRIGHT_COLOURS if behaviour == "bright" else PLAIN_COLOURS))
    return _Walk(person, np.column_stack([times, places]), stature, behaviour, colour)


def _sightings(event: int, walk: _Walk, scene: Scene, mount: _Mount, lead: float) -> list[Sighting]:
    """One for each time that the walk enters this view."""
    corners = walk.stops[:, 0]
    times = np.union1d(np.arange(corners[0], corners[-1], STEP_SECONDS), corners)
    places = np.column_stack([np.interp(times, corners, column) for column in walk.stops.T[1:]])
    xs, adult = mount.project(places, scene.aspect)
    heights = adult * walk.stature
    visible = np.abs(xs - 0.5) < 0.5 + HALF_WIDTH * heights / scene.aspect
    sightings = []
    for before, last in np.flatnonzero(np.diff(visible)).reshape(-1, 2).tolist():
        path = tuple(
            Waypoint(float(times[n]) + lead, float(xs[n]), scene.feet(float(adult[n])), float(heights[n]))
            for n in range(before, last + 2)
        )
        span = round(path[0].time, 2), round(path[-1].time, 2)
        sightings.append(
            Sighting(
                event, scene.camera, *span, walk.person, path, scene.aspect, None, walk.behaviour, walk.colour
            )
        )
    return sightings
