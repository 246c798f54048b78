"""Makes a camera network whose events are known: the footage of the demo, the tests and the benchmarks."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mvsum.synthetic.camera import record
from mvsum.synthetic.routes import sightings_of
from mvsum.synthetic.scenario import Scenario
from mvsum.synthetic.scene import Scene
from mvsum.synthetic.schedule import schedule
from mvsum.synthetic.truth import Truth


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
        record(
            truth.files[number],
            scenario,
            scenes[number],
            seen,
            np.random.default_rng([scenario.seed, number, 3]),
        )

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(write, range(scenario.cameras)))
    return truth


def plan_network(folder: Path, scenario: Scenario) -> Truth:
    """What `make_network` would return, without drawing or writing anything."""
    rng = np.random.default_rng([scenario.seed, 0, 4])
    early = rng.uniform(0, scenario.max_offset_seconds, scenario.cameras)
    leads = (early - early.min()).round(2).tolist()
    scenes, names = _scenes(scenario), scenario.camera_names
    sightings = [
        replace(sighting, start=max(sighting.start, 0.0), end=min(sighting.end, scenario.seconds))
        for event, visit in enumerate(schedule(scenario, leads, rng))
        for sighting in sightings_of(event, visit, scenes, leads, rng)
    ]
    return Truth(
        files=tuple(folder / f"{name}.mp4" for name in names),
        sightings=tuple(sighting for sighting in sightings if sighting.start < sighting.end),
        offsets={name: round(leads[0] - lead, 2) for name, lead in zip(names, leads, strict=True)},
    )


def _scenes(scenario: Scenario) -> list[Scene]:
    return [
        Scene(name, number, scenario.size, scenario.seed) for number, name in enumerate(scenario.camera_names)
    ]
