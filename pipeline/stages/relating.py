"""Put the cameras' clocks in step, and their tracks into subjects and events that have lasting ids."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import TypeVar

import numpy as np

from mvsum.model.cameras import Camera
from mvsum.model.result import NamedTracks
from mvsum.settings import Settings
from mvsum.stages.gathering import Gathered
from mvsum.storage import Store
from mvsum.tasks.association.offsets import find_offsets
from mvsum.tasks.association.subjects import find_events, find_subjects
from mvsum.tasks.tables import columns, concatenate, groups, take
from mvsum.tasks.tracking.tables import SURE, Boxes, Tracks

Timed = TypeVar("Timed", bound=Tracks)


@dataclass(frozen=True)
class Site:
    """All cameras' tracks, each on its own clock, and what is known of the cameras."""

    tracks: Tracks
    boxes: Boxes
    cameras: tuple[Camera, ...]
    aspects: np.ndarray
    settings: Settings

    @classmethod
    def of(cls, cameras: Sequence[Camera], gathered: Sequence[Gathered], settings: Settings) -> "Site":
        firsts = np.cumsum([0, *(len(own.tracks.start) for own in gathered)])
        boxes = [
            replace(own.boxes, track=own.boxes.track + first)
            for own, first in zip(gathered, firsts, strict=False)
        ]
        bare = tuple(replace(camera, clips=(), sub_clips=()) for camera in cameras)
        aspects = np.array([own.aspect for own in gathered])
        return cls(concatenate([own.tracks for own in gathered]), concatenate(boxes), bare, aspects, settings)


@dataclass(frozen=True)
class Related:
    tracks: NamedTracks
    boxes: Boxes
    """Their `track` is an id. They lie in the order of `tracks`."""
    offsets: np.ndarray
    """Estimated for each camera, on top of its stated shift."""
    to_shared: np.ndarray
    """The two together."""


def shifted(tracks: Timed, seconds: np.ndarray) -> Timed:
    """Move each camera's spans by its entry in `seconds`."""
    return replace(
        tracks, start=tracks.start + seconds[tracks.camera], end=tracks.end + seconds[tracks.camera]
    )


def relate(_: Store, site: Site) -> Related:
    tracks, cameras = site.tracks, site.cameras
    shifts = np.array([camera.shift_seconds for camera in cameras])
    given = np.array([camera.shift_is_given for camera in cameras])
    sure = np.flatnonzero(tracks.score >= SURE)
    stated = _stated(cameras)
    offsets = find_offsets(shifted(take(tracks, sure), shifts), given, stated, site.settings.offsets)
    # In order of arrival, so that a subject is named after its first track, which later footage leaves be.
    shared = shifted(tracks, shifts + offsets)
    sure = sure[np.argsort(shared.start[sure], kind="stable")]
    shared, own_boxes = take(shared, sure), groups(site.boxes.track)
    boxes = [take(site.boxes, own_boxes[row]) for row in sure]
    subject = find_subjects(shared, boxes, stated, shifts + offsets, site.settings.ranking.without != "slh")
    event = find_events(shared, boxes, subject, site.aspects)

    firsts = site.boxes.box[[rows[0] for rows in own_boxes]]
    ids = np.array(
        [
            _id(cameras[c], start, box)
            for c, start, box in zip(tracks.camera, tracks.start, firsts, strict=True)
        ],
        np.int64,
    )
    subjects, events = np.zeros_like(ids), np.zeros_like(ids)
    subjects[sure], events[sure] = ids[sure[subject]], ids[sure[event]]
    named = NamedTracks(**columns(tracks), id=ids, subject=subjects, event=events)
    return Related(named, replace(site.boxes, track=ids[site.boxes.track]), offsets, shifts + offsets)


def _stated(cameras: Sequence[Camera]) -> dict[tuple[int, int], bool]:
    """Whether two cameras overlap, for the pairs of which the network file speaks."""
    return {
        (a, b): other.name in (one.overlaps or ()) or one.name in (other.overlaps or ())
        for (a, one), (b, other) in combinations(enumerate(cameras), 2)
        if one.overlaps is not None or other.overlaps is not None
    }


def _id(camera: Camera, start: float, box: np.ndarray) -> int:
    """On a wall clock, earlier footage does not change it. Nor, as a rule, does a box off by a pixel."""
    place = (box[:2] + box[2:]) // 0.04
    text = ascii((camera.name, f"{(camera.origin or 0.0) + start:.2f}", place.tolist()))
    return int(hashlib.blake2s(text.encode(), digest_size=6).hexdigest(), 16) or 1
