"""Samples a video from its sub stream, where a few of its own frames prove the two in step."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mvsum.tasks.decode.close import close_frames
from mvsum.tasks.decode.likeness import LEAST_PIXELS, grey, is_among, moment_of, motion
from mvsum.tasks.decode.reader import Reader
from mvsum.tasks.decode.sampling import DecodeSettings, Sampled, sample
from mvsum.tasks.decode.small import SmallDecoder
from mvsum.tasks.decode.source import Probe, Source, Span

SEARCH_SECONDS = 2.5
"""Names give times to the second, and a recorder starts each stream at a keyframe of its own."""
_SEARCH_RATE = 30
_SPOT_SECONDS = 30.0
"""Where nothing moves in the sub stream, a keyframe of the main one is compared this often."""
_EPSILON_SECONDS = 1e-4


@dataclass(frozen=True)
class Pair:
    """A video, and a file that holds a smaller copy of some of it."""

    main: Source
    main_probe: Probe
    sub: Source
    sub_probe: Probe
    lead: float
    """Added to a time in the main file, gives the time in the other, as far as their names tell."""
    least_rate: float
    """The frames a second that the sub stream must have, if the main one has them."""


@dataclass(frozen=True)
class _Check:
    """Where to compare one span. Times are the main file's, by the names."""

    times: np.ndarray
    greys: np.ndarray
    counted: np.ndarray
    busy: np.ndarray
    """The times at which much moves. Empty if nothing does."""
    wanted: list[float]


def sample_substream(
    pair: Pair, settings: DecodeSettings, spans: Sequence[Span]
) -> list[tuple[Sampled, float]] | None:
    """For each ascending span of the main file, its samples in that file's time, and the true lead.

    What the sub stream lacks is neither covered nor lost. None if it is out of step in any span.
    Raises DecodeError if either file cannot be opened.
    """
    size = settings.width, settings.height
    reach = spans[0][0] + pair.lead - 2 * SEARCH_SECONDS, spans[-1][1] + pair.lead + 2 * SEARCH_SECONDS
    [whole] = sample(pair.sub, settings, [reach], pair.sub_probe.seekable)
    checks = [_check(pair, whole, span) for span in spans]
    with Reader(pair.main, pair.main_probe.seekable) as main, Reader(pair.sub) as sub:
        if sub.rate < 0.9 * min(pair.least_rate, main.rate) or not all(len(c.times) for c in checks):
            return None
        streams = len(main.container.video_streams)
        pictures = _main_pictures(main, checks, size, pair.main_probe.seconds, spans[-1][1])
    if pictures is None:
        return None
    moments = [own[0][0] + pair.lead for check, own in zip(checks, pictures, strict=True) if len(check.busy)]
    windows = [(moment - SEARCH_SECONDS, moment + SEARCH_SECONDS) for moment in moments]
    frames = close_frames(pair.sub, windows, _SEARCH_RATE, size, pair.sub_probe.seekable)
    near = [(time - pair.lead, grey(pixels)) for time, pixels in frames]
    leads = []
    for check, own in zip(checks, pictures, strict=True):
        if (error := _error_seconds(check, own, near)) is None:
            return None
        leads.append(round(pair.lead + error, 6))
    return list(zip(_in_main_time(pair, whole, spans, leads, streams), leads, strict=True))


def _check(pair: Pair, whole: Sampled, span: Span) -> _Check:
    """It looks a little beyond the span, whose true ends are not yet known."""
    (start, end), times = span, whole.times - pair.lead
    rows = np.flatnonzero((times >= start - 2 * SEARCH_SECONDS) & (times < end + 2 * SEARCH_SECONDS))
    times, greys = times[rows], np.array([grey(whole.frames[row]) for row in rows])
    moving, counted = motion(greys)
    first, last = max(start - SEARCH_SECONDS, 0), min(end + SEARCH_SECONDS, pair.main_probe.seconds)
    moving[(times < first) | (times >= last)] = 0
    if moving.max(initial=0) < LEAST_PIXELS:
        spots = np.linspace(start, end, 2 * math.ceil((end - start) / _SPOT_SECONDS) + 1)[1::2]
        return _Check(times, greys, counted, times[:0], spots.tolist())
    return _Check(times, greys, counted, times[2 * moving >= moving.max()], [times[moving.argmax()]])


def _main_pictures(
    reader: Reader, checks: list[_Check], size: tuple[int, int], seconds: float, end: float
) -> list[list[tuple[float, np.ndarray]]] | None:
    """For each wanted time, the first picture of its group that serves as well. None if any is damaged."""
    decoder, groups, group = SmallDecoder(reader.container, size, allows_drift=False), reader.groups(), None
    found: list[list[tuple[float, np.ndarray]]] = [[] for _ in checks]
    for time, number in sorted((time, n) for n, check in enumerate(checks) for time in check.wanted):
        reader.skip_to(time)
        while group is None or group.end <= time:
            if (group := next(groups, None)) is None:
                return None
        busy = checks[number].busy
        soonest = min([time, *busy[busy >= group.start]]) if len(busy) else group.start
        picture = min(group.shown, key=lambda each: abs(each.time - soonest))
        if group.resumes or not (frames := list(decoder.frames(group, [picture]))):
            return None
        found[number].append((frames[0].time, grey(frames[0].pixels)))
    if end >= seconds:  # only a decode of the main file tells the user what that has lost
        reader.skip_to(seconds - _EPSILON_SECONDS)
        for _ in groups:
            pass
        if reader.missing_end():
            return None
    return found


def _error_seconds(
    check: _Check, pictures: list[tuple[float, np.ndarray]], near: list[tuple[float, np.ndarray]]
) -> float | None:
    """By how much the names are wrong, or None if the main file shows something else."""
    if not len(check.busy):
        return 0.0 if all(is_among(picture, check.greys, check.counted) for _, picture in pictures) else None
    [(time, picture)] = pictures
    if len(near := [each for each in near if abs(each[0] - time) < SEARCH_SECONDS]) < 2:
        return None
    times, frames = map(np.array, zip(*near, strict=True))
    if (best := moment_of(picture, frames, times, check.counted)) is None:
        return None
    error = float(times[best] - time)
    return error if abs(error) > 0.75 * np.median(np.diff(times)) else 0.0


def _in_main_time(
    pair: Pair, whole: Sampled, spans: Sequence[Span], leads: list[float], streams: int
) -> Iterator[Sampled]:
    """Each span begins with a sample, since the span before may have another lead or another file."""
    height, width = whole.frames.shape[1:3]
    starts = [start + lead - _EPSILON_SECONDS for (start, _), lead in zip(spans, leads, strict=True)]
    step = 1 / pair.least_rate
    lacking = [(a, a + step) for a in starts if not ((whole.times >= a) & (whole.times < a + 0.01)).any()]
    firsts = list(close_frames(pair.sub, lacking, _SEARCH_RATE, (width, height), pair.sub_probe.seekable))
    for (start, end), first, lead in zip(spans, starts, leads, strict=True):
        rows = (whole.times >= first) & (whole.times < end + lead - _EPSILON_SECONDS)
        samples = list(zip(whole.times[rows], whole.frames[rows], strict=True))
        before = min(whole.times[rows].min(initial=math.inf) - _EPSILON_SECONDS, first + step)
        samples = [each for each in firsts if first <= each[0] < before][:1] + samples
        covered = ((max(a - lead, start), min(b - lead, end)) for a, b in whole.covered)
        yield Sampled(
            np.array([max(round(time - lead, 6), start) for time, _ in samples], np.float64),
            np.array([frame for _, frame in samples], np.uint8).reshape(-1, height, width, 3),
            tuple((round(a, 6), round(b, 6)) for a, b in covered if a < b),
            (),
            pair.main_probe.width,
            pair.main_probe.height,
            streams,
        )
