"""Records are named by what they were made from, so that nothing is computed twice."""

import hashlib
from collections.abc import Sequence
from typing import Any, Protocol, TypeVar

import msgspec
import numpy as np

from mvsum.model.cameras import Camera
from mvsum.storage import Extent, Store

DECODING = 2
ANALYSIS = 3
"""Raise one of these when what that code stored is wrong or no longer fits, so that it is made again."""


class Keyed(Protocol):
    @property
    def key(self) -> str: ...


Work = TypeVar("Work", bound=Keyed)


def digest(*parts: Any) -> str:
    """A name for any mixture of dataclasses, containers, numbers and arrays."""
    return hashlib.sha256(msgspec.msgpack.encode(parts, enc_hook=_plain)).hexdigest()[:24]


def extent_of(camera: Camera, start: float, end: float) -> Extent:
    """For a span on the camera's own clock."""
    origin = camera.origin or 0.0
    return Extent(camera.name, float(origin + start), float(origin + end), camera.origin is not None)


def undone(store: Store, kind: str, work: Sequence[Work]) -> list[Work]:
    """Those of `work` whose record is not in the store, once each."""
    missing = store.missing(kind, [each.key for each in work])
    return list({each.key: each for each in work if each.key in missing}.values())


def _plain(value: np.ndarray | np.generic) -> Any:
    return value.item() if isinstance(value, np.generic) else (value.dtype.str, value.shape, value.tobytes())
