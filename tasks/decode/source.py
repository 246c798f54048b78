"""What the decoder reads, and what it learns about it."""

from dataclasses import dataclass

Span = tuple[float, float]
"""A half-open interval of file time, in seconds."""


class DecodeError(Exception):
    """A source cannot be read at all. The message gives the cause; the caller names the file."""


class Withheld(DecodeError):
    """The storage does not give out a file, which may itself be sound."""


@dataclass(frozen=True, slots=True)
class Source:
    """A video file, or a sequence of pictures in the folder `path` shown `rate` a second."""

    path: str
    images: tuple[str, ...] = ()
    rate: float = 1.0
    stream: int | None = None
    """The index of the video stream among all streams of the file. None is the largest video stream."""


@dataclass(frozen=True, slots=True)
class Probe:
    """A source's true length and displayed size.

    `seekable` is false where timestamps are absent or need repair, so that a moment is only
    reached by demuxing from the start.
    """

    seconds: float
    width: int
    height: int
    seekable: bool


@dataclass(frozen=True, slots=True)
class Loss:
    """A half-open span of a source, in seconds, that could not be read."""

    start: float
    end: float
    cause: str
    is_withheld: bool = False
    """A later try may succeed with the source unchanged."""


MAX_PIXELS = 2**26
"""The largest picture that is decoded: 8192 x 8192, twice the area of 8K."""


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise DecodeError(
            f"its {width}x{height} pictures are above the limit of {MAX_PIXELS // 10**6} megapixels"
        )
