"""Which boxes lie in a region of the picture."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from mvsum.inputs.regions import mask
from mvsum.model.cameras import Area, Region
from mvsum.model.errors import MvsumError, UsageError
from mvsum.model.names import folded, some_of, suggestion, without_overlap
from mvsum.model.scope import Scope
from mvsum.tasks.tracking.tables import Boxes

_CELLS = 400
_STEP_SECONDS = 1.05
"""Between boxes that follow this soon, a subject is taken to have gone straight."""


def polygons_of(scope: Scope, region: str | Region) -> dict[int, tuple[Region, ...]]:
    """A named region, or a polygon, in each selected camera that has it."""
    areas = _named(scope, region) if isinstance(region, str) else (Area(region),)
    names = {camera: without_overlap(scope.camera(camera).name) for camera in scope.windows}
    found = {
        camera: own
        for camera, name in names.items()
        if (own := tuple(a.polygon for a in areas if folded(a.camera or name) == folded(name)))
    }
    if not found:
        cameras = some_of(sorted({area.camera or "" for area in areas}))
        raise MvsumError(f"the region {region!r} is in {cameras}, and in none of the selected cameras")
    return found


def _named(scope: Scope, name: str) -> Sequence[Area]:
    regions = scope.result.overview.regions
    for known in sorted(regions, key=lambda known: known != name):
        if folded(known) == folded(name):
            return regions[known]
    if regions:
        raise UsageError(f"no region is called {name!r}; {suggestion(name, regions)}")
    raise UsageError(
        f"no region is called {name!r}; give LEFT,TOP,RIGHT,BOTTOM as fractions of the picture,"
        " or name it under [regions] in a network file and analyze again"
    )


@cache
def _running_sums(polygons: tuple[Region, ...]) -> np.ndarray:
    inside = mask(polygons, (), _CELLS, _CELLS)
    for polygon in polygons:
        if not mask([polygon], (), _CELLS, _CELLS).any():  # thinner than a cell
            x, y = _cells(np.linspace(polygon, polygon[1:] + polygon[:1], _CELLS)).T
            inside[y, x] = True
    return np.pad(inside.cumsum(axis=0, dtype=np.int32).cumsum(axis=1, dtype=np.int32), (1, 0))


def _cells(fractions: np.ndarray) -> np.ndarray:
    return (fractions * _CELLS).astype(np.int32).clip(0, _CELLS - 1)


def entering(boxes: Boxes, rows: np.ndarray, polygons: dict[int, tuple[Region, ...]]) -> np.ndarray:
    """For ascending `rows`, whether the line from the box's centre down to its feet is in the region.

    So a doorway and a patch of ground both work. The way from the box before counts, for a narrow region.
    """
    found, cameras = np.zeros(len(rows), bool), boxes.camera[rows]
    for own in set(polygons.values()):
        chosen = np.isin(cameras, [camera for camera, theirs in polygons.items() if theirs == own])
        now = rows[chosen]
        left, top, right, bottom = boxes.box[now].T
        x, middle, feet = map(_cells, ((left + right) / 2, (top + bottom) / 2, bottom - 1e-6))
        follows = np.diff(boxes.track[now], prepend=-1) == 0
        follows &= np.diff(boxes.start[now], prepend=-np.inf) <= _STEP_SECONDS
        before = np.arange(len(now)) - follows
        x0, x1 = np.minimum(x, x[before]), np.maximum(x, x[before]) + 1
        y0, y1 = np.minimum(middle, middle[before]), np.maximum(feet, feet[before]) + 1
        sums = _running_sums(own)
        found[chosen] = sums[y1, x1] - sums[y0, x1] - sums[y1, x0] + sums[y0, x0] > 0
    return found
