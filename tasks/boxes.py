"""Boxes as (..., 4) arrays of left, top, right and bottom. The functions broadcast."""

import numpy as np


def sides(boxes: np.ndarray) -> np.ndarray:
    return boxes[..., 2:] - boxes[..., :2]


def centres(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., 2:] + boxes[..., :2]) / 2


def areas(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def intersections(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    shared = np.maximum(
        np.minimum(one[..., 2:], other[..., 2:]) - np.maximum(one[..., :2], other[..., :2]), 0
    )
    return shared[..., 0] * shared[..., 1]


def iou(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Intersection over union.

    >>> round(float(iou(np.array([0.0, 0, 2, 2]), np.array([0.0, 0, 1, 2]))), 6)
    0.5
    """
    shared = intersections(one, other)
    return shared / (areas(one) + areas(other) - shared + 1e-12)


def containment(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The share of the smaller box that lies in the larger."""
    return intersections(one, other) / (np.minimum(areas(one), areas(other)) + 1e-12)


def grown(boxes: np.ndarray, margin: np.ndarray | float) -> np.ndarray:
    return boxes + np.asarray(margin)[..., None] * np.array([-1, -1, 1, 1], np.float32)


def on_edge(boxes: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Whether the edge of a picture of that width and height cuts a box in pixels."""
    return np.minimum(boxes[..., :2], np.array(size) - boxes[..., 2:]).min(axis=-1) <= 3


def at_times(times: np.ndarray, known_times: np.ndarray, known: np.ndarray) -> np.ndarray:
    """(n, 4): boxes between those `known`, and NaN before the first and after the last."""
    return np.column_stack([np.interp(times, known_times, side, np.nan, np.nan) for side in known.T])
