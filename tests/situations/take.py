"""One file's footage, put together from the generator's parts."""

from collections import defaultdict
from dataclasses import replace
from itertools import count

import cv2
import numpy as np

from mvsum.evaluation.boxes import Labelled, Placed
from mvsum.synthetic.camera import encode, render
from mvsum.synthetic.nuisances import nuisance
from mvsum.synthetic.overlay import Overlay, relight
from mvsum.synthetic.pen import Pen
from mvsum.synthetic.scenario import Scenario
from mvsum.synthetic.scene import Scene
from mvsum.synthetic.truth import HALF_WIDTH, Sighting, Waypoint


class Take:
    """Takes of one `seed` and `view` show the same scene; `part` tells them apart.

    Places and heights are shares of the picture. `options` are those of `Scenario`.
    """

    def __init__(self, seed, seconds=36, view=0, part=0, **options):
        defaults = {"size": (384, 216), "rate": 5, "noise": 2, "preset": "veryfast"}
        self.scenario = Scenario(cameras=1, seed=seed, seconds=seconds, **defaults | options)
        self.scene = Scene("camera", view, self.scenario.size, seed)
        self.rng = np.random.default_rng([seed, view, part, 6])
        self.sightings, self.overlays = [], []
        self._sensor_seed = [seed, view, 7]
        self._people = count(100 * view + 10 * part)
        self._stays = defaultdict(list)

    def between(self, low, high):
        return float(self.rng.uniform(low, high))

    def either(self, *places):
        """These places from left to right, or mirrored."""
        return list(places) if self.rng.random() < 0.5 else [1 - place for place in places]

    def beyond(self, height):
        """How far outside the picture a walker is out of view."""
        return HALF_WIDTH * height / self.scene.aspect

    def walk(self, times, places, heights, name=None, feet=None, doorway=None):
        """Someone who is at these places at these times. A `name` from before is the same person."""
        known = [person for person, *_ in self._stays.get(name, ()) if person is not None]
        person = known[0] if known else next(self._people)
        path = tuple(
            Waypoint(time, x, feet or self.scene.feet(height), height)
            for time, x, height in zip(
                times, places, np.broadcast_to(heights, len(times)).tolist(), strict=True
            )
        )
        sighting = Sighting(person, "camera", times[0], times[-1], person, path, self.scene.aspect, doorway)
        if self.scenario.infrared:  # where many colours are the same grey as the ground
            sighting = replace(sighting, colour=("black", "white")[person % 2])
        self.sightings.append(sighting)
        self._stays[name or f"walker {person}"].append(
            (person, times[0], times[-1], lambda time: sighting.subject(time).box)
        )
        return sighting

    def cross(self, start, seconds=None, height=None, leftward=None):
        """Someone who walks from one edge to the other."""
        height = height or self.between(0.2, 0.32)
        leftward = self.rng.random() < 0.5 if leftward is None else leftward
        edges = [-self.beyond(height), 1 + self.beyond(height)]
        return self.walk(
            [start, start + (seconds or self.between(6, 8))], edges[:: -1 if leftward else 1], height
        )

    def two_walkers(self):
        for start in (self.between(4, 7), self.between(20, 24)):
            self.cross(start)
        return self

    def figure(self, name, draw, extent, times, places, heights, feet, facing=None):
        """`draw(pen, time, is_moving)` faces right, stands on the origin and is `extent` wide and high."""
        width, rows = self.scenario.size
        facing = facing or (1 if places[-1] >= places[0] else -1)
        columns = [np.broadcast_to(column, len(times)) for column in (places, heights, feet)]

        def at(time):
            return [float(np.interp(time, times, column)) for column in columns]

        def paint(picture, time):
            x, height, y = at(time)
            is_moving = abs(at(time + 0.1)[0] - x) > 1e-3
            draw(
                Pen(picture, (facing * height * rows, height * rows), (x * width, y * rows)), time, is_moving
            )

        def box(time):
            x, height, y = at(time)
            reach = extent[0] / 2 * height / self.scene.aspect
            return x - reach, y - extent[1] * height, x + reach, y

        self.overlays.append(Overlay(paint, [(times[0], times[-1])], behind=True))
        self._stays[name].append((None, times[0], times[-1], box))

    def add(self, kind):
        self.overlays.append(nuisance(kind, self.scene, self.scenario.seconds, self.rng))
        return self

    def dim(self, gain):
        self.overlays.append(Overlay(lambda picture, _: relight(picture, np.full((1, 1), gain))))
        return self

    def look_around(self, pan):
        """Show part of a view twice as wide. `pan(time)` is 0 at its left end and 1 at its right."""
        width, height = self.scenario.size
        wide = Scene("camera", 0, (2 * width, height), self.scenario.seed)
        panorama = cv2.multiply(wide.paint(), wide.texture(), scale=1 / 128)

        def draw(picture, time):
            left = round(pan(time) * width)
            picture[:] = panorama[:, left : left + width]

        self.overlays.insert(0, Overlay(draw, behind=True))

    def frames(self):
        """YUV planes. The parts of one view share its colour cast."""
        return render(
            self.scenario, self.scene, self.sightings, np.random.default_rng(self._sensor_seed), self.overlays
        )

    def events(self, place):
        """One for each subject. `place(number)` gives the file name and time in it of a frame."""
        events = []
        for name, stays in self._stays.items():
            boxes = []
            for number in range(round(self.scenario.seconds * self.scenario.rate)):
                time = float(number / self.scenario.rate)
                for box in (
                    np.clip(box(time), 0, 1).tolist() for _, start, end, box in stays if start <= time < end
                ):
                    if box[0] < box[2] and box[1] < box[3]:
                        boxes.append(Placed(*place(number), tuple(box)))
            events.append([Labelled(name, tuple(boxes))])
        return events

    def film(self, path, frames=None, **encoding):
        """Write the video and return its events. `encoding` replaces the scenario's size or rate."""
        scenario = replace(self.scenario, **encoding)
        path.parent.mkdir(parents=True, exist_ok=True)
        encode(path, scenario, frames or self.frames())
        return self.events(lambda number: (path.name, float(number / scenario.rate)))
