"""Times MM against scikit-learn's exact t-SNE, and FISTA against its MultiTaskLasso.

    python tests/benchmarks/solvers.py [--points 2000]

Each peer runs with its defaults. Ours then runs afresh with more steps or a tighter tolerance, and the time
is that of the first run at least as good as the peer's. The embeddings share P and the start, in two
dimensions, where scikit-learn's kernel is equation 5. Times are CPU seconds on one thread.
"""

import argparse
import time
import warnings

import numpy as np
import sklearn
from scipy.spatial.distance import squareform
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import MultiTaskLasso
from sklearn.manifold import TSNE
from threadpoolctl import threadpool_limits

from mvsum.tasks.solvers.embedding import EmbeddingSettings, Objective, embed
from mvsum.tasks.solvers.proximity import paper_proximity
from mvsum.tasks.solvers.selection import SelectionSettings, select


def timed(function, *arguments):
    began = time.process_time()
    result = function(*arguments)
    return result, time.process_time() - began


def make_proximity(points, seed):
    """P of four views, each a sequence of 20-frame scenes whose histograms drift."""
    rng = np.random.default_rng(seed)
    scenes = rng.dirichlet(np.full(256, 0.2), max(2, points // 50))
    features = np.repeat(scenes[rng.integers(len(scenes), size=points // 20 + 1)], 20, axis=0)
    features += rng.normal(0, 5e-4, (len(features) // 20, 20, 256)).cumsum(axis=1).reshape(features.shape)
    return paper_proximity(features[:points], np.arange(points) * 4 // points, beta=0.2)


def exact_tsne(proximity, start):
    peer = TSNE(method="exact")
    # fit() takes no P, so this is what it does once it has made its own, with learning_rate="auto".
    peer.learning_rate_ = max(len(start) / peer.early_exaggeration / 4, 50)
    return peer._tsne(squareform(proximity, checks=False), 1, len(start), start.copy())


def race_embedding(proximity, seed):
    start = 1e-4 * np.random.default_rng(seed).standard_normal((len(proximity), 2))
    theirs, their_seconds = timed(exact_tsne, proximity, start)
    target, _ = Objective(proximity).evaluate(theirs)
    for steps in (25, 50, 100, 200, 400):
        ours, seconds = timed(embed, proximity, EmbeddingSettings(2, steps, tolerance=0), start)
        if ours.costs[-1] <= target:
            break
    report("MM, exact t-SNE, d = 2", ours.costs[-1], seconds, target, their_seconds)


def race_selection(points):
    settings = SelectionSettings()
    data = points.T
    penalty = np.linalg.norm(points @ data, axis=1).max() / settings.mu
    peer = MultiTaskLasso(alpha=penalty / len(data), fit_intercept=False)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        _, their_seconds = timed(peer.fit, data, data)
    rows = peer.coef_.T
    target = np.square(data - data @ rows).sum() / 2 + penalty * np.linalg.norm(rows, axis=1).sum()
    for exponent in range(2, 13):
        ours, seconds = timed(select, points, SelectionSettings(tolerance=10.0**-exponent))
        if ours.objective <= target:
            break
    report(f"FISTA, MultiTaskLasso, d = {len(data)}", ours.objective, seconds, target, their_seconds)


def report(name, value, seconds, target, their_seconds):
    share = f"{seconds / their_seconds:.2%}" if value <= target else "not reached"
    print(
        f"| {name} | {value:.8g} | {target:.8g} | {seconds:.3f} | {their_seconds:.1f} | {share} |", flush=True
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--points", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print(f"N = {options.points}; scikit-learn {sklearn.__version__}, NumPy {np.__version__}\n")
    print("| Solver and peer | Our value | Peer's value | Our s | Peer's s | Share of peer's time |")
    print("|---|---|---|---|---|---|")
    with threadpool_limits(1):
        proximity = make_proximity(options.points, options.seed)
        race_embedding(proximity, options.seed)
        race_selection(embed(proximity, EmbeddingSettings()).points)


if __name__ == "__main__":
    main()
