"""The network file: TOML that names cameras and says what their files cannot."""

import math
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime, time
from operator import attrgetter
from typing import Any

from mvsum.inputs import listing
from mvsum.inputs.layouts import Layout, user_layout
from mvsum.model import times
from mvsum.model.cameras import Area, Region
from mvsum.model.errors import MvsumError, UsageError
from mvsum.model.names import suggestion
from mvsum.model.zones import zone_name

FROM_HEADER = "header"
_LARGEST_BYTES = 32_000_000
_LARGEST_OFFSET_SECONDS = 366 * 86400
_MOST_CORNERS = 1000


@dataclass(frozen=True)
class CameraPlan:
    """A `[cameras.NAME]` table. Each field is a key."""

    files: tuple[str, ...] = ()
    sub: tuple[str, ...] = ()
    stream: int | None = None
    recorded_as: str | None = None
    start: str | date | None = None
    offset: float | None = None
    timezone: str | None = None
    image_rate: float | None = None
    include: tuple[Region, ...] = ()
    ignore: tuple[Region, ...] = ()
    overlaps: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Plan:
    """What to look for: a network file's content, or only `inputs` when there is none."""

    inputs: tuple[str, ...] = ()
    timezone: str | None = None
    patterns: tuple[Layout, ...] = ()
    image_rate: float | None = None
    cameras: dict[str, CameraPlan] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    regions: dict[str, tuple[Area, ...]] = field(default_factory=dict)
    file: str | None = None


@contextmanager
def at_key(file: str | None, *keys: str) -> Iterator[None]:
    """Puts the file and key before the message of any mistake within."""
    try:
        yield
    except (ValueError, MvsumError) as error:
        if file is None:
            raise
        key = ".".join(key if re.fullmatch(r"[\w.-]+", key) else repr(key) for key in keys)
        kind = UsageError if isinstance(error, ValueError) else MvsumError
        raise kind(f"{file}: {key}: {error}") from error


def read_network_file(file: str) -> Plan:
    """Raises UsageError for a mistake in it."""
    document = _load(file)
    folder = listing.split(file)[0]

    def paths(value: Any) -> tuple[str, ...]:
        return tuple(listing.absolute(path.replace("\\", "/"), folder) for path in _texts(value))

    camera_keys = {
        "files": paths,
        "sub": paths,
        "stream": _stream,
        "recorded_as": _text,
        "start": _start,
        "offset": _offset_seconds,
        "timezone": _zone,
        "image_rate": _rate,
        "include": _regions,
        "ignore": _regions,
        "overlaps": lambda value: () if value == [] else tuple(_texts(value)),
    }
    top_keys = {
        "inputs": paths,
        "timezone": _zone,
        "patterns": lambda value: tuple(map(user_layout, _texts(value))),
        "image_rate": _rate,
        "cameras": _camera_tables,
        "settings": _table,
        "regions": _table,
    }
    top = _read_keys(file, (), document, top_keys, dict.fromkeys(camera_keys, "under [cameras.NAME]"))
    misplaced = dict.fromkeys(top_keys, "at the top of the file, above the first table")
    cameras = {}
    for name, table in top.pop("cameras", {}).items():
        cameras[name] = camera = CameraPlan(
            **_read_keys(file, ("cameras", name), table, camera_keys, misplaced)
        )
        with at_key(file, "cameras", name):
            _check_camera(camera, has_inputs="inputs" in top)
    if not cameras and "inputs" not in top:
        raise UsageError(f"{file}: it names no footage; give inputs, or files under [cameras.NAME]")
    settings = dict(_settings(file, top.pop("settings", {}), misplaced))
    regions = {}
    for name, value in top.pop("regions", {}).items():
        with at_key(file, "regions", name):
            regions[name] = _areas(value)
    return Plan(**top, cameras=cameras, settings=settings, regions=regions, file=file)


def _load(file: str) -> dict[str, Any]:
    try:
        data = listing.read_bytes(file, _LARGEST_BYTES + 1)
        if len(data) > _LARGEST_BYTES:
            raise UsageError(
                f"{file}: larger than the limit of {_LARGEST_BYTES // 10**6} MB for a network file"
            )
        return tomllib.loads(data.decode("utf-8-sig"))
    except OSError as error:
        raise MvsumError(f"{file}: {listing.cause(error)}") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{file}: not UTF-8 text, which TOML requires; save it as UTF-8") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = "; write paths with /" if re.search("Unescaped|hex value", str(error)) else ""
        raise UsageError(f"{file}: not valid TOML: {error}{hint}") from error


def _read_keys(
    file: str,
    above: tuple[str, ...],
    table: dict[str, Any],
    readers: Mapping[str, Callable[[Any], Any]],
    misplaced: Mapping[str, str],
) -> dict[str, Any]:
    values = {}
    for key, value in table.items():
        with at_key(file, *above, key):
            if key in readers:
                values[key] = readers[key](value)
            elif key in misplaced:
                raise ValueError(f"this key belongs {misplaced[key]}")
            else:
                raise ValueError(f"unknown key; {suggestion(key, readers)}")
    return values


def _check_camera(camera: CameraPlan, has_inputs: bool) -> None:
    if not camera.files and not has_inputs:
        raise ValueError("it has no files, and there are no inputs in which to find it")
    if camera.include or camera.ignore:
        from mvsum.inputs.regions import mask

        if not mask(camera.include, camera.ignore, 108, 192).any():
            raise ValueError("its regions leave nothing to watch")


def _dotted(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _settings(file: str, table: dict[str, Any], misplaced: Mapping[str, str]) -> Iterator[tuple[str, Any]]:
    for name, value in _dotted(table):
        from mvsum.settings import build

        with at_key(file, "settings", name):
            if name in misplaced:
                raise ValueError(f"this key belongs {misplaced[name]}")
            checked = attrgetter(name)(build("default", {name: value}))
        yield name, checked


def _table(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError("expected a table")
    return value


def _camera_tables(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict) or not all(isinstance(table, dict) for table in value.values()):
        raise ValueError('write each camera as a table, such as [cameras.door] and then files = "door"')
    for name, table in value.items():
        if not name.strip() or not name.isprintable():
            raise ValueError(f"{name!r} cannot be a camera's name")
        if inner := next((key for key, item in table.items() if isinstance(item, dict)), None):
            raise ValueError(
                f'{name}.{inner} is a table; for a name with a dot, write [cameras."{name}.{inner}"]'
            )
    return value


def _text(value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError(
            "expected text in quotes" + (f", not {value}" if isinstance(value, int | float) else "")
        )
    if re.search(r"[\x00-\x1f]", value):
        raise ValueError("a backslash between double quotes starts an escape; write paths with /")
    return value


def _texts(value: Any) -> list[str]:
    if value == []:
        raise ValueError("the list is empty")
    return [_text(item) for item in (value if isinstance(value, list) else [value])]


def _zone(value: Any) -> str:
    return zone_name(_text(value))


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < math.inf


def _rate(value: Any) -> float:
    if isinstance(value, str) and re.fullmatch(r"\d+(\.\d+)?", value):
        value = float(value)
    if not _is_number(value) or not 1e-6 <= value <= 1000:
        raise ValueError(f"expected a number of pictures a second, above 0 and up to 1000, not {value!r}")
    return float(value)


def _stream(value: Any) -> int:
    if str(value) not in map(str, range(1, 65)):
        raise ValueError(f"expected the number of a video stream, counted from 1, not {value!r}")
    return int(value)


def _start(value: Any) -> str | date:
    if value == FROM_HEADER or isinstance(value, datetime):
        return value
    if isinstance(value, str) and re.search(
        r"(?:19|20)\d\d.*(?:\d:\d|[ap]m)|\d{8}\D?\d{4}", value, re.IGNORECASE
    ):
        return value  # read once the zone is known
    raise ValueError(
        f'expected a date and time such as 2026-03-14T09:00:00, or "{FROM_HEADER}", not {value}; '
        "for seconds after the other cameras, give offset"
    )


def _offset_seconds(value: Any) -> float:
    seconds = None
    if _is_number(value):
        seconds = value
    elif isinstance(value, str | time):
        text = str(value).strip().replace("\N{MINUS SIGN}", "-")
        size = times.duration_seconds(text[1:] if text.startswith(("+", "-")) else text)
        seconds = size and (-size if text[0] == "-" else size)
    if seconds is None or abs(seconds) > _LARGEST_OFFSET_SECONDS:
        raise ValueError(
            f'expected seconds such as -3.5, or a length such as "1m30s", up to a year, not {value!r}'
        )
    return float(seconds)


def _areas(value: Any) -> tuple[Area, ...]:
    """Regions for every camera, or a table of them by camera."""
    by_camera = value if isinstance(value, dict) else {None: value}
    areas = tuple(Area(polygon, camera) for camera, each in by_camera.items() for polygon in _regions(each))
    if not areas:
        raise ValueError("the region is empty")
    return areas


def _regions(value: Any) -> tuple[Region, ...]:
    """A rectangle, a polygon, or a list of these."""
    if not isinstance(value, list):
        raise ValueError("expected [left, top, right, bottom], or a list of [x, y] corners")
    is_one = value and (all(map(_is_number, value)) or all(map(_is_corner, value)))
    return tuple(map(_region, [value] if is_one else value))


def _is_corner(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 2 and all(map(_is_number, value))


def _region(value: Any) -> Region:
    if isinstance(value, list) and len(value) == 4 and all(map(_is_number, value)):
        left, top, right, bottom = value
        if left >= right or top >= bottom:
            raise ValueError(f"{value} is empty: a rectangle is [left, top, right, bottom]")
        corners = [[left, top], [right, top], [right, bottom], [left, bottom]]
    elif isinstance(value, list) and 3 <= len(value) <= _MOST_CORNERS and all(map(_is_corner, value)):
        corners = value
    else:
        raise ValueError(
            f"{str(value)[:80]} is neither [left, top, right, bottom] nor 3 to {_MOST_CORNERS} [x, y] corners"
        )
    if outside := [number for corner in corners for number in corner if not 0 <= number <= 1]:
        raise ValueError(
            f"{outside[0]} is not a fraction of the picture, from 0 to 1; divide pixels by its size"
        )
    return tuple((float(x), float(y)) for x, y in corners)
