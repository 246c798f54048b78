"""Every kind of record. A kind that is no longer written stays here, so that a prune still finds it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Role = Literal["footage", "derived", "table", "job"]


@dataclass(frozen=True)
class Kind:
    role: Role
    """`footage` stays while an analysis lists it. What is `derived` can be made again, and goes with its
    extent. A `table` has its analysis's key, and columns `camera`, `start` and `end`, by which it is cut."""
    row: str = "row"
    """The name of its arrays' first dimension."""
    dimensions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For the arrays that name all their own."""
    added: Mapping[str, object] = field(default_factory=dict)
    """The columns that older records lack, each with the value that their rows are read with."""


KINDS = {
    "probes": Kind("derived"),
    "units": Kind("footage", "sample", {"frames": ("sample", "y", "x", "ycrcb")}),
    "shots": Kind("derived", "sample"),
    "activity": Kind("derived", "sample"),
    "glances": Kind("derived", "sample"),
    "sights": Kind("derived", "detection"),
    "detections": Kind("derived", "detection"),
    "descriptors": Kind("derived", "crop"),
    "windows": Kind("derived", "item"),
    "cameras": Kind("footage", "sample", {"files": ("byte",)}),
    "tracks": Kind("table", "track"),
    "boxes": Kind("table", "detection"),
    "recognitions": Kind("table", "track"),
    "outages": Kind("table", "outage"),
    "analyses": Kind("table", "candidate", added={"event": 0}),
    "jobs": Kind("job"),
    "outcomes": Kind("job"),
    "marks": Kind("job"),
}


def kinds_of(role: Role) -> list[str]:
    return [name for name, kind in KINDS.items() if kind.role == role]


@dataclass(frozen=True)
class Extent:
    """The footage that a record was first made from."""

    camera: str | None
    """None for all cameras."""
    start: float
    end: float
    is_wall: bool
    """The times are POSIX seconds. Otherwise they are on the camera's own clock."""
