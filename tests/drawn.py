"""Small YCrCb pictures, drawn in arrays."""

import cv2
import numpy as np

COAT = (60, 190, 110)


def place(seed=0, size=(160, 92), light=130, contrast=12):
    """A textured scene, of its own for each seed."""
    grain = np.random.default_rng(seed).normal(0, [contrast, 3, 3], (size[1] // 5 + 1, size[0] // 5 + 1, 3))
    return (cv2.resize(grain, size) + np.array([light, 128, 128])).clip(0, 255).astype(np.uint8)


def with_figure(picture, left, top=30, size=(14, 40)):
    picture = picture.copy()
    picture[top : top + size[1], left : left + size[0]] = COAT
    return picture


def noisy(pictures):
    """As a live sensor gives them."""
    noise = np.random.default_rng(0).integers(-1, 2, np.shape(pictures), np.int16)
    return (pictures + noise).clip(0, 255).astype(np.uint8)
