"""Labels drawn into pictures."""

import functools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence

from PIL import Image, ImageDraw, ImageFont

from mvsum.model.scope import Scope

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
_SHORT_NAME = 12
_WORD = re.compile(r"[^\W_]{1,10}[\W_]*|[\W_]+")


def brief_names(names: Sequence[str]) -> list[str]:
    """For narrow places: of long names that begin alike, the words that tell them apart.

    >>> brief_names(["Warehouse north, dock 1", "Warehouse north, dock 2", "Warehouse north, office", "Gate"])
    ['…dock 1', '…dock 2', '…office', 'Gate']
    """
    split = [(*_WORD.findall(name), "") for name in names]
    following: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for words in split:
        for index, word in enumerate(words):
            following[words[:index]].add(word)

    def brief(words: tuple[str, ...]) -> str:
        forks = [index for index in range(1, len(words) - 1) if len(following[words[:index]]) > 1]
        if not forks or len("".join(words)) <= _SHORT_NAME:
            return "".join(words)
        kept = {*forks, *range(forks[-1], len(words))}
        if len(words[forks[-1]].strip()) < 3 and len(words[forks[-1] - 1]) < 8:
            kept.add(forks[-1] - 1)  # a bare number says too little
        return re.sub("…+", "…", "".join(word if n in kept else "…" for n, word in enumerate(words)))

    briefs = list(map(brief, split))
    # Names that differ in their first word may be left with the same ending.
    for longer in ([words[0] + text for words, text in zip(split, briefs, strict=True)], names):
        briefs = [text if briefs.count(text) == 1 else longer[n] for n, text in enumerate(briefs)]
    return briefs


def brief_names_in(scope: Scope) -> dict[int, str]:
    """By selected camera."""
    return dict(zip(scope.windows, brief_names([scope.camera(c).name for c in scope.windows]), strict=True))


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


def label(
    name: str, camera_number: int, detail: str, pixels: int, widest: int, brief: str = ""
) -> Image.Image:
    """One line, white on black with a margin: a camera's name, then `detail`.

    A name that does not fit gives way to `brief`, and is then cut short.
    """
    if brief:
        whole = label(name, camera_number, detail, pixels, 2 * widest)
        fits = whole.width <= widest and len(name) <= _LONGEST_NAME
        return whole if fits else label(brief, camera_number, detail, pixels, widest)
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
