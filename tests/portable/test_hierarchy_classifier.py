"""The tree head and its metric, against plain statements of both."""

import itertools

import keras
import numpy as np
import pytest
import samples
from scipy.sparse import csgraph
from tensors import TENSORFLOW, XLA, numpy, policy, reloaded

import keras_hyperbolic as kh

RNG = np.random.default_rng(0)
PARENTS = {"a": [], "b": ["a"], "c": ["a"], "d": ["b", "c"], "e": ["b"], "f": [], "g": ["f"]}
GRAPH = kh.data.Hierarchy.from_pairs([(k, p) for k, ps in PARENTS.items() for p in ps])
CLASSES = ["g", "d", "c", "e"]


def test_a_logit_is_the_distance_to_the_sum_along_the_tree():
    titles, x = RNG.normal(size=(7, 5)), RNG.uniform(-0.4, 0.4, (6, 3))
    head = kh.layers.HierarchyClassifier(GRAPH, CLASSES, titles=titles, temperature=0.25)
    head.build(x.shape)
    head.rows.assign(RNG.normal(0, 0.3, head.rows.shape))
    head.title_kernel.assign(kernel := RNG.normal(size=(5, 3)))
    own = dict(zip(head._tree.keys, numpy(head.rows), strict=True))

    def features(key):
        inherited = np.mean([features(p) for p in PARENTS[key]] or [np.zeros(4)], axis=0)
        return inherited + own[key] + np.append(titles[GRAPH.index(key)] @ kernel, 0)

    rows = np.array([features(key) for key in CLASSES])
    norms = 1 / (1 + np.exp(-rows[:, 3:]) * 0.24 / 0.76)
    points = rows[:, :3] / np.linalg.norm(rows[:, :3], axis=1, keepdims=True) * norms
    gaps = np.outer(1 - np.sum(x * x, 1), 1 - np.sum(points * points, 1))
    distances = np.arccosh(1 + 2 * np.sum((x[:, None] - points) ** 2, -1) / gaps)
    np.testing.assert_allclose(numpy(head(x)), -4 * distances, rtol=1e-4)
    np.testing.assert_allclose(numpy(head.class_points), points, atol=1e-5)


@pytest.mark.parametrize("share", [0.0, 0.3, 0.6])
def test_in_training_a_share_of_the_classes_stand_where_their_parent_does(share):
    star = kh.data.Hierarchy.from_pairs((f"leaf {i}", "root") for i in range(1000))
    head = kh.layers.HierarchyClassifier(star, dropout=share, seed=0)
    x = np.full((1, 3), 0.3)

    def at_the_parent(training):
        logits = numpy(head(x, training=training))[0]
        values, counts = np.unique(logits, return_counts=True)
        return logits == values[counts.argmax()]

    first, second = at_the_parent(True), at_the_parent(True)
    assert first.mean() == pytest.approx(share, abs=0.05)
    assert (first & second).mean() == pytest.approx(share**2, abs=0.05)
    assert at_the_parent(False).mean() < 0.01
    assert type(head).from_config(head.get_config()).dropout == share


def test_an_unsure_answer_is_the_deepest_node_that_is_sure():
    head = kh.layers.HierarchyClassifier(GRAPH, CLASSES)
    chances = [[0, 9, 1, 0], [0, 5, 0, 5], [0, 5, 5, 0], [0, 0, 5, 5], [5, 5, 0, 0]]
    assert head.answer(np.log(np.add(chances, 1e-9))) == ["d", "b", "c", "a", None]


def test_tree_distance_counts_the_links_between_two_classes():
    links = np.zeros((8, 8))
    links[tuple(GRAPH.links.T)] = links[[0, 5], 7] = 1  # Node 7 joins the roots.
    up = csgraph.shortest_path(links)[[GRAPH.index(key) for key in CLASSES]]
    for true, found in itertools.product(range(4), repeat=2):
        metric = kh.metrics.TreeDistance(GRAPH, CLASSES)
        assert float(metric(np.array([true]), np.eye(4)[[found]])) == min(up[true] + up[found])
    with pytest.raises(ValueError, match=r"range \[0, 4\). Received: \[4\]"):
        metric(np.array([4]), np.eye(4)[:1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classes": ["d", "d"]}, "distinct"),
        ({"classes": "de"}, "a list of keys"),
        ({"titles": np.ones((2, 3))}, "each of the 7 nodes"),
        ({"dropout": 1}, "dropout"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        kh.layers.HierarchyClassifier(GRAPH, **options)


def test_it_learns_under_xla_and_mixed_precision_and_reloads(tmp_path):
    tree = kh.data.Hierarchy.from_pairs(samples.tree(2, 3))
    x, y = np.eye(8, dtype="float32"), np.arange(8)
    titles = np.random.default_rng(0).normal(0, 8**-0.5, (15, 8))  # As long as the inputs.
    with policy("mixed_bfloat16"):
        head = kh.layers.HierarchyClassifier(tree, units=4, titles=titles, seed=0)
        model = keras.Sequential([keras.Input((8,)), head])
    loss = keras.losses.SparseCategoricalCrossentropy(True)
    metric = kh.metrics.TreeDistance(tree, head.classes)
    model.compile(keras.optimizers.Adam(0.05), loss, metrics=[metric], jit_compile=XLA)
    errors = [model.train_on_batch(x, y)[1], *(model.train_on_batch(x, y) for _ in range(200))]
    assert errors[0] > 1 and numpy(model(x)).argmax(1).tolist() == y.tolist()
    copy = reloaded(model, tmp_path)
    np.testing.assert_array_equal(numpy(copy(x)), numpy(model(x)))
    assert copy.layers[0].classes == head.classes
    if TENSORFLOW:
        import tensorflow as tf

        model.export(tmp_path / "served", verbose=False)
        served = tf.saved_model.load(tmp_path / "served")
        np.testing.assert_allclose(served.serve(x), model(x), rtol=1e-3)
