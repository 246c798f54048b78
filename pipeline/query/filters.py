"""What a search asks for, read from what users type."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

from mvsum.model.cameras import Region
from mvsum.model.errors import UsageError
from mvsum.model.kinds import KINDS
from mvsum.model.names import folded
from mvsum.model.times import duration_seconds, plain_seconds
from mvsum.tasks.features.naming import COLOURS, OTHER_NAMES

Names = str | Sequence[str]
Rectangle = Sequence[float]
_PLURALS = {"people": "person", **{f"{kind}s": kind for kind in KINDS}}


@dataclass(frozen=True)
class Filters:
    """A subject must meet all that are given, and any one of several kinds or colours."""

    kinds: tuple[str, ...] = ()
    colours: tuple[str, ...] = ()
    region: str | Region | None = None
    longer_than_seconds: float | None = None
    like: str | None = None

    @classmethod
    def of(
        cls,
        kind: Names | None = None,
        colour: Names | None = None,
        region: str | Rectangle | None = None,
        longer_than: str | float | timedelta | None = None,
        like: str | None = None,
    ) -> "Filters":
        """Raises UsageError for what no analysis could answer.

        >>> Filters.of("People", "gray,navy", longer_than="1:30").describe()
        'kind person, colour grey or blue, longer than 90 s'
        """
        if like is not None and not isinstance(like, str):
            raise UsageError(f"like must be the ID of a subject or an event, not {like!r}")
        return cls(
            _choices("kind", kind, KINDS, _PLURALS),
            _choices("colour", colour, COLOURS, OTHER_NAMES),
            None if region is None else _region(region),
            None if longer_than is None else _seconds(longer_than),
            like if like is None else like.strip(),
        )

    def __bool__(self) -> bool:
        return self != Filters()

    def describe(self) -> str:
        region, seconds = self.region, self.longer_than_seconds
        if isinstance(region, tuple):
            region = ",".join(f"{side:g}" for side in (*region[0], *region[2]))
        parts = {
            "kind": " or ".join(self.kinds),
            "colour": " or ".join(self.colours),
            "region": region,
            "longer than": "" if seconds is None else f"{seconds:g} s",
            "like": self.like,
        }
        return ", ".join(f"{name} {value}" for name, value in parts.items() if value)


def _choices(
    what: str, given: Names | None, valid: Sequence[str], others: Mapping[str, str]
) -> tuple[str, ...]:
    if given is None:
        return ()
    texts = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    chosen = []
    for name in (name for text in texts for name in str(text).split(",")):
        chosen.append(others.get(folded(name), folded(name)))
        if chosen[-1] not in valid:
            raise UsageError(f"there is no {what} {name.strip()!r}; choose from {', '.join(valid)}")
    return tuple(dict.fromkeys(chosen))


def _region(given: str | Rectangle) -> str | Region:
    """A name stays as it is."""
    if isinstance(given, str) and (given.strip().isdigit() or not re.fullmatch(r"[\d\W]+", given)):
        return given.strip()
    try:
        sides = re.split(r"\s*[,;\s]\s*", given.strip(" ()[]")) if isinstance(given, str) else given
        left, top, right, bottom = map(float, sides)
    except (TypeError, ValueError):
        raise UsageError(
            f"cannot read the region {given!r}; give a name, or LEFT,TOP,RIGHT,BOTTOM such as 0,0.5,1,1"
        ) from None
    if not all(0 <= side <= 1 for side in (left, top, right, bottom)):
        raise UsageError(
            f"the region {given!r} is not in fractions of the picture, from 0 to 1; divide pixels by its size"
        )
    if left >= right or top >= bottom:
        raise UsageError(f"the region {given!r} is empty: a rectangle is LEFT,TOP,RIGHT,BOTTOM")
    return (left, top), (right, top), (right, bottom), (left, bottom)


def _seconds(given: str | float | timedelta) -> float:
    seconds = duration_seconds(given) if isinstance(given, str) else plain_seconds(given)
    if seconds is None or not 0 <= seconds < math.inf:
        raise UsageError(f"cannot read the stay {given!r}; write it like 30s, 2m or 1:30")
    return seconds
