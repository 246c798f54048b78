"""Relight a background to match a frame, so that what remains is not light."""

import cv2
import numpy as np

FIT_STRIDE = 4
FIT_SCALES = (24.0, 12.0, 6.0, 4.0)
"""Grey levels beyond which a pixel counts as an outlier, in successive rounds of the robust fit."""
FIELD_GRID = (16, 9)
"""Local light is the median over 5x5 of these cells: wider than a person, narrower than a lamp's pool."""
HIGHLIGHT = 185
BLACK_LEVEL = 16.0
CHANGE_WEIGHTS = np.array([[1.0, 1.5, 1.5]], np.float32)
"""Chroma has less range and less noise than luma."""


class Relighter:
    """Predicts frames from a background, (H, W, 3) YCrCb, through a tone curve and a colour balance."""

    def __init__(self, background: np.ndarray) -> None:
        self.background = background.astype(np.float32)
        self._luma = background[..., 0].copy()
        luma, red, blue = np.moveaxis((self.background - 128) / 128, 2, 0)
        self._basis = np.stack([np.ones_like(luma), luma, luma**2, luma**3, red, blue], axis=2)

    def fit(self, frames: np.ndarray) -> np.ndarray:
        """Coefficients, (n, 6, 3), of each frame's change from the background, ignoring its subjects."""
        sparse = np.s_[FIT_STRIDE // 2 :: FIT_STRIDE, FIT_STRIDE // 2 :: FIT_STRIDE]
        basis = self._basis[sparse].reshape(-1, 6)
        change = (frames[(slice(None), *sparse)] - self.background[sparse]).reshape(len(frames), -1, 3)
        products = (basis[:, :, None] * basis[:, None, :]).reshape(-1, 36)
        # The ridge keeps rare tones, which a subject may cover entirely, from bending the curve.
        ridge = len(basis) * np.diag([1e-7, 1e-5, 3e-4, 3e-4, 1e-5, 1e-5])
        weights = np.ones(change.shape[:2], np.float32)
        for scale in (*FIT_SCALES, None):
            normal = (weights @ products).reshape(-1, 6, 6) + ridge
            coefficients = np.linalg.solve(normal, basis.T @ (change * weights[..., None])).astype(np.float32)
            if scale is not None:
                misfit = np.square(change - basis @ coefficients) @ np.ones(3, np.float32)
                weights = np.square(scale**2 / (scale**2 + misfit))
        return coefficients

    def predict(self, coefficients: np.ndarray) -> np.ndarray:
        """The background in the light of one frame."""
        change = (self._basis.reshape(-1, 6) @ coefficients).reshape(self.background.shape)
        return cv2.add(self.background, change, dtype=cv2.CV_8U)

    def clipping(self, coefficients: np.ndarray) -> np.ndarray:
        """Grey levels by which the prediction may err, since the sensor clips highlights colour by colour."""
        luma, predicted = self._luma, self.predict(coefficients)[..., 0]
        return cv2.convertScaleAbs(cv2.absdiff(predicted, luma), alpha=0.4) * (
            np.maximum(predicted, luma) > HIGHLIGHT
        )


def residual(frame: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """The frame less the prediction and less any broad change of local light, as int8."""
    plain = cv2.subtract(frame, predicted, dtype=cv2.CV_8S)
    coarse_frame, coarse_predicted = (
        cv2.resize(image, FIELD_GRID, interpolation=cv2.INTER_AREA).astype(np.float32)
        for image in (frame, predicted)
    )
    field: np.ndarray = coarse_frame - coarse_predicted
    field[..., 0] *= 128 / (coarse_predicted[..., 0] + BLACK_LEVEL)
    field = cv2.medianBlur(field, 5)
    if np.abs(field).max() < 2.5:
        return plain
    field = cv2.resize(field, frame.shape[1::-1], interpolation=cv2.INTER_LINEAR)
    field[..., 0] *= (predicted[..., 0] + np.float32(BLACK_LEVEL)) / 128
    # Local light may explain a difference but never makes one, or a large subject would cast a halo.
    change = plain.astype(np.float32)
    return (change - np.clip(field, np.minimum(change, 0), np.maximum(change, 0))).astype(np.int8)


def misfit(change: np.ndarray) -> float:
    """The difference in grey levels that a third of a residual exceeds.

    It is averaged over a few pixels first, which removes sensor noise and leaves a picture that has moved.
    """
    luma = cv2.blur(change[..., 0].astype(np.float32), (3, 3))[1::3, 1::3].ravel()
    return float(np.partition(np.abs(luma), len(luma) * 2 // 3)[len(luma) * 2 // 3])


def magnitude(change: np.ndarray) -> np.ndarray:
    """The size of a three-channel difference, in grey levels, as uint8."""
    return cv2.transform(cv2.convertScaleAbs(change), CHANGE_WEIGHTS)


def edges(image: np.ndarray) -> np.ndarray:
    """The range of values around each pixel of a YCrCb picture."""
    return magnitude(cv2.morphologyEx(image, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)))
