"""Tracks with known subjects, made without any footage, and the stages that follow tracking."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

from mvsum.evaluation.events import Event, Span, score_events
from mvsum.model.cameras import Camera
from mvsum.settings import Settings
from mvsum.stages.ordering import build_ranking, order_window, plan_windows
from mvsum.stages.relating import Site, relate
from mvsum.tasks.features.colours import BANDS, BINS, unit
from mvsum.tasks.ranking.scenes import Scenes
from mvsum.tasks.tracking.tables import Boxes
from mvsum.tasks.tracking.tracks import no_tracks, tabulate

SIZE, RATE = (480, 270), 6
NO_SCENES = Scenes(*(np.zeros(0, kind) for kind in (np.int32, *[float] * 2, int, *[float] * 3)))


def dressed(*bins):
    """The looks of one whose thirds are each of one colour."""
    return unit(np.eye(BINS)[list(bins)].ravel())


RED, BLUE = dressed(14, 14, 1), dressed(19, 19, 1)


def blend(one, other, share):
    return unit((1 - share) * one + share * other)


def clothes(rng):
    return unit(np.sqrt(rng.dirichlet(np.full(BINS, 0.12), BANDS)).ravel())


@dataclass(frozen=True)
class Stay:
    """One track. Its feet go at an even pace through the points of `way`, in fractions of the picture."""

    camera: int
    start: float
    end: float
    looks: np.ndarray
    way: tuple = ((0.1, 0.7), (0.9, 0.7))
    height: float = 0.25
    score: float = 0.9

    def boxes(self):
        times = np.arange(round(self.start * RATE), round(self.end * RATE)) / RATE
        passed = np.linspace(times[0], times[-1], len(self.way))
        x, y = (np.interp(times, passed, side) for side in np.transpose(self.way))
        return times, np.column_stack([x - self.height / 9, y - self.height, x + self.height / 9, y])


def site_of(stays, cameras=None, settings=None):
    """Its tracks are in the order of `stays`."""
    cameras = cameras or [Camera(f"cam{n}", ()) for n in range(1 + max(stay.camera for stay in stays))]
    tracks, boxes = no_tracks()
    if stays:
        times, box = zip(*(stay.boxes() for stay in stays), strict=True)
        track = np.repeat(np.arange(len(stays), dtype=np.int32), list(map(len, times)))
        times, box = np.concatenate(times), np.concatenate(box, dtype=np.float32)
        camera, score, looks = (
            np.array([getattr(stay, name) for stay in stays]) for name in ("camera", "score", "looks")
        )
        quality = SIZE[1] * (box[:, 3] - box[:, 1]) * (1 - np.abs(box[:, 0] - 0.5) / 10)
        boxes = Boxes(track, camera[track].astype(np.int32), times, times + 1 / RATE, box, quality)
        tracks = tabulate(boxes, score, looks, np.zeros(len(stays), bool), SIZE)
    return Site(tracks, boxes, tuple(cameras), np.full(len(cameras), 16 / 9), settings or Settings())


def related_of(stays, cameras=None, settings=None):
    return relate(None, site_of(stays, cameras, settings))


def ranking_of(related, settings=None):
    """As if each camera were one file with a sample a second."""
    windows = plan_windows(related, NO_SCENES, settings or Settings())
    time = np.arange(related.tracks.end.max(initial=0) + 1)
    line = SimpleNamespace(time=time, clip=np.zeros(len(time), int), clips=[SimpleNamespace(start=0.0)])
    lines = [line] * len(related.offsets)
    return build_ranking(related, NO_SCENES, windows, [order_window(None, w) for w in windows], lines)


def event_f(ranking, events):
    heads = np.unique(ranking.item[ranking.is_event], return_index=True)[1]
    return score_events([(f"cam{ranking.camera[row]}", ranking.time[row]) for row in heads], events).f


def make_stays(cameras, seconds, seed=0, pause_seconds=6.0, leads=None):
    """Groups of four cameras over one ground, of which one to three see each event. Returns stays and events.

    A camera's clock reads its entry in `leads` more than the true time.
    """
    rng, stays, events = np.random.default_rng(seed), [], []
    leads = np.zeros(cameras) if leads is None else leads
    turns = [np.linalg.qr(rng.normal(size=(2, 2)))[0] * [0.4, 0.25] for _ in range(cameras)]
    casts = [clothes(rng) for _ in range(cameras)]
    for group in np.array_split(np.arange(cameras), -(-cameras // 4)):
        now = 2 + rng.exponential(pause_seconds)
        while now < seconds - 14:
            free, longest = rng.permutation(group), 0
            # One time in five, a second event goes on at once in the group's other cameras.
            for _ in range(1 + (rng.random() < 0.2)):
                count, length, look = rng.integers(1, 4), rng.uniform(3, 10), clothes(rng)
                angles = rng.uniform(0, 2 * np.pi) + np.array([0, rng.uniform(2, 4)])
                way, own = np.column_stack([np.cos(angles), np.sin(angles)]), []
                for c in free[:count].tolist():
                    span = now + leads[c] + rng.normal([0, length], 0.3)
                    seen = unit(look + 0.12 * casts[c] + 0.12 * clothes(rng))
                    own.append(Stay(c, *span, seen, way @ turns[c] + (0.5, 0.65), rng.uniform(0.2, 0.3)))
                if own:
                    spans = tuple(Span(f"cam{s.camera}", s.start - 0.1, s.end) for s in own)
                    events.append(Event(str(len(events)), spans))
                stays += own
                free, longest = free[count:], max(longest, length)
            now += longest + 3 + rng.exponential(pause_seconds)
    return stays, events
