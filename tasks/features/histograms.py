"""Colour histograms: 16 hues x 4 saturations x 4 values."""

import cv2
import numpy as np

HSV_BINS = (16, 4, 4)
BINS = 256


def to_rgb(frame: np.ndarray) -> np.ndarray:
    """A sampled YCrCb frame, (H, W, 3), as RGB."""
    return cv2.cvtColor(frame, cv2.COLOR_YCrCb2RGB)


def rgb_histogram(rgb: np.ndarray) -> np.ndarray:
    """The (256,) HSV histogram of an 8-bit RGB picture, summing to 1. Hue varies slowest."""
    hsv = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV_FULL)
    counts = cv2.calcHist([hsv], [0, 1, 2], None, HSV_BINS, [0, 256] * 3).ravel()
    return counts / counts.sum()


def hsv_histograms(frames: np.ndarray) -> np.ndarray:
    """The (n, 256) histograms of sampled YCrCb frames, (n, H, W, 3)."""
    return np.array([rgb_histogram(to_rgb(frame)) for frame in frames], np.float32).reshape(-1, BINS)
