"""Labels drawn into pictures."""

import functools
import unicodedata
from collections.abc import Iterator

from PIL import Image, ImageDraw, ImageFont

Font = ImageFont.FreeTypeFont

_WIDER_FONTS = (
    "DejaVuSans.ttf",
    "NotoSansCJK-Regular.ttc",
    "Arial Unicode.ttf",
    "segoeui.ttf",
    "msyh.ttc",
    "malgun.ttf",
)
"""Tried in the system's font folders when Pillow's own font, which is Latin only, lacks a letter."""
_LONGEST_NAME = 80


@functools.cache
def _load(file: str | None, pixels: int) -> Font | None:
    try:
        font = ImageFont.truetype(file, pixels) if file else ImageFont.load_default(pixels)
    except OSError:
        return None
    return font if isinstance(font, Font) else None


def _fonts(pixels: int) -> Iterator[Font]:
    return filter(None, (_load(file, pixels) for file in (None, *_WIDER_FONTS)))


def _has(font: Font, letter: str) -> bool:
    return letter == " " or bytes(font.getmask(letter)) != bytes(font.getmask("\U0010ffff"))


@functools.lru_cache(maxsize=1024)
def _drawable(name: str, camera_number: int, pixels: int) -> tuple[str, Font]:
    """A font for the name. If none has every letter, the camera's number tells it from the others."""
    letters = unicodedata.normalize("NFC", name)[:_LONGEST_NAME]
    name = "".join(letter if letter.isprintable() else " " for letter in letters)
    options = []
    for font in _fonts(pixels):
        kept = "".join(letter for letter in name if _has(font, letter))
        if kept == name:
            return name, font
        options.append((f"camera {camera_number} {kept}".strip(), font))
    return max(options, key=lambda option: len(option[0]))


def label(name: str, camera_number: int, detail: str, pixels: int, widest: int) -> Image.Image:
    """One line, white on black with a margin: a camera's name, shortened to fit, then `detail`."""
    name, font = _drawable(name, camera_number, pixels)
    if font.getlength(" ") < pixels / 4:  # Pillow's own font runs words together
        name, detail = name.replace(" ", "  "), detail.replace(" ", "  ")
    margin, gap = pixels // 2, pixels * 3 // 4 if detail else 0
    # Measuring zeros keeps the label's width steady while a clock ticks.
    detail_width = font.getlength("".join("0" if letter.isdigit() else letter for letter in detail))
    room = widest - 2 * margin - gap - detail_width
    shown = name
    while len(name) > 1 and font.getlength(shown) > room:
        name = name[:-1]
        shown = name + "…"
    name_width = font.getlength(shown)
    width = min(round(name_width + gap + detail_width) + 2 * margin, widest)
    image = Image.new("L", (width, pixels * 8 // 5))
    draw = ImageDraw.Draw(image)
    baseline = round(image.height * 0.72)
    draw.text((margin, baseline), shown, fill=255, font=font, anchor="ls")
    draw.text((margin + name_width + gap, baseline), detail, fill=215, font=font, anchor="ls")
    return image
