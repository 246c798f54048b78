import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from mvsum.tasks.solvers.proximity import distances, gaussian, joint, paper_proximity, slh


def test_distances_match_scipy_far_from_the_origin():
    rng = np.random.default_rng(0)
    a, b = 1e6 + rng.random((7, 5)), 1e6 + rng.random((4, 5))
    np.testing.assert_allclose(distances(a, b), cdist(a, b), atol=1e-9)


def test_gaussian_is_equation_1_and_has_a_limit_at_zero_sigma():
    apart = np.array([[0.0, 2.0]])
    np.testing.assert_allclose(gaussian(apart, 2.0), [[1, np.exp(-0.5)]])
    np.testing.assert_array_equal(gaussian(apart, 0.0), [[1, 0]])


@pytest.mark.parametrize("seed", range(5))
def test_slh_recovers_a_planted_permutation_that_nearest_neighbours_miss(seed):
    rng = np.random.default_rng(seed)
    first, planted = rng.standard_normal((25, 60)), rng.permutation(25)
    cast = 1.5 * first[0]  # the second camera shifts every frame's features alike
    second = first[planted] + cast + rng.normal(0, 0.2, first.shape)
    apart = distances(second, first)
    block = gaussian(apart, sigma=0.5 * apart.max())
    assert (block.argmax(axis=1) == planted).mean() < 0.5
    np.testing.assert_array_equal(slh(block).argmax(axis=1), planted)


@pytest.mark.parametrize("shape", [(9, 5), (5, 9), (1, 1)])
def test_slh_is_the_clipped_truncated_svd(shape):
    block = 0.4 + np.random.default_rng(0).random(shape)
    left, singular, right = np.linalg.svd(block, full_matrices=False)
    kept = singular > 0.6
    np.testing.assert_allclose(slh(block, 0.6), np.maximum(left[:, kept] @ right[kept], 0), atol=1e-10)


def test_slh_does_not_match_views_that_share_nothing():
    block = 1e-3 * np.random.default_rng(0).random((8, 8))
    assert slh(block, floor=0).max() > 0.5
    assert not slh(block).any()


def test_joint_gives_each_part_its_share_whatever_its_mass():
    same_view = np.kron(np.eye(2), np.ones((3, 3))) > 0
    proximity = joint(100.0 * same_view, 1e-3 * ~same_view, inter_share=0.3)
    assert proximity[~same_view].sum() == pytest.approx(0.3)
    assert proximity[same_view].sum() == pytest.approx(0.7)
    assert joint(1.0 * same_view, np.zeros((6, 6)), inter_share=0.3).sum() == pytest.approx(1)
    assert not joint(np.eye(3), np.zeros((3, 3))).any()


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2)), max_size=12))
def test_the_papers_proximity_is_a_joint_distribution(frames):
    values, views = np.array(frames, dtype=float).reshape(-1, 2).T
    proximity = paper_proximity(values[:, None], views, beta=0.2)
    np.testing.assert_array_equal(proximity, proximity.T)
    assert (proximity >= 0).all()
    assert not proximity.diagonal().any()
    if len(set(views)) < len(views):
        assert proximity.sum() == pytest.approx(1)
