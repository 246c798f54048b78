"""Makes a camera network whose events are known: the footage of the demo, the tests and the benchmarks."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mvsum.synthetic.camera import encode, render
from mvsum.synthetic.crowd import crowd
from mvsum.synthetic.nuisances import nuisance
from mvsum.synthetic.routes import companion_of, sightings_of
from mvsum.synthetic.scenario import Scenario
from mvsum.synthetic.scene import Scene
from mvsum.synthetic.schedule import schedule
from mvsum.synthetic.truth import Sighting, Truth


def make_network(folder: str | os.PathLike[str], **options: Any) -> Truth:
    """Write one video for each camera, cam0.mp4 and so on, into `folder`.

    `options` are the fields of `Scenario`, for example `cameras=3, seconds=60, events=4, seed=0`.
    Raises ValueError if the events cannot fit into the footage.
    """
    scenario = Scenario(**options)
    truth, scenes = plan_network(Path(folder), scenario), _scenes(scenario)
    Path(folder).mkdir(parents=True, exist_ok=True)

    def write(number: int) -> None:
        seen = [sighting for sighting in truth.sightings if sighting.camera == scenes[number].camera]
        scene = scenes[number]
        overlays = [
            nuisance(kind, scene, scenario.seconds, np.random.default_rng([scenario.seed, turn, 5]))
            for turn, kind in enumerate(scenario.nuisances)
            if turn % scenario.cameras == number
        ]
        rng = np.random.default_rng([scenario.seed, number, 3])
        encode(truth.files[number], scenario, render(scenario, scene, seen, rng, overlays))

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(write, range(scenario.cameras)))
    return truth


def plan_network(folder: Path, scenario: Scenario) -> Truth:
    """What `make_network` would return, without drawing or writing anything."""
    rng = np.random.default_rng([scenario.seed, 0, 4])
    early = rng.uniform(0, scenario.max_offset_seconds, scenario.cameras)
    leads = (early - early.min()).round(2).tolist()
    scenes, names = _scenes(scenario), scenario.camera_names
    planned = (crowd if scenario.layout == "crowd" else _visits)(scenario, scenes, leads, rng)
    sightings = [replace(s, start=max(s.start, 0.0), end=min(s.end, scenario.seconds)) for s in planned]
    return Truth(
        files=tuple(folder / f"{name}.mp4" for name in names),
        sightings=tuple(sighting for sighting in sightings if sighting.start < sighting.end),
        offsets={name: round(leads[0] - lead, 2) for name, lead in zip(names, leads, strict=True)},
    )


def _visits(
    scenario: Scenario, scenes: list[Scene], leads: list[float], rng: np.random.Generator
) -> list[Sighting]:
    visits = schedule(scenario, leads, rng)
    events = [sightings_of(event, visit, scenes, leads, rng) for event, visit in enumerate(visits)]
    arrivals = [event for event, visit in enumerate(visits) if not visit.already_there]
    if scenario.companions > len(arrivals):
        raise ValueError(f"{scenario.companions} companions do not fit into {len(arrivals)} arrivals")
    for number, event in enumerate(rng.permutation(arrivals)[: scenario.companions].tolist()):
        events[event] += [companion_of(leader, len(visits) + number) for leader in events[event]]
    return [sighting for event in events for sighting in event]


def _scenes(scenario: Scenario) -> list[Scene]:
    return [
        Scene(name, number, scenario.size, scenario.seed) for number, name in enumerate(scenario.camera_names)
    ]
