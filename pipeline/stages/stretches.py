"""Cut a camera's samples into stretches, on a grid that footage added or dropped elsewhere does not move."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from mvsum.model.cameras import Camera
from mvsum.model.result import PlacedClip, UnitRows
from mvsum.stages.keys import digest, extent_of
from mvsum.stages.placing import Timeline
from mvsum.storage import Extent

GRID_SECONDS = 300.0
MOST_SAMPLES = 340
"""A cell of the grid is halved while it holds more, and doubled while it would hold no more."""
CONTEXT_SAMPLES = 60
"""Read on either side of a stretch, so that its seams are neither boundaries nor blind spots."""


@dataclass(frozen=True)
class Stretch:
    """Consecutive samples of one camera. Those in `own` are its own, and the others are context."""

    slices: tuple[UnitRows, ...]
    times: np.ndarray
    """Seconds since the first of them."""
    own: slice
    first_sample: int
    """The index of the first of them in the camera's timeline."""
    clips: tuple[PlacedClip, ...]
    clip: np.ndarray
    """For each, an index into `clips`."""
    file_times: np.ndarray
    extent: Extent
    on_main: "Stretch | None" = None
    """If some of `clips` are a sub stream's: the same, read from the main files alone."""

    @cached_property
    def key(self) -> str:
        """Of what it shows. A record named by this must hold nothing that tells where the stretch lies."""
        return digest(self.slices, self.times, self.own.start, self.own.stop)


def plan_stretches(camera: Camera, timeline: Timeline) -> list[Stretch]:
    time, stretches = timeline.time, []
    files = timeline.clips + timeline.copies
    starts = np.array([clip.start for clip in files])

    def located(source: np.ndarray, rows: slice) -> dict[str, Any]:
        used, clip = np.unique(source[rows], return_inverse=True)
        file_times = (time[rows] - starts[source[rows]]).round(6)
        return {"clips": tuple(files[number] for number in used), "clip": clip, "file_times": file_times}

    for first, last in pairwise([0, *_ends(camera, timeline)]):
        # A short stretch looks further back, to have as much to learn from.
        start = max(0, min(first - CONTEXT_SAMPLES, last - 3 * CONTEXT_SAMPLES))
        read = slice(start, last + CONTEXT_SAMPLES)
        stretch = Stretch(
            slices=timeline.slices(read),
            times=(time[read] - time[start]).round(4),
            own=slice(first - start, last - start),
            first_sample=start,
            extent=extent_of(camera, time[first], timeline.end[last - 1]),
            **located(timeline.clip, read),
        )
        if (timeline.read[read] != timeline.clip[read]).any():
            stretch = replace(stretch, on_main=stretch, **located(timeline.read, read))
        stretches.append(stretch)
    return stretches


def _ends(camera: Camera, timeline: Timeline) -> list[int]:
    """The grid is the wall clock's. With none, it starts anew at each long file, whose place may change."""
    anchors = [-(camera.origin or 0.0)]
    if camera.origin is None:
        anchors += [clip.start for clip in timeline.clips if clip.seconds >= GRID_SECONDS / 2]
    time = timeline.time + 1e-4  # so that rounding moves no sample across a line
    edges = [0, *np.searchsorted(time, anchors[1:]).tolist(), len(time)]
    sizes = [
        n for zero, (a, b) in zip(anchors, pairwise(edges), strict=True) for n in _cells(time[a:b] - zero)
    ]
    return np.cumsum(sizes, dtype=int).tolist()


def _cells(clock: np.ndarray, seconds: float = GRID_SECONDS * 2**32) -> list[int]:
    """How many of the ascending times lie in each cell."""
    if len(clock) <= MOST_SAMPLES or seconds < 1e-6:
        return [len(clock)] if len(clock) else []
    cut = np.searchsorted(clock, clock[-1] // seconds * seconds)
    return _cells(clock[:cut], seconds / 2) + _cells(clock[cut:], seconds / 2)
