"""The parts of frames that a detector is shown, and what it finds in them."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from mvsum.tasks.boxes import areas, centres, iou, sides
from mvsum.tasks.features.colours import LOOKS, describe

LABEL_BYTES = 32
CROP_PIXELS = 256 * 256
FRAME_PIXELS = 640 * 360
WHOLE = np.array([0, 0, 1, 1], np.float32)
_SAME_IOU = 0.7

Answer = tuple[Iterable[float], str, float, int]
"""A box in pixels, its label, its score and its kind, of which 0 is none."""


@dataclass(frozen=True)
class Windows:
    """Parts of one camera's frames."""

    time: np.ndarray
    box: np.ndarray
    """(n, 4), as fractions of the picture."""


@dataclass(frozen=True)
class Found:
    """One row for each thing that a detector found."""

    window: np.ndarray
    """A row of `Windows`."""
    box: np.ndarray
    """As fractions of the whole picture."""
    kind: np.ndarray
    label: np.ndarray
    """(n, LABEL_BYTES): UTF-8, padded with zeros."""
    score: np.ndarray
    looks: np.ndarray


def nothing_found() -> Found:
    label, looks = np.zeros((0, LABEL_BYTES), np.uint8), np.zeros((0, LOOKS), np.uint8)
    box = np.zeros((0, 4), np.float32)
    return Found(np.zeros(0, np.int32), box, label[:, 0], label, box[:, 0], looks)


def around(boxes: np.ndarray, aspect: float) -> np.ndarray:
    """Squares that the boxes half fill, moved into the picture: a detector needs the surroundings."""
    side = 2 * (sides(boxes) * [aspect, 1]).max(axis=1, keepdims=True).clip(0.06)
    side = np.minimum(side / [aspect, 1], 1)
    low = (centres(boxes) - side / 2).clip(0, 1 - side)
    return np.hstack([low, low + side]).astype(np.float32)


def cut_out(frame: np.ndarray, box: np.ndarray) -> np.ndarray:
    """At least one pixel."""
    size = np.array(frame.shape[1::-1])
    left, top = (box[:2] * size).round().astype(int).clip(0, size - 1)
    right, bottom = np.maximum((box[2:] * size).round().astype(int), [left + 1, top + 1])
    return frame[top:bottom, left:right]


def shown(frame: np.ndarray, window: np.ndarray) -> np.ndarray:
    """A window of a YCrCb frame as RGB, at the size at which a detector sees it."""
    part = cut_out(frame, window)
    scale = ((FRAME_PIXELS if (window == WHOLE).all() else CROP_PIXELS) / part[..., 0].size) ** 0.5
    size = np.maximum(np.round(np.multiply(part.shape[1::-1], scale)), 1).astype(int)
    part = cv2.resize(part, size.tolist(), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    return cv2.cvtColor(part, cv2.COLOR_YCrCb2RGB)


def found_in(
    frame: np.ndarray, number: int, window: np.ndarray, size: tuple[int, ...], answers: list[Answer]
) -> Found:
    """The answers for a window shown at that width and height, without those that repeat a surer one."""
    answers = sorted(answers, key=lambda answer: -answer[2])
    box = np.array([answer[0] for answer in answers], np.float32).reshape(-1, 2, 2) / size
    box = (window[:2] + box.clip(0, 1) * sides(window)).reshape(-1, 4).astype(np.float32)
    kind = np.array([answer[3] for answer in answers], np.uint8)
    repeats = (iou(box[:, None], box) > _SAME_IOU) & ((kind[:, None] > 0) == (kind > 0))
    kept = np.flatnonzero(~np.tril(repeats, -1).any(axis=1) & (areas(box) > 0))
    return Found(
        window=np.full(len(kept), number, np.int32),
        box=box[kept],
        kind=kind[kept],
        label=np.array([_padded(answers[row][1]) for row in kept], np.uint8).reshape(-1, LABEL_BYTES),
        score=np.array([answers[row][2] for row in kept], np.float32),
        looks=np.array([_looks(cut_out(frame, own)) for own in box[kept]], np.uint8).reshape(-1, LOOKS),
    )


def _padded(label: str) -> list[int]:
    whole_characters = label.encode(errors="replace")[:LABEL_BYTES].decode(errors="ignore")
    return list(whole_characters.encode().ljust(LABEL_BYTES, b"\0"))


def _looks(crop: np.ndarray) -> np.ndarray:
    """A box has no mask, so the ellipse along its middle stands for one."""
    y, x = (np.linspace(-1, 1, 2 * count + 1)[1::2] for count in crop.shape[:2])
    distance = np.hypot(y[:, None], x / 0.6)
    return describe(crop, distance <= max(1, distance.min()))
