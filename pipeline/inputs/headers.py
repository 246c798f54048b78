"""What a scan learns by opening a few of a camera's files: their lengths and their video streams."""

import contextlib
import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from mvsum.inputs import listing
from mvsum.inputs.timeline import SLACK_SECONDS, Timeline
from mvsum.model.cameras import Clip
from mvsum.tasks.decode.source import DecodeError, Source

_LOCAL_SAMPLES = 24
_REMOTE_SAMPLES = 4


@dataclass(frozen=True, slots=True)
class Stated:
    """What a header says. Nothing, for a file that cannot be read: the decoder will report that."""

    seconds: float | None = None
    is_indexed: bool = False
    """The length comes from an index of all frames."""
    pixels: tuple[tuple[int, int], ...] = ()
    """For each video stream, its index and its area."""


class Headers:
    """Opens each file at most once, and none that starts outside a POSIX span."""

    def __init__(self, span: tuple[float, float] = (-math.inf, math.inf)) -> None:
        self._span = span
        self._stated: dict[str, Stated] = {}

    def of(self, clip: Clip) -> Stated:
        path = clip.source.path
        if not self._is_wanted(clip):
            return Stated()
        if path not in self._stated:
            self._stated[path] = _read(path)
        return self._stated[path]

    def samples(self, clips: Sequence[Clip]) -> list[Clip]:
        """All of a few files. Of many, some evenly spread, the largest, and one of each suffix."""
        clips = list(filter(self._is_wanted, clips))
        count = _REMOTE_SAMPLES if clips and listing.is_url(clips[0].source.path) else _LOCAL_SAMPLES
        if len(clips) <= count:
            return clips
        spread = [clips[index * (len(clips) - 1) // (count - 1)] for index in range(count)]
        by_suffix = {clip.source.path[-3:]: clip for clip in clips}
        return [*spread, max(clips, key=size_of), *by_suffix.values()]

    def lengths(self, timeline: Timeline, before_gaps: bool = False) -> list[float]:
        """Each file's seconds, read wherever it may reach into the next; 0 if nothing tells.

        With `before_gaps`, they are also read wherever the file may end long before the next.
        """
        clips, timing = timeline.clips, timeline.timing
        if timing.has_ends:
            return [
                self._checked_seconds(clip, clip.seconds or math.inf)
                if clip.source.path in timing.open_ended
                else clip.seconds or 0.0
                for clip in clips
            ]
        stated = [seconds for clip in self.samples(clips) if (seconds := self.of(clip).seconds)]
        is_regular = bool(timing.usual_seconds) and len(clips) > _LOCAL_SAMPLES
        likely = (statistics.median if is_regular else max)(stated or [0.0])
        gaps = [
            math.inf if a.start is None or b.start is None else b.start - a.start for a, b in pairwise(clips)
        ]
        lengths = []
        for clip, gap in zip(clips, [*gaps, math.inf], strict=True):
            may_fall_short = before_gaps and stated and (not is_regular or gap > likely + SLACK_SECONDS)
            if gap + SLACK_SECONDS < likely or may_fall_short or gap == math.inf:
                lengths.append(self._checked_seconds(clip, gap))
            else:
                lengths.append(min(gap, likely))
        return lengths

    def _checked_seconds(self, clip: Clip, gap: float) -> float:
        """Timestamps that go on from the file before make some headers state far too much."""
        stated = self.of(clip)
        if stated.is_indexed or (stated.seconds or 0.0) <= gap + SLACK_SECONDS:
            return stated.seconds or 0.0
        from mvsum.tasks.decode.probe import probe

        try:
            return probe(clip.source).seconds
        except (DecodeError, OSError):
            return 0.0

    def _is_wanted(self, clip: Clip) -> bool:
        return not clip.source.images and (clip.start is None or self._span[0] <= clip.start < self._span[1])


def size_of(clip: Clip) -> int:
    """Of a video, in bytes."""
    return int(clip.stamp.partition("-")[0])


def _read(path: str) -> Stated:
    from mvsum.tasks.decode.container import Container

    try:
        with contextlib.closing(Container(Source(path))) as container:
            pixels = tuple((each.index, each.width * each.height) for each in container.video_streams)
            return Stated(container.stated_seconds, container.format == "mov", pixels)
    except (DecodeError, OSError):
        return Stated()
