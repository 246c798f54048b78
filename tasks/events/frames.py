"""The published method: sampled frames, described by their histograms, through equations 1 to 6."""

import numpy as np

from mvsum.tasks.events.ranking import Order
from mvsum.tasks.events.representatives import Representatives, principal_plane
from mvsum.tasks.events.sightings import Kind, Sightings
from mvsum.tasks.solvers.embedding import EmbeddingSettings, embed
from mvsum.tasks.solvers.proximity import paper_proximity
from mvsum.tasks.solvers.selection import SelectionSettings, select

BETA = 0.2
WINDOW_FRAMES = 1500
"""Every stage is dense in the number of frames, so longer footage is solved in windows of time."""
SKIM_SAMPLES = 2
"""A frame stands for this many samples on either side, within its shot."""


def frame_sightings(starts_shot: np.ndarray, times: np.ndarray, ends: np.ndarray, camera: int) -> Sightings:
    """Every sample as a sighting of its own, with one candidate."""
    count, samples = len(times), np.arange(len(times))
    run = np.cumsum(starts_shot | np.append(False, times[1:] > ends[:-1]))
    first = np.maximum(samples - SKIM_SAMPLES, np.searchsorted(run, run))
    last = np.minimum(samples + SKIM_SAMPLES, np.searchsorted(run, run, side="right") - 1)
    return Sightings(
        camera=np.full(count, camera),
        kind=np.full(count, Kind.SCENE, np.int8),
        start=times[first],
        end=ends[last],
        colours=np.zeros((count, 0)),
        monochrome=np.zeros(count, bool),
        palette=np.zeros((count, 0)),
        vague=np.ones(count, bool),
        sample=samples[:, None],
        time=times[:, None],
        box=np.full((count, 1, 4), np.nan, np.float32),
        quality=np.ones((count, 1), np.float32),
    )


def frame_windows(frames: Sightings) -> list[np.ndarray]:
    in_time = np.argsort(frames.start, kind="stable")
    return [np.sort(rows) for rows in np.array_split(in_time, -(-len(in_time) // WINDOW_FRAMES))]


def weigh_frames(
    histograms: np.ndarray, views: np.ndarray, embedding: EmbeddingSettings, selection: SelectionSettings
) -> Representatives:
    """The weights are the row norms of C."""
    points = embed(paper_proximity(histograms, views, BETA), embedding).points
    weight = select(points - points.mean(axis=0), selection).weights
    if not weight.any():  # one frame is its own summary
        weight[0] = 1
    return Representatives(np.arange(len(points)), weight, np.ones(len(points)), principal_plane(points))


def rank_frames(representatives: Representatives) -> Order:
    """The nonzero rows of C, by their norms."""
    rows = np.argsort(-representatives.weight, kind="stable")[: np.count_nonzero(representatives.weight)]
    return Order(rows, np.zeros_like(rows), np.arange(len(rows)), np.ones(len(rows), bool))
