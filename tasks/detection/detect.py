"""Detections in one camera's close frames."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from functools import cache
from typing import Annotated, Any

import cv2
import msgspec
import numpy as np

from mvsum.tasks import rules
from mvsum.tasks.detection.background import HALVINGS, Background, ownership
from mvsum.tasks.detection.blobs import SMALLEST_PIXELS, find_blobs
from mvsum.tasks.detection.foreground import foreground
from mvsum.tasks.detection.frames import Frame, with_backgrounds
from mvsum.tasks.detection.light import (
    SQUARE,
    contrast,
    difference,
    halved,
    is_monochrome,
    magnitude,
    resized,
)
from mvsum.tasks.features.colours import LOOKS, describe

_LARGE = 0.015
"""The share of the picture from which a difference may be a shake, and a blob's flow is measured."""


@dataclass(frozen=True)
class DetectionSettings:
    level: Annotated[
        float, msgspec.Meta(gt=0, le=100, description="The least difference that counts, in grey levels.")
    ] = 12.0
    rate: Annotated[
        float, msgspec.Meta(ge=1, le=30, description="Frames a second examined where something changed.")
    ] = 6.0
    pixels: Annotated[
        int, msgspec.Meta(ge=10_000, le=2_100_000, description="The most pixels in each of those frames.")
    ] = 480 * 270


@dataclass(frozen=True)
class Detections:
    """One row a blob, in time order."""

    time: np.ndarray
    seconds: np.ndarray
    recording: np.ndarray
    """These three are those of its `Frame`."""
    box: np.ndarray
    """(n, 4) in pixels."""
    area: np.ndarray
    strength: np.ndarray
    """Its difference from the background, in thresholds."""
    sharpness: np.ndarray
    """The step at its outline, as a share of the difference inside."""
    is_hole: np.ndarray
    """That outline is the background's, which holds something that has since left."""
    through: np.ndarray
    """The correlation of its texture with the background's."""
    motion: np.ndarray
    """The share of it that differs from the frame before."""
    unrest: np.ndarray
    """That of `Background`, at its place."""
    flow: np.ndarray
    """(n, 2): pixels that its contents moved since the frame before; NaN unless it is large."""
    monochrome: np.ndarray
    looks: np.ndarray
    """(n, LOOKS), by `colours.describe`."""


def close_size(width: int, height: int, pixels: int) -> tuple[int, int]:
    """The size at which a source is examined. A small one is enlarged, since sizes are judged in pixels."""
    scale = (min(pixels, max(width * height, pixels / 2)) / (width * height)) ** 0.5
    return max(int(width * scale / 4) * 4, 16), max(int(height * scale / 4) * 4, 16)


def detect(frames: Iterable[Frame], watched: np.ndarray, level: float) -> Detections:
    """Whatever is not background in the examined `frames`, where the (H, W) mask `watched` is true."""
    rows = [
        (frame.time, frame.seconds, frame.recording, *row)
        for frame, before, background in with_backgrounds(frames, level)
        for row in _detect(frame, before, background, watched)
    ]
    kinds = {
        "time": np.float64,
        "recording": np.int32,
        "monochrome": bool,
        "is_hole": bool,
        "looks": np.uint8,
    }
    shapes = {"box": (4,), "flow": (2,), "looks": (LOOKS,)}
    return Detections(
        *(
            np.array([row[n] for row in rows], kinds.get(name, np.float32)).reshape(-1, *shapes.get(name, ()))
            for n, name in enumerate(field.name for field in fields(Detections))
        )
    )


def _detect(
    frame: Frame, before: Frame, background: Background, watched: np.ndarray
) -> Iterator[tuple[Any, ...]]:
    pixels, size, expected = _steadied(frame.pixels, background)
    differs = ((size > background.threshold) & watched).view(np.uint8)
    if cv2.countNonZero(differs) < SMALLEST_PIXELS // 2:
        return
    flow, monochrome = None, is_monochrome(pixels)
    for (rows, columns), own in find_blobs(foreground(pixels, expected, size, background.threshold, differs)):
        top, left = min(rows.start, 2), min(columns.start, 2)
        wide = np.s_[rows.start - top : rows.stop + 2, columns.start - left : columns.stop + 2]
        within = np.s_[top : top + len(own), left : left + own.shape[1]]
        seen, behind, threshold = pixels[wide], expected[wide], background.threshold[wide]
        body = np.zeros(seen.shape[:2], np.uint8)
        body[within] = own
        inner = cv2.erode(body, SQUARE)
        area, rim = cv2.countNonZero(body), body > inner
        core = inner if cv2.countNonZero(inner) > 0.3 * area else body
        depth = cv2.mean(size[wide], core)[0]
        in_frame, in_background, half_step = (
            contrast(image)[rim] for image in (seen, behind, cv2.addWeighted(seen, 0.5, behind, -0.5, 128))
        )
        one, other = (cv2.Laplacian(image[..., 0], cv2.CV_32F)[core > 0] for image in (seen, behind))
        moved = cv2.compare(
            magnitude(cv2.absdiff(frame.pixels[wide], before.pixels[wide])), threshold, cv2.CMP_GT
        )
        drift: Any = np.nan, np.nan
        if area > _LARGE * size.size and frame.time - before.time < 0.5:
            flow = _flow(frame.pixels, before.pixels) if flow is None else flow
            drift = cv2.mean(flow[wide], core)[:2]
        yield (
            (columns.start, rows.start, columns.stop, rows.stop),
            area,
            depth / (cv2.mean(threshold, core)[0] + 1e-3),
            2 * half_step.mean() / (cv2.mean(magnitude(cv2.absdiff(seen, behind)), core)[0] + 1)
            if len(half_step)
            else 0,
            len(half_step) and ownership(in_background, in_frame).mean() > rules.GHOST,
            one @ other / (np.sqrt((one @ one) * (other @ other)) + 1),
            cv2.mean(moved, body)[0] / 255,
            cv2.mean(background.unrest[wide], body)[0],
            drift,
            monochrome,
            describe(pixels[rows, columns], core[within] > 0),
        )


def _steadied(pixels: np.ndarray, background: Background) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The frame, moved back if the camera shook, and its `difference` from the background."""
    small = halved(pixels, HALVINGS)
    size, expected = difference(pixels, small, background.relighter)
    if np.count_nonzero(size > background.threshold) > _LARGE * size.size:
        one, other = (halved(image[..., 0]).astype(np.float32) for image in (pixels, expected))
        (x, y), response = cv2.phaseCorrelate(one, other, _taper(*one.shape))
        if response > 0.08 and 0.3 < np.hypot(x, y) < 0.06 * max(one.shape):
            shift = np.array([[1, 0, 2 * x], [0, 1, 2 * y]])
            steady = cv2.warpAffine(
                pixels, shift, size.shape[::-1], expected.copy(), borderMode=cv2.BORDER_TRANSPARENT
            )
            less, relit = difference(steady, halved(steady, HALVINGS), background.relighter)
            if cv2.mean(less)[0] < 0.9 * cv2.mean(size)[0]:
                return steady, less, relit
    return pixels, size, expected


@cache
def _taper(height: int, width: int) -> np.ndarray:
    return cv2.createHanningWindow((width, height), cv2.CV_32F)


def _flow(pixels: np.ndarray, before: np.ndarray) -> np.ndarray:
    """(H, W, 2): how far each pixel has come, by dense inverse search (Kroeger et al. 2016)."""
    now, then = (halved(image[..., 0], 2) for image in (pixels, before))
    if min(now.shape) < 24:  # OpenCV's search crashes on so few lines
        return np.full((*pixels.shape[:2], 2), np.nan, np.float32)
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    search.setFinestScale(0)
    return resized(-4 * search.calc(now, then, np.empty(0, np.float32)), pixels)
