"""The published method: sampled frames, described by their histograms, through equations 1 to 6."""

from dataclasses import dataclass

import numpy as np

from mvsum.tasks.ranking.order import Solvers, principal_plane
from mvsum.tasks.solvers.embedding import embed
from mvsum.tasks.solvers.proximity import paper_proximity
from mvsum.tasks.solvers.selection import select

BETA = 0.2
WINDOW_FRAMES = 1500
"""Every stage is dense in the number of frames, so longer footage is solved in windows of time."""
SKIM_SAMPLES = 2
"""A frame stands for this many samples on either side, within its shot."""


@dataclass(frozen=True)
class Weights:
    """One row a frame."""

    weight: np.ndarray
    """The norm of its row of C."""
    position: np.ndarray
    converged: np.ndarray


def frame_spans(shot: np.ndarray, times: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The start and end of what each sample stands for in a skim."""
    samples = np.arange(len(times))
    run = shot + np.cumsum(np.append(False, times[1:] > ends[:-1]))[: len(times)]
    first = np.maximum(samples - SKIM_SAMPLES, np.searchsorted(run, run))
    last = np.minimum(samples + SKIM_SAMPLES, np.searchsorted(run, run, side="right") - 1)
    return times[first], ends[last]


def weigh_frames(histograms: np.ndarray, views: np.ndarray, solvers: Solvers) -> Weights:
    embedding = embed(paper_proximity(histograms, views, BETA), solvers.embedding)
    selection = select(embedding.points - embedding.points.mean(axis=0), solvers.selection)
    weight = selection.weights
    if not weight.any():  # one frame is its own summary
        weight[0] = 1
    converged = np.full(len(weight), embedding.converged and selection.converged)
    return Weights(weight, principal_plane(embedding.points), converged)
