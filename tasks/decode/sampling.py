"""Small frames of a source, close enough in time that no event falls between two of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import msgspec
import numpy as np

from mvsum.tasks.decode.source import Loss, Source, Span


@dataclass(frozen=True)
class DecodeSettings:
    """How footage is sampled."""

    shortest_event_seconds: Annotated[
        float,
        msgspec.Meta(
            gt=0, le=3600, description="Anything in view for this long is seen. Longer is faster to analyze."
        ),
    ] = 1.0
    width: Annotated[int, msgspec.Meta(ge=16, le=1920, description="Width of the analyzed frames.")] = 192
    height: Annotated[int, msgspec.Meta(ge=16, le=1920, description="Height of the analyzed frames.")] = 108


@dataclass(frozen=True)
class Sampled:
    """The samples of one span. Times are seconds from the source's first displayed frame."""

    times: np.ndarray
    frames: np.ndarray
    """(n, height, width, 3) full-range YCrCb, upright, and stretched to that size."""
    covered: tuple[Span, ...]
    """The readable footage within the span."""
    lost: tuple[Loss, ...]
    width: int
    height: int
    """The size at which the source is displayed."""
    streams: int = 1
    """How many video streams its file holds."""


def sample(
    source: Source, settings: DecodeSettings, spans: Sequence[Span], seekable: bool = False
) -> Iterator[Sampled]:
    """Sample each of the ascending, half-open `spans` in one pass. The last may end at infinity.

    However a source is split into spans and calls, its samples are the same. `seekable` comes from
    `probe`. Raises DecodeError if the source cannot be opened, and OSError if its storage fails.
    """
    from mvsum.tasks.decode.samplers import open_sampler  # settings alone should not load FFmpeg

    small = settings.width, settings.height
    with open_sampler(source, settings.shortest_event_seconds, small, seekable) as sampler:
        for start, end in spans:
            times: list[float] = []
            frames: list[np.ndarray] = []
            covered: list[Span] = []
            lost: list[Loss] = []
            size = None
            for reading in sampler.between(start, end):
                for time, frame, displayed in reading.samples:
                    if start <= time < end:
                        times.append(time)
                        frames.append(frame)
                        size = size or displayed
                loss = reading.loss
                first, last = max(reading.start, start), min(loss.start if loss else reading.end, end)
                if first < last:
                    covered.append((covered.pop()[0] if covered and covered[-1][1] == first else first, last))
                if loss and (first := max(loss.start, start)) < (last := min(loss.end, end)):
                    joins = lost and (lost[-1].end, lost[-1].cause) == (first, loss.cause)
                    lost.append(replace(loss, start=lost.pop().start if joins else first, end=last))
            yield Sampled(
                np.array(times, np.float64),
                np.array(frames, np.uint8).reshape(-1, settings.height, settings.width, 3),
                tuple(covered),
                tuple(lost),
                *(size or sampler.size),
                sampler.streams,
            )
