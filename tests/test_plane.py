"""Hierarchies in two and three dimensions."""

import numpy as np
import pytest
import samples

import keras_hyperbolic as kh
from keras_hyperbolic.models.hierarchy.settings import HierarchySettings
from keras_hyperbolic.models.hierarchy.wedges import wedges


def random_forest(size, roots, seed=0):
    rng = np.random.default_rng(seed)
    return kh.data.Hierarchy.from_pairs(
        (f"n{i}", f"n{rng.integers(i)}") for i in range(roots, size)
    )


def central_depth(run):
    return run.hierarchy.depths[run.hierarchy.index(run.vectors.by_radius()[0][0])]


@pytest.mark.parametrize("roots", [1, 7])
def test_a_wedge_holds_its_nodes_descendants_and_no_other_node(roots):
    forest = random_forest(400, roots)
    angles, halves = wedges(forest)
    apart = np.abs(np.angle(np.exp(1j * (angles[:, None] - angles))))
    related = np.eye(len(forest), dtype=bool)
    related[tuple(forest.edges.T)] = True
    np.testing.assert_array_equal(apart < halves * (1 - 1e-9), related)


@pytest.mark.parametrize(("dim", "roots"), [(2, 1), (2, 7), (3, 1)])
def test_the_start_alone_ranks_a_trees_ancestors_first(dim, roots):
    run = kh.train_hierarchy(random_forest(2000, roots), dim=dim, epochs=0)
    assert run.evaluate("reconstruction")["map"] > 0.99 and central_depth(run) == 0


def test_a_tree_too_deep_for_wedges_of_its_own_still_gives_each_leaf_a_direction():
    spine = [(f"s{i + 1}", f"s{i}") for i in range(200)]
    comb = kh.data.Hierarchy.from_pairs(spine + [(f"leaf{i}", f"s{i}") for i in range(200)])
    angles = np.sort(wedges(comb)[0][comb.sizes == 1])
    assert np.diff(angles).min() > 1e-6 and np.ptp(angles) < 2 * np.pi


@pytest.fixture(scope="module")
def mammals():
    return kh.train_hierarchy(kh.data.mammals(), dim=2, verbose=False)


def test_training_keeps_the_mammals_right_and_mends_those_of_two_parents(mammals):
    start = kh.train_hierarchy(kh.data.mammals(), dim=2, epochs=0).evaluate("reconstruction")
    scores = mammals.evaluate("reconstruction")
    assert scores["map"] > 0.97 and central_depth(mammals) == 0
    assert scores["mean_rank"] < start["mean_rank"]


def test_a_leaf_added_in_the_plane_has_its_ancestors_nearest(mammals):
    links = [("new dog", "dog.n.01"), ("new cat", "feline.n.01"), ("new whale", "whale.n.02")]
    grown = mammals.add_nodes(links)
    h = grown.hierarchy
    edges = h.edges[np.isin(h.edges[:, 0], [h.index(child) for child, _ in links])]
    assert kh.evaluation.link_prediction(grown.vectors.vectors, h, edges)["map"] > 0.9


def test_the_builder_and_the_recipe_soften_the_loss_alike_in_few_dimensions():
    tree = kh.data.Hierarchy.from_pairs(samples.tree())
    built = [kh.models.build_hierarchy_model(tree, dim).sharpness for dim in (2, 5, 10)]
    assert built == [HierarchySettings.make(dim=d).sharpness for d in (2, 5, 10)]
    assert built == [1.5, 2, 4] and HierarchySettings.make(dim=2, sharpness=4).sharpness == 4
