"""Best rank-(R1, ..., RP) models of a stream of tensors of any order.

Equations and algorithms are numbered as in B. Cyganek and M. Woźniak, "Tensor-based shot boundary
detection in video streams", New Generation Computing 35 (2017). A *stack* is an array
(W, N1, ..., NP) of W tensors; modes count from 0 and leave out the stack's first axis.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

# The automatic rank ends where the logarithms of two consecutive eigenvalues exceed this ratio.
LOG_EIGENVALUE_RATIO = 1.5
_SHORT_RUN = 4


@dataclass(frozen=True, slots=True)
class Subspace:
    """Orthonormal `vectors` (N, R) by falling eigenvalue, of which the first `rank` matter.

    The rest are kept to start the next iteration, so that the rank can grow again.
    """

    vectors: np.ndarray
    eigenvalues: np.ndarray
    rank: int

    @property
    def basis(self) -> np.ndarray:
        """The mode matrix S, (N, rank)."""
        return self.vectors[:, : self.rank]


@dataclass(frozen=True, slots=True)
class TensorModel:
    """For each mode, the covariance matrix C and its dominant subspace."""

    covariances: tuple[np.ndarray, ...]
    subspaces: tuple[Subspace, ...]

    @property
    def bases(self) -> list[np.ndarray]:
        return [subspace.basis for subspace in self.subspaces]


def mode_product(stack: np.ndarray, basis: np.ndarray, mode: int) -> np.ndarray:
    """Each tensor ×ₖ Sᵀ, for S (Nk, R), without transposing the stack."""
    before, after = stack.shape[: mode + 1], stack.shape[mode + 2 :]
    run = math.prod(after)
    if run > _SHORT_RUN:
        product = basis.T @ stack.reshape(-1, len(basis), run)
    else:  # one product with a matrix that is mostly zeros beats thousands of tiny ones
        spread = np.zeros((len(basis), run, basis.shape[1], run), basis.dtype)
        for offset in range(run):
            spread[:, offset, :, offset] = basis
        product = stack.reshape(-1, len(basis) * run) @ spread.reshape(len(basis) * run, -1)
    return product.reshape(*before, basis.shape[1], *after)


def project(stack: np.ndarray, bases: Sequence[np.ndarray], skip: int | None = None) -> np.ndarray:
    """The core tensors Z (equations 6, 10 and 17).

    With `skip`, that mode is left whole. This is equations 8 and 14, with mode products in place of
    the far larger Kronecker product.
    """
    for mode, basis in enumerate(bases):
        if mode != skip:
            stack = mode_product(stack, basis, mode)
    return stack


def energies(stack: np.ndarray) -> np.ndarray:
    """The squared Frobenius norm of each tensor."""
    rows = stack.reshape(len(stack), math.prod(stack.shape[1:]))
    return np.vecdot(rows, rows)


def fit_errors(stack: np.ndarray, cores: np.ndarray) -> np.ndarray:
    """Θ of equations 5 and 7 for each tensor, as the root mean square of its residual.

    The mode matrices are orthonormal, so the residual's energy is what the core lacks.
    """
    return np.sqrt(np.maximum(energies(stack) - energies(cores), 0) / stack[0].size)


def automatic_rank(eigenvalues: np.ndarray) -> int:
    """How many of the falling eigenvalues come before the first steep drop (section 4.3)."""
    logs = np.log(np.maximum(eigenvalues, 1.0))  # the rule has no meaning for negative logarithms
    drops = np.flatnonzero(logs[:-1] >= LOG_EIGENVALUE_RATIO * logs[1:])
    return int(drops[0]) + 1 if len(drops) else len(eigenvalues)


def dominant_subspace(
    covariance: np.ndarray,
    start: np.ndarray,
    *,
    max_iterations: int,
    tolerance: float = 1e-4,
    choose_rank: bool = True,
) -> Subspace:
    """Algorithm 3, fds: the leading eigenvectors of `covariance` (N, N), from `start` (N, R).

    All R vectors move at once, and Householder QR does the work of Gram-Schmidt. It stays
    orthonormal where the covariance has a rank below R, as it has for a blank frame.
    """
    vectors = start
    for remaining in reversed(range(max_iterations)):
        previous = vectors
        vectors, triangle = np.linalg.qr(covariance @ previous)  # equations 21 to 24
        if not remaining or 1 - np.abs(np.vecdot(previous.T, vectors.T)).min() <= tolerance:  # equation 25
            break
    eigenvalues = np.abs(triangle.diagonal())
    return Subspace(vectors, eigenvalues, automatic_rank(eigenvalues) if choose_rank else len(eigenvalues))


def _covariance(stack: np.ndarray, bases: Sequence[np.ndarray], mode: int) -> np.ndarray:
    """Equations 13 to 15: the sum of Ŝ Ŝᵀ over the stack's projected unfoldings Ŝ."""
    unfolded = project(stack, bases, skip=mode).swapaxes(0, mode + 1).reshape(len(bases[mode]), -1)
    return unfolded @ unfolded.T


@cache
def _random_start(size: int, rank: int) -> np.ndarray:
    return np.linalg.qr(np.random.default_rng(size).standard_normal((size, rank))).Q


def decompose(
    stack: np.ndarray,
    ranks: Sequence[int],
    start: TensorModel | None = None,
    *,
    max_sweeps: int = 50,
    max_iterations: int = 20,
    tolerance: float = 1e-6,
    choose_rank: bool = True,
) -> TensorModel:
    """Algorithm 2: the best rank-(R1, ..., RP) model of a stack. For one tensor it is Algorithm 1.

    Sweeps end once the cores' energy changes by less than `tolerance` of itself. With
    `choose_rank`, the `ranks` are upper limits.

    >>> stack = np.einsum("w,i,j->wij", [10.0, 20.0], [1, 2, 3], [4, 5, 6, 7])
    >>> [basis.shape for basis in decompose(stack, (2, 2)).bases]
    [(3, 1), (4, 1)]
    """
    if start is None:
        vectors = [_random_start(size, rank) for size, rank in zip(stack.shape[1:], ranks, strict=True)]
    else:
        vectors = [subspace.vectors for subspace in start.subspaces]
    energy = 0.0
    for _ in range(max_sweeps):
        covariances, subspaces = [], []
        for mode in range(len(vectors)):
            covariances.append(_covariance(stack, vectors, mode))
            subspace = dominant_subspace(  # equations 9 and 16
                covariances[mode], vectors[mode], max_iterations=max_iterations, choose_rank=choose_rank
            )
            subspaces.append(subspace)
            vectors[mode] = subspace.vectors
        previous, energy = energy, float(np.vdot(vectors[-1], covariances[-1] @ vectors[-1]))  # ‖Z‖²
        if abs(energy - previous) <= tolerance * energy:  # equations 11 and 18
            break
    return TensorModel(tuple(covariances), tuple(subspaces))


def update(model: TensorModel, stack: np.ndarray, forgetting: float) -> TensorModel:
    """Equation 20: keep the share `forgetting` (α) of each covariance and add the stack's.

    The subspaces follow by one warm-started step of Algorithm 3.
    """
    vectors = [subspace.vectors for subspace in model.subspaces]
    covariances, subspaces = [], []
    for mode, covariance in enumerate(model.covariances):
        covariances.append(forgetting * covariance + _covariance(stack, vectors, mode))
        subspaces.append(dominant_subspace(covariances[mode], vectors[mode], max_iterations=1))
        vectors[mode] = subspaces[mode].vectors
    return TensorModel(tuple(covariances), tuple(subspaces))
