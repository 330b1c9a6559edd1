"""The heads, the decoder and their loss and metric, against their definitions."""

import keras
import numpy as np
import pytest
import samples
from scipy import optimize, special
from tensors import XLA, numpy, reloaded

import keras_hyperbolic as kh

L, RNG = kh.layers, np.random.default_rng(0)
TREE = kh.data.Hierarchy.from_pairs([*samples.tree(2, 3), ("lone", "other")])
PAIRS = [("b", "a"), ("c", "a"), ("d", "b"), ("d", "c"), ("e", "c"), ("g", "f"), ("h", "d")]
DAG = kh.data.Hierarchy.from_pairs(PAIRS)


def above(key):
    return {key}.union(*(above(parent) for child, parent in PAIRS if child == key))


def test_an_mlr_logit_is_the_least_distance_to_its_plane():
    ball, x = kh.manifolds.PoincareBall(0.7), RNG.uniform(-0.6, 0.6, (3, 2))
    head = L.PoincareMLR(
        2, manifold=ball, bias_initializer=keras.initializers.RandomNormal(0, 0.4, 1), seed=0
    )
    logits = numpy(head(x.astype("float32")))
    for k, (z, r) in enumerate(zip(numpy(head.kernel).T, numpy(head.bias), strict=True)):
        normal = z.astype(float) / np.linalg.norm(z)
        foot, along = ball.from_tangent(r * normal), np.array([-normal[1], normal[0]])
        for point, logit in zip(x, logits[:, k], strict=True):
            least = optimize.minimize_scalar(
                lambda t: ball.distance(ball.expmap(foot, t * along), point),  # noqa: B023
                bounds=(-3, 3),
            ).fun
            side = np.sign(ball.logmap(foot, point) @ normal)
            assert logit == pytest.approx(2 * np.linalg.norm(z) * side * least, abs=1e-4)


@pytest.mark.parametrize("kind", ["cosface", "arcface"])
def test_the_margin_is_taken_from_the_true_cosine_or_added_to_its_angle(kind):
    x, labels, head = (
        RNG.uniform(-0.5, 1, (9, 4)).astype("float32"),
        np.arange(9) % 3,
        L.SphereClassifier(3, kernel_initializer="identity"),
    )
    cosines = numpy(head(x))
    np.testing.assert_allclose(
        cosines, x @ numpy(head.classes).T / np.linalg.norm(x, axis=1)[:, None], atol=1e-6
    )
    true, logits = cosines[np.arange(9), labels], cosines.copy()
    logits[np.arange(9), labels] = (
        true - 0.3 if kind == "cosface" else np.cos(np.arccos(true) + 0.3)
    )
    expected = -special.log_softmax(10 * logits, axis=1)[np.arange(9), labels]
    loss = kh.losses.AngularMarginLoss(0.3, 10.0, kind, reduction=None)
    np.testing.assert_allclose(numpy(loss(labels, cosines)), expected, atol=1e-4)
    assert np.diff(numpy(loss(np.zeros(9), np.c_[np.linspace(-1, -0.9, 9), np.zeros(9)]))).max() < 0
    with pytest.raises(ValueError, match="Expected cosines"):
        loss(labels, 16 * cosines)


@pytest.mark.parametrize("hierarchy", [TREE, DAG], ids=["tree", "dag"])
def test_the_decoder_picks_the_least_expected_tree_distance(hierarchy):
    classes, n = hierarchy.keys[::-1], len(hierarchy)

    def distance(i, j):
        return float(kh.metrics.TreeDistance(hierarchy, classes)(np.array([i]), np.eye(n)[[j]]))

    costs = np.array([[distance(i, j) if i < j else 0 for j in range(n)] for i in range(n)])
    logits = RNG.normal(size=(2, 25, n)).astype("float32") * 2
    risks = special.softmax(logits, -1) @ (costs + costs.T)
    for scores, from_logits in (special.softmax(logits, -1), False), (logits, True):
        decoder = L.TreeDecoder(hierarchy, classes, from_logits=from_logits)
        np.testing.assert_array_equal(numpy(decoder(scores)), risks.argmin(-1))
    assert (risks.argmin(-1) != logits.argmax(-1)).any()
    metric = kh.metrics.TreeDistance(hierarchy, classes)
    expected = (costs + costs.T)[0, risks[0].argmin(-1)].mean()
    assert float(metric(np.zeros(25), decoder(logits[0]))) == pytest.approx(expected)


@pytest.mark.parametrize("several", [False, True])
def test_hierarchical_f1_counts_the_classes_with_their_ancestors(several):
    keys, logits = np.array(DAG.keys), RNG.normal(size=(30, len(DAG))).astype("float32") - 1
    labels = RNG.random(logits.shape) < 0.2 if several else RNG.integers(len(DAG), size=30)
    chosen = logits > 0 if several else logits.argmax(1)
    true, found = (
        [set().union(*map(above, np.atleast_1d(keys[row]))) for row in x] for x in (labels, chosen)
    )
    both = sum(len(t & f) for t, f in zip(true, found, strict=True))
    for scores, from_logits in (logits, True), (special.expit(logits), False):
        metric = kh.metrics.HierarchicalF1(
            DAG, DAG.keys, multi_label=several, from_logits=from_logits
        )
        for part in (np.s_[:7], np.s_[7:]):
            metric.update_state(labels[part].astype("int32"), scores[part])
        assert float(metric.result()) == pytest.approx(2 * both / sum(map(len, true + found)))


def test_several_labels_are_learned_and_none_is_above_a_parent(tmp_path):
    marks = RNG.random((200, len(DAG))) < 0.15
    y = np.array(
        [
            [any(key in above(k) for k in np.array(DAG.keys)[row]) for key in DAG.keys]
            for row in marks
        ]
    )
    x = (y + 0.1 * RNG.normal(size=y.shape)).astype("float32")
    head = L.HierarchyClassifier(DAG, units=12, multi_label=True, seed=0)
    model = keras.Sequential([keras.Input((len(DAG),)), head])
    loss = keras.losses.BinaryCrossentropy(from_logits=True)
    metric = kh.metrics.HierarchicalF1(DAG, head.classes, multi_label=True, from_logits=True)
    model.compile(keras.optimizers.Adam(0.03), loss, metrics=[metric], jit_compile=XLA)
    scores = model.fit(x, y, batch_size=20, epochs=15, verbose=0).history["hierarchical_f1"]
    assert head.classes == tuple(DAG.keys) and scores[0] < 0.85 and scores[-1] > 0.9
    logits = numpy(reloaded(model, tmp_path)(np.vstack([x, 30 * RNG.normal(size=x.shape)])))
    assert np.mean((logits[:200] > 0) == y) > 0.97
    child, parent = DAG.links.T
    assert (logits[:, child] <= logits[:, parent]).all()


def test_the_length_of_features_changes_the_tree_heads_confidence_alone():
    head, x = L.HierarchyClassifier(TREE, units=4, seed=0), RNG.normal(size=(3, 6))
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    for length in (0.01, 1, 5):
        expected = numpy(head(1e20 * x)) * np.tanh(length / 4)
        np.testing.assert_allclose(numpy(head(length * x)), expected, rtol=1e-3)


def test_the_tree_head_learns_the_same_from_titles_and_features_of_any_scale():
    x, titles, found = RNG.normal(size=(18, 6)), RNG.normal(size=(len(TREE), 6)), []
    for scale in (0.1, 30):
        head = L.HierarchyClassifier(TREE, units=4, titles=scale * titles, seed=0)
        model = keras.Sequential([keras.Input((6,)), head])
        model.compile("sgd", keras.losses.SparseCategoricalCrossentropy(True), run_eagerly=True)
        model.fit(scale * x, np.arange(18) % 9, epochs=2, shuffle=False, verbose=0)
        found.append(numpy(model(scale * x)))
    np.testing.assert_allclose(*found, rtol=1e-3)


@pytest.mark.skipif(not hasattr(keras.optimizers, "MultiOptimizer"), reason="It needs Keras 3.15")
def test_the_class_vectors_take_joses_rule_while_adam_trains_the_rest():
    keras.utils.set_random_seed(0)
    x, y = RNG.normal(size=(64, 8)).astype("float32"), np.arange(64) % 4
    x[np.arange(64), y] += 5
    head = L.SphereClassifier(4, name="head")
    model = keras.Sequential([keras.Input((8,)), keras.layers.Dense(6), head])
    adam, sgd = keras.optimizers.Adam(0.02), kh.optimizers.RiemannianSphereSGD(0.5)
    choices = keras.optimizers.OptimizerMap(default_optimizer=adam)
    choices[".*head/classes"] = sgd
    model.compile(keras.optimizers.MultiOptimizer(choices), kh.losses.AngularMarginLoss())
    start = numpy(head.class_points)
    model.fit(x, y, batch_size=64, epochs=30, verbose=0)
    assert np.mean(numpy(model(x)).argmax(axis=1) == y) > 0.9
    assert np.abs(numpy(head.class_points) - start).max() > 0.05
    np.testing.assert_allclose(np.linalg.norm(head.get_weights()[0], axis=1), 1, 1e-5)
    assert [tuple(m.shape) for m in adam._momentums] == [(8, 6), (6,)]
