"""A picture of each camera with its regions, and a grid to read their corners from."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

from mvsum.inputs.kinds import PREVIEW_ENDING
from mvsum.inputs.regions import mask
from mvsum.model.cameras import Camera
from mvsum.model.errors import MvsumError
from mvsum.tasks.decode.frames import frames_at
from mvsum.tasks.decode.source import DecodeError

_SIDE_PIXELS = 1024
_FILES_TRIED = 5
_MARK = ("Software", "mvsum")
_INCLUDED, _IGNORED = "#35e06f", "#ff5050"


def write_previews(cameras: Sequence[Camera], folder: Path) -> list[Path]:
    """Replaces earlier previews, and no other file. A camera that cannot be read fails after the rest."""
    paths = [folder / (stem + PREVIEW_ENDING) for stem in _file_stems(cameras)]
    for path in paths:
        if path.is_symlink() or (path.exists() and not _is_preview(path)):
            raise MvsumError(f"{path}: mvsum did not write this; move it, or choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    mark = PngImagePlugin.PngInfo()
    mark.add_text(*_MARK)
    failures = []
    for camera, path in zip(cameras, paths, strict=True):
        try:
            draw_regions(_first_frame(camera), camera).save(path, pnginfo=mark, compress_level=3)
        except DecodeError as error:
            failures.append(f"{camera.clips[0].source.path}: no frame for a preview: {error}")
    if failures:
        raise MvsumError(failures[0])
    return paths


def _file_stems(cameras: Sequence[Camera]) -> list[str]:
    stems = [re.sub(r"[^\w-]+", "_", camera.name)[:50] for camera in cameras]
    if len({stem.casefold() for stem in stems}) == len(stems):
        return stems
    return [f"{number}-{stem}" for number, stem in enumerate(stems, 1)]


def _is_preview(path: Path) -> bool:
    try:
        with Image.open(path) as picture:
            return picture.info.get(_MARK[0]) == _MARK[1]
    except OSError:
        return False


def _first_frame(camera: Camera) -> np.ndarray:
    failures = []
    for clip in camera.clips[:_FILES_TRIED]:
        try:
            return next(iter(frames_at(clip.source, [0.0], False)))
        except DecodeError as error:
            failures.append(error)
    raise failures[0]


def draw_regions(frame: np.ndarray, camera: Camera) -> Image.Image:
    """The RGB frame, dimmed where it is not watched."""
    scale = _SIDE_PIXELS / max(frame.shape[:2])
    width, height = (max(1, round(side * scale)) for side in frame.shape[1::-1])
    pixels = np.array(Image.fromarray(frame).resize((width, height), Image.Resampling.BICUBIC))
    pixels[~mask(camera.include, camera.ignore, height, width)] //= 3
    picture = Image.fromarray(pixels)
    draw = ImageDraw.Draw(picture, "RGBA")
    font = ImageFont.load_default(15)

    def label(x: float, y: float, text: str, anchor: str, colour: str = "white") -> None:
        draw.text((x, y), text, colour, font, anchor, stroke_width=2, stroke_fill="black")

    for tenth in range(1, 10):
        x, y = width * tenth / 10, height * tenth / 10
        draw.line([(x, 0), (x, height)], (255, 255, 255, 70))
        draw.line([(0, y), (width, y)], (255, 255, 255, 70))
        label(x, 4, f"{tenth / 10}", "mt")
        label(4, y, f"{tenth / 10}", "lm")
    for word, regions, colour in [
        ("include", camera.include, _INCLUDED),
        ("ignore", camera.ignore, _IGNORED),
    ]:
        for number, region in enumerate(regions, 1):
            corners = [(x * (width - 1), y * (height - 1)) for x, y in region]
            draw.line([*corners, *corners[:2]], colour, 3, joint="curve")
            x, y = np.mean(corners, axis=0)
            label(x, y, f"{word} {number}", "mm", colour)
    return picture
