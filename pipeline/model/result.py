"""A finished analysis, as the graph stores it and as summaries read it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from mvsum.model.cameras import Area, Problem
from mvsum.storage import Store
from mvsum.tasks.decode.source import Source
from mvsum.tasks.tables import columns
from mvsum.tasks.tracking.tables import Boxes, Tracks


@dataclass(frozen=True)
class Gap:
    """Where on its camera's clock a file, or part of one, could not be read."""

    file: str
    start: float
    end: float


@dataclass(frozen=True)
class AnalyzedCamera:
    """One camera. Times are seconds on its own clock."""

    name: str
    seconds: float
    """Time covered by readable footage."""
    expected_seconds: float
    """Time that would be covered if all of it could be read."""
    covered: tuple[tuple[float, float], ...]
    lost: tuple[Gap, ...]
    origin: float | None
    """Wall clock of time zero in POSIX seconds."""
    shift_seconds: float
    """Added to this camera's times, gives the shared timeline that names and the network file imply."""
    offset_seconds: float
    """The further correction estimated from the footage; 0 where there was no evidence."""
    width: int
    height: int
    key: str
    """Names this camera's `Footage` in the store."""


@dataclass(frozen=True)
class Overview:
    """What an analysis covers."""

    cameras: tuple[AnalyzedCamera, ...]
    problems: tuple[Problem, ...]
    timezone: str
    settings: dict[str, Any]
    finished: float
    """POSIX seconds."""
    skipped: tuple[Problem, ...] = ()
    notes: tuple[str, ...] = ()
    regions: dict[str, tuple[Area, ...]] = field(default_factory=dict)
    """From a network file, by name."""


@dataclass(frozen=True, slots=True)
class PlacedClip:
    """A file on its camera's clock: `file_time = time - start`."""

    source: Source
    stamp: str
    start: float
    seconds: float
    seekable: bool
    fingerprint: str = ""
    """Of a few blocks of the file. Format 1 has none."""


@dataclass(frozen=True)
class Samples:
    """The frames of one camera that the store holds, in time order."""

    time: np.ndarray
    clip: np.ndarray
    """Index into `Footage.clips`."""
    unit: np.ndarray
    """Index into `Footage.units`."""
    row: np.ndarray
    """Position within that unit."""
    activity: np.ndarray
    """The share of the picture that subjects cover, or that changes if the camera moves."""
    shot: np.ndarray
    """Counts up by one at each shot boundary."""


@dataclass(frozen=True)
class Footage:
    """One camera's files and stored frames."""

    clips: tuple[PlacedClip, ...]
    units: tuple[str, ...]
    samples: Samples

    def sample_at(self, times: np.ndarray) -> np.ndarray:
        return sample_at(self.samples.time, self.samples.clip, self.clips, times)


@dataclass(frozen=True)
class Ranking:
    """Candidate frames, one a row, grouped into ranked items.

    Rows are sorted by item and, within an item, from the best frame to the worst. An item has rows
    from every camera that saw it, and several from each, so a selection of cameras or times shows
    an item by its first row that remains.
    """

    item: np.ndarray
    """Rank of the item, from 0."""
    is_event: np.ndarray
    """True for the items of the automatic summary. They precede all others."""
    is_scene: np.ndarray
    """True for shots of edited or hand-held video, any of which may fill a long skim."""
    camera: np.ndarray
    """Index into `Overview.cameras`."""
    sample: np.ndarray
    """Index into that camera's `Samples`."""
    time: np.ndarray
    start: np.ndarray
    end: np.ndarray
    """With `start`, the half-open span in which this camera sees the item."""
    box: np.ndarray
    """(N, 4): left, top, right and bottom of the subject as fractions of the picture; NaN if none."""
    position: np.ndarray
    """(N, 2): place in the embedding, for plotting."""
    event: np.ndarray
    """The id of the event whose subjects the frame shows; 0 if it shows none, and in format 1."""


@dataclass(frozen=True)
class NamedTracks(Tracks):
    """All cameras' tracks. Ids are 48-bit digests of where and when each was first seen."""

    id: np.ndarray
    subject: np.ndarray
    event: np.ndarray
    """These two are 0 for a doubtful track."""


@dataclass(frozen=True)
class Outages:
    """The spans in which a camera recorded but could not see."""

    camera: np.ndarray
    start: np.ndarray
    end: np.ndarray
    cause: np.ndarray
    """An `Outage`."""


UnitRows = tuple[str, tuple[int, ...]]
"""A unit's key, and ascending rows of it."""


def unit_rows(units: tuple[str, ...], unit: np.ndarray, row: np.ndarray) -> tuple[UnitRows, ...]:
    """Where samples in time order are stored."""
    cuts = np.flatnonzero(np.diff(unit, prepend=-1))
    parts = np.split(row, cuts[1:]) if len(row) else []
    return tuple((units[u], tuple(part.tolist())) for u, part in zip(unit[cuts], parts, strict=True))


def sample_at(
    time: np.ndarray, clip: np.ndarray, clips: Sequence[PlacedClip], wanted: np.ndarray
) -> np.ndarray:
    """Given each sample's `time` and `clip`, the nearest to each `wanted` time that is in the same file."""
    before = np.maximum(np.searchsorted(time, wanted + 1e-6) - 1, 0)
    after = np.minimum(before + 1, len(time) - 1)
    is_nearer = (clip[after] == clip[before]) & (time[after] - wanted < wanted - time[before])
    begun = (clip[after] != clip[before]) & (np.array([clips[n].start for n in clip[after]]) <= wanted)
    return np.where(is_nearer | begun, after, before)


def read_rows(store: Store, name: str, slices: Sequence[UnitRows]) -> np.ndarray:
    """The `frames` or `histograms` of those samples."""
    return np.concatenate(
        [
            store.arrays("units", key, [name], slice(rows[0], rows[-1] + 1))[name][np.subtract(rows, rows[0])]
            for key, rows in slices
        ]
    )


class Result:
    """Reads one stored analysis, each part when it is first needed."""

    def __init__(self, store: Store, key: str) -> None:
        self.store = store
        self.key = key
        self.footages: dict[int, Footage] = {}
        self.tables: dict[str, dict[str, np.ndarray]] = {}
        self.sought: np.ndarray | None = None
        """After a search, which of `tracks` are its matches. `ranking` then holds their events alone."""
        self.is_by_likeness = False

    @cached_property
    def overview(self) -> Overview:
        meta = self.store.meta("analyses", self.key)
        return msgspec.convert({"cameras": meta.get("tracks"), **meta}, Overview)  # format 1 said tracks

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking(**self.columns("analyses"))

    @cached_property
    def tracks(self) -> NamedTracks | None:
        """None if the analysis followed no subjects: it is of format 1, or it ranked frames."""
        return NamedTracks(**own) if (own := self.columns("tracks")) else None

    @cached_property
    def boxes(self) -> Boxes:
        """Of an analysis that has `tracks`."""
        return Boxes(**self.columns("boxes"))

    def columns(self, kind: str) -> dict[str, np.ndarray]:
        """Of one of its tables. An analysis made before there were such tables has none."""
        if kind not in self.tables:
            is_absent = kind != "analyses" and not self.store.headers(kind, [self.key])
            self.tables[kind] = {} if is_absent else self.store.arrays(kind, self.key)
        return self.tables[kind]

    def footage(self, camera: int) -> Footage:
        if camera not in self.footages:
            key = self.overview.cameras[camera].key
            arrays = self.store.arrays("cameras", key)
            try:
                clips, units = msgspec.json.decode(
                    arrays.pop("files").data, type=tuple[tuple[PlacedClip, ...], tuple[str, ...]]
                )
            except msgspec.DecodeError as error:
                raise self.store.damaged("cameras", key) from error
            self.footages[camera] = Footage(clips, units, Samples(**arrays))
        return self.footages[camera]

    def stored_frame(self, camera: int, sample: int) -> np.ndarray:
        """The small YCrCb frame, (H, W, 3), that the analysis saw."""
        footage = self.footage(camera)
        unit, row = footage.units[footage.samples.unit[sample]], int(footage.samples.row[sample])
        return read_rows(self.store, "frames", [(unit, (row,))])[0]


def write_footage(store: Store, key: str, footage: Footage) -> None:
    # A day is thousands of files, whose names are too much to parse with every read of the attributes.
    files = np.frombuffer(msgspec.json.encode((footage.clips, footage.units)), np.uint8)
    store.write("cameras", key, {**columns(footage.samples), "files": files})


def write_result(store: Store, key: str, overview: Overview, ranking: Any, **tables: Any) -> None:
    """`tables` are by their kind. The ranking goes last, and makes the analysis whole."""
    for kind, table in tables.items():
        store.write(kind, key, table)
    store.write("analyses", key, ranking, overview)


def analyses(store: Store) -> list[Result]:
    """All that the store holds: the latest, and then the others from the newest on."""
    headers, latest = store.headers("analyses", store.keys("analyses")), store.latest()
    order = sorted(headers, key=lambda key: (key == latest, headers[key].meta["finished"]), reverse=True)
    return [Result(store, key) for key in order]
