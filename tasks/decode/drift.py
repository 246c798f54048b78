"""Decides when the loop filter, a quarter of the decoding time, can be left out.

Without it, each predicted frame strays further from the true picture. In sharp, well-lit footage
that is lost in the scaling. In noisy or dark footage it grows into blotches that pass for people.
"""

from collections.abc import Sequence

import cv2
import numpy as np

TRIAL_SECONDS = 60.0
"""The first group in each such span of file time decides for the rest, wherever reading began."""

CODECS = ("h264", "hevc")
MAX_PICTURES = 64
"""How far from its keyframe a frame may be."""
MIN_SHRINK = 64
"""Source pixels to a pixel of the sample."""
TRIAL_LEVEL = 1.0
"""Grey levels that three quarters of the picture must stay within.

The worst blotch is up to ten times it, and so stays under the 12 levels at which activity begins.
"""
GUARD_LEVEL = 1.25
"""The same for the groups after a trial, with a margin so that few are decoded twice."""

_PERSON_PIXELS = (3, 8)
_FULL_CONTRAST = 40.0
"""The standard deviation of a daylight picture. Dimmer ones have lower activity thresholds."""


def is_steady(frames: Sequence[np.ndarray], level: float) -> bool:
    """Whether the last of a group's samples matches the first, at the scale of a small person."""
    if len(frames) < 2:
        return True
    first, last = frames[0][..., 0], frames[-1][..., 0]
    change = cv2.blur(cv2.subtract(last, first, dtype=cv2.CV_32F), _PERSON_PIXELS)[::2, ::2]
    spread = np.percentile(np.abs(change - np.median(change)), 75)
    return bool(spread <= level * np.clip(first.std() / _FULL_CONTRAST, 0.5, 1))
