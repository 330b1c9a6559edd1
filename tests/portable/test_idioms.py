"""Keras's usual idioms give the right result, or an error that names the cause."""

import warnings

import keras
import numpy as np
import pytest
import samples
from tensors import TENSORFLOW, XLA, numpy

import keras_hyperbolic as kh

L, RNG = kh.layers, np.random.default_rng(0)
PETS = kh.data.Hierarchy.from_pairs([("dog", "pet"), ("cat", "pet"), ("oak", "tree")])
KINDS = ["cat", "dog", "oak"]
TREE = kh.data.Hierarchy.from_pairs(samples.tree(2, 3))
Y = np.arange(64) % 8
X = (np.eye(8)[Y] + 0.1 * RNG.normal(size=(64, 8))).astype("float32")
LOGITS = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
HEADS = {
    "tree": lambda **options: [L.HierarchyClassifier(TREE, units=8, **options)],
    "flat": lambda **options: [L.PoincareReparam(8), L.PoincareClassifier(8, **options)],
    "planes": lambda **options: [L.PoincareReparam(8), L.PoincareMLR(8, **options)],
    "sphere": lambda **options: [L.SphereClassifier(8, **options)],
}


def trained(layers, loss, y=Y, epochs=8, **options):
    keras.utils.set_random_seed(0)
    model = keras.Sequential([keras.Input((8,)), *layers])
    model.compile(keras.optimizers.Adam(0.05), loss, **options)
    model.fit(X, y, batch_size=8, epochs=epochs, verbose=0)
    return model


@pytest.mark.parametrize("head", HEADS)
def test_a_loss_of_probabilities_learns_with_a_softmax_and_is_refused_without(head):
    with pytest.raises(ValueError, match='activation="softmax"'):
        trained(HEADS[head](), "sparse_categorical_crossentropy")
    model = trained(HEADS[head](activation="softmax"), "sparse_categorical_crossentropy")
    assert numpy(model(X))[np.arange(64), Y].min() > 0.5


@pytest.mark.parametrize("head", ["tree", "flat"])
def test_a_true_label_can_pass_a_half(head):
    loss = keras.losses.BinaryCrossentropy(from_logits=True)
    with pytest.raises(ValueError, match="multi_label=True"):
        trained(HEADS[head](), loss, np.eye(8)[Y])
    model = trained(HEADS[head](activation="sigmoid"), "binary_crossentropy", np.eye(8)[Y], 20)
    assert np.mean((numpy(model(X)) > 0.5) == np.eye(8)[Y]) > 0.99


@pytest.mark.skipif(not TENSORFLOW, reason="Only TensorFlow's losses can be told of logits")
def test_a_subclassed_model_learns_under_a_loss_of_probabilities():
    class Own(keras.Model):
        def __init__(self):
            super().__init__()
            self.head = L.HierarchyClassifier(TREE, units=8)

        def call(self, x):
            return self.head(x)

    model = Own()
    model.compile(keras.optimizers.Adam(0.05), "sparse_categorical_crossentropy")
    model.fit(X, Y, batch_size=8, epochs=8, verbose=0)
    assert np.mean(numpy(model(X)).argmax(1) == Y) > 0.9


def test_an_answer_from_probabilities_is_that_from_logits():
    head, shares = L.HierarchyClassifier(PETS), np.array([[0.9, 0.05, 0.05], [0.45, 0.45, 0.1]])
    assert head.answer(shares, from_logits=False) == ["cat", "pet"]
    assert head.answer(np.log(shares) - 3) == ["cat", "pet"]
    with pytest.raises(ValueError, match="from_logits=False"):
        head.answer(shares)
    with pytest.raises(ValueError, match="from_logits=True"):
        L.HierarchyClassifier(PETS, activation="softmax").answer(np.log(shares))


def test_classes_come_in_the_order_of_their_labels_and_are_computed_once():
    for classes in ({"oak": 2, "dog": 0, "cat": 1}, {2: "oak", 0: "dog", 1: "cat"}):
        head = L.HierarchyClassifier(PETS, classes)
        assert head.classes == ("dog", "cat", "oak") and head.classes is head.classes
    for classes in ({"dog", "cat"}, {"dog": 1, "cat": 2}):
        with pytest.raises(ValueError, match="`classes`"):
            L.HierarchyClassifier(PETS, classes)


@pytest.mark.parametrize(
    "kind", [kh.metrics.TreeDistance, kh.metrics.HierarchicalF1, L.TreeDecoder]
)
def test_a_piece_that_reads_scores_asks_for_their_classes(kind):
    with pytest.raises(ValueError, match=r"classes=head\.classes"):
        kind(TREE)


def test_dense_targets_give_the_right_value_or_an_error():
    scores, labels = RNG.normal(size=(6, 3)).astype("float32") / 4, np.arange(6) % 3
    losses = (
        kh.losses.SoftmaxRankingLoss(),
        kh.losses.JointMarginLoss(),
        kh.losses.AngularMarginLoss(),
    )
    for measure in (*losses, kh.metrics.TreeDistance(PETS, KINDS)):
        assert float(measure(np.eye(3)[labels], scores)) == pytest.approx(
            float(measure(labels, scores))
        )
        with pytest.raises(ValueError, match="one true class"):
            measure(np.ones((6, 3)), scores)


@pytest.mark.parametrize(
    "make",
    [
        lambda **options: kh.metrics.TreeDistance(PETS, KINDS, **options),
        lambda **options: kh.metrics.HierarchicalF1(PETS, KINDS, **options),
        lambda **options: kh.metrics.RecallAtK(1, **options),
        kh.metrics.MeanReciprocalRank,
    ],
)
def test_a_label_that_is_ignored_or_has_no_weight_is_left_out(make):
    scores = np.array([[3, 2, 1], [3, 2, 1], [1, 2, 3]], "float32")
    expected = pytest.approx(float(make()(np.array([0, 1]), scores[:2])))
    assert float(make()(np.array([0, 1, -1]), scores)) == expected
    assert float(make()(np.array([0, 1, 99]), scores, np.array([1.0, 1, 0]))) == expected
    assert float(make(ignore_class=255)(np.array([0, 1, 255]), scores)) == expected


def test_a_loss_leaves_out_a_label_with_no_weight():
    loss, scores = kh.losses.SoftmaxRankingLoss(reduction="sum"), X[:2]
    found = loss(np.array([3, -1]), scores, np.array([1.0, 0]))
    assert float(found) == pytest.approx(float(loss(np.array([3]), scores[:1])))


def test_deep_vectors_pass_through_a_model_whole():
    angles, radii = np.array([0, 1e-4, 1, 1]), np.array([18.0, 19, 17, 22])
    points = kh.geometry.poincare.to_ball((np.c_[np.cos(angles), np.sin(angles)], radii))
    vectors, ids = kh.vectors.Vectors(list("abcd"), points), keras.Input((), dtype="int32")
    table = L.PoincareEmbedding.from_vectors(vectors)
    through = L.PoincareDense(2, kernel_initializer="identity")(table(ids))
    model = keras.Model(ids, L.PoincareDistance(all_pairs=True)([through, table(ids)]))
    expected = vectors.manifold.pairwise_distance(points, points)
    apart = ~np.eye(4, dtype=bool) & (angles[:, None] != angles)
    np.testing.assert_allclose(numpy(model(np.arange(4)))[apart], expected[apart], atol=0.01)
    assert L.PoincareEmbedding.from_vectors(points / 2).coordinates == "ball"
    with pytest.raises(ValueError, match="too deep"):
        L.PoincareEmbedding.from_vectors(vectors, reparameterize=False)


@pytest.mark.parametrize("optimizer", [kh.optimizers.RiemannianAdam, keras.optimizers.Adam])
def test_a_moving_average_leaves_unit_rows(optimizer):
    table = L.SphereEmbedding(8, 3, seed=0)
    model = keras.Sequential([keras.Input((), dtype="int32"), table])
    model.compile(optimizer(0.3, use_ema=True, ema_momentum=0.9), "mse")
    model.fit(Y, X[:, :3], batch_size=8, verbose=0)
    np.testing.assert_allclose(np.linalg.norm(numpy(model(Y)), axis=1), 1, 1e-5)
    if optimizer is kh.optimizers.RiemannianAdam:
        np.testing.assert_allclose(np.linalg.norm(numpy(table.embeddings), axis=1), 1, 1e-5)


def test_rows_with_no_gradient_stay_apart_as_the_curvature_grows():
    ball, norms = kh.manifolds.PoincareBall(learnable=True), np.linspace(0.1, 0.9, 5)
    table = L.PoincareEmbedding.from_vectors(
        np.c_[norms, 0 * norms], manifold=ball, reparameterize=False
    )
    optimizer = kh.optimizers.RiemannianAdam(1.0)
    for _ in range(5):
        optimizer.apply(
            [-keras.ops.ones(w.shape) * (w.ndim == 0) for w in table.weights], table.weights
        )
    assert ball.curvature > 50
    np.testing.assert_allclose(numpy(table(np.arange(5)))[:, 0] * ball.curvature**0.5, norms, 1e-5)


def test_in_batch_targets_may_be_large_ids_or_clicks():
    pairs, ids = RNG.uniform(-0.4, 0.4, (40, 2, 3)).astype("float32"), np.arange(40) % 30
    loss = kh.losses.InBatchContrastiveLoss()
    for large in (ids + 10**9, ids * 2**40, keras.ops.array(ids + 10**9, "int32")):
        assert float(loss(large, pairs)) == float(loss(ids, pairs))
    assert (
        float(loss(ids % 2, pairs)) == float(loss(np.arange(40), pairs)) > float(loss(ids, pairs))
    )


def test_an_item_that_a_query_has_elsewhere_is_no_negative():
    (a, b), (x, y) = RNG.uniform(-0.4, 0.4, (2, 2, 3)).astype("float32")
    loss = kh.losses.InBatchContrastiveLoss(reduction=None)
    found = numpy(loss(np.zeros(3), np.array([[a, x], [a, y], [b, x]])))
    assert found[:2].tolist() == [0, 0] and found[2] > 0


def test_shuffled_targets_of_all_pairs_lead_to_the_other_loss():
    x = keras.Input((8,))
    towers = [L.PoincareReparam(4)(x) for _ in range(2)]
    model = keras.Model(x, L.PoincareDistance(all_pairs=True)(towers))
    model.compile("adam", kh.losses.SoftmaxRankingLoss())
    model.fit(X, np.arange(64) % 16, batch_size=16, shuffle=False, verbose=0)
    under_jax = keras.backend.backend() == "jax"  # There a loss warns, and is not finite.
    with pytest.warns(match="InBatch") if under_jax else pytest.raises(Exception, match="InBatch"):
        history = model.fit(X, np.arange(64) % 16, batch_size=16, verbose=0).history
    assert not under_jax or np.isnan(history["loss"]).all()


@pytest.mark.parametrize("wrong", ["ids", "labels"])
def test_an_id_or_label_out_of_range_is_named_and_spoils_no_weight(wrong):
    layers = [L.PoincareEmbedding(8, 4), keras.layers.Dense(8)]
    model = keras.Sequential([keras.Input((), dtype="int32"), *layers])
    model.compile("adam", kh.losses.SoftmaxRankingLoss(), jit_compile=XLA)
    data = {"ids": Y, "labels": Y} | {wrong: Y + 1}
    # Under JAX nothing can raise for a loss, which warns and is not finite.
    if wrong == "labels" and keras.backend.backend() == "jax":
        with pytest.warns(UserWarning, match=r"labels.*range"):
            assert np.isnan(model.fit(Y, Y + 1, verbose=0).history["loss"]).all()
    else:
        with (
            warnings.catch_warnings(action="ignore"),
            pytest.raises(ValueError, match=f"{wrong}.*range"),
        ):
            model.fit(data["ids"], data["labels"], verbose=0)
    assert all(np.isfinite(w).all() for w in model.get_weights())
    assert list(model.fit(Y, Y, verbose=0).history) == ["loss"]
