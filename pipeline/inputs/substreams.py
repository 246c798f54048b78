"""Which recordings are low-resolution copies of which, by their names."""

import re
from collections.abc import Sequence
from dataclasses import replace

from mvsum.inputs import kinds
from mvsum.inputs.walk import Recording
from mvsum.model.names import natural_key

_MARK = re.compile(r"(?:^|[-_. ]+)(?:main|(?P<sub>sub|extra|lowres))(?:[-_ ]?stream)?$", re.IGNORECASE)


def without_mark(name: str) -> tuple[str, bool]:
    """`door` for `door_main` and `door_sub`, and whether the name was that of a sub stream."""
    mark = _MARK.search(name)
    return (name[: mark.start()], bool(mark["sub"])) if mark else (name, False)


def as_copies(recordings: Sequence[Recording]) -> list[Recording]:
    return [replace(recording, is_substream=True) for recording in recordings]


def paired(main: Sequence[Recording], sub: Sequence[Recording]) -> tuple[list[Recording], list[Recording]]:
    """For footage with no wall clock: what to play in turn, and for each its copy, or else itself."""
    copies: dict[object, list[Recording]] = {}
    for recording in sub:
        copies.setdefault(_key(recording), []).append(recording)
    if len(main) == len(sub) and not any(_key(recording) in copies for recording in main):
        return list(main), list(sub)
    pairs = [(each, found.pop(0) if (found := copies.get(_key(each))) else each) for each in main]
    if alone := [(each, each) for found in copies.values() for each in found]:
        pairs = sorted(pairs + alone, key=lambda pair: natural_key(str(_key(pair[0]))))
    return [full for full, _ in pairs], [small for _, small in pairs]


def have_pairs(main: Sequence[Recording], sub: Sequence[Recording]) -> bool:
    return not set(map(_key, main)).isdisjoint(map(_key, sub))


def _key(recording: Recording) -> object:
    return recording.says.order or without_mark(kinds.stem_of(recording.entry.name))[0].casefold()
