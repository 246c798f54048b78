"""Analyses written by hand over numbered-frame videos, so tests know the right summary exactly."""

from dataclasses import dataclass

import cv2
import numpy as np
from numbered import numbered_picture, write_numbered

from mvsum.analysis import Analysis
from mvsum.inputs.stamps import stamp_of
from mvsum.model.result import (
    AnalyzedCamera,
    Footage,
    Gap,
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


def number_at(cams, name, time):
    index = [cam.name for cam in cams].index(name)
    return PER_CAMERA * index + int(time * cams[index].rate + 1e-4)


def _write_source(path, cam, first, count):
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
    store.write("units", f"unit{index}", {"frames": frames})
    clip = np.repeat(np.arange(len(spans)), [len(span) for span in spans])
    row = np.arange(len(times)) % len(stored)
    samples = Samples(times, clip, np.zeros_like(clip), row, activity, (times // 25).astype(int))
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


def make_analysis(folder, cams, events, extras=(), problems=(), with_video=True, scenes=()):
    """`events` and `extras` are items in rank order, each a list of (camera, time, start, end).

    Without video the sources do not exist, and each camera has a single stored picture. `scenes` are
    the ranks, from 0, of the items that are shots of edited video.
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
    overview = Overview(tuple(analyzed for analyzed, _ in made), tuple(problems), "UTC", {}, NOON)
    write_result(
        store,
        "made",
        overview,
        Ranking(
            item, is_event, np.isin(item, scenes), camera, sample, time, start, end, box, position, item * 0
        ),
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
