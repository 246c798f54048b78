"""Names as people sort, choose and mistype them."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence

from mvsum.model.errors import UsageError

_DIGITS = re.compile(r"([0-9]+)")
_OVERLAP = re.compile(r" \(overlap \d+\)$")


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sorts `clip2` before `clip10`, whatever the case."""
    parts = _DIGITS.split(name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def folded(name: str) -> str:
    """Equal for names that differ only in case, or in how a file system composes accents."""
    return unicodedata.normalize("NFC", name).casefold().strip()


def some_of(names: Sequence[str], most: int = 8) -> str:
    """A list short enough for a one-line message."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def suggestion(name: str, valid: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest valid one, or else the choice."""
    by_folded = {folded(option): option for option in valid}
    if nearest := difflib.get_close_matches(folded(name), by_folded, n=1, cutoff=0.5):
        return f"did you mean {by_folded[nearest[0]]!r}?"
    return f"choose from {some_of(list(by_folded.values()), 12)}" if by_folded else "the files name none"


def overlap_name(name: str, number: int) -> str:
    """Of the camera, counted from 1, that holds files of `name` which overlap its others in time."""
    return f"{name} (overlap {number})"


def without_overlap(name: str) -> str:
    return _OVERLAP.sub("", name)


def choose_cameras(wanted: str | Iterable[str] | None, names: Sequence[str]) -> list[int]:
    """Ascending indices of the wanted cameras; all of them if none is named.

    Case matters only where it tells two cameras apart, and `a,b` means both unless a camera is so called.
    A camera's name also means the cameras that hold its overlapping files.
    """
    chosen: set[int] = set()
    for text in [wanted] if isinstance(wanted, str) else map(str, wanted or ()):
        for name in [text] if _matches(text, names) else text.split(","):
            matches = _matches(name, names)
            if len(matches) != 1:
                raise UsageError(f"no camera is called {name!r}; {suggestion(name, names)}")
            chosen.update(matches)
            chosen.update(i for i, other in enumerate(names) if without_overlap(other) == names[matches[0]])
    return sorted(chosen) or list(range(len(names)))


def _matches(name: str, names: Sequence[str]) -> list[int]:
    if name in names:
        return [names.index(name)]
    return [index for index, other in enumerate(names) if folded(other) == folded(name)]
