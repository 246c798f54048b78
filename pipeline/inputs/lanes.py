"""Deals one camera's files out to cameras in which none hides another: by video stream, and by overlap."""

import bisect
import math
from collections.abc import Sequence
from dataclasses import replace

from mvsum.inputs import kinds
from mvsum.inputs.headers import Headers, size_of
from mvsum.inputs.timeline import SLACK_SECONDS, Timeline
from mvsum.model.cameras import Clip
from mvsum.model.spans import Span, clipped, total_seconds, union

SUBSTREAM_SLACK_SECONDS = 5.0
"""A camera starts and ends its two streams at different keyframes."""

Lane = tuple[Clip, ...]


def by_stream(clips: Lane, headers: Headers) -> list[Lane]:
    """A lane for each video stream. If a sample of the files has one stream each, so have all."""
    if all(len(headers.of(clip).pixels) < 2 for clip in headers.samples(clips)):
        return [clips]
    lanes: list[list[Clip]] = [[]]
    for clip in clips:
        streams = headers.of(clip).pixels
        if len(streams) < 2:
            lanes[0].append(clip)
            continue
        lanes += [[] for _ in range(len(streams) - len(lanes))]
        for lane, (index, _) in zip(lanes, streams, strict=False):
            lane.append(replace(clip, source=replace(clip.source, stream=index)))
    return list(map(tuple, lanes))


def without_overlaps(
    main: Timeline, sub: Timeline | None, headers: Headers, skipped: kinds.SkipList
) -> list[Lane]:
    """Lanes of all main files, and of the low-resolution ones that show what those do not."""
    if all(clip.start is None for clip in main.clips[1:]) and not (sub and sub.timing.is_named):
        return _in_turn(main.clips, sub.clips if sub else (), headers, skipped)
    files = list(zip(main.clips, headers.lengths(main, before_gaps=sub is not None), strict=True))
    if sub is None:
        return _dealt(files)
    covered = union([_span(clip, seconds + 1e-3) for clip, seconds in files if size_of(clip)], SLACK_SECONDS)
    ends = [end for _, end in covered]
    partly: list[tuple[Clip, float]] = []
    for clip, seconds in zip(sub.clips, headers.lengths(sub, before_gaps=True), strict=True):
        start, end = _span(clip, seconds)
        slack = min(max(seconds / 6, SLACK_SECONDS), SUBSTREAM_SLACK_SECONDS)
        near = covered[bisect.bisect(ends, start - slack) : bisect.bisect(ends, end + slack) + 1]
        shared = total_seconds(clipped(near, (start, end)))
        if near and near[0][0] < end + slack and seconds - shared <= min(slack, shared):
            skipped.add(kinds.SUBSTREAM, clip.source.path)
        else:
            (partly if shared > SLACK_SECONDS else files).append((clip, seconds))
    return _dealt(sorted(files, key=lambda file: _span(*file)[0])) + _dealt(partly)


def _in_turn(clips: Lane, copies: Lane, headers: Headers, skipped: kinds.SkipList) -> list[Lane]:
    """With no wall clock, each copy is that of the clip in its place."""
    longer = []
    for clip, copy in zip(clips, copies, strict=False):
        if copy.source == clip.source:
            continue
        if (headers.of(copy).seconds or 0.0) > (headers.of(clip).seconds or 0.0) + SLACK_SECONDS:
            longer.append(copy)
        else:
            skipped.add(kinds.SUBSTREAM, copy.source.path)
    return [clips, tuple(longer)] if longer else [clips]


def _span(clip: Clip, seconds: float) -> Span:
    return clip.start or 0.0, (clip.start or 0.0) + seconds


def _dealt(files: Sequence[tuple[Clip, float]]) -> list[Lane]:
    """Each file goes to the first lane that is free by its start. One with no start follows the last."""
    lanes: list[list[Clip]] = []
    ends: list[float] = []
    index = 0
    for clip, seconds in files:
        if clip.start is not None:
            free = (
                i
                for i, end in enumerate(ends)
                if end <= clip.start + min(SLACK_SECONDS, seconds / 2 or math.inf)
            )
            index = next(free, len(lanes))
        if index == len(lanes):
            lanes.append([])
            ends.append(0.0)
        is_longer = clip.seconds is not None and seconds > clip.seconds + SLACK_SECONDS
        lanes[index].append(replace(clip, seconds=seconds) if is_longer else clip)
        ends[index] = (ends[index] if clip.start is None else clip.start) + seconds
    return list(map(tuple, lanes))
