"""The joint embedding of all views: equations 3 and 5, minimized by majorization-minimization (MM).

The objective is Panda, Das and Roy-Chowdhury's (ICIP 2016). The step is the quadratic-Lipschitz one of
Yang, Peltonen and Kaski, "Majorization-minimization for manifold embedding", AISTATS 2015.
"""

from dataclasses import dataclass, replace
from typing import Annotated

import msgspec
import numpy as np

from mvsum.tasks.solvers.proximity import distances

MOMENTUM = 0.9
RHO_FLOOR = 1e-4
"""The least ρ, times N. The Laplacian is singular, so the step's system needs some."""
ROUNDING_NATS = 1e-9
"""A step that promises less than this and fails the bound has met rounding error."""
HUDDLE_RADIUS = 0.1
"""Points closer together than this need double precision, or 1 + d² loses d²."""
PATIENCE_STEPS = 10
CONJUGATE_STEPS = 8
CONJUGATE_TOLERANCE = 0.1
SMOOTHING_STEPS = 20
CRAMPED_DIMENSIONS = 3
"""In so few dimensions clusters cannot pass one another, so the first layout decides the minimum."""
EXAGGERATIONS = np.geomspace(6, 1.2, 10)
STEPS_PER_EXAGGERATION = 10
JITTER = 1e-2
"""Added to a first layout, since points that coincide exactly could never part."""
BLOCK_ENTRIES = 1 << 16
"""Rows are worked on in blocks of about this many entries, which stay in the processor's cache."""
NEGLIGIBLE = 1e-18
"""Smaller proximities count as zero: their products would be subnormal, which is very slow."""


@dataclass(frozen=True)
class EmbeddingSettings:
    dimensions: Annotated[int, msgspec.Meta(ge=1, le=256, description="Dimensions of the embedding, d.")] = 8
    max_iterations: Annotated[int, msgspec.Meta(ge=1, description="The most MM steps.")] = 300
    tolerance: Annotated[
        float, msgspec.Meta(ge=0, description="Stop once ten steps lower the cost by less, in nats.")
    ] = 1e-3


@dataclass(frozen=True)
class Embedding:
    points: np.ndarray
    """Y, (N, d)."""
    costs: np.ndarray
    """Equation 3 at the start and after each step. It never rises."""
    converged: bool
    """False if the steps ran out first."""


def kernel(points: np.ndarray) -> np.ndarray:
    """The numerator of equation 5, q = 1 / (1 + d²), (N, N)."""
    return 1 / (1 + np.square(distances(points, points)))


class Objective:
    """Equation 3, KL(P ‖ Q), for one P. The N×N arrays are single precision, and sums over them double."""

    def __init__(self, proximity: np.ndarray) -> None:
        self.proximity = np.where(proximity > NEGLIGIBLE, proximity, 0).astype(np.float32)
        positive = self.proximity[self.proximity > 0]
        self.entropy = -float(np.sum(positive * np.log(positive), dtype=np.float64))
        self.attraction = np.empty_like(self.proximity)
        """P∘q at the points last evaluated."""
        self.degrees = np.empty((len(proximity), 1))
        """Its row sums."""

    def evaluate(self, points: np.ndarray) -> tuple[float, np.ndarray]:
        """The cost and its gradient, 4 (L(P∘q) - L(Q∘q)) Y, where L is the graph Laplacian."""
        count = len(points)
        points = points - points.mean(axis=0)
        squares, ones = np.square(points).sum(axis=1), np.ones(count)
        # One product of these two gives 1 + d², and one with `weighted` gives both W Y and W's row sums.
        left = np.column_stack([points, squares + 1, ones])
        right = np.vstack([-2 * points.T, ones, squares])
        precision = np.float64 if _is_huddle(points) else np.float32
        weighted = np.column_stack([points, ones]).astype(precision)
        pull, push = np.empty_like(weighted), np.empty_like(weighted)
        log_sums, kernel_sums = np.empty(count), np.empty(count)
        height = max(1, BLOCK_ENTRIES // count)
        for top in range(0, count, height):
            rows = slice(top, top + height)
            spread = (left[rows] @ right).astype(precision, copy=False)
            log_sums[rows] = np.vecdot(self.proximity[rows], np.log(spread))
            near = np.divide(1, spread, out=spread)
            np.fill_diagonal(near[:, top:], 0)
            kernel_sums[rows] = near.sum(axis=1)
            pull[rows] = np.multiply(self.proximity[rows], near, out=self.attraction[rows]) @ weighted
            push[rows] = np.square(near, out=near) @ weighted
        normalizer = kernel_sums.sum()  # the denominator of equation 5
        self.degrees = pull[:, -1:].astype(np.float64)
        force = pull - push / normalizer
        cost = log_sums.sum() + np.log(normalizer) - self.entropy
        return float(cost), 4 * (force[:, -1:] * points - force[:, :-1])


def embed(
    proximity: np.ndarray, settings: EmbeddingSettings, start: np.ndarray | None = None, seed: int = 0
) -> Embedding:
    """Place N frames so that Q resembles `proximity`, a joint distribution as `proximity.joint` makes it.

    `start`, (N, d), replaces the seeded one. In up to three dimensions, where no start is given or it is a
    mere huddle, the first step is to an annealed layout.
    """
    rng = np.random.default_rng(seed)
    points = _start(proximity, settings.dimensions, rng) if start is None else np.array(start, np.float64)
    if not proximity.any():
        return Embedding(points, np.zeros(1), converged=True)
    if points.shape[1] <= CRAMPED_DIMENSIONS and (start is None or _is_huddle(points)):
        first_cost, _ = Objective(proximity).evaluate(points)
        annealed = _anneal(proximity, points, rng)
        result = _descend(proximity, annealed, settings.max_iterations - 1, settings.tolerance)
        if result.costs[0] <= first_cost:
            return replace(result, costs=np.append(first_cost, result.costs))
    return _descend(proximity, points, settings.max_iterations, settings.tolerance)


def _descend(proximity: np.ndarray, points: np.ndarray, max_steps: int, tolerance: float) -> Embedding:
    """MM: each step minimizes a quadratic that touches the cost at the present points.

    ρ is halved before a step, and doubled until the cost at the new points lies under the quadratic's
    minimum. Momentum is kept only where it passes that same test, so the cost never rises.
    """
    count = len(points)
    objective = Objective(proximity)
    cost, gradient = objective.evaluate(points)
    costs, rho, velocity = [cost], 1 / count, None
    for _ in range(max_steps):
        rho = max(rho / 2, RHO_FLOOR / count)
        while True:
            step, promised_fall = _minimize_majorizer(objective, gradient, rho)
            move = step if velocity is None else step + MOMENTUM * velocity
            cost, next_gradient = objective.evaluate(points + move)
            if cost <= costs[-1] - promised_fall:
                break
            if velocity is None and promised_fall < ROUNDING_NATS:
                return Embedding(points, np.array(costs), converged=True)
            objective.evaluate(points)
            rho, velocity = 2 * rho, None
        points, gradient, velocity = points + move, next_gradient, move
        costs.append(cost)
        if len(costs) > PATIENCE_STEPS and costs[-1 - PATIENCE_STEPS] - cost < tolerance:
            return Embedding(points, np.array(costs), converged=True)
    return Embedding(points, np.array(costs), converged=False)


def _start(proximity: np.ndarray, dimensions: int, rng: np.random.Generator) -> np.ndarray:
    """Random points averaged with their neighbours a few times, so that clusters begin in one piece."""
    points = rng.standard_normal((len(proximity), dimensions))
    degrees = proximity.sum(axis=1, keepdims=True)
    own = degrees + NEGLIGIBLE
    smooth = points
    for _ in range(SMOOTHING_STEPS):
        smooth = (proximity @ smooth + own * smooth) / (degrees + own)
    return smooth + JITTER * points


def _is_huddle(points: np.ndarray) -> bool:
    return bool(points.var(axis=0).sum() < HUDDLE_RADIUS**2)


def _anneal(proximity: np.ndarray, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Descend with P exaggerated less and less, so that large groups find their places before small ones."""
    for exaggeration in EXAGGERATIONS:
        points = points + JITTER * rng.standard_normal(points.shape)
        points = _descend(exaggeration * proximity, points, STEPS_PER_EXAGGERATION, tolerance=0).points
    return points


def _minimize_majorizer(objective: Objective, gradient: np.ndarray, rho: float) -> tuple[np.ndarray, float]:
    """The step Δ = Y' - Y of (L(P∘q) + ρ/4 I) Y' = L(Q∘q) Y + ρ/4 Y, and how far the majorizer falls.

    That system is (4 L(P∘q) + ρ I) Δ = -gradient. Every iterate of conjugate gradients lowers the majorizer,
    which is all that MM needs, so a few of them take the place of an O(N³) solve.
    """
    diagonal = 4 * objective.degrees + rho
    step, residual = np.zeros_like(gradient), -gradient
    direction = residual / diagonal
    size = first_size = np.vdot(residual, direction)
    for _ in range(CONJUGATE_STEPS):
        image = diagonal * direction - 4 * (objective.attraction @ direction.astype(np.float32))
        curvature = np.vdot(direction, image)
        if curvature <= 0:
            break
        step += size / curvature * direction
        residual = residual - size / curvature * image
        scaled = residual / diagonal
        size, last_size = np.vdot(residual, scaled), size
        if size <= CONJUGATE_TOLERANCE**2 * first_size:
            break
        direction = scaled + size / last_size * direction
    return step, max(0.0, -0.5 * float(np.vdot(gradient, step)))
