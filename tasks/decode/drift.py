"""Decides when the loop filter, a fifth of the decoding time, can be left out.

Without it, each predicted frame strays further from the true picture. In sharp, well-lit footage
that is lost in the scaling. In noisy or dark footage it grows into blotches, which raise the
activity threshold and in the end pass for people.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mvsum.tasks.decode.container import Unfiltered
from mvsum.tasks.decode.groups import OPENING_PICTURES, Group
from mvsum.tasks.decode.packets import Picture

CODECS = ("h264", "hevc")
MAX_PICTURES = 64
"""How far from its keyframe a frame may be."""
STILL_BYTES_A_PIXEL = 1e-4
"""Pictures that hold less add next to no drift, however many they are."""
MIN_SHRINK = 64
"""Source pixels to a pixel of the sample."""
STEADY_LEVEL = 1.5
"""Grey levels that three quarters of the picture must stay within. Faint subjects are lost from about 2."""
PERIOD_SECONDS = 60.0
"""A `Tally` begins with each such span of file time, so that it does not depend on where reading began."""

_STEADY_PER_UNSTEADY = 4
"""Groups that must go without the filter to pay for one that is decoded twice."""
_PERSON_PIXELS = (3, 8)
_FULL_CONTRAST = 40.0
"""The standard deviation of a daylight picture. Dimmer ones have lower activity thresholds."""


@dataclass
class Tally:
    """How the groups of one period came out without the filter."""

    period: float
    steady: int = 0
    unsteady: int = 0

    @property
    def pays(self) -> bool:
        return self.steady >= _STEADY_PER_UNSTEADY * self.unsteady


def what_to_try(group: Group, last: Picture, pixels: int) -> Unfiltered:
    """Which pictures may go without the filter, if the group is decoded up to `last`."""
    if group.resumes or group.continues:
        return "none"
    sizes = [each.packets[0].size for each in group.shown[OPENING_PICTURES:] if each.serial <= last.serial]
    if sizes and max(sizes) <= STILL_BYTES_A_PIXEL * pixels:
        return "nokey"  # such footage is coarsely coded, so its keyframes need the filter
    return "all" if last.serial - group.pictures[0].serial <= MAX_PICTURES else "none"


def is_steady(frames: Sequence[np.ndarray]) -> bool:
    """Whether the last of a group's samples matches the first, at the scale of a small person."""
    if len(frames) < 2:
        return True
    first, last = frames[0][..., 0], frames[-1][..., 0]
    change = cv2.blur(cv2.subtract(last, first, dtype=cv2.CV_32F), _PERSON_PIXELS)[::2, ::2]
    spread = np.percentile(np.abs(change - np.median(change)), 75)
    return bool(spread <= STEADY_LEVEL * np.clip(first.std() / _FULL_CONTRAST, 0.5, 1))
