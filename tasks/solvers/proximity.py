"""Proximities between frames, within a view and between views: equations 1 and 4.

Panda, Das and Roy-Chowdhury, "Embedded sparse coding for summarizing multi-view videos", ICIP 2016.
"""

from itertools import combinations

import numpy as np

SLH_FLOOR = 0.1
"""A lone pair of frames 2.15 σ apart has this singular value. Anything weaker is no match."""
INTER_SHARE = 0.5


def distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Euclidean distances, (n, m), between the rows of `a`, (n, D), and of `b`, (m, D)."""
    if not len(a) or not len(b):
        return np.zeros((len(a), len(b)))
    # Measured from one of the points, identical rows are exactly zero apart and offsets cost no precision.
    origin = a[0].astype(np.float64)
    a, b = a - origin, b - origin
    squared = a @ (-2 * b.T)
    squared += np.einsum("ij,ij->i", a, a)[:, None]
    squared += np.einsum("ij,ij->i", b, b)
    return np.sqrt(np.maximum(squared, 0, out=squared), out=squared)


def gaussian(distances: np.ndarray, sigma: float) -> np.ndarray:
    """Equation 1, exp(-d² / 2σ²). At σ = 0 it is its limit: 1 for identical frames, otherwise 0."""
    if sigma == 0:
        return (distances == 0).astype(np.float64)
    return np.exp(-0.5 * np.square(distances / sigma))


def slh(gaussian_block: np.ndarray, floor: float = SLH_FLOOR) -> np.ndarray:
    """Scott and Longuet-Higgins's pairing of two views' frames, (n, m), from their Gaussian proximities.

    With the block's SVD U S Vᵀ, the pairing is U Vᵀ, whose rows and columns compete for each other: the
    exclusion principle. Singular values up to `floor` are dropped, since raising them to 1 would match views
    that share nothing, and negative entries are clipped, since equation 3 takes their logarithm.

    >>> slh(np.array([[0.2, 0.9], [0.9, 0.2]])).round(6)
    array([[0., 1.],
           [1., 0.]])
    """
    block = np.asarray(gaussian_block, dtype=np.float64)
    if block.shape[0] < block.shape[1]:
        return slh(block.T, floor).T
    if np.linalg.norm(block) <= floor:
        return np.zeros(block.shape)
    # U Vᵀ = G V S⁻¹ Vᵀ. The eigenvectors of GᵀG come several times faster than an SVD, and are accurate for
    # singular values down to 1e-6 of the largest.
    squares, right = np.linalg.eigh(block.T @ block)
    kept = squares > max(floor**2, 1e-12 * squares[-1])
    right = right[:, kept]
    return np.maximum((block @ right / np.sqrt(squares[kept])) @ right.T, 0)


def joint(intra: np.ndarray, inter: np.ndarray, inter_share: float = INTER_SHARE) -> np.ndarray:
    """Equation 4 as a joint distribution P, (N, N): symmetric, with a zero diagonal, summing to 1.

    Gaussian and SLH blocks differ greatly in mass, so `inter` is scaled to hold `inter_share` of it and
    `intra` the rest. If one is empty the other holds all, and if both are, P is all zero.
    """
    total = np.zeros(intra.shape)
    for part, share in ((intra, 1 - inter_share), (inter, inter_share)):
        symmetric = np.add(part, part.T, dtype=np.float64)
        np.fill_diagonal(symmetric, 0)
        if (mass := symmetric.sum()) > 0:
            total += share * (symmetric / mass)
    return total / (total.sum() or 1.0)


def paper_proximity(features: np.ndarray, views: np.ndarray, beta: float) -> np.ndarray:
    """P as published, from `features`, (N, D), and `views`, (N,). σ is β times the largest distance."""
    apart = distances(features, features)
    near = gaussian(apart, beta * apart.max(initial=0))
    inter = np.zeros(near.shape)
    for first, second in combinations(np.unique(views), 2):
        block = np.ix_(views == first, views == second)
        inter[block] = slh(near[block])
    return joint(near * (views[:, None] == views), inter)
