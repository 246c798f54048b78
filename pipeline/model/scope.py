"""The cameras and period that a summary covers. Nothing outside them reaches an output."""

import math
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mvsum.model.cameras import Problem
from mvsum.model.errors import MvsumError
from mvsum.model.names import choose_cameras, some_of, without_overlap
from mvsum.model.result import AnalyzedCamera, Gap, PlacedClip, Result
from mvsum.model.spans import TINY_SECONDS, Span, clipped, total_seconds, union
from mvsum.model.times import When, format_seconds, format_wall, on_day_of, window
from mvsum.model.wording import counted
from mvsum.model.zones import zone_name
from mvsum.outputs.document import CameraReport
from mvsum.tasks.detection.outage import Outage

EVERYTHING = (-math.inf, math.inf)
_OUTAGES = {
    Outage.BLANK: "saw nothing from {} to {}: its lens was covered, dark or dazzled",
    Outage.FROZEN: "showed a frozen picture from {} to {}",
    Outage.MOVED: "was turned or knocked aside at {}",
}


def tidy(seconds: float) -> float:
    """A time as it is reported, without the noise of floating-point sums."""
    return round(seconds * 1e6) / 1e6  # several times as fast as round(seconds, 6)


def file_at(clip: PlacedClip, file_time: float) -> str:
    """The file that holds a moment of a clip: for an image sequence, the picture."""
    source = clip.source
    if not source.images:
        return source.path
    index = min(int((file_time + TINY_SECONDS) * source.rate), len(source.images) - 1)
    return posixpath.join(source.path, source.images[index])


@dataclass(frozen=True)
class Scope:
    """Part of an analysis."""

    result: Result
    windows: dict[int, Span]
    """For each selected camera, the half-open period on its own clock."""
    timezone: str

    @classmethod
    def of(
        cls,
        result: Result,
        start: When | None = None,
        end: When | None = None,
        cameras: str | Sequence[str] | None = None,
        timezone: str | None = None,
    ) -> "Scope":
        analyzed_cameras = result.overview.cameras
        zone = zone_name(timezone or result.overview.timezone)
        names = [analyzed.name for analyzed in analyzed_cameras]
        wanted = [cameras] if isinstance(cameras, str) else cameras
        chosen = sorted(choose_cameras(wanted, names)) if wanted else range(len(analyzed_cameras))
        walls = [
            t.origin + edge
            for t in analyzed_cameras
            if t.origin is not None
            for span in t.covered
            for edge in span
        ]
        period = [on_day_of((min(walls), max(walls)), when, zone) if walls else when for when in (start, end)]
        windows = {
            c: window(
                period[0], period[1], zone, analyzed_cameras[c].origin, analyzed_cameras[c].shift_seconds
            )
            for c in chosen
        }
        scope = cls(result, windows, zone)
        if (start is not None or end is not None) and not any(map(scope.covered, windows)):
            held = cls(result, dict.fromkeys(windows, EVERYTHING), zone).period()
            raise MvsumError(f"{result.store.url}: no footage in that period; the analysis covers {held}")
        return scope

    def camera(self, camera: int) -> AnalyzedCamera:
        return self.result.overview.cameras[camera]

    @property
    def is_search(self) -> bool:
        return self.result.sought is not None

    def limits(self, camera: np.ndarray) -> np.ndarray:
        """(2, n): the period of each of these cameras, which is empty if it is not selected."""
        every = range(len(self.result.overview.cameras))
        return np.array([self.windows.get(c, (math.inf, -math.inf)) for c in every])[camera].T

    def covered(self, camera: int) -> list[Span]:
        return clipped(self.camera(camera).covered, self.windows[camera])

    def sample_range(self, camera: int, span: Span = EVERYTHING) -> range:
        """The stored samples that lie in both the period and `span`."""
        low, high = self.windows[camera]
        times = self.result.footage(camera).samples.time
        return range(*np.searchsorted(times, [max(low, span[0]), min(high, span[1])]).tolist())

    def to_shared(self, camera: int) -> float:
        """Added to the camera's times, gives the timeline on which cameras are in step."""
        return self.camera(camera).shift_seconds + self.camera(camera).offset_seconds

    def covered_seconds(self) -> float:
        """The time that any selected camera covers."""
        shifts = {camera: self.to_shared(camera) for camera in self.windows}
        return total_seconds(union((a + s, b + s) for c, s in shifts.items() for a, b in self.covered(c)))

    def wall_time(self, camera: int, time: float) -> str | None:
        origin = self.camera(camera).origin
        return None if origin is None else format_wall(origin + time, self.timezone)

    def clock(self, camera: int, time: float) -> str:
        """A time for people to read: the wall clock where there is one."""
        wall = self.wall_time(camera, time)
        return wall[:19].replace("T", " ") if wall else format_seconds(time)

    def period(self) -> str:
        """From the first footage to the last, for people to read."""
        ends = [
            (t + self.camera(c).shift_seconds, c, t) for c in self.windows for s in self.covered(c) for t in s
        ]
        if not ends:
            return "no readable footage"
        if any(self.camera(camera).origin is None for camera in self.windows):
            return f"{format_seconds(min(ends)[0])} to {format_seconds(max(ends)[0])}"
        first, last = self.clock(*min(ends)[1:]), self.clock(*max(ends)[1:])
        day = first.partition(" ")[0]
        return f"{first} to {last.removeprefix(day).strip()}"

    def lost(self, camera: int) -> list[Gap]:
        """The camera's unreadable footage that touches the period."""
        low, high = self.windows[camera]
        return [
            gap
            for gap in self.camera(camera).lost
            if gap.start < high and (gap.end > low or gap.start >= low)
        ]

    def report(self, camera: int) -> CameraReport:
        analyzed = self.camera(camera)
        seconds, lost = analyzed.seconds, analyzed.expected_seconds - analyzed.seconds
        if self.covered(camera) != list(analyzed.covered):
            covered = self.covered(camera)
            seconds = min(total_seconds(covered), seconds)
            damaged = clipped([(gap.start, gap.end) for gap in self.lost(camera)], self.windows[camera])
            unread = total_seconds(union(covered + damaged)) - total_seconds(covered)
            lost = min(round(unread, 3), lost)
        shifts = tidy(analyzed.shift_seconds), tidy(analyzed.offset_seconds)
        return CameraReport(
            analyzed.name, tidy(seconds), tidy(seconds + lost), *shifts, analyzed.width, analyzed.height
        )

    def notes(self) -> list[str]:
        """A camera that has stopped, or cannot see, must not pass for one that saw nothing."""
        names = [self.camera(camera).name for camera in self.windows if not self.covered(camera)]
        dead = [name for name in names if without_overlap(name) == name]
        stopped = [f"No footage from {some_of(dead, len(dead))}."] if dead else []
        return [
            *stopped,
            *(note for camera in self.windows for note in self._blindness(camera)),
            *self.result.overview.notes,
        ]

    def _blindness(self, camera: int) -> Iterator[str]:
        table = self.result.columns("outages")
        for cause, wording in _OUTAGES.items() if table else ():
            own = (table["camera"] == camera) & (table["cause"] == cause)
            spans = clipped(
                zip(table["start"][own].tolist(), table["end"][own].tolist(), strict=True),
                self.windows[camera],
            )
            when = [wording.format(*(self.clock(camera, time) for time in span)) for span in spans[:1]]
            if when:
                more = f", and {counted(len(spans) - 1, 'time')} more" if len(spans) > 1 else ""
                yield f"{self.camera(camera).name} {when[0]}{more}."

    def skipped(self) -> tuple[Problem, ...]:
        """What the scan left out. It belongs to no camera or time, so a narrower selection has no names."""
        overview = self.result.overview
        is_whole = all(
            number in self.windows and self.covered(number) == list(camera.covered)
            for number, camera in enumerate(overview.cameras)
        )
        if is_whole or not overview.skipped:
            return overview.skipped
        message = "perhaps part of this selection; a summary of the whole analysis has the names"
        return (Problem(counted(len(overview.skipped), "path"), message),)

    def problems(self) -> tuple[Problem, ...]:
        """The analysis's problems that touch the selection."""
        problems, cameras = self.result.overview.problems, range(len(self.result.overview.cameras))
        if not problems or self.windows == dict.fromkeys(cameras, EVERYTHING):
            return problems
        inside = {gap.file for camera in self.windows for gap in self.lost(camera)}
        selected = tuple(problem for problem in problems if problem.file in inside)
        # A folder that never opened belongs to no camera, and its name may tell of what was left out.
        unplaced = {problem.file for problem in problems} - {
            g.file for c in cameras for g in self.camera(c).lost
        }
        if not unplaced:
            return selected
        message = (
            "unreadable, and perhaps part of this selection; a summary of the whole analysis has the names"
        )
        return (*selected, Problem(counted(len(unplaced), "file"), message))
