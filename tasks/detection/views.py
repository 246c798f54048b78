"""What kind of picture each sample is: a view that the camera holds, a moving or edited one, or none."""

import itertools
from dataclasses import dataclass

import cv2
import numpy as np

from mvsum.tasks import rules
from mvsum.tasks.detection.outage import Outage
from mvsum.tasks.tables import runs

_SIZE, _TILES = (64, 36), (8, 6)
_RECENT_VIEWS = 24
_FEWEST_TILES = 3
MOVING = -1


@dataclass(frozen=True)
class Textures:
    """The fine detail of each sample, which stays in place in any light for as long as the camera does."""

    tiles: np.ndarray
    """(n, tiles, pixels), each of length 1."""
    detail: np.ndarray
    """(n, tiles): their contrast in grey levels."""

    @classmethod
    def of(cls, frames: np.ndarray) -> "Textures":
        fine = np.empty((len(frames), *_SIZE[::-1]), np.float32)
        for row, frame in enumerate(frames):
            luma = cv2.resize(frame[..., 0], _SIZE, interpolation=cv2.INTER_AREA).astype(np.float32)
            fine[row] = cv2.GaussianBlur(luma, (3, 3), 0) - cv2.blur(luma, (5, 5))
        tiles = fine.reshape(len(frames), _TILES[1], -1, _TILES[0], _SIZE[0] // _TILES[0]).swapaxes(2, 3)
        tiles = tiles.reshape(len(frames), _TILES[0] * _TILES[1], -1)
        # The edge of a black bar outlasts every cut, so what runs along a whole row or column is no detail.
        grid = tiles.reshape(*tiles.shape[:2], _SIZE[1] // _TILES[1], -1)
        grid -= grid.mean(axis=2, keepdims=True)
        grid -= grid.mean(axis=3, keepdims=True)
        lengths = np.linalg.norm(tiles, axis=2)
        return cls(tiles / (lengths[..., None] + 1e-3), lengths / tiles.shape[2] ** 0.5)

    @property
    def textured(self) -> np.ndarray:
        return self.detail > 0.25


def find_views(textures: Textures, seconds: np.ndarray, recording: np.ndarray) -> np.ndarray:
    """A number for the fixed view that each sample shows, or MOVING in edited and hand-held video.

    `seconds` is how long each sample stands for.
    """
    view, blank = _same_places(textures)
    for rows in runs(np.diff(recording) != 0):
        own, lasts = view[rows], seconds[rows]
        _bridge(own, blank[rows], lasts)
        holds = runs(np.diff(own) != 0)
        lengths = np.array([lasts[hold].sum() for hold in holds])
        totals = np.bincount(own, lasts)[[own[hold.start] for hold in holds]]
        held = (lengths >= rules.HOLD_SECONDS) | (totals >= 0.5 * lasts.sum())
        is_fixed = lengths[held].sum() >= rules.FIXED_SHARE * lasts.sum()
        for stretch in runs(np.diff(held) != 0):
            # A patrol's pan is neither a view nor a shot, but a camera that roams for longer films one.
            if not is_fixed or (not held[stretch.start] and lengths[stretch].sum() > rules.HOLD_SECONDS):
                own[holds[stretch.start].start : holds[stretch.stop - 1].stop] = MOVING
    return view


def _same_places(textures: Textures) -> tuple[np.ndarray, np.ndarray]:
    """For each sample, the first that shows the same view, and whether it is too blank to tell."""
    textured = textures.textured
    view, blank = np.arange(len(textured)), textured.sum(axis=1) < _FEWEST_TILES
    recent: list[int] = []
    for row in np.flatnonzero(~blank).tolist():
        stayed = (np.vecdot(textures.tiles[recent], textures.tiles[row]) > 0.65) & textured[recent]
        fewer = np.minimum(textured[recent].sum(axis=1), textured[row].sum())
        same = stayed.sum(axis=1) >= np.maximum(rules.IN_PLACE * fewer, _FEWEST_TILES - 1)
        if same.any():
            view[row] = recent.pop(int(np.argmax(same)))
        recent = [int(view[row]), *recent[: _RECENT_VIEWS - 1]]
    return view, blank


def _bridge(view: np.ndarray, blank: np.ndarray, seconds: np.ndarray) -> None:
    """A view lasts through darkness, and while something that holds no view of its own hides it."""
    shown = np.flatnonzero(~blank)
    view[:] = (
        view[shown[np.maximum(np.searchsorted(shown, np.arange(len(view)), "right") - 1, 0)]]
        if len(shown)
        else view[0]
    )
    lasting = np.flatnonzero(np.bincount(view)[view] > 2)
    for before, after in itertools.pairwise(lasting):
        if view[before] == view[after] and seconds[before + 1 : after].sum() <= rules.HOLD_SECONDS:
            view[before:after] = view[before]


def find_outages(
    textures: Textures, view: np.ndarray, seconds: np.ndarray, repeats: np.ndarray
) -> np.ndarray:
    """The `Outage` of each sample, however briefly it lasts. `repeats` are exact copies of an earlier one."""
    outage = np.where(repeats, Outage.FROZEN, Outage.NONE).astype(np.uint8)
    # A burnt-in clock and its caption stay in a few tiles of a covered lens.
    count = textures.textured.sum(axis=1)
    blank = count < max(_FEWEST_TILES, 0.25 * np.percentile(count, 95))
    outage[blank] = Outage.BLANK
    holds = [
        rows
        for rows in runs(np.diff(view) != 0)
        if view[rows.start] != MOVING and seconds[rows][~blank[rows]].sum() >= rules.HOLD_SECONDS
    ]
    if len(holds) == 2 and view[holds[0].start] != view[holds[1].start]:
        # Other light, above all infrared, changes which side of an edge is brighter but not where it is.
        before, after = (
            np.abs(textures.tiles[rows] * textures.detail[rows, :, None]).mean(axis=0) for rows in holds
        )
        if np.corrcoef(np.sqrt(before).ravel(), np.sqrt(after).ravel())[0, 1] < 0.6:
            outage[holds[1].start] = Outage.MOVED
    return outage
