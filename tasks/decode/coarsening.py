"""Drops the detail of samples that no stage needs: mostly noise, and up to half their cost in a store."""

from itertools import pairwise

import cv2
import numpy as np

STEP_LEVELS = 3


def coarsened(frames: np.ndarray) -> np.ndarray:
    """YCrCb `frames`, (n, H, W, 3), that change over time only by multiples of STEP_LEVELS.

    That keeps each value within one level. Two rows share their mean chroma, and columns keep their
    own, since people are taller than they are wide.
    """
    coarse = frames.copy()
    upper, lower = coarse[:, :-1:2], coarse[:, 1::2]
    for channel in (1, 2):
        mean = (np.add(upper[..., channel], lower[..., channel], dtype=np.uint16) + 1) >> 1
        upper[..., channel] = lower[..., channel] = mean
    for before, frame in pairwise(coarse):
        steps = cv2.addWeighted(frame, 1 / STEP_LEVELS, before, -1 / STEP_LEVELS, 0, dtype=cv2.CV_16S)
        frame[:] = cv2.addWeighted(before, 1, steps, STEP_LEVELS, 0, dtype=cv2.CV_8U)
    return coarse
