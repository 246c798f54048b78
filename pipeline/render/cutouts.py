"""Cuts an event's subjects out of its frames. The store has their boxes, and the outlines are found anew."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes

from mvsum.query.cuts import Appearance
from mvsum.query.synopsis import CROSSING_SECONDS
from mvsum.query.tubes import boxes_at, present
from mvsum.render.backgrounds import as_examined
from mvsum.render.blur import boxes_mask
from mvsum.tasks.boxes import centres, grown, sides
from mvsum.tasks.detection.background import HALVINGS, Background
from mvsum.tasks.detection.blobs import Window
from mvsum.tasks.detection.detect import DetectionSettings
from mvsum.tasks.detection.foreground import SURE, foreground
from mvsum.tasks.detection.light import SQUARE, components, halved, magnitude

_REACH = 0.3
"""How far a subject may stand out of its box, as a share of the box's longer side."""
_WITHIN = 0.35
"""A blob with this share of itself in a subject's box is a part of that subject."""
_TOUCHING = 0.06
"""The share of a subject's blob that lies in someone else's box once they touch."""
_WHOLE = 0.7
"""A subject of which blurring leaves a smaller share has a bystander on it, or is hidden."""
_FAINTEST = 0.05
"""Less than this share of a subject, or of its box, is as good as nothing."""
_GAP = 0.08
"""Half the widest gap in a subject that is closed, as a share of its box's shorter side."""
_FRINGE = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))


@dataclass(frozen=True)
class Cutout:
    """Drawn as `picture * (1 - alpha) + added`, from `left` and `top`."""

    left: int
    top: int
    alpha: np.ndarray
    added: np.ndarray

    def draw(self, picture: np.ndarray) -> None:
        under = picture[max(self.top, 0) :, max(self.left, 0) :]
        alpha, added = (part[max(-self.top, 0) :, max(-self.left, 0) :] for part in (self.alpha, self.added))
        both = np.s_[: min(len(under), len(alpha)), : min(under.shape[1], alpha.shape[1])]
        under[both] = np.clip(under[both] * (1 - alpha[both]) + added[both] + 0.5, 0, 255)


@dataclass(frozen=True)
class _Figure:
    """Masks of an event's subjects, within a `window` of the examined frame."""

    window: Window
    solid: np.ndarray
    fringe: np.ndarray
    is_touched: bool


class Cutter:
    """Follows one event. While someone else touches its subjects, their last clear picture moves on."""

    def __init__(self, appearance: Appearance, background: Background) -> None:
        self._appearance, self._background = appearance, background
        self._lit: tuple[float, np.ndarray] | None = None
        self._clear: tuple[float, Cutout] | None = None

    def cut(self, rgb: np.ndarray, time: float, allowed: np.ndarray | None) -> Cutout | None:
        """With `allowed`, a mask of the picture, it holds no pixel from outside that."""
        if not len(present(self._appearance.own, time)):
            return None
        pixels = as_examined(rgb, self._background.threshold.shape[::-1])
        expected = self._expected(pixels, time)
        figure = _figure(pixels, expected, self._background.threshold, self._appearance, time)
        if not figure.solid.any():
            return None
        cutout = _lifted(rgb, pixels, expected, figure, allowed)
        kept = cutout.alpha[..., 0].sum() * pixels.size / rgb.size / figure.solid.sum()
        if figure.is_touched or kept < _WHOLE:
            return self._moved_on(time, rgb.shape) or (cutout if kept > _FAINTEST else None)
        self._clear = time, cutout
        return cutout

    def _expected(self, pixels: np.ndarray, time: float) -> np.ndarray:
        """The background in the frame's light, which is measured as often as the analysis did."""
        if not self._lit or time - self._lit[0] >= 1 / DetectionSettings.rate:
            self._lit = time, self._background.relighter.toned(halved(pixels, HALVINGS))[0]
        return self._lit[1]

    def _moved_on(self, time: float, shape: tuple[int, ...]) -> Cutout | None:
        if not self._clear or time - self._clear[0] > 1.5 * CROSSING_SECONDS:
            return None
        since, cutout = self._clear
        ways = np.diff(centres(boxes_at(self._appearance.own, np.array([since, time]))), axis=1)[:, 0]
        if np.isnan(ways).all():
            return None
        right, down = np.rint(np.nanmean(ways, axis=0) * shape[1::-1]).astype(int).tolist()
        return replace(cutout, left=cutout.left + right, top=cutout.top + down)


def _figure(
    pixels: np.ndarray, expected: np.ndarray, threshold: np.ndarray, appearance: Appearance, time: float
) -> _Figure:
    """What differs from the background in and around the subjects' boxes, apart from bystanders."""
    own, others = present(appearance.own, time), present(appearance.bystanders, time)
    is_seen = any(tube.is_seen(time) for tube in appearance.own)
    scale = np.tile(threshold.shape[::-1], 2)
    near = boxes_mask(
        grown(own * scale, 4 + _REACH * sides(own * scale).max(axis=1)) / scale, threshold.shape
    )
    x, y, width, height = cv2.boundingRect(near)
    window = np.s_[y : y + height, x : x + width]
    inside, theirs = (boxes_mask(boxes, threshold.shape)[window] for boxes in (own, others))
    pixels, expected, threshold = pixels[window], expected[window], threshold[window]
    size = magnitude(cv2.absdiff(pixels, expected))
    differs = (size > threshold).view(np.uint8) & near[window]
    weight = foreground(pixels, expected, size, threshold, differs) if differs.any() else differs
    if np.count_nonzero((weight == SURE) & inside) <= _FAINTEST * cv2.countNonZero(inside):
        # Unless it is hidden, the background has taken it in, and its box is all that is known of it.
        return _Figure(window, (inside & (1 - theirs)) * is_seen, inside * 0, bool((inside & theirs).any()))
    # Within its box, what passes for shade may as well be a grey car on a grey road.
    moving = np.minimum(weight, 1) | (differs & inside)
    moving = cv2.morphologyEx(moving, cv2.MORPH_CLOSE, SQUARE)
    count, labels = components(moving)
    whole, within = (np.bincount(labels[mask > 0], minlength=count) for mask in (moving, moving & inside))
    body = ((within > _WITHIN * whole) | (within > 0.2 * within.sum())).view(np.uint8).take(labels)
    is_touched = cv2.countNonZero(body & theirs) > _TOUCHING * cv2.countNonZero(body)
    body &= inside | (1 - theirs)
    gap = 2 * round(_GAP * sides(own * scale).min()) + 3
    closed = cv2.morphologyEx(body, cv2.MORPH_CLOSE, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (gap, gap)))
    solid = binary_fill_holes(body | (closed & inside)).view(np.uint8)
    fringe = (cv2.dilate(solid, _FRINGE) | inside) & (1 - cv2.dilate(moving - body, _FRINGE))
    return _Figure(window, solid, fringe, is_touched)


def _lifted(
    rgb: np.ndarray, pixels: np.ndarray, expected: np.ndarray, figure: _Figure, allowed: np.ndarray | None
) -> Cutout:
    """The figure is opaque. Its fringe carries only what it changed, so other light leaves no halo."""
    x, y, width, height = cv2.boundingRect(cv2.dilate(figure.solid | figure.fringe, SQUARE, iterations=2))
    own = np.s_[y : y + height, x : x + width]
    x, y = x + figure.window[1].start, y + figure.window[0].start
    scale = np.tile(np.divide(rgb.shape[1::-1], pixels.shape[1::-1]), 2)
    left, top, right, bottom = np.rint(scale * (x, y, x + width, y + height)).astype(int).tolist()
    seen = rgb[top:bottom, left:right].astype(np.float32)

    def enlarged(image: np.ndarray) -> np.ndarray:
        return cv2.resize(image, seen.shape[1::-1])

    alpha = cv2.merge([enlarged(cv2.GaussianBlur(figure.solid[own].astype(np.float32), (3, 3), 0))] * 3)
    if allowed is not None:
        alpha = np.minimum(3 * alpha, 1) * allowed[top:bottom, left:right, None]
        return Cutout(left, top, alpha, alpha * seen)
    now, behind = (
        cv2.cvtColor(image[figure.window][own], cv2.COLOR_YCrCb2RGB) for image in (pixels, expected)
    )
    fringe = cv2.merge([cv2.blur(figure.fringe[own].astype(np.float32), (5, 5))] * 3)
    change = enlarged((now - behind.astype(np.float32)) * fringe)
    return Cutout(left, top, alpha, change + alpha * (seen - change))
