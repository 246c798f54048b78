"""Globs that a walk follows one folder at a time, so that it can still leave out dated folders."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

_WILDCARD = re.compile(r"[*?]")


@dataclass(frozen=True)
class Glob:
    """The ways in which the rest of a path can still match, each a tuple of parts.

    Brackets mean themselves, since recorders put them in names, and case is ignored, as in `*.mp4`.
    """

    remainders: frozenset[tuple[str, ...]] = frozenset({()})

    @property
    def is_met(self) -> bool:
        """Everything from here down matches."""
        return () in self.remainders

    def after(self, name: str) -> "Glob | None":
        """What remains below `name`, or None if nothing there can match."""
        if self.is_met:
            return self
        remainders = set()
        for parts in self.remainders:
            while parts[:1] == ("**",):
                remainders.add(parts)
                parts = parts[1:]
            if not parts or _fits(parts[0], name):
                remainders.add(parts[1:])
        return Glob(frozenset(remainders)) if remainders else None


def _fits(part: str, name: str) -> bool:
    return fnmatchcase(name.casefold(), part.casefold().replace("[", "[[]"))


def split_glob(path: str) -> tuple[str, Glob]:
    """The folder before the first wildcard and the glob below it; the path itself if it has none."""
    wildcard = _WILDCARD.search(path)
    if not wildcard:
        return path, Glob()
    cut = path.rindex("/", 0, wildcard.start())
    return path[:cut] or "/", Glob(frozenset({tuple(path[cut + 1 :].split("/"))}))
