"""Analyses written by hand over numbered-frame videos, so tests know the right summary exactly."""

from dataclasses import dataclass

import cv2
import numpy as np
from numbered import numbered_picture, write_numbered, write_video

from mvsum.analysis import Analysis
from mvsum.inputs.stamps import stamp_of
from mvsum.model.kinds import KINDS
from mvsum.model.result import (
    AnalyzedCamera,
    Footage,
    Gap,
    NamedTracks,
    Overview,
    PlacedClip,
    Ranking,
    Result,
    Samples,
    write_footage,
    write_result,
)
from mvsum.model.spans import union
from mvsum.storage import Store
from mvsum.tasks.decode.source import Source
from mvsum.tasks.features.colours import describe
from mvsum.tasks.tables import concatenate, take
from mvsum.tasks.tracking.tables import Boxes
from mvsum.tasks.tracking.tracks import no_tracks

NOON = 1_773_489_600.0  # 2026-03-14 12:00 UTC
BOX = (0.25, 0.2, 0.5, 0.9)
PER_CAMERA = 10_000


@dataclass(frozen=True)
class Cam:
    """A camera whose frame at `time` shows the number `PER_CAMERA * index + time * rate`."""

    name: str
    files: tuple = ((0, 60),)
    """Spans on the camera's clock."""
    rate: int = 10
    size: tuple = (160, 96)
    origin: float | None = None
    shift: float = 0.0
    offset: float = 0.0
    busiest: tuple = ()
    """Times of samples that are more active than the rest of their event."""
    is_sequence: bool = False
    lost_seconds: float = 0.0
    shot_seconds: float = 25
    paint: object = None
    """Gives the RGB picture at a time, in place of its number."""


@dataclass(frozen=True)
class Who:
    """A subject. It has a box every half second, in each camera that sees its event."""

    colour: tuple = (200, 30, 30)
    """RGB. `legs` is that of its lower third, if that differs."""
    legs: tuple | None = None
    box: tuple = BOX
    heading: tuple = (0.0, 0.0)
    """How far its box moves from the start of a track to the end."""
    spans: dict | None = None
    """By camera, (start, end), if it is seen less than its event."""
    monochrome: bool = False
    kind: str | None = None
    """If any subject has one, the analysis has `recognitions`."""
    label: str = ""
    descriptor: tuple = ()


def subject_id(event, number=0):
    """The stored id of a subject of the event of that rank, both from 0. An event has that of its first."""
    return 0xA00000000000 + (event << 16) + (number << 8)


def _looks(who):
    crop = np.full((12, 4, 3), who.colour, np.uint8)
    crop[8:] = who.legs or who.colour
    return describe(cv2.cvtColor(crop, cv2.COLOR_RGB2YCrCb), np.ones((12, 4), bool))


def _track(who, camera, span, ids):
    times = np.arange(*span, 0.5)
    boxes = (who.box + np.linspace(0, 1, len(times))[:, None] * np.tile(who.heading, 2)).astype(np.float32)
    best, height = len(times) // 2, who.box[3] - who.box[1]
    quality = (100 - np.abs(np.arange(len(times)) - best) / len(times)).astype(np.float32)
    pace = np.hypot(*who.heading) / height / (span[1] - span[0])
    row = camera, *map(float, span), times[best], boxes[best], 100.0, 0.9, _looks(who), who.monochrome
    row += who.heading, pace, 1.0, height, who.box[3], *ids
    own = np.full(len(times), ids[0]), np.full(len(times), camera), times, times + 0.5, boxes, quality
    return NamedTracks(*(np.array([value]) for value in row)), Boxes(*own)


def _tables(events, subjects):
    """`tracks` and `boxes`, and perhaps `recognitions`."""
    made, whos = [], []
    for item, (views, members) in enumerate(zip(events, subjects, strict=True)):
        for number, who in enumerate(members):
            spans = who.spans or {camera: (start, end) for camera, _, start, end in views}
            for view, (camera, span) in enumerate(spans.items()):
                ids = subject_id(item, number) + view, subject_id(item, number), subject_id(item)
                made.append(_track(who, camera, span, ids))
                whos.append(who)
    if not made:
        return {"tracks": take(_track(Who(), 0, (0, 1), (1, 1, 1))[0], slice(0)), "boxes": no_tracks()[1]}
    tracks, boxes = map(concatenate, zip(*made, strict=True))
    tables = {"tracks": tracks, "boxes": boxes}
    if any(who.kind for who in whos):
        tables["recognitions"] = {
            **{name: getattr(tracks, name) for name in ("camera", "start", "end")},
            "track": tracks.id,
            "kind": np.array([KINDS.index(who.kind or "other") for who in whos], np.uint8),
            "label": np.array([list(who.label.encode().ljust(32, b"\0")) for who in whos], np.uint8),
            "score": np.full(len(whos), 0.8, np.float32),
            "descriptor": np.array([who.descriptor for who in whos], np.float16),
        }
    return tables


def number_at(cams, name, time):
    index = [cam.name for cam in cams].index(name)
    return PER_CAMERA * index + int(time * cams[index].rate + 1e-4)


def _write_source(path, cam, first, count):
    if cam.paint:
        pictures = (cam.paint((first % PER_CAMERA + n) / cam.rate) for n in range(count))
        return Source(str(write_video(path, pictures, rate=cam.rate, gop=10, options={"crf": "14"})))
    if not cam.is_sequence:
        write_numbered(path, count, first=first, size=cam.size, rate=cam.rate, gop=20, b_frames=2)
        return Source(str(path))
    folder = path.with_suffix("")
    folder.mkdir()
    names = tuple(f"{n:04}.png" for n in range(count))
    for n, name in enumerate(names):
        cv2.imwrite(str(folder / name), numbered_picture(first + n, cam.size))
    return Source(str(folder), names, cam.rate)


def _write_camera(store, folder, index, cam, rows, with_video, problems):
    clips = []
    for number, (start, end) in enumerate(cam.files):
        path = folder / f"view{index}-{number}.mp4"
        first, count = PER_CAMERA * index + round(start * cam.rate), round((end - start) * cam.rate)
        source = _write_source(path, cam, first, count) if with_video else Source(str(path))
        clips.append(PlacedClip(source, stamp_of(source) if with_video else "-", start, end - start, True))
    spans = [np.arange(start, end, dtype=float) for start, end in cam.files]
    times = np.concatenate(spans)
    activity = np.zeros(len(times), np.float32)
    for *_, start, end in rows:
        activity[slice(*np.searchsorted(times, [start, end]))] = 0.05
    activity[np.isin(times, cam.busiest)] = 0.2
    stored = times if with_video else times[:1]
    frames = np.array([numbered_picture(PER_CAMERA * index + int(t * cam.rate), (48, 48)) for t in stored])
    frames[..., 1:] = 128
    if cam.paint:
        frames = np.array([cv2.cvtColor(cam.paint(time), cv2.COLOR_RGB2YCrCb) for time in stored])
    store.write("units", f"unit{index}", {"frames": frames})
    clip = np.repeat(np.arange(len(spans)), [len(span) for span in spans])
    row = np.arange(len(times)) % len(stored)
    samples = Samples(
        times, clip, np.zeros_like(clip), row, activity, (times // cam.shot_seconds).astype(int)
    )
    write_footage(store, f"camera{index}", Footage(tuple(clips), (f"unit{index}",), samples))
    seconds = float(sum(end - start for start, end in cam.files))
    covered = tuple(union((float(start), float(end)) for start, end in cam.files))
    damaged = {problem.file for problem in problems}
    ends = [(clip.source.path, clip.start + clip.seconds) for clip in clips]
    lost = tuple(Gap(path, end, end + cam.lost_seconds) for path, end in ends if path in damaged)
    placing = cam.origin, cam.shift, cam.offset
    return AnalyzedCamera(
        cam.name, seconds, seconds + cam.lost_seconds, covered, lost, *placing, *cam.size, f"camera{index}"
    ), times


def make_analysis(
    folder, cams, events, extras=(), problems=(), with_video=True, scenes=(), subjects=None, **overview
):
    """`events` and `extras` are items in rank order, each a list of (camera, time, start, end).

    Without video the sources do not exist, and each camera has a single stored picture. `scenes` are
    the ranks, from 0, of the items that are shots of edited video. `subjects` gives the analysis tracks and
    boxes: for each event a list of `Who`, or True for one in each. Without it, it is as format 1 was.
    """
    folder.mkdir(parents=True, exist_ok=True)
    store = Store.open(str(folder / "store.zarr"), create=True)
    rows = [(item, *row) for item, views in enumerate([*events, *extras]) for row in views]
    made = [
        _write_camera(
            store, folder, i, cam, [r for r in rows if r[1] == i and r[0] < len(events)], with_video, problems
        )
        for i, cam in enumerate(cams)
    ]
    item, camera, time, start, end = np.array(rows, float).reshape(-1, 5).T
    item, camera = item.astype(int), camera.astype(int)
    sample = np.array([np.searchsorted(made[c][1], t) for c, t in zip(camera, time, strict=True)], int)
    is_event = item < len(events)
    box = np.where(is_event[:, None], BOX, np.nan)
    random = np.random.default_rng(0)
    position = random.normal(size=(len(rows), 2))[item] + random.normal(size=(len(rows), 2)) / 20
    subjects = [[Who()]] * len(events) if subjects is True else subjects
    tables = {} if subjects is None else _tables(events, subjects)
    event = np.array([subject_id(n) if n < len(subjects or ()) and subjects[n] else 0 for n in item], int)
    ranking = item, is_event, np.isin(item, scenes), camera, sample, time, start, end, box, position, event
    cameras = tuple(analyzed for analyzed, _ in made)
    write_result(
        store,
        "made",
        Overview(cameras, tuple(problems), "UTC", {}, NOON, **overview),
        Ranking(*ranking),
        **tables,
    )
    store.set_latest("made")
    return Analysis(Result(store, "made"))


YARD = (
    Cam("door", files=((0, 20), (20, 40), (50, 70)), origin=NOON, busiest=(9,)),
    Cam("gate", rate=25, size=(96, 160), origin=NOON + 5, shift=5, offset=-2),
    Cam("shed", rate=5, size=(320, 180), origin=NOON),
)
"""Two files end to end, then a gap; an upright camera that starts late; a slow, larger one."""

YARD_EVENTS = (
    [(0, 19, 15, 25), (0, 22, 15, 25), (1, 16, 13, 20), (2, 20, 18, 23)],
    [(1, 45, 40, 52), (2, 47, 44, 50)],
    [(0, 5, 2, 11)],
    [(2, 30, 29, 32)],
    [(0, 55, 36, 58)],
)
YARD_EXTRAS = ([(1, 3, 0, 10)], [(0, 5, 2, 11)], [(0, 19, 15, 25), (0, 16, 15, 25)])


def make_yard(folder, **options):
    return make_analysis(folder, YARD, YARD_EVENTS, YARD_EXTRAS, **options)
