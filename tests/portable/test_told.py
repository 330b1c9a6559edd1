"""A piece's result depends on its arguments, its weights and its inputs, and on nothing else."""

import keras
import numpy as np
import pytest
from scipy import special
from spaces import Torus
from tensors import XLA, numpy, reloaded

import keras_hyperbolic as kh

L, M, RNG = kh.layers, kh.manifolds, np.random.default_rng(0)
TREE = kh.data.Hierarchy.from_pairs(
    [("dog", "pet"), ("cat", "pet"), ("oak", "tree"), ("elm", "tree")]
)
CLASSES = ["dog", "cat", "oak", "elm"]
X = RNG.normal(size=(16, 4)).astype("float32")


def test_another_head_changes_no_metric():
    metric = kh.metrics.HierarchicalF1(TREE, CLASSES)
    L.HierarchyClassifier(TREE, CLASSES, units=4, multi_label=True)(X)
    assert float(metric(np.eye(1, 4), np.float32([[0.4, 0.3, 0.2, 0.1]]))) == 1


def test_logits_are_told_or_refused():
    truth, logits = np.eye(4)[[0, 2]], np.float32([[0.3, 0, 0, 0], [-3, -3, 3, -3]])
    metric = kh.metrics.HierarchicalF1(TREE, CLASSES, multi_label=True, from_logits=True)
    assert [float(metric(truth[i : i + 1], logits[i : i + 1])) for i in range(2)] == [1, 1]
    with pytest.raises(ValueError, match="from_logits=True"):
        kh.metrics.HierarchicalF1(TREE, CLASSES, multi_label=True)(truth, logits)
    with pytest.raises(ValueError, match="from_logits=True"):
        L.TreeDecoder(TREE, CLASSES)(logits)
    with pytest.raises(ValueError, match="multi_label=True"):
        kh.metrics.HierarchicalF1(TREE, CLASSES)(np.ones((2, 4)), logits)


@pytest.mark.filterwarnings("ignore:Expected probabilities")
def test_a_metric_refuses_from_inside_a_compiled_step_and_no_other_model_hears_of_it():
    models = [keras.Sequential([keras.Input((4,)), keras.layers.Identity()]) for _ in range(2)]
    for model in models:
        metric = kh.metrics.HierarchicalF1(TREE, CLASSES, multi_label=True)
        model.compile(loss="mse", metrics=[metric], jit_compile=XLA)
    right = models[1].evaluate(special.expit(X), X > 0, verbose=0)
    with pytest.raises(ValueError, match="from_logits=True"):
        models[0].evaluate(X, X > 0, verbose=0)
    assert float(metric.result()) == right[1] == 1


def targets(kind, rng, rows):
    index = rng.integers(4, size=rows)
    soft, several = rng.dirichlet(np.ones(4), rows), rng.random((rows, 4)) < 0.3
    return {"index": index, "one-hot": np.eye(4)[index], "soft": soft, "several": several}[kind]


ONE, SOFT, SEVERAL = ["index", "one-hot"], ["index", "soft"], ["index", "one-hot", "several"]
PIECES = {
    "SoftmaxRankingLoss": (lambda: kh.losses.SoftmaxRankingLoss(reduction="sum"), SOFT),
    "JointMarginLoss": (kh.losses.JointMarginLoss, ONE),
    "AngularMarginLoss": (lambda: kh.losses.AngularMarginLoss(reduction="sum"), SOFT),
    "EntailmentConeLoss": (lambda: kh.losses.EntailmentConeLoss(reduction="sum"), ["index"]),
    "TreeDistance": (lambda: kh.metrics.TreeDistance(TREE, CLASSES), SOFT),
    "HierarchicalF1": (lambda: kh.metrics.HierarchicalF1(TREE, CLASSES), SOFT),
    "HierarchicalF1 of several": (
        lambda: kh.metrics.HierarchicalF1(TREE, CLASSES, multi_label=True, from_logits=True),
        SEVERAL,
    ),
    "RecallAtK": (lambda: kh.metrics.RecallAtK(2), SEVERAL),
    "MeanReciprocalRank": (kh.metrics.MeanReciprocalRank, SEVERAL),
}


def test_every_loss_and_metric_is_here_but_the_one_of_a_batch():
    assert {*kh.losses.__all__, *kh.metrics.__all__} - set(PIECES) == {"InBatchContrastiveLoss"}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", PIECES)
def test_one_figure_however_the_rows_are_batched_and_whatever_came_before(name, seed):
    rng, (make, kinds) = np.random.default_rng(seed), PIECES[name]
    y = targets(kinds[seed % len(kinds)], rng, 12)
    scores = rng.uniform(rng.choice([-1, 0], (12, 1)), 1, (12, 4)).astype("float32")
    if name == "EntailmentConeLoss":
        y, scores = y % 2, scores.reshape(12, 2, 2) / 2
    whole, piece, figures = float(make()(y, scores)), make(), []
    for rows in np.split(rng.permutation(12), np.sort(rng.choice(11, 5, replace=False)) + 1):
        several = bool(rng.integers(2))
        L.HierarchyClassifier(TREE, rng.permutation(CLASSES), units=2, multi_label=several)(X)
        figures.append(float(piece(y[rows], scores[rows])))
    assert (sum(figures) if "Loss" in name else figures[-1]) == pytest.approx(whole, rel=1e-5)


@pytest.mark.parametrize(
    "make",
    [
        kh.losses.SoftmaxRankingLoss,
        kh.losses.AngularMarginLoss,
        lambda: kh.losses.AngularMarginLoss(kind="arcface"),
        lambda: kh.metrics.TreeDistance(TREE, CLASSES),
        lambda: kh.metrics.HierarchicalF1(TREE, CLASSES),
    ],
)
def test_soft_labels_give_the_mean_over_their_classes(make):
    scores, shares = np.float32([[0.5, 0.45, 0, -0.99]]), np.array([0.5, 0.3, 0.1, 0.1])
    each = [float(make()(np.array([label]), scores)) for label in range(4)]
    assert float(make()(shares[None], scores)) == pytest.approx(shares @ each, rel=1e-5)


def test_with_no_margin_soft_labels_give_the_cross_entropy():
    cosines, soft = np.float32([[0.5, 0.45, 0]]), np.float32([[0.6, 0.4, 0]])
    expected = -(soft * special.log_softmax(32 * cosines)).sum()
    assert float(kh.losses.AngularMarginLoss(0.0)(soft, cosines)) == pytest.approx(expected, 1e-5)


@pytest.mark.parametrize("name", ["JointMarginLoss", "RecallAtK", "HierarchicalF1 of several"])
def test_soft_labels_are_refused_where_they_mean_nothing(name):
    with pytest.raises(ValueError, match="soft"):
        PIECES[name][0]()(np.array([[0.7, 0.1, 0.1, 0.1]]), X[:1])


def single(*arrays):
    return [keras.ops.convert_to_tensor(x, "float32") for x in arrays]


def at_radius(space, radius, seed):
    v = np.random.default_rng(seed).normal(size=(200, 8)) * (
        np.arange(8) >= space.extra_coordinates
    )
    v *= radius / np.sqrt(space.inner(space.origin(v), v, v))[:, None]
    return space.from_tangent(v)


@pytest.mark.parametrize("space", [M.Lorentz(), M.PoincareBall()], ids=repr)
def test_float32_makes_the_round_trip_far_from_the_origin(space):
    x, y = single(at_radius(space, 5, 0), at_radius(space, 5, 1))
    assert np.median(numpy(space.distance(space.expmap(x, space.logmap(x, y)), y))) < 0.04
    x, y = at_radius(space, 7, 0), at_radius(space, 7, 1)
    v = space.logmap(x, at_radius(space, 7, 2))
    off = numpy(space.transport(*single(x, y, v))) - space.transport(x, y, v)
    assert np.median(np.sqrt(space.inner(y, off, off) / space.inner(x, v, v))) < 1e-3


@pytest.mark.parametrize("x", [np.eye(3)[0], np.eye(3)[2], np.ones(3) / 3**0.5])
@pytest.mark.parametrize("off", [0, 1e-9, 1e-4])
def test_there_is_a_way_to_the_antipode(x, off):
    sphere = M.Sphere()
    y = sphere.project(off * np.array([0.3, 1, -0.2]) - x)
    for a, b in (x, y), single(x, y):
        v = sphere.logmap(a, b)
        assert np.linalg.norm(numpy(v)) == pytest.approx(np.pi, abs=2e-4)
        np.testing.assert_allclose(numpy(sphere.expmap(a, v)), y, atol=1e-5)
        arrival = numpy(sphere.transport(a, b, v))
        assert abs(arrival @ y) < 0.01 and np.linalg.norm(arrival) == pytest.approx(np.pi, abs=2e-4)


SPACES = [M.Euclidean(), M.Sphere(), M.PoincareBall(0.5), M.Lorentz(2.0), Torus()]
SPACES.append(M.Product([("poincare", 2), ("sphere", 2)]))
every_space = pytest.mark.parametrize("space", SPACES, ids=lambda space: space.name)


@every_space
def test_the_operations_compose(space):
    def apart(a, b):
        return numpy(space.distance(a, b)).max()

    x, y, z = (space.from_tangent(v) for v in single(*0.3 * X[:12].reshape(3, 4, 4)))
    assert numpy(space.radius(space.origin(x))).max() < 1e-5
    assert numpy(space.radius(x)) == pytest.approx(numpy(space.distance(space.origin(x), x)), 1e-4)
    pair = keras.ops.stack([x, y], axis=1)
    for points in (
        pair,
        space.from_coordinates(pair),
    ):  # In a hyperbolic space, also in polar form.
        middle = space.midpoint(points, keras.ops.full((4, 2), 0.5))
        assert apart(space.expmap(middle, -space.logmap(middle, x)), y) < 1e-3
    for start in (x, space.from_coordinates(x)):
        carried = space.transport(space.origin(start), start, space.to_tangent(y))
        assert apart(space.add(start, y), space.expmap(start, carried)) < 1e-3
        assert apart(space.add(start, space.relative(start, z)), z) < 1e-3
    shares = single(RNG.dirichlet(np.ones(4), 3) * [[1], [1], [0]])[0]
    each = keras.ops.stack([space.midpoint(x, row) for row in shares])
    assert apart(space.midpoints(x, shares), each) < 1e-3 > numpy(space.radius(each))[2]


CONSUMERS = {
    "distance": lambda x, **told: L.PoincareDistance(**told)([x, x]),
    "dense": lambda x, **told: L.PoincareDense(4, **told)(x),
    "planes": lambda x, **told: L.PoincareMLR(4, **told)(x),
    "tree": lambda x, **told: L.HierarchyClassifier(TREE, **told)(x),
    "search": lambda x, **told: L.NearestNeighbors(np.eye(4) / 2, **told)(x),
}


@pytest.mark.parametrize("name", CONSUMERS)
@pytest.mark.parametrize("between", [lambda x: x, lambda x: x[:, :4]], ids=["direct", "an op"])
def test_a_forgotten_manifold_is_refused(name, between):
    ball, features = M.PoincareBall(0.1), keras.Input((4,))
    points = between(L.PoincareReparam(4, manifold=ball)(features))
    keras.Model(features, CONSUMERS[name](points, manifold=ball))(X)
    with pytest.raises(ValueError, match=r"no `manifold`.*curvature=0\.1"):
        keras.Model(features, CONSUMERS[name](points))(X)


def test_a_loss_with_a_forgotten_manifold_is_refused():
    features = keras.Input((4,))
    towers = [L.ManifoldProjection(4, manifold="sphere")(features) for _ in range(2)]
    model = keras.Model(features, keras.ops.stack(towers, axis=1))
    model.compile("adam", kh.losses.InBatchContrastiveLoss())
    with pytest.raises(ValueError, match="InBatchContrastiveLoss was given no `manifold`"):
        model.fit(X, np.arange(16), verbose=0)
    model.compile("adam", kh.losses.InBatchContrastiveLoss(manifold="sphere"))
    model.fit(X, np.arange(16), verbose=0)


class Depth(keras.layers.Layer):
    def __init__(self, ball, hold, use=True):
        super().__init__()
        self.ball, self.use, self.curvature = ball, use, ball.weights_layer if hold else None
        self.centre = self.add_weight((4,), "zeros", constraint=kh.constraints.InBall(ball))

    def call(self, x):
        centre = keras.ops.convert_to_tensor(self.centre)
        return self.ball.distance(x / 9, centre) if self.use else keras.ops.sum(x * centre, -1)


def test_a_curvature_in_a_layer_of_ones_own_trains_or_is_refused():
    def train(**options):
        ball = M.PoincareBall(learnable=True)
        model = keras.Sequential([keras.Input((4,)), Depth(ball, **options)])
        model.compile(kh.optimizers.RiemannianAdam(0.1), "mse")
        model.fit(X, np.full(16, 3.0), verbose=0)
        return ball.curvature

    assert train(hold=True) > 1.05
    for use in (True, False):
        with pytest.raises(ValueError, match="weights_layer"):
            train(hold=False, use=use)


def test_a_space_may_be_named_and_an_activation_is_no_temperature():
    np.testing.assert_allclose(
        np.linalg.norm(numpy(L.ManifoldProjection(3, manifold="sphere")(X)), axis=1), 1, 1e-5
    )
    assert isinstance(kh.constraints.OnManifold("lorentz").manifold, M.Lorentz)
    with pytest.raises(ValueError, match="activation='softmax'"):
        L.PoincareClassifier(10, "softmax")


def test_a_space_of_ones_own_trains_and_loads_with_no_registration(tmp_path):
    space, ids = Torus(), keras.Input((2,), dtype="int32")
    x = L.ManifoldEmbedding(8, 3, reparameterize=False, manifold=space, seed=0)(ids)
    x = L.PoincarePooling(manifold=space)(L.PoincareDense(3, manifold=space, seed=0)(x))
    model = keras.Model(ids, L.PoincareClassifier(4, manifold=space, activation="softmax")(x))
    model.compile(kh.optimizers.RiemannianAdam(0.05), "sparse_categorical_crossentropy")
    pairs = np.arange(8).reshape(4, 2)
    losses = model.fit(pairs, np.arange(4), epochs=40, verbose=0).history["loss"]
    assert losses[-1] < losses[0] / 4
    np.testing.assert_array_equal(numpy(reloaded(model, tmp_path)(pairs)), numpy(model(pairs)))
    with pytest.raises(NotImplementedError, match="Torus does not define `distance_to_planes`"):
        L.PoincareMLR(3, manifold=space)(X)


def test_a_users_space_cannot_take_the_name_of_ours():
    with pytest.raises(ValueError, match="built-in space is named 'poincare'"):
        type("Mine", (Torus,), {"name": "poincare"})
    assert type(L.ExpMap(manifold="poincare").manifold) is M.PoincareBall


def test_a_query_that_differs_by_rounding_is_still_the_same_query():
    """As two baskets do that hold the same items in another order."""
    distances = np.float32([[1, 2, 3], [1, 2, 3], [5, 4, 1.5]])
    rounded, loss = distances.copy(), kh.losses.InBatchContrastiveLoss(1.0, reduction=None)
    rounded[1] = np.nextafter(rounded[1], np.float32(9))
    expected = np.log1p(np.exp([-2, -1]))  # Only the third item is a negative.
    np.testing.assert_allclose(numpy(loss(np.arange(3), rounded))[:2], expected, 1e-5)
