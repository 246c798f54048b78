"""Sightings with known events, made without any footage, for the stages that follow activity."""

import numpy as np

from mvsum.evaluation.events import Event, Span
from mvsum.tasks.events.sightings import Kind, Sightings


def clothes(rng):
    """Upper and lower body in YCrCb."""
    return np.array(
        [[rng.uniform(50, 200), *rng.uniform(80, 176, 2)], [rng.uniform(30, 130), *rng.uniform(116, 140, 2)]]
    )


def sightings_of(rows, rng):
    """`rows` are (camera, start, end, clothes, quality). Each camera sees the colours its own way."""
    camera, start, end, colours, quality = map(np.array, zip(*rows, strict=True))
    seen = colours + rng.normal(0, [8, 2, 2], colours.shape)
    time = np.floor(start[:, None] + (end - start)[:, None] * [0.4, 0.7] + 0.5)
    return Sightings(
        camera=camera,
        kind=np.full(len(rows), Kind.PRESENCE, np.int8),
        start=start.astype(float),
        end=end.astype(float),
        colours=np.stack([seen, np.full_like(seen, 128)], axis=2).astype(np.float32),
        monochrome=np.zeros(len(rows), bool),
        palette=np.zeros((len(rows), 36), np.uint8),
        vague=np.zeros(len(rows), bool),
        sample=time.astype(int),
        time=time,
        box=np.full((len(rows), 2, 4), [0.4, 0.3, 0.5, 0.7], np.float32),
        quality=(quality[:, None] * [1, 0.9]).astype(np.float32),
    )


def make_segments(cameras, seconds, seed=0, pause_seconds=6.0, leads=None):
    """Groups of four overlapping cameras, of which one to three see each event. Returns sightings and events.

    A camera's clock reads its entry in `leads` more than the true time.
    """
    rng, rows, events = np.random.default_rng(seed), [], []
    leads = np.zeros(cameras) if leads is None else leads
    for group in np.array_split(np.arange(cameras), -(-cameras // 4)):
        now = 2 + rng.exponential(pause_seconds)
        while now < seconds - 14:
            free, longest = rng.permutation(group), 0
            # One time in five, a second event goes on at once in the group's other cameras.
            for _ in range(1 + (rng.random() < 0.2)):
                count, length, look = rng.integers(1, 4), rng.uniform(3, 10), clothes(rng)
                own = [
                    (c, now + leads[c] + rng.normal(0, 0.4), now + leads[c] + length + rng.normal(0, 0.4))
                    for c in free[:count]
                ]
                rows += [(*span, look, rng.uniform(0.1, 0.4)) for span in own]
                if own:
                    events.append(Event(str(len(events)), tuple(Span(f"cam{c}", a, b) for c, a, b in own)))
                free, longest = free[count:], max(longest, length)
            now += longest + 3 + rng.exponential(pause_seconds)
    return sightings_of(rows, rng), events
