"""One clock for all that people read, though each camera has its own."""

from collections import Counter
from functools import cached_property

from mvsum.model.scope import Scope
from mvsum.model.times import format_seconds, format_wall


class SharedClock:
    """Times with each camera's stated and estimated offsets applied."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    @cached_property
    def wall_zero(self) -> float | None:
        """Time zero of the shared timeline in POSIX seconds, if any camera has a wall clock.

        Cameras with no stated offset agree on it. In a tie, it lies nearest to the earliest footage.
        """
        cameras = self._scope.result.overview.cameras
        clocks = [(camera.origin, camera.shift_seconds) for camera in cameras if camera.origin is not None]
        votes = Counter(round(origin - shift, 3) for origin, shift in clocks)
        earliest = min((origin for origin, _ in clocks), default=0.0)
        return min(votes, key=lambda zero: (-votes[zero], abs(zero - earliest)), default=None)

    def correction_seconds(self, camera: int) -> float:
        """Added to the camera's own clock, gives this one."""
        origin = self._scope.camera(camera).origin
        zero = 0.0 if origin is None or self.wall_zero is None else self.wall_zero - origin
        return round(zero + self._scope.to_shared(camera), 3)

    def text(self, camera: int, time: float) -> str:
        """A time of the camera: the date and hour if it has a wall clock, else the time since the start."""
        shared = time + self._scope.to_shared(camera)
        if self._scope.camera(camera).origin is None or self.wall_zero is None:
            return format_seconds(shared)
        return format_wall(self.wall_zero + shared, self._scope.timezone)[:19].replace("T", " ")
