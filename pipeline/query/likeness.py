"""Subjects that look like a given one."""

from collections.abc import Iterable, Sequence

import numpy as np

from mvsum.model.errors import MvsumError
from mvsum.model.result import NamedTracks, Result
from mvsum.query.subjects import UNKNOWN, recognition_rows, rows_of, tracks_named
from mvsum.tasks.features.colours import without_colour
from mvsum.tasks.features.resemblance import centred, pooled

_PAGE_DIMENSIONS = 24


def _model_width(result: Result, tracks: NamedTracks) -> int:
    """The length of a recognizer's descriptors, if every subject has one, and else 0."""
    table = result.columns("recognitions")
    is_whole = table and (recognition_rows(result, tracks)[tracks.subject > 0] != UNKNOWN).all()
    return table["descriptor"].shape[1] if is_whole else 0


def _descriptors(result: Result, tracks: NamedTracks, by_model: bool, in_grey: bool = False) -> np.ndarray:
    """One for each track, of which the doubtful have zeros. Under infrared a camera is another camera."""
    sure = np.flatnonzero(tracks.subject)
    if by_model:
        own = result.columns("recognitions")["descriptor"][recognition_rows(result, tracks)[sure]]
        sure, own = sure[own.any(axis=1)], own[own.any(axis=1)]  # or all who lack one would look alike
    else:
        own = without_colour(tracks.looks[sure]) if in_grey else tracks.looks[sure]
    every = np.zeros((len(tracks.id), own.shape[1]), np.float32)
    every[sure] = centred(own, 2 * tracks.camera[sure] + tracks.monochrome[sure])
    return every


def example_of(results: Iterable[Result], id: str) -> tuple[Result, np.ndarray]:
    """The first of `results` that has the subject or event, and the rows of its tracks."""
    for result in results:
        if len(rows := tracks_named(result, id)):
            return result, rows
    raise MvsumError(
        f"{result.store.url}: no subject, or event with subjects, has the ID {id!r};"
        " take one from summary.json or `mvsum subjects`"
    )


def resemblances(result: Result, subjects: np.ndarray, home: Result, example: np.ndarray) -> np.ndarray:
    """From -1 to 1, of each of `subjects` to the nearest of the subjects of the tracks `example` of `home`.

    Where either was seen only in black and white, all that counts is what is light and what is dark.
    """
    ours, theirs = result.tracks, home.tracks
    assert ours is not None and theirs is not None
    by_model = _model_width(result, ours) == _model_width(home, theirs) > 0
    owner = rows_of(subjects, ours.subject)
    wanted, sought = np.unique(theirs.subject[example], return_inverse=True)
    found = np.full((len(subjects), len(wanted)), np.nan)
    for in_grey in (False, True):
        if not np.isnan(found).any():
            break
        mine = _descriptors(result, ours, by_model, in_grey)
        others = mine if home is result else _descriptors(home, theirs, by_model, in_grey)
        rows = (owner != UNKNOWN) & (by_model or in_grey or ~ours.monochrome)
        usable = np.ones(len(example), bool) & (by_model or in_grey or ~theirs.monochrome[example])
        one = pooled(mine[rows], owner[rows], len(subjects))
        other = pooled(others[example[usable]], sought[usable], len(wanted))
        is_new = np.isnan(found) & np.outer(one.any(axis=1), other.any(axis=1))
        # Greys alone agree by chance far more often, so they must not outrank a match of colours.
        found[is_new] = (one @ other.T)[is_new] * (0.7 if in_grey else 1)
    return np.where(np.isin(subjects, wanted), 1, np.nan_to_num(found).max(axis=1).clip(-1, 0.999))


def event_looks(result: Result, names: Sequence[str | None]) -> list[list[float]]:
    """For each event's ID, a short descriptor of its subjects, or an empty one if it has none."""
    tracks = result.tracks
    numbers = np.array([int(name[1:], 16) if name else UNKNOWN for name in names], np.int64)
    if tracks is None or not np.isin(numbers, tracks.event).any():
        return [[] for _ in names]
    owner = rows_of(numbers, tracks.event)
    rows = (owner != UNKNOWN) & (True if result.sought is None else result.sought)
    every = _descriptors(result, tracks, _model_width(result, tracks) > 0)
    looks = pooled(every[rows], owner[rows], len(names))
    # Their principal axes keep the distances, and leave nothing of the subjects that are not shown.
    looks = looks @ np.linalg.svd(looks, full_matrices=False)[2][:_PAGE_DIMENSIONS].T
    has_subjects = np.isin(numbers, tracks.event)
    return [
        own if has else []
        for own, has in zip(looks.astype(float).round(3).tolist(), has_subjects, strict=True)
    ]
