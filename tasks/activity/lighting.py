"""Relight a background to match a frame, so that what remains is not light."""

import cv2
import numpy as np

FIT_STRIDE = 5
FIT_SCALES = (24.0, 12.0, 6.0, 4.0)
"""Grey levels beyond which a pixel counts as an outlier, in successive rounds of the robust fit."""
FIELD_GRID = (16, 9)
"""Local light is the median over 5x5 of these cells: wider than a person, narrower than a lamp's pool."""
SAME_LIGHT_LEVEL = 1.0
HIGHLIGHT = 185
BLACK_LEVEL = 16.0
CHROMA_WEIGHT = 1.5
"""Chroma has less range and less noise than luma."""


def relight(background: np.ndarray, frames: np.ndarray) -> list[np.ndarray]:
    """The YCrCb `background` in the light of each frame, through a tone curve and a colour balance."""
    base = background.astype(np.float32)
    luma, red, blue = np.moveaxis((base - 128) / 128, 2, 0)
    basis = np.stack([np.ones_like(luma), luma, luma**2, luma**2 * luma, red, blue], axis=2)
    sparse = np.s_[FIT_STRIDE // 2 :: FIT_STRIDE, FIT_STRIDE // 2 :: FIT_STRIDE]
    points = basis[sparse].reshape(-1, 6)
    fitted = _fit(points, (frames[(slice(None), *sparse)] - base[sparse]).reshape(len(frames), -1, 3))
    predictions, current, shown = [], background, np.zeros((len(points), 3), np.float32)
    for coefficients, wanted in zip(fitted, points @ fitted, strict=True):
        # Light seldom changes from one sample to the next, and then neither need the prediction.
        if np.abs(wanted - shown).max() > SAME_LIGHT_LEVEL:
            change = (basis.reshape(-1, 6) @ coefficients).reshape(base.shape)
            current, shown = cv2.add(base, change, dtype=cv2.CV_8U), wanted
        predictions.append(current)
    return predictions


def _fit(basis: np.ndarray, changes: np.ndarray) -> np.ndarray:
    """Coefficients, (n, 6, 3), of each frame's change at some points, ignoring those on its subjects."""
    products = (basis[:, :, None] * basis[:, None, :]).reshape(-1, 36)
    # The ridge keeps rare tones, which a subject may cover entirely, from bending the curve.
    ridge = len(basis) * np.diag([1e-7, 1e-5, 3e-4, 3e-4, 1e-5, 1e-5])
    channels = np.ascontiguousarray(changes.transpose(0, 2, 1))
    weights = np.ones(changes.shape[:2], np.float32)
    for scale in (*FIT_SCALES, None):
        normal = (weights @ products).reshape(-1, 6, 6) + ridge
        moments = ((channels * weights[:, None]).reshape(-1, len(basis)) @ basis).reshape(-1, 3, 6)
        coefficients = np.linalg.solve(normal, moments.mT).astype(np.float32)
        if scale is not None:
            errors = channels - (coefficients.mT.reshape(-1, 6) @ basis.T).reshape(channels.shape)
            weights = np.square(scale**2 / (scale**2 + np.square(errors).sum(axis=1)))
    return coefficients


def clipping(background: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Grey levels by which a prediction may err, since the sensor clips highlights colour by colour."""
    usual, now = cv2.extractChannel(background, 0), cv2.extractChannel(predicted, 0)
    return cv2.convertScaleAbs(cv2.absdiff(now, usual), alpha=0.4) * (np.maximum(now, usual) > HIGHLIGHT)


def residual(frame: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """The frame less the prediction and less any broad change of local light, as int8."""
    plain = cv2.subtract(frame, predicted, dtype=cv2.CV_8S)
    if (
        cv2.countNonZero(cv2.inRange(plain[::4, ::4], (-3, -3, -3), (3, 3, 3)))
        > 0.95 * plain[::4, ::4, 0].size
    ):
        return plain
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
    luma, red, blue = cv2.split(cv2.convertScaleAbs(change))
    return cv2.addWeighted(luma, 1, cv2.add(red, blue), CHROMA_WEIGHT, 0)


def edges(image: np.ndarray) -> np.ndarray:
    """The range of values around each pixel of a YCrCb picture."""
    return magnitude(cv2.morphologyEx(image, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)))
