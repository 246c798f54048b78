"""An order of which every beginning is varied: the MM embedding of proximities, then FISTA's selection."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

import msgspec
import numpy as np

from mvsum.tasks.solvers.embedding import EmbeddingSettings, embed, kernel
from mvsum.tasks.solvers.selection import SelectionSettings, select

WINDOW_ITEMS = 150
"""The solvers are dense, so more items are ordered in windows of time, which then take turns."""
_SOLVES = 8


@dataclass(frozen=True)
class RankingSettings:
    candidates: Annotated[
        Literal["activity", "frames"],
        msgspec.Meta(description="What is ranked: events of `activity`, or all sampled `frames`."),
    ] = "activity"
    without: Annotated[
        Literal["nothing", "shots", "slh", "mm", "fista"],
        msgspec.Meta(description="Leave out `shots`, `slh`, `mm` or `fista`, to measure what it adds."),
    ] = "nothing"


@dataclass(frozen=True)
class Solvers:
    embedding: EmbeddingSettings
    selection: SelectionSettings
    without: str = "nothing"


@dataclass(frozen=True)
class Order:
    place: np.ndarray
    """For each item, from near 0 for the first to near 1 for the last."""
    position: np.ndarray
    """(n, 2): the embedding's two principal axes."""
    converged: bool
    """False if a solver ran out of steps, so that the order was made without it."""


def windows(starts: np.ndarray, most: int = WINDOW_ITEMS) -> list[np.ndarray]:
    """The ascending rows of each window."""
    in_time = np.argsort(starts, kind="stable")
    return [np.sort(rows) for rows in np.array_split(in_time, -(-len(starts) // most))] if len(starts) else []


def principal_plane(points: np.ndarray) -> np.ndarray:
    centred = np.pad(points - points.mean(axis=0), ((0, 0), (0, 1)))
    return (centred @ np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]).astype(np.float32)


def find_order(near: np.ndarray, worth: np.ndarray, solvers: Solvers) -> Order:
    """Order items by their (n, n) Gaussian proximities and what each is `worth`.

    Equation 6 is solved in the embedding's kernel space, where each item has a direction of its own. Items
    are scaled by their worth and by how empty the embedding is around them, so that the unusual are the
    cheapest to select, and a crowd of look-alikes has one representative. What the representatives explain
    is then taken out, and the rest solved again.
    """
    count = len(near)
    others = near - np.diag(near.diagonal())
    similar, points, converged = near, np.zeros((count, 2)), True
    if solvers.without != "mm" and count > 2 and others.sum() > 1e-6:
        embedding = embed(others / others.sum(), solvers.embedding)
        points, converged = embedding.points, embedding.converged
        if converged:
            # Q is P up to a factor, which is put back.
            fitted = kernel(points) - np.eye(count)
            similar = np.minimum(fitted * others.sum() / fitted.sum(), 1) + np.eye(count)
    scale, order = worth / np.sqrt(similar.sum(axis=1)), list[int]()
    left = np.arange(count)
    # Only the order of the weights counts, and near twins share theirs very slowly.
    roughly = replace(solvers.selection, tolerance=100 * solvers.selection.tolerance)
    for _ in range(_SOLVES if solvers.without != "fista" else 0):
        if len(left) < 2:
            break
        features = similar[np.ix_(left, left)] ** 2
        features *= (scale[left] / np.linalg.norm(features, axis=1))[:, None]
        selection = select(features, roughly)
        if not (selection.converged and selection.weights.any()):
            converged = converged and selection.converged
            break
        weights = selection.weights * scale[left]
        most = min(np.count_nonzero(weights), max(1, len(order)))
        chosen = left[np.argsort(-weights, kind="stable")[:most]]
        order += chosen.tolist()
        scale, left = scale * np.prod(1 - 0.9 * similar[chosen], axis=0) ** 0.5, np.setdiff1d(left, chosen)
    while len(left) and solvers.without != "fista":  # the rest hardly differ, so they just take turns
        order.append(best := int(left[scale[left].argmax()]))
        scale, left = scale * np.sqrt(1 - 0.9 * similar[best]), left[left != best]
    order += left[np.argsort(-scale[left], kind="stable")].tolist()
    return Order((np.argsort(order) + 0.5) / count, principal_plane(points), converged)
