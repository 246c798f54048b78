"""Simpler methods to compare a summary with, run on the same stored frames."""

import numpy as np

from mvsum.analysis import Analysis
from mvsum.tasks.solvers.selection import SelectionSettings, select

MU_PATH = (10, 100, 1_000, 10_000)
"""λ is lowered along this path until equation 6 has as many nonzero rows as are wanted."""
FAINTEST_AXIS = 1e-5
"""Principal axes with less than this share of the first one's energy cost time and change little."""


def baselines(analysis: Analysis, keyframes: int, seed: int = 0) -> dict[str, list[tuple[str, float]]]:
    """Each baseline's `keyframes` picks, as (camera, time).

    "even" and "random" pick from the views laid end to end. The paper's ConcateSparse solves equation 6
    on all views' histograms at once, with no embedding; its SparseConcate solves it view by view.
    """
    times = {camera.name: analysis.times(camera.name) for camera in analysis.cameras}
    frames = [(name, float(time)) for name, own in times.items() for time in own]
    count = min(keyframes, len(frames))
    views = [np.asarray(analysis.histograms(name)) for name, own in times.items() if len(own)]
    # The views take turns, each giving its next best frame.
    turns = np.concatenate([np.argsort(_sparse_order(view, -(-count // len(views)))) for view in views])
    rows = {
        "even": ((np.arange(count) + 0.5) * len(frames) / max(count, 1)).astype(int),
        "random": np.random.default_rng(seed).choice(len(frames), count, replace=False),
        "ConcateSparse": _sparse_order(np.concatenate(views), count)[:count],
        "SparseConcate": np.argsort(turns, kind="stable")[:count],
    }
    return {name: [frames[row] for row in picked] for name, picked in rows.items()}


def _sparse_order(histograms: np.ndarray, wanted: int) -> np.ndarray:
    points = histograms.astype(np.float64)
    energies, axes = np.linalg.eigh(points.T @ points)
    points = points @ axes[:, energies > FAINTEST_AXIS * energies[-1]]
    for mu in MU_PATH:
        weights = select(points, SelectionSettings(mu=mu, max_iterations=3_000)).weights
        if np.count_nonzero(weights) >= wanted:
            break
    return np.argsort(-weights, kind="stable")
