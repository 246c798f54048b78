"""Cameras and their files, as they are known before anything is decoded."""

import math
from dataclasses import dataclass, field
from typing import Any

from mvsum.tasks.decode.source import Source

Region = tuple[tuple[float, float], ...]
"""A polygon of (x, y) corners, as fractions of the upright picture."""


@dataclass(frozen=True, slots=True)
class Problem:
    """Footage that could not be read."""

    file: str
    message: str


@dataclass(frozen=True, slots=True)
class Clip:
    """One file of a camera."""

    source: Source
    stamp: str
    """Changes whenever the content does."""
    start: float | None = None
    """Wall clock of the first frame in POSIX seconds. None: the clip follows on from the one before."""
    seconds: float | None = None
    """The length that names or headers suggest, if they suggest one."""


@dataclass(frozen=True)
class Camera:
    """One view. Its own clock reads zero at its first frame."""

    name: str
    clips: tuple[Clip, ...]
    """In time order. Empty for a camera with no footage in the period."""
    origin: float | None = None
    """Wall clock of time zero in POSIX seconds."""
    shift_seconds: float = 0.0
    """Added to this camera's times, gives the timeline that all cameras share."""
    shift_is_given: bool = False
    """The user stated this camera's offset, so none is estimated."""
    window: tuple[float, float] = (-math.inf, math.inf)
    """The half-open span to analyze, on this camera's clock."""
    include: tuple[Region, ...] = ()
    ignore: tuple[Region, ...] = ()
    overlaps: tuple[str, ...] | None = None
    """The other cameras of the network that see some of the same ground. None: not stated."""
    sub_clips: tuple[Clip, ...] = ()
    """Low-resolution copies, placed in time like `clips`. They may have gaps where `clips` have none.

    With no wall clock there is one for each clip, or else the clip itself. Any that shows more than the
    main stream is also a clip.
    """


@dataclass(frozen=True)
class Area:
    """One polygon of a named region."""

    polygon: Region
    camera: str | None = None
    """None: in every camera. It may name a camera that a selection left out."""


@dataclass(frozen=True)
class Network:
    """Everything that INPUT names."""

    cameras: tuple[Camera, ...]
    timezone: str
    """The IANA zone in which wall times are typed and shown."""
    problems: tuple[Problem, ...] = ()
    settings: dict[str, Any] = field(default_factory=dict)
    """From a network file, by dotted name."""
    regions: dict[str, tuple[Area, ...]] = field(default_factory=dict)
    """From a network file, by name."""
    skipped: tuple[Problem, ...] = ()
    """Files that may be footage and were left out on purpose, such as copies."""
