"""Obscures all of a picture but its selected subjects."""

from collections.abc import Collection, Sequence

import cv2
import numpy as np

from mvsum.model.result import Result
from mvsum.query.picks import Frame, Pick
from mvsum.query.tubes import Clearing, Tubes

CELLS = 16
"""Along a picture's longer side. Only their averages are kept, so nothing finer can be restored."""


def smeared(picture: np.ndarray) -> np.ndarray:
    height, width = picture.shape[:2]
    cells = [max(round(CELLS * side / max(width, height)), 1) for side in (width, height)]
    coarse = cv2.resize(picture, cells, interpolation=cv2.INTER_AREA)
    smooth = cv2.GaussianBlur(cv2.resize(coarse, None, fx=4, fy=4), (0, 0), 2.5)
    return cv2.resize(smooth, (width, height))


def boxes_mask(boxes: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """(H, W) for a picture of that shape: 1 within the boxes, and 0 elsewhere."""
    mask = np.zeros(shape[:2], np.uint8)
    for left, top, right, bottom in np.rint(boxes.clip(0, 1) * np.tile(shape[1::-1], 2)).astype(int):
        mask[top:bottom, left:right] = 1
    return mask


def sharp_mask(clearing: Clearing, shape: tuple[int, ...]) -> np.ndarray:
    return boxes_mask(clearing.own, shape) & (1 - boxes_mask(clearing.bystanders, shape))


def obscured(picture: np.ndarray, clearing: Clearing) -> np.ndarray:
    """Of a whole picture, or of one of its planes."""
    return cv2.copyTo(picture, sharp_mask(clearing, picture.shape), smeared(picture))


class Blur:
    """Knows what may stay sharp in each picture of a summary."""

    def __init__(self, result: Result, picks: Sequence[Pick]) -> None:
        self._tubes, self._picks = Tubes(result), picks
        self._selected = {pick.id for pick in picks if pick.id}
        self._ranks = {frame: [rank] for rank, pick in enumerate(picks, 1) for frame in pick.frames}

    def of_frame(self, frame: Frame, time: float) -> Clearing:
        """For the picture of a pick's frame, or for the one at `time` that stands in for it."""
        return self.of_ranks(self._ranks.get(frame, ()), frame.camera, time)

    def of_ranks(self, ranks: Collection[int], camera: int, time: float) -> Clearing:
        shown = [self._picks[rank - 1].id for rank in ranks]
        return Clearing.of(self._tubes.during(camera, (time, time)), time, shown, self._selected)
