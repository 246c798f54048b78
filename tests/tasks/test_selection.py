import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import MultiTaskLasso

from mvsum.tasks.solvers.selection import SelectionSettings, select


def equation_6(points, rows, penalty):
    return np.square(points.T - points.T @ rows).sum() / 2 + penalty * np.linalg.norm(rows, axis=1).sum()


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 60), st.integers(1, 70), st.floats(1.1, 50), st.sampled_from([1e-4, 1, 1e4]))
def test_the_full_matrix_meets_the_optimality_conditions(count, dimensions, mu, scale):
    points = scale * np.random.default_rng(count).standard_normal((count, dimensions))
    result = select(points, SelectionSettings(mu, tolerance=1e-10))
    rows, gram = result.coefficients @ result.basis.T, points @ points.T
    pull = (gram - gram @ rows) / result.penalty
    used = result.weights > 0
    assert result.converged
    assert result.penalty == pytest.approx(np.linalg.norm(gram, axis=1).max() / mu)
    assert result.objective == pytest.approx(equation_6(points, rows, result.penalty))
    np.testing.assert_allclose(result.weights, np.linalg.norm(rows, axis=1), atol=1e-9)
    np.testing.assert_allclose(pull[used], rows[used] / result.weights[used, None], atol=1e-3)
    assert np.linalg.norm(pull[~used], axis=1).max(initial=0) <= 1 + 1e-6


@pytest.mark.parametrize(("count", "dimensions", "mu"), [(80, 3, 5), (80, 10, 30), (20, 40, 3)])
def test_it_reaches_the_objective_of_multitasklasso_and_the_gap_bounds_the_rest(count, dimensions, mu):
    points = np.random.default_rng(0).standard_normal((count, dimensions))
    result = select(points, SelectionSettings(mu))
    peer = MultiTaskLasso(alpha=result.penalty / dimensions, fit_intercept=False, tol=1e-10, max_iter=50_000)
    rows = peer.fit(points.T, points.T).coef_.T
    best = equation_6(points, rows, result.penalty)
    assert result.objective == pytest.approx(best, rel=1e-6)
    np.testing.assert_array_equal(result.weights > 0, rows.any(axis=1))

    early = select(points, SelectionSettings(mu, max_iterations=2))
    assert (early.converged, early.iterations) == (False, 2)
    assert 0 < early.objective - best <= early.gap


def test_lambda_zero_is_where_the_first_representative_appears():
    points = np.random.default_rng(0).standard_normal((30, 4))
    assert not select(points, SelectionSettings(mu=1.0)).weights.any()
    assert np.count_nonzero(select(points, SelectionSettings(mu=1.01, tolerance=1e-9)).weights) == 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(0, 3), (0, 0), (1, 3), (2, 3), (50, 3)])
@pytest.mark.parametrize("value", [0.0, 2.0])
def test_no_few_identical_or_zero_points(shape, value):
    result = select(np.full(shape, value), SelectionSettings(mu=10))
    assert result.converged
    assert result.weights.shape == shape[:1]
    assert result.weights.sum() == pytest.approx(0.9 * np.sqrt(shape[0]) * (value > 0), rel=1e-3)
