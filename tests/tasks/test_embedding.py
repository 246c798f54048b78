import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import squareform
from sklearn.manifold._t_sne import _kl_divergence

from mvsum.tasks.solvers import embedding
from mvsum.tasks.solvers.embedding import EmbeddingSettings, Objective, embed, kernel
from mvsum.tasks.solvers.proximity import distances, joint, paper_proximity


def clustered(count, seed=0):
    rng = np.random.default_rng(seed)
    labels = np.arange(count) % 5
    features = np.eye(5)[labels] + rng.normal(0, 0.05, (count, 5))
    return paper_proximity(features, rng.integers(3, size=count), beta=0.2), labels


def equation_3(proximity, points):
    near = 1 / (1 + np.square(points[:, None] - points).sum(axis=2))
    np.fill_diagonal(near, 0)
    used = proximity > 0
    return np.sum(proximity[used] * np.log(proximity[used] / (near / near.sum())[used]))


@pytest.mark.parametrize("scale", [1e-2, 1, 30])
def test_gradient_matches_finite_differences(scale):
    proximity, _ = clustered(15)
    points = scale * np.random.default_rng(1).standard_normal((15, 3))
    nudges = 1e-5 * scale * np.eye(points.size).reshape(-1, *points.shape)
    slopes = [
        equation_3(proximity, points + nudge) - equation_3(proximity, points - nudge) for nudge in nudges
    ]
    cost, gradient = Objective(proximity).evaluate(points)
    assert cost == pytest.approx(equation_3(proximity, points), abs=1e-5)
    np.testing.assert_allclose(
        gradient.ravel(), np.divide(slopes, 2e-5 * scale), atol=1e-4 * abs(gradient).max()
    )


def test_cost_and_gradient_match_scikit_learn_across_row_blocks():
    proximity, _ = clustered(300)
    assert proximity.size > embedding.BLOCK_ENTRIES
    points = np.random.default_rng(1).standard_normal((300, 2))
    their_cost, their_gradient = _kl_divergence(points.ravel(), squareform(proximity), 1, 300, 2)
    cost, gradient = Objective(proximity).evaluate(points)
    assert cost == pytest.approx(their_cost, abs=1e-5)
    np.testing.assert_allclose(gradient.ravel(), their_gradient, atol=1e-7)


def test_a_step_solves_the_majorizers_linear_system(monkeypatch):
    monkeypatch.setattr(embedding, "CONJUGATE_STEPS", 100)
    monkeypatch.setattr(embedding, "CONJUGATE_TOLERANCE", 1e-6)
    proximity, _ = clustered(20)
    points, rho = np.random.default_rng(1).standard_normal((20, 2)), 0.05
    near = kernel(points) - np.eye(20)
    pull, push = (np.diag(w.sum(axis=1)) - w for w in (proximity * near, near * near / near.sum()))
    expected = np.linalg.solve(pull + rho / 4 * np.eye(20), push @ points + rho / 4 * points)
    objective = Objective(proximity)
    step, _ = embedding._minimize_majorizer(objective, objective.evaluate(points)[1], rho)
    np.testing.assert_allclose(points + step, expected, atol=1e-4)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(2, 30), st.integers(1, 8), st.floats(0.02, 1), st.sampled_from([1e-4, 1, 100]))
def test_the_cost_never_rises(count, dimensions, density, scale):
    rng = np.random.default_rng(count)
    weights = rng.random((count, count)) ** 8 * (rng.random((count, count)) < density)
    weights[0, 1] += 0.1
    proximity = joint(weights, np.zeros_like(weights))
    start = scale * rng.standard_normal((count, dimensions))
    result = embed(proximity, EmbeddingSettings(dimensions, 80, tolerance=0), start)
    assert (np.diff(result.costs) <= 0).all()
    assert result.costs[0] == pytest.approx(equation_3(proximity, start), abs=1e-4)
    assert result.costs[-1] == pytest.approx(equation_3(proximity, result.points), abs=1e-4)


@pytest.mark.parametrize("scale", [None, 1e-4])
def test_clusters_come_apart_even_from_a_tight_start(scale):
    proximity, labels = clustered(200)
    start = scale and scale * np.random.default_rng(0).standard_normal((200, 2))
    result = embed(proximity, EmbeddingSettings(dimensions=2), start)
    apart, same = distances(result.points, result.points), labels[:, None] == labels
    assert result.converged
    assert result.costs[-1] < result.costs[0] / 5
    assert apart[same].max() < apart[~same].min()


def test_annealing_finds_a_lower_minimum_than_plain_descent_in_the_plane():
    gains = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        proximity = paper_proximity(rng.random((100, 6)), np.arange(100) % 4, beta=0.12)
        start = 1e-4 * rng.standard_normal((100, 2))
        plain = embedding._descend(proximity, start, max_steps=300, tolerance=1e-3)
        gains.append(plain.costs[-1] - embed(proximity, EmbeddingSettings(dimensions=2), start).costs[-1])
    assert np.mean(gains) > 0.01


def test_the_same_input_gives_the_same_points_and_a_cut_short_run_says_so():
    proximity, _ = clustered(40)
    first, second = (embed(proximity, EmbeddingSettings(max_iterations=5)) for _ in range(2))
    np.testing.assert_array_equal(first.points, second.points)
    assert len(first.costs) == 6
    assert not first.converged


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("count", [0, 1, 2, 9])
@pytest.mark.parametrize("weight", [0.0, 1.0])
def test_no_few_identical_or_unrelated_frames(count, weight):
    weights = np.full((count, count), weight)
    result = embed(joint(weights, weights), EmbeddingSettings(dimensions=3))
    assert result.points.shape == (count, 3)
    assert np.isfinite(result.points).all()
    assert result.converged
    assert result.costs[-1] == pytest.approx(0, abs=1e-3)


def test_an_isolated_frame_ends_far_from_all_others():
    proximity, _ = clustered(30)
    proximity = np.pad(proximity, (0, 1))
    assert kernel(embed(proximity, EmbeddingSettings()).points)[-1, :-1].max() < 0.01
