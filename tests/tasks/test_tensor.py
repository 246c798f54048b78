from functools import reduce

import numpy as np
import pytest
import tensorly
from hypothesis import given, settings
from hypothesis import strategies as st
from tensorly.decomposition import partial_tucker, tucker

from mvsum.tasks.shots import tensor

EXACT = {"tolerance": 1e-13, "max_sweeps": 300, "choose_rank": False}


def planted(count, shape, ranks, noise=1.0, seed=0):
    random = np.random.default_rng(seed)
    bases = [np.linalg.qr(random.standard_normal(pair)).Q for pair in zip(shape, ranks, strict=True)]
    cores = 100 * random.standard_normal((count, *ranks))
    clean = tensorly.tenalg.multi_mode_dot(cores, bases, modes=range(1, len(shape) + 1))
    return clean + noise * random.standard_normal(clean.shape)


def assert_same_span(found, expected, tolerance=1e-4):
    np.testing.assert_allclose(found @ found.T, expected @ expected.T, atol=tolerance)


def spectrum(eigenvalues, seed=0):
    size = len(eigenvalues)
    rotation = np.linalg.qr(np.random.default_rng(seed).standard_normal((size, size))).Q
    return rotation * eigenvalues @ rotation.T


@pytest.mark.parametrize(
    ("shape", "ranks"), [((12, 9), (3, 3)), ((12, 9, 5), (4, 3, 2)), ((8, 7, 4, 3), (3, 3, 2, 2))]
)
def test_algorithm_1_matches_tensorly(shape, ranks):
    stack = planted(1, shape, ranks, noise=5.0)
    core, factors = tucker(stack[0], list(ranks), n_iter_max=500, tol=1e-14)
    model = tensor.decompose(stack, ranks, **EXACT)
    for found, expected in zip(model.bases, factors, strict=True):
        assert_same_span(found, expected)
    residual = stack[0] - tensorly.tucker_to_tensor((core, factors))
    [error] = tensor.fit_errors(stack, tensor.project(stack, model.bases))
    assert error == pytest.approx(np.sqrt(np.mean(residual**2)), rel=1e-6)


@pytest.mark.parametrize(("shape", "ranks"), [((10,), (3,)), ((12, 9), (4, 2)), ((12, 9, 3), (4, 3, 2))])
def test_algorithm_2_matches_tensorly_with_time_left_whole(shape, ranks):
    stack = planted(7, shape, ranks, noise=10.0)
    modes = list(range(1, stack.ndim))
    (_, factors), _ = partial_tucker(stack, list(ranks), modes, n_iter_max=500, tol=1e-14)
    for found, expected in zip(tensor.decompose(stack, ranks, **EXACT).bases, factors, strict=True):
        assert_same_span(found, expected)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 6), min_size=2, max_size=4), st.data())
def test_mode_products_equal_the_kronecker_product_of_equation_14(shape, data):
    random = np.random.default_rng(0)
    stack = random.standard_normal((2, *shape))
    bases = [random.standard_normal((size, data.draw(st.integers(1, size)))) for size in shape]
    mode = data.draw(st.integers(0, len(shape) - 1))
    kronecker = reduce(np.kron, bases[:mode] + bases[mode + 1 :])
    for each, projected in zip(stack, tensor.project(stack, bases, skip=mode), strict=True):
        expected = tensorly.unfold(each, mode) @ kronecker
        np.testing.assert_allclose(tensorly.unfold(projected, mode), expected, atol=1e-9)


def test_algorithm_3_matches_eigh():
    covariance = spectrum(1e9 * 0.6 ** np.arange(20))
    values, vectors = np.linalg.eigh(covariance)
    found = tensor.dominant_subspace(covariance, np.eye(20, 5), max_iterations=500, tolerance=1e-14)
    assert found.rank == 5
    np.testing.assert_allclose(found.eigenvalues, values[:-6:-1], rtol=1e-6)
    np.testing.assert_allclose(np.abs(found.vectors.T @ vectors[:, :-6:-1]), np.eye(5), atol=1e-5)


def test_a_warm_start_needs_one_step_where_a_cold_one_does_not_suffice():
    before = spectrum(1e6 * 0.5 ** np.arange(16))
    after = before + spectrum(20 * np.arange(16.0), seed=1)
    expected = np.linalg.eigh(after).eigenvectors[:, :-4:-1]

    def error(start):
        found = tensor.dominant_subspace(after, start, max_iterations=1).vectors
        return np.linalg.norm(found @ found.T - expected @ expected.T)

    assert error(np.linalg.eigh(before).eigenvectors[:, :-4:-1]) < 1e-3
    assert error(np.eye(16, 3)) > 0.1


def test_the_automatic_rank_finds_a_planted_one():
    model = tensor.decompose(planted(6, (16, 12, 5), (3, 4, 2), noise=0.1), (8, 6, 5))
    assert [basis.shape[1] for basis in model.bases] == [3, 4, 2]


def test_a_blank_window_has_an_orthonormal_model_of_rank_one():
    model = tensor.decompose(np.zeros((3, 8, 6)), (3, 3))
    for subspace in model.subspaces:
        assert subspace.rank == 1
        np.testing.assert_allclose(subspace.vectors.T @ subspace.vectors, np.eye(3), atol=1e-12)


def test_an_update_is_equation_20():
    stack = planted(6, (9, 7), (3, 2))
    model = tensor.decompose(stack[:5], (3, 2), **EXACT)
    unfolding = stack[5] @ model.bases[1]
    expected = 0.8 * model.covariances[0] + unfolding @ unfolding.T
    np.testing.assert_allclose(tensor.update(model, stack[5:], 0.8).covariances[0], expected)


def test_forgetting_lets_the_model_follow_a_new_stream():
    old, new = 10 * planted(40, (12, 10), (2, 2), 0.01), planted(40, (12, 10), (2, 2), 0.01, seed=1)

    def error(forgetting):
        model = tensor.decompose(old, (2, 2))
        for each in new:
            model = tensor.update(model, each[None], forgetting)
        return tensor.fit_errors(new, tensor.project(new, model.bases)).mean()

    assert error(0.6) < 0.1
    assert error(1.0) > 10
