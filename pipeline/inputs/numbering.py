"""Tells a counter of clips, as in `IMG_0001`, from the number of a camera, as in `cam1` or `View_001`."""

import re

_GENERIC = re.compile(
    r"|img|imag|mvi|vid|video|mov|movie|dsc\w?|dji|pict|file|clip|part|seg|segment|chunk|event|rec|record"
    r"|recording|out|output",
    re.IGNORECASE,
)
_CLIP_WORD = re.compile(r"(?<![a-z])(?:clip|part|seg|segment|chunk|event)[-_. ]*$", re.IGNORECASE)
_CAMERA_WORD = re.compile(
    r"(?:cam|camera|channel|view|angle|(?<![a-z])(?:c|ch|d|ipc))[-_. ]*$", re.IGNORECASE
)
_NUMBER = re.compile(r"(?<![0-9])(?<![0-9]x)[0-9]++(?!p\b|x[0-9])")
"""But not a picture's size."""
_CARD_NAME = re.compile(r"[A-Z_]{4}[0-9]{4}")
"""As the Design rule for Camera File system has it. The letters stand for the maker."""


def is_generic(text: str) -> bool:
    """Whether part of a name says only that the file is a video."""
    return bool(_GENERIC.fullmatch(text))


def series_of(stem: str) -> str | None:
    """What a numbered clip's name says of its camera, which may be nothing. None if it has no counter."""
    if _CARD_NAME.fullmatch(stem):
        return ""
    parts, done = [], 0
    for number in _NUMBER.finditer(stem):
        before, digits = stem[done : number.start()], number[0]
        is_padded = len(digits) > 3 or (
            len(digits) == 3 and digits[0] == "0" and not _CAMERA_WORD.search(before)
        )
        if is_padded or _CLIP_WORD.search(before):
            parts.append(_CLIP_WORD.sub("", before))
            done = number.end()
    words = (part.strip("-_. ") for part in [*parts, stem[done:]])
    return "_".join(word for word in words if not is_generic(word)) if parts else None
