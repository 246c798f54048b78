"""The spans that a camera's files seem to cover, for people to check before anything is decoded."""

import math
from dataclasses import dataclass

from mvsum.inputs.timeline import SLACK_SECONDS, Timing
from mvsum.model.cameras import Camera, Clip, Problem
from mvsum.tasks.decode.source import DecodeError

Span = tuple[float, float]


@dataclass(frozen=True)
class Coverage:
    """Times are on the camera's clock."""

    spans: tuple[Span, ...]
    is_estimated: bool
    """False only if a name gave every end."""
    overlap_seconds: float
    unknown_lengths: int
    """Files that count as no time, since nothing suggests their length."""
    created: float | None
    """The first creation time in a header that was read."""
    unreadable: tuple[Problem, ...]
    """The files whose header could not be read."""

    @property
    def seconds(self) -> float:
        return sum(end - start for start, end in self.spans)

    @property
    def gaps(self) -> list[Span]:
        return [(before[1], after[0]) for before, after in zip(self.spans, self.spans[1:], strict=False)]


def coverage_of(camera: Camera, timing: Timing, read_headers: bool) -> Coverage:
    """Headers are read, if at all, only for files whose names give no time."""
    spans: list[Span] = []
    cursor, overlap_seconds, unknown, created = -math.inf, 0.0, 0, None
    unreadable = []
    for clip in camera.clips:
        seconds = _estimate(clip, timing)
        if seconds is None and read_headers and not timing.is_named:
            from mvsum.tasks.decode.probe import header

            try:
                stated = header(clip.source)
                seconds, created = stated.seconds, created or stated.created
            except (DecodeError, OSError) as error:
                unreadable.append(Problem(clip.source.path, str(error)))
        unknown += seconds is None
        start = (
            max(cursor, 0.0) if clip.start is None or camera.origin is None else clip.start - camera.origin
        )
        end = start + (seconds or 0.0)
        if min(cursor, end) - start > SLACK_SECONDS:
            overlap_seconds += min(cursor, end) - start
        if start <= cursor + SLACK_SECONDS:
            spans[-1] = (spans[-1][0], max(cursor, end))
        else:
            spans.append((start, end))
        cursor = spans[-1][1]
    first, last = camera.window
    inside = tuple(
        (max(start, first), min(end, last)) for start, end in spans if first <= end and start < last
    )
    is_estimated = not timing.has_ends or unknown > 0
    return Coverage(inside, is_estimated, overlap_seconds, unknown, created, tuple(unreadable))


def _estimate(clip: Clip, timing: Timing) -> float | None:
    usual = None if timing.has_ends else timing.usual_seconds
    if usual and (clip.seconds is None or clip.seconds > 1.5 * usual + SLACK_SECONDS):
        return usual
    return clip.seconds
