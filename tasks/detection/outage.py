"""The ways in which a camera that records can fail to see."""

from enum import IntEnum


class Outage(IntEnum):
    NONE = 0
    BLANK = 1
    """Covered, black or dazzled."""
    FROZEN = 2
    MOVED = 3
    """The first sample after the camera was turned or knocked aside."""
