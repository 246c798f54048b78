"""What really happens in a generated network. Times are seconds on each camera's own clock."""

import csv
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

HALF_WIDTH = 0.21
"""Of a walker in full stride, as a share of their height."""
BOXES_PER_SECOND = 10
LEAST_WHOLE_SECONDS = 1.0
"""A subject that no camera shows whole for this long is not required."""


class Waypoint(NamedTuple):
    time: float
    x: float
    """As a share of the picture's width."""
    feet: float
    """As a share of the picture's height, from the top."""
    height: float
    """As a share of the picture's height."""


@dataclass(frozen=True)
class Subject:
    """A person in one frame."""

    event: int
    box: tuple[float, float, float, float]
    """Left, top, right and bottom of the visible part, as shares of the picture."""
    height: float
    whole: bool
    """False while a door frame or the picture's edge cuts them off."""


@dataclass(frozen=True)
class Sighting:
    """One person of one event in one camera, over the half-open span from `start` to `end`."""

    event: int
    camera: str
    start: float
    end: float
    person: int
    """Chooses the clothes."""
    path: tuple[Waypoint, ...]
    aspect: float
    doorway: tuple[float, float, float, float] | None = None
    """From and until when they are inside a doorway, and its left and right edge."""
    behaviour: str = "walks"
    colour: str = ""
    """The name of their top's colour, if `person` is not to choose it."""

    def place(self, time: float) -> Waypoint:
        times, *columns = zip(*self.path, strict=True)
        return Waypoint(time, *(float(np.interp(time, times, column)) for column in columns))

    def opening(self, time: float) -> tuple[float, float]:
        """The left and right limits of what can be seen of the walker."""
        if self.doorway and self.doorway[0] <= time < self.doorway[1]:
            return self.doorway[2:]
        return 0.0, 1.0

    def subject(self, time: float) -> Subject:
        _, x, feet, height = self.place(time)
        reach = HALF_WIDTH * height / self.aspect
        low, high = self.opening(time)
        left, right = (min(max(side, low), high) for side in (x - reach, x + reach))
        whole = low <= x - reach and x + reach <= high
        return Subject(self.event, (left, feet - height, right, feet), height, whole)


@dataclass(frozen=True)
class Truth:
    files: tuple[Path, ...]
    """One for each camera, named after it."""
    sightings: tuple[Sighting, ...]
    """In order of event. Events count from 0 in order of time."""
    offsets: dict[str, float]
    """Added to a camera's times, gives the first camera's."""

    @property
    def events(self) -> int:
        return len({sighting.event for sighting in self.sightings})

    def subject(self, camera: str, time: float) -> Subject | None:
        """Who is in view, if anyone. In always-busy footage, the largest of them."""
        present = [s.subject(time) for s in self.sightings if s.camera == camera and s.start <= time < s.end]
        return max(present, key=lambda subject: subject.height, default=None)

    def largest_height(self, event: int) -> float:
        """The greatest height at which any camera shows the event's subject whole."""
        subjects = (
            sighting.subject(time)
            for sighting in self.sightings
            if sighting.event == event
            for time in np.arange(sighting.start, sighting.end, 0.05).tolist()
        )
        return max(subject.height for subject in subjects if subject.whole)

    def write_csv(self, path: str | PathLike[str]) -> None:
        """Write the events file that `mvsum evaluate events` reads."""
        rows = ((s.event, s.camera, f"{s.start:.2f}", f"{s.end:.2f}") for s in self.sightings)
        _write(path, "event,camera,start,end", rows)

    def write_boxes(self, name: str | PathLike[str]) -> Path:
        """Write NAME.boxes.csv, whose path is returned, and NAME.subjects.csv for `mvsum evaluate subjects`.

        A box includes what another person hides.
        """
        people = defaultdict(list)
        for sighting in self.sightings:
            people[sighting.event, sighting.person].append(sighting)
        boxes, subjects = [], []
        for number, sightings in enumerate(people.values()):
            longest = 0
            for sighting in sightings:
                steps = range(
                    math.ceil(sighting.start * BOXES_PER_SECOND), math.ceil(sighting.end * BOXES_PER_SECOND)
                )
                seen = {step / BOXES_PER_SECOND: sighting.subject(step / BOXES_PER_SECOND) for step in steps}
                longest = max(longest, sum(subject.whole for subject in seen.values()))
                boxes += [
                    (number, sighting.camera, time, *(f"{side:.4f}" for side in subject.box))
                    for time, subject in seen.items()
                    if subject.box[0] < subject.box[2]
                ]
            required = int(longest >= LEAST_WHOLE_SECONDS * BOXES_PER_SECOND)
            first = sightings[0]
            subjects.append((number, "person", first.colour, required, first.behaviour, first.event))
        _write(f"{name}.subjects.csv", "subject,kind,colour,required,behaviour,event", subjects)
        _write(path := Path(f"{name}.boxes.csv"), "subject,camera,time,left,top,right,bottom", boxes)
        return path


def _write(path: str | PathLike[str], header: str, rows: Iterable[Sequence[object]]) -> None:
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header.split(","), *rows])
