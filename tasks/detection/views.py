"""What kind of picture each sample is: a view that the camera holds, a moving or edited one, or none."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from mvsum.tasks import rules
from mvsum.tasks.detection.outage import Outage
from mvsum.tasks.tables import concatenate, groups, runs, take

_SIZE, _TILES = (64, 36), (8, 6)
_RECENT_VIEWS = 24
_FEWEST_TILES = 3
_INNER = np.pad(np.ones((_TILES[1] - 2, _TILES[0]), bool), ((1, 1), (0, 0))).ravel()
"""The top and bottom rows of tiles hold clocks and captions, which stay put whatever the camera does."""
_SHIFTS = [(y, x) for y in (-1, 0, 1) for x in range(-2, 3) if x or y]
MOVING = -1


@dataclass(frozen=True)
class Textures:
    """The fine detail of each sample, which stays in place in any light for as long as the camera does."""

    fine: np.ndarray
    """(n, 36, 64)."""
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
        return cls.tiled(fine)

    @classmethod
    def tiled(cls, fine: np.ndarray) -> "Textures":
        columns, rows = _TILES
        grid = fine.reshape(len(fine), rows, _SIZE[1] // rows, columns, _SIZE[0] // columns).swapaxes(2, 3)
        # The edge of a black bar outlasts every cut, so what runs along a whole row or column is no detail.
        grid = grid - grid.mean(axis=3, keepdims=True)
        tiles = (grid - grid.mean(axis=4, keepdims=True)).reshape(
            len(fine), rows * columns, grid.shape[3] * grid.shape[4]
        )
        lengths = np.linalg.norm(tiles, axis=2)
        return cls(fine, tiles / (lengths[..., None] + 1e-3), lengths / tiles.shape[2] ** 0.5)

    @cached_property
    def textured(self) -> np.ndarray:
        return self.detail > 0.25

    def shown_by(self, rows: list[int], other: "Textures") -> np.ndarray:
        """Whether any picture of `other` has the features of each of these rows in place."""
        stayed = np.vecdot(self.tiles[rows, None], other.tiles) > 0.65
        stayed &= self.textured[rows, None] & _INNER
        fewer = np.minimum(
            (self.textured[rows] & _INNER).sum(axis=1), (other.textured & _INNER).sum(axis=1).max()
        )
        return stayed.sum(axis=2).max(axis=1) >= np.maximum(rules.IN_PLACE * fewer, _FEWEST_TILES - 1)


def find_views(
    frames: np.ndarray, textures: Textures, seconds: np.ndarray, recording: np.ndarray
) -> np.ndarray:
    """A number for the fixed view that each sample shows, or MOVING in edited and hand-held video.

    `seconds` is how long each sample stands for.
    """
    view, blank = _same_places(textures, recording)
    for rows in runs(np.diff(recording) != 0):
        own, lasts = view[rows], seconds[rows]
        _bridge(own, blank[rows], lasts)
        # A view that shows from start to end, and is never away for long, is only hidden or shaken.
        home = np.flatnonzero(own == np.bincount(own, lasts).argmax())
        away = np.diff(np.cumsum(lasts)[home], prepend=0, append=lasts.sum() + lasts[-1])
        if (
            away[[0, -1]].max() < 3
            and away.max() <= rules.HOLD_SECONDS
            and lasts[home].sum() > lasts.sum() / 3
        ):
            own[:] = own[home[0]]
        # Before a bare wall, the only features are the subject's.
        luma = frames[rows, ::6, ::6, 0]
        if (
            np.quantile(
                (np.abs(luma - np.median(luma[:: 1 + len(luma) // 16], axis=0)) < 5).mean(axis=(1, 2)), 0.1
            )
            > 0.85
        ):
            own[:] = own[home[0]]
        holds = runs(np.diff(own) != 0)
        lengths = np.array([lasts[hold].sum() for hold in holds])
        totals = np.bincount(own, lasts)[[own[hold.start] for hold in holds]]
        # A tripod's shot in a film is held too, but it is of someone, and a patrol's is mostly of nothing.
        same = np.append((np.abs(np.diff(luma.astype(np.int16), axis=0)) < 8).mean(axis=(1, 2)), 1)
        is_watch = (totals >= 2.5 * rules.HOLD_SECONDS) | [np.median(same[hold]) > 0.95 for hold in holds]
        held = (lengths >= rules.HOLD_SECONDS) & is_watch | (totals >= 0.5 * lasts.sum())
        is_fixed = lengths[held].sum() >= rules.FIXED_SHARE * lasts.sum()
        for stretch in runs(np.diff(held) != 0):
            # A patrol's pan is neither a view nor a shot, but a camera that roams for longer films one.
            first, last = holds[stretch.start].start, holds[stretch.stop - 1].stop
            if not is_fixed or (not held[stretch.start] and lengths[stretch].sum() > rules.HOLD_SECONDS):
                own[first:last] = MOVING
            elif not held[stretch.start] and first > 0 and last < len(own) and own[first - 1] == own[last]:
                own[first:last] = own[last]
    return view


def _same_places(textures: Textures, recording: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each sample, a number for the view that it shows, and whether it is too blank to tell."""
    count = len(recording)
    view, blank = np.arange(count), (textures.textured & _INNER).sum(axis=1) < _FEWEST_TILES
    # Each recording's median is a view too, and a better one where rain or a subject is always in the way.
    own = runs(np.diff(recording) != 0)
    medians = Textures.tiled(
        np.array(
            [np.median(textures.fine[rows][:: 1 + (rows.stop - rows.start) // 16], axis=0) for rows in own]
        )
    )
    known, recent = concatenate([textures, medians]), list[int]()
    for number, rows in enumerate(own):
        if (medians.textured[number] & _INNER).sum() >= 2 * _FEWEST_TILES and not known.shown_by(
            recent, take(medians, slice(number, number + 1))
        ).any():
            recent.insert(0, count + number)
        for row in (rows.start + np.flatnonzero(~blank[rows])).tolist():
            same = known.shown_by(recent, take(textures, slice(row, row + 1)))
            if not same.any():  # the mount may have given a little
                shifted = [np.roll(textures.fine[row], shift, (0, 1)) for shift in _SHIFTS]
                same = known.shown_by(recent[:3], Textures.tiled(np.array(shifted)))
            if same.any():
                view[row] = recent.pop(int(np.argmax(same)))
            recent = [int(view[row]), *recent[: _RECENT_VIEWS - 1]]
    # The first sample of a view may be half hidden, so that later ones miss it. Their means are compared.
    members = [rows for rows in sorted(groups(view), key=len, reverse=True) if not blank[rows[0]]]
    means = Textures.tiled(
        np.array([textures.fine[rows].mean(axis=0) for rows in members]).reshape(-1, *_SIZE[::-1])
    )
    for number, samples in enumerate(members[1:], 1):
        if (
            same := means.shown_by(list(range(min(number, 4))), take(means, slice(number, number + 1)))
        ).any():
            view[samples] = view[members[np.argmax(same)][0]]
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


def find_outages(textures: Textures, view: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """The samples that are BLANK, however briefly, and the one at which the camera was MOVED."""
    outage = np.zeros(len(view), np.uint8)
    # A burnt-in clock and its caption stay in a few tiles of a covered lens.
    tiles = textures.fine.reshape(len(view), _TILES[1], -1, _TILES[0], _SIZE[0] // _TILES[0])
    count = (tiles.std(axis=(2, 4)) > 0.45).sum(axis=(1, 2))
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
