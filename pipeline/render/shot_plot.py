"""A plot of each frame's fit error, with the shot boundaries."""

import math
import os
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from mvsum.model.errors import MvsumError, UsageError
from mvsum.model.times import format_seconds
from mvsum.tasks.shots.detect import Shots

_WIDTH, _HEIGHT = 1600, 480
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, _WIDTH - 36, 52, _HEIGHT - 40
_INK, _GRID = "#202020", "#e4e4e4"
COLOURS = {"cut": "#d55e00", "gradual": "#0072b2"}
_LEVEL_STEPS = (0.2, 0.5, 1, 2, 5, 10, 20, 50)
_SECOND_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600)


def check_plot_path(path: str | os.PathLike[str]) -> None:
    """Refuse a path that cannot take the plot. A slip that names the video must not overwrite it."""
    file = Path(path)
    if file.suffix.lower() != ".png":
        raise UsageError(f"{path}: the plot is a PNG picture, so its name must end in .png")
    if not file.parent.is_dir():
        raise MvsumError(f"{path}: there is no folder {file.parent}")


def write_plot(shots: Shots, times: np.ndarray, path: str | os.PathLike[str]) -> None:
    check_plot_path(path)
    image = Image.new("RGB", (_WIDTH, _HEIGHT), "white")
    draw = ImageDraw.Draw(image)
    font = ImageFont.load_default(15)
    seconds = max(float(times.max(initial=0)), 1.0)
    levels = max(1.05 * float(shots.errors.max(initial=0)), 1.0)
    x_scale, y_scale = (_RIGHT - _LEFT) / seconds, (_BOTTOM - _TOP) / levels

    for level in _ticks(levels, _LEVEL_STEPS, 6):
        y = _BOTTOM - level * y_scale
        draw.line([(_LEFT, y), (_RIGHT, y)], _GRID)
        draw.text((_LEFT - 8, y), f"{level:g}", _INK, font, anchor="rm")
    for second in _ticks(seconds, _SECOND_STEPS, 16):
        x = _LEFT + second * x_scale
        draw.line([(x, _BOTTOM), (x, _BOTTOM + 5)], _INK)
        draw.text((x, _BOTTOM + 10), format_seconds(second), _INK, font, anchor="mt")
    for boundary in shots.boundaries:
        _mark(draw, _LEFT + boundary.time * x_scale, _TOP, _BOTTOM, boundary.kind)
    draw.line(
        np.column_stack([_LEFT + times * x_scale, _BOTTOM - shots.errors * y_scale]).ravel().tolist(), _INK
    )
    draw.line([(_LEFT, _TOP), (_LEFT, _BOTTOM), (_RIGHT, _BOTTOM)], _INK)

    draw.text((_LEFT, _TOP / 2), "Fit error of the tensor model, in grey levels", _INK, font, anchor="lm")
    for x, kind in zip((_RIGHT - 230, _RIGHT - 120), COLOURS, strict=True):
        _mark(draw, x, _TOP // 2 - 10, _TOP // 2 + 10, kind)
        count = sum(boundary.kind == kind for boundary in shots.boundaries)
        draw.text((x + 10, _TOP / 2), f"{kind} ({count:,})", _INK, font, anchor="lm")
    image.save(path, "PNG")


def _ticks(highest: float, steps: tuple[float, ...], most: int) -> list[float]:
    step = next((step for step in steps if highest / step <= most), math.ceil(highest / most))
    return np.arange(0, highest + 1e-9, step).tolist()


def _mark(draw: ImageDraw.ImageDraw, x: float, top: int, bottom: int, kind: str) -> None:
    """A solid line for a cut and a dashed one otherwise, so that colour is not the only sign."""
    dash = bottom - top if kind == "cut" else 6
    for y in range(top, bottom, dash + 4):
        draw.line([(x, y), (x, min(y + dash, bottom))], COLOURS[kind], 2)
