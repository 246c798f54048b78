"""Reads the pictures of an image sequence."""

import contextlib
import io
import math
import re
import warnings
from collections.abc import Iterator
from datetime import datetime

import numpy as np
from PIL import ExifTags, Image, ImageOps

from mvsum.tasks.decode.files import File
from mvsum.tasks.decode.pictures import Size, resized
from mvsum.tasks.decode.source import MAX_PIXELS, DecodeError, Source, check_size

_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM", "GIF", "JPEG2000", "AVIF")
_TRANSPOSING_ORIENTATIONS = (5, 6, 7, 8)


def time_of(source: Source, index: int) -> float:
    return round(index / source.rate, 6)


def indices_between(source: Source, start: float, end: float) -> range:
    """The pictures whose times lie in the half-open span."""
    count = len(source.images)
    first, stop = (math.ceil(min(max((time - 6e-7) * source.rate, 0), count)) for time in (start, end))
    return range(first, stop)


def read_image(source: Source, index: int, size: Size | None = None) -> tuple[np.ndarray, Size]:
    """An upright RGB picture, scaled to `size` if given, and the size it is displayed at."""
    with _opened(source, index) as image:
        displayed = _displayed_size(image)
        if size:
            image.draft(
                "RGB", (2 * max(size), 2 * max(size))
            )  # JPEG decodes faster at a fraction of its size
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith("I"):  # Pillow clips 16-bit grey instead of scaling it
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        picture = np.array(image.convert("RGB"))
    return resized(picture, size) if size else picture, displayed


def sequence_size(source: Source) -> Size:
    """The displayed size of the first picture that can be opened."""
    failure = None
    for index in range(len(source.images)):
        try:
            with _opened(source, index) as image:
                return _displayed_size(image)
        except DecodeError as error:
            failure = failure or error
    raise DecodeError(f"none of its pictures can be read ({failure})")


def taken_at(head: bytes) -> datetime | None:
    """When the picture that begins with these bytes was taken, by its EXIF; with a zone if stated."""
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(io.BytesIO(head), formats=_FORMATS) as image,
        ):
            tags = image.getexif().get_ifd(ExifTags.IFD.Exif)
            # The tag DateTime also dates edits, so it counts only in a picture that names its camera.
            written = ExifTags.Base.Make in image.getexif() and image.getexif().get(ExifTags.Base.DateTime)
    except (OSError, ValueError, SyntaxError, EOFError, KeyError, Image.DecompressionBombError):
        return None
    text = str(tags.get(ExifTags.Base.DateTimeOriginal) or written)
    fraction = re.match(r"[0-9]*", str(tags.get(ExifTags.Base.SubsecTimeOriginal)))
    offset = re.match(r"(?:[+-]\d\d:\d\d)?", str(tags.get(ExifTags.Base.OffsetTimeOriginal)))
    assert fraction and offset
    try:
        return datetime.fromisoformat(f"{text[:19].replace(':', '-', 2)}.{fraction[0]}0{offset[0]}")
    except ValueError:
        return None


def is_animated(source: Source) -> bool:
    """Whether the first picture has more than one frame."""
    try:
        with _opened(source, 0) as image:
            return getattr(image, "is_animated", False)
    except DecodeError:
        return False


def _displayed_size(image: Image.Image) -> Size:
    is_turned = image.getexif().get(ExifTags.Base.Orientation) in _TRANSPOSING_ORIENTATIONS
    return (image.height, image.width) if is_turned and image.format != "TIFF" else image.size


@contextlib.contextmanager
def _opened(source: Source, index: int) -> Iterator[Image.Image]:
    name = source.images[index]
    try:
        with contextlib.closing(File(f"{source.path.rstrip('/')}/{name}")) as file:
            data = file.read()
            file.check()
        try:
            with (
                warnings.catch_warnings(action="ignore"),
                Image.open(io.BytesIO(data), formats=_FORMATS) as image,
            ):
                check_size(*image.size)
                yield image
        except Image.DecompressionBombError:
            raise DecodeError(f"it is above the limit of {MAX_PIXELS // 10**6} megapixels") from None
        except (OSError, ValueError, SyntaxError, EOFError, KeyError):
            raise DecodeError("not a picture, or a damaged one") from None
    except DecodeError as error:
        raise type(error)(f"{name}: {error}") from None
