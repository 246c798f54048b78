"""Who passes which cameras, and when. Times are on one clock, from when the last recording starts."""

from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from mvsum.synthetic.scenario import DEFAULT_EVENTS, Scenario

GAP_SECONDS = 4.0
"""The least time between two events in one camera."""
MARGIN_SECONDS = 1.5
"""Kept empty at both ends of the footage."""
SHORTEST_SECONDS = 3.0
TRIES = 60


@dataclass(frozen=True)
class Visit:
    """One event."""

    person: int
    cameras: tuple[int, ...]
    start: float
    walking_seconds: float
    standing_seconds: float = 0.0
    already_there: bool = False

    @property
    def end(self) -> float:
        return self.start + self.walking_seconds + self.standing_seconds


def schedule(scenario: Scenario, leads: list[float], rng: np.random.Generator) -> list[Visit]:
    """Visits in time order. `leads` says how early each camera's recording starts."""
    seconds = scenario.seconds - max(leads)
    if scenario.active_share is not None and scenario.active_share >= 1:
        return _crowd(scenario, leads, rng)
    # Where the events do not fit, try again with brisker walks, and then with fewer people standing.
    for haste in np.linspace(0, 1, 21).tolist() + [1.0] * 20:
        visits = _Planner(scenario, leads, seconds, haste, rng).plan()
        if visits is not None:
            return sorted(visits, key=lambda visit: visit.start)
    raise ValueError(f"the events do not fit into {seconds:g} s of {scenario.cameras} cameras")


def _groups(scenario: Scenario) -> list[list[int]]:
    size = {"overlapping": 3, "unrelated": 1, "gate-to-door": 2}[scenario.layout]
    parts = max(1, round(scenario.cameras / size - 0.01))
    return [part.tolist() for part in np.array_split(np.arange(scenario.cameras), parts)]


def _crowd(scenario: Scenario, leads: list[float], rng: np.random.Generator) -> list[Visit]:
    visits, people = [], count()
    for group in _groups(scenario):
        start = -max(leads) - 3.0
        while start < scenario.seconds:
            visits.append(Visit(next(people), tuple(group), start, rng.uniform(7, 10)))
            start += rng.uniform(2, 4)
    return sorted(visits, key=lambda visit: visit.start)


class _Planner:
    """Drops visits on the timeline at random, keeping those that find room."""

    def __init__(
        self, scenario: Scenario, leads: list[float], seconds: float, haste: float, rng: np.random.Generator
    ) -> None:
        self.scenario, self.leads, self.seconds, self.haste, self.rng = scenario, leads, seconds, haste, rng
        self.groups = _groups(scenario)
        self.delays = [self._walk(11, 15) + 2 * haste for _ in self.groups]
        self.visits: list[Visit] = []
        self.wanted = DEFAULT_EVENTS if scenario.events is None else scenario.events

    def plan(self) -> list[Visit] | None:
        if self.scenario.at_start and not self._is_full():
            self.visits.append(self._already_there())
        while not self._is_full():
            # Drawn once for all tries, so that long visits are not passed over for short ones.
            visit = self._draw_visit()
            together = self.rng.random() < self.scenario.together_share
            for attempt in range(TRIES):
                placed = self._place(visit, together and attempt < TRIES // 2)
                if all(map(self._has_room, placed)):
                    self.visits += placed
                    break
            else:
                return None
        return self.visits

    def _is_full(self) -> bool:
        if self.scenario.active_share is None:
            return len(self.visits) >= self.wanted
        active = sum((visit.end - visit.start) * len(visit.cameras) for visit in self.visits)
        return active >= self.scenario.active_share * self.seconds * self.scenario.cameras

    def _walk(self, least_seconds: float, most_seconds: float) -> float:
        return (
            self.rng.uniform(least_seconds, most_seconds) * (1 - self.haste) + SHORTEST_SECONDS * self.haste
        )

    def _stand(self) -> float:
        return self.rng.uniform(10, min(max(self.seconds / 5, 10), 40))

    def _already_there(self) -> Visit:
        camera = self.leads.index(0)
        group = next(group for group in self.groups if camera in group)
        others = [other for other in group if other != camera and self.leads[other] == 0]
        cameras = (camera, *others[: int(self.scenario.layout == "overlapping")])
        standing = min(self._stand(), self.seconds / 5)
        return Visit(0, cameras, 0.0, self._walk(3, 5), standing, already_there=True)

    def _draw_visit(self) -> Visit:
        scenario, rng = self.scenario, self.rng
        visit = Visit(len(self.visits), (), 0.0, self._walk(5, 9))
        if scenario.layout == "gate-to-door":
            return visit
        if rng.random() < scenario.standing_share * min(1, 2 - 2 * self.haste):
            return replace(visit, standing_seconds=self._stand())
        return (
            replace(visit, walking_seconds=self._walk(12, 20))
            if rng.random() < scenario.slow_share
            else visit
        )

    def _place(self, visit: Visit, together: bool) -> list[Visit]:
        rng = self.rng
        number = int(rng.integers(len(self.groups)))
        group = self.groups[number]
        if together and self.visits:
            start = self.visits[rng.integers(len(self.visits))].start + rng.uniform(-2, 2)
        else:
            start = MARGIN_SECONDS + rng.random() * (self.seconds - 2 * MARGIN_SECONDS - visit.end)
        if self.scenario.layout != "gate-to-door":
            views = rng.choice([1, 2, 3], p=[0.25, 0.45, 0.3])
            return [replace(visit, cameras=tuple(rng.permutation(group)[:views].tolist()), start=start)]
        if self.scenario.active_share is None:
            group = group[: self.wanted - len(self.visits)]
        return [
            replace(visit, cameras=(camera,), start=start + leg * self.delays[number] + rng.uniform(0, 0.4))
            for leg, camera in enumerate(group)
        ]

    def _has_room(self, visit: Visit) -> bool:
        if visit.start < MARGIN_SECONDS or visit.end > self.seconds - MARGIN_SECONDS:
            return False
        return not any(
            other.start < visit.end + GAP_SECONDS and visit.start < other.end + GAP_SECONDS
            for other in self.visits
            if set(other.cameras) & set(visit.cameras)
        )
