"""Sparse representative selection: equation 6, ½‖Y - YC‖² + λ‖C‖₂,₁, minimized by FISTA.

The objective is Panda, Das and Roy-Chowdhury's (ICIP 2016). The solver is Beck and Teboulle's, "A fast
iterative shrinkage-thresholding algorithm for linear inverse problems", 2009.

The N×N matrix C is never formed. With the paper's d×N matrix Y = U S Vᵀ, every iterate from zero is
C = B Vᵀ. B is N×d and has C's row norms, and equation 6 becomes ½‖U S - Y B‖² + λ‖B‖₂,₁.
"""

from dataclasses import dataclass
from typing import Annotated

import msgspec
import numpy as np

FIRST_WORKING_SET = 16
STEPS_PER_CHECK = 10
GAP_SHRINK = 0.1
"""A working set is solved until its own gap is this share of the whole problem's."""


@dataclass(frozen=True)
class SelectionSettings:
    mu: Annotated[
        float, msgspec.Meta(gt=1, description="λ = λ₀/μ. A larger μ selects more representatives.")
    ] = 10.0
    max_iterations: Annotated[int, msgspec.Meta(ge=1, description="The most FISTA steps.")] = 20_000
    tolerance: Annotated[
        float, msgspec.Meta(gt=0, description="Stop once the duality gap is this share of the objective.")
    ] = 1e-5


@dataclass(frozen=True)
class Selection:
    weights: np.ndarray
    """The row norms of C, (N,): each point's importance, exactly zero unless it is a representative."""
    objective: float
    """Equation 6."""
    gap: float
    """The duality gap: `objective` is at most this far above its minimum."""
    converged: bool
    """False if the steps ran out first."""
    iterations: int
    penalty: float
    """λ."""
    coefficients: np.ndarray
    """B, one row a point."""
    basis: np.ndarray
    """V, one row a point: C = coefficients @ basis.T."""


def select(points: np.ndarray, settings: SelectionSettings) -> Selection:
    """Find the few of `points`, (N, d), that reconstruct them all.

    Most rows of C are zero, so FISTA runs on a working set: the rows in use and those that most violate the
    optimality conditions. The duality gap of the whole problem decides when to stop.

    >>> select(np.array([[2.0, 0], [1, 0], [0, 2]]), SelectionSettings()).weights > 0
    array([ True, False,  True])
    """
    rotated, singular = _principal_axes(np.asarray(points, dtype=np.float64))
    targets = rotated * singular  # Yᵀ U S
    energy = float(np.square(singular).sum())  # ‖Y‖²
    penalty = float(_row_norms(targets).max(initial=0)) / settings.mu  # λ₀ = max ‖Yᵀyᵢ‖, where C turns zero
    coefficients = np.zeros_like(rotated)
    working, iterations = np.zeros(0, dtype=np.intp), 0
    while True:
        correlations = targets - np.linalg.multi_dot([rotated, rotated[working].T, coefficients[working]])
        objective, gap = _objective_and_gap(coefficients, targets, correlations, energy, penalty)
        weights = _row_norms(coefficients)
        converged = gap <= settings.tolerance * objective
        if converged or iterations >= settings.max_iterations:
            basis = rotated / singular
            return Selection(weights, objective, gap, converged, iterations, penalty, coefficients, basis)
        urgency = np.where(weights > 0, np.inf, _row_norms(correlations))
        size = max(FIRST_WORKING_SET, 2 * np.count_nonzero(weights))
        working = np.argsort(-urgency, kind="stable")[:size]
        coefficients[working], steps = _fista(
            rotated[working],
            targets[working],
            coefficients[working],
            energy,
            penalty,
            enough_gap=max(GAP_SHRINK * gap, settings.tolerance * objective / 2),
            max_steps=settings.max_iterations - iterations,
        )
        iterations += steps


def _principal_axes(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """V S, which is the points in a basis of their own span, and the diagonal of S."""
    if points.shape[1] > len(points):
        points = np.transpose(np.linalg.qr(points.T, mode="r"))
    squares, axes = np.linalg.eigh(points.T @ points)
    kept = squares > 1e-12 * squares.max(initial=0)
    return points @ axes[:, kept], np.sqrt(squares[kept])


def _row_norms(matrix: np.ndarray) -> np.ndarray:
    return np.sqrt(np.vecdot(matrix, matrix))


def _objective_and_gap(
    coefficients: np.ndarray, targets: np.ndarray, correlations: np.ndarray, energy: float, penalty: float
) -> tuple[float, float]:
    """Equation 6 and its duality gap, given the correlations of each point with the residual R."""
    overlap = energy - np.vdot(coefficients, targets)  # ⟨R, Y⟩
    residual = overlap - np.vdot(coefficients, correlations)  # ‖R‖²
    primal = residual / 2 + penalty * _row_norms(coefficients).sum()
    largest = _row_norms(correlations).max(initial=0)
    scale = penalty / largest if largest > penalty else 1.0  # makes R feasible for the dual
    dual = scale * overlap - scale**2 * residual / 2
    return float(primal), max(0.0, float(primal - dual))


def _step_lengths(gram: np.ndarray) -> np.ndarray:
    """One over a Lipschitz constant for each row, so that a few strong points do not slow the faint ones."""
    strengths = np.abs(gram).sum(axis=1)
    scales = np.maximum(strengths, 1e-12 * strengths.max()) ** -0.5
    return scales**2 / np.linalg.eigvalsh(scales[:, None] * gram * scales)[-1]


def _fista(
    points: np.ndarray,
    targets: np.ndarray,
    current: np.ndarray,
    energy: float,
    penalty: float,
    enough_gap: float,
    max_steps: int,
) -> tuple[np.ndarray, int]:
    """Solve for the rows of one working set, starting from `current`. Returns them and the steps taken."""
    if targets.shape[1] > len(targets):  # the solution's rows lie in the span of these few targets
        axes = np.linalg.qr(targets.T).Q
        current, steps = _fista(
            points, targets @ axes, current @ axes, energy, penalty, enough_gap, max_steps
        )
        return current @ axes.T, steps
    gram = points @ points.T
    lengths = _step_lengths(gram)[:, None]
    descent, offset, threshold = np.eye(len(gram)) - lengths * gram, lengths * targets, lengths * penalty
    ahead, pace = current, 1.0
    for steps in range(1, max_steps + 1):
        following = descent @ ahead + offset
        following *= 1 - threshold / np.maximum(_row_norms(following)[:, None], threshold)
        change = following - current
        if (
            np.vdot(np.vecdot(ahead - following, change), 1 / lengths) > 0
        ):  # the momentum points uphill: restart it
            pace = 1.0
        pace, last_pace = (1 + (1 + 4 * pace**2) ** 0.5) / 2, pace
        current, ahead = following, following + (last_pace - 1) / pace * change
        if steps % STEPS_PER_CHECK == 0:
            _, gap = _objective_and_gap(current, targets, targets - gram @ current, energy, penalty)
            if gap <= enough_gap:
                break
    return current, steps
