import itertools

import numpy as np
import pytest
import samples
from scipy import sparse
from scipy.spatial.distance import cdist

import keras_hyperbolic as kh
from keras_hyperbolic.evaluation import hyperbolicity

RNG = np.random.default_rng(0)


def test_delta_is_the_four_point_conditions():
    x = RNG.normal(size=(9, 3))
    d, at_base = cdist(x, x), np.zeros(9)
    for w, i, j, k in itertools.product(range(9), repeat=4):
        _, second, first = sorted([d[w, i] + d[j, k], d[w, j] + d[i, k], d[w, k] + d[i, j]])
        at_base[w] = max(at_base[w], (first - second) / 2)
    found = hyperbolicity(x, repeats=1)
    assert np.abs(at_base - found["delta"]).min() < 1e-5
    assert found["relative_delta"] == pytest.approx(2 * found["delta"] / d.max(), abs=1e-5)
    assert found["curvature"] == pytest.approx((0.144 / found["relative_delta"]) ** 2, rel=1e-3)


def test_a_tree_scores_zero_and_a_cycle_one():
    forest = kh.data.Hierarchy.from_pairs([*samples.tree(), ("a", "b")])
    found = hyperbolicity(forest)
    assert (found["relative_delta"], found["diameter"], found["curvature"]) == (0, 6, 10)
    cycle = sparse.csr_array(np.roll(np.eye(20), 1, axis=1))
    assert hyperbolicity(cycle)["relative_delta"] == 1


def test_vectors_are_measured_in_their_geometry():
    rim = 0.9999 * kh.geometry.sphere.normalize(RNG.normal(size=(60, 2)))
    in_ball = hyperbolicity(kh.vectors.Vectors([*map(str, range(60))], rim))
    assert in_ball["delta"] < np.log(2) + 1e-5  # That of the hyperbolic plane.
    assert in_ball["relative_delta"] < 0.1 < 0.5 < hyperbolicity(rim)["relative_delta"]


@pytest.mark.parametrize("bad", [np.ones((9, 2)), np.eye(3), np.ones(9), np.full((9, 2), np.nan)])
def test_data_with_no_delta_is_refused(bad):
    with pytest.raises(ValueError, match="Expected"):
        hyperbolicity(bad)


def test_distances_are_told_from_features_and_links_keep_their_lengths():
    star = np.add.outer(*[np.random.default_rng(0).uniform(1, 5, 40)] * 2) * (1 - np.eye(40))
    with pytest.raises(ValueError, match="precomputed"):
        kh.evaluation.hyperbolicity(star)
    assert kh.evaluation.hyperbolicity(star, metric="precomputed")["relative_delta"] == 0
    assert kh.evaluation.hyperbolicity(star, metric="euclidean")["relative_delta"] > 0.1
    found = kh.evaluation.hyperbolicity(sparse.csr_array(np.triu(star)))
    assert (found["relative_delta"], found["diameter"]) == (0, star.max())
