"""Changes of light between two pictures of one view. Pictures are YCrCb, (H, W, 3)."""

from functools import cache
from typing import Any

import cv2
import numpy as np

SQUARE = np.ones((3, 3), np.uint8)
BLACK = 20.0
"""Added to luma before it is divided or scaled, since the darkest levels are mostly noise."""
_FIT_POINTS = 600
ZERO = np.array([-BLACK, 128, 128], np.float32)
"""The colour that no change of light moves."""
_OUTLIER_LEVELS = (12.0, 8.0, 6.0, 4.0)
_RIDGE = np.diag([1e-5, 1e-4, 1e-5, 1e-5, 1e-7])
"""Keeps rare tones, which a subject may cover entirely, from bending the tone curve."""


def halved(image: np.ndarray, times: int = 1) -> np.ndarray:
    """Averaged to half its size, `times` over. OpenCV averages quickly only by a factor of two."""
    for _ in range(times):
        size = max(image.shape[1] // 2, 1), max(image.shape[0] // 2, 1)
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return image


def resized(image: np.ndarray, like: np.ndarray) -> np.ndarray:
    return cv2.resize(image, like.shape[1::-1], interpolation=cv2.INTER_LINEAR)


def components(mask: np.ndarray) -> tuple[int, np.ndarray]:
    """The number of connected pieces of a uint8 mask, and each pixel's. The unset pixels are piece 0."""
    count, labels = cv2.connectedComponents(mask)
    return count, np.asarray(labels, np.int32)


def magnitude(difference: np.ndarray) -> np.ndarray:
    """An absolute uint8 difference as one number of grey levels. Chroma has less range and less noise."""
    luma, red, blue = cv2.split(difference)
    return cv2.addWeighted(luma, 1, cv2.add(red, blue), 1.2, 0)


def contrast(image: np.ndarray, width: int = 3) -> np.ndarray:
    """The range of values around each pixel, (H, W)."""
    return magnitude(cv2.morphologyEx(image, cv2.MORPH_GRADIENT, np.ones((width, width), np.uint8)))


def is_monochrome(image: np.ndarray) -> bool:
    """Whether a picture has no colour of its own, as under infrared, which may still tint all of it."""
    return bool(cv2.meanStdDev(image[::4, ::4])[1][1:].max() < 1.2)


class Relighter:
    """Shows one picture in the light of others: through a tone curve, a colour balance and soft shade."""

    def __init__(self, picture: np.ndarray, halvings: int) -> None:
        """Light is measured on pictures that were halved that often."""
        self.picture, self.small = picture, halved(picture, halvings)
        self._stride = max(1, round((self.small[..., 0].size / _FIT_POINTS) ** 0.5))
        self._small_basis = _basis(self.small)
        points = self._sparse(self._small_basis)
        self._points = np.column_stack([points, np.ones(len(points), np.float32)])
        self._basis: np.ndarray | None = None
        self._last: tuple[np.ndarray, np.ndarray, np.ndarray] = np.zeros(1), picture, self.small

    def toned(self, small: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The picture and its small copy, under the exposure and white balance of `small`."""
        own = self._sparse(self.small).astype(np.float32)
        change = self._sparse(small) - own
        # It starts from a plain gain, which a subject cannot bend however large.
        own -= ZERO
        gain = np.median(change[:, 0] / own[:, 0])
        fitted = gain * own
        fitted[:, 1:] += np.median(change - fitted, axis=0)[1:]
        for level in _OUTLIER_LEVELS:
            errors = change - fitted
            weighted = self._points.T * np.square(level**2 / (level**2 + np.vecdot(errors, errors)))
            curve = np.linalg.solve(weighted @ self._points + len(own) * _RIDGE, weighted @ change)
            fitted = self._points @ curve.astype(np.float32)
        # Light seldom changes from one frame to the next, and then neither need the picture.
        if np.abs(fitted - self._last[0]).max() > 1.5:
            self._basis = _basis(self.picture) if self._basis is None else self._basis
            whole, little = (
                cv2.add(image, cv2.transform(basis, curve.T), dtype=cv2.CV_8U)
                for image, basis in ((self.picture, self._basis), (self.small, self._small_basis))
            )
            self._last = fitted, whole, little
        return self._last[1:]

    def _sparse(self, image: np.ndarray) -> np.ndarray:
        first = self._stride // 2
        return image[first :: self._stride, first :: self._stride].reshape(-1, image.shape[2])


def _basis(picture: np.ndarray) -> np.ndarray:
    luma, red, blue = cv2.split(picture.astype(np.float32) / 128 - 1)
    return cv2.merge([luma, luma * luma, red, blue])


def soft_gain(seen: np.ndarray, expected: np.ndarray) -> np.ndarray | None:
    """The factor, (H, W), by which shade or a beam without an edge changes luma; None if there is none.

    A subject changes a picture in steps, at its outline, and light by slopes. The median of the gradient
    keeps only slopes, and they are integrated again, as in Land's retinex.
    """
    ratio = cv2.log((seen[..., 0] + np.float32(BLACK)) / (expected[..., 0] + np.float32(BLACK)))
    if min(ratio.shape) < 8:
        return None
    across, down = (cv2.medianBlur(np.diff(ratio, axis=axis), 5) for axis in (1, 0))
    sources = np.zeros_like(ratio)
    sources[:, :-1] += across
    sources[:, 1:] -= across
    sources[:-1] += down
    sources[1:] -= down
    rows, columns, inverse = _poisson(*ratio.shape)
    field = rows.T @ (rows @ sources @ columns.T * inverse) @ columns
    # Slopes do not fix the level, and their errors add up over a distance.
    rest = cv2.medianBlur(cv2.resize(ratio - field, (10, 8), interpolation=cv2.INTER_NEAREST_EXACT), 5)
    field += resized(rest, field)
    return cv2.exp(field) if np.abs(field).max() > 0.03 else None


@cache
def _poisson(height: int, width: int) -> tuple[Any, ...]:
    """The cosine bases that diagonalize the Laplacian, and its inverse eigenvalues."""
    bases, values = [], []
    for size in (height, width):
        angles = np.pi * np.arange(size) / size
        basis = np.cos(np.outer(angles, np.arange(size) + 0.5))
        bases.append((basis / np.linalg.norm(basis, axis=1, keepdims=True)).astype(np.float32))
        values.append(2 * np.cos(angles) - 2)
    eigenvalues = np.add.outer(*values)
    eigenvalues[0, 0] = np.inf
    return *bases, (1 / eigenvalues).astype(np.float32)


def _shading(small: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """What `gain` adds to each channel of a small picture, as int16."""
    return ((small - ZERO) * (gain - 1)[..., None]).astype(np.int16)


def _shaded(picture: np.ndarray, small: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """`picture`, of which `small` is a small copy, under `gain`."""
    luma, red, blue = cv2.split(picture)
    added = cv2.split(_shading(small, gain))
    wide = resized(gain, picture)
    luma = cv2.add(cv2.multiply(luma, wide, dtype=cv2.CV_32F), BLACK * (wide - 1), dtype=cv2.CV_8U)
    red, blue = (
        cv2.add(plane, resized(more, plane), dtype=cv2.CV_8U)
        for plane, more in zip((red, blue), added[1:], strict=True)
    )
    return cv2.merge([luma, red, blue])


def difference(picture: np.ndarray, small: np.ndarray, relighter: Relighter) -> tuple[np.ndarray, np.ndarray]:
    """Grey levels, (H, W), by which `picture` differs from the relighter's in any light; and that relit."""
    toned, small_toned = relighter.toned(small)
    size = magnitude(cv2.absdiff(picture, toned))
    if (gain := soft_gain(small, small_toned)) is not None:
        # Shade may explain a difference but never makes one, or a large subject would cast a halo.
        size = cv2.min(size, magnitude(cv2.absdiff(picture, _shaded(toned, small_toned, gain))))
    return size, toned
