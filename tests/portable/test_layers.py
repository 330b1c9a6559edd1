import keras
import numpy as np
import pytest
from keras import ops
from tensors import TENSORFLOW, XLA, float64_only, gradients, numpy, policy, reloaded

import keras_hyperbolic as kh
from keras_hyperbolic.geometry import poincare
from keras_hyperbolic.layers.layer_norm_gru import LayerNormGRU

L = kh.layers
RNG = np.random.default_rng(0)
FEATURES, IDS = RNG.normal(size=(6, 3, 5)).astype("float32"), RNG.integers(9, size=(6, 3))
CASES = {
    "slice": (lambda: L.PoincareReparam(), FEATURES, 4),
    "project": (lambda: L.PoincareReparam(2, initial_norm=0.1), FEATURES, 2),
    "classify": (lambda: L.PoincareClassifier(7), FEATURES / 9, 7),
    "normalize": (lambda: L.SphereNormalize(), FEATURES, 5),
    "ball table": (lambda: L.PoincareEmbedding(9, 4), IDS, 4),
    "plain table": (lambda: L.PoincareEmbedding(9, 4, reparameterize=False), IDS, 4),
    "sphere table": (lambda: L.SphereEmbedding(9, 4), IDS, 4),
}


@pytest.mark.parametrize("case", CASES)
def test_predict_and_reload(case, tmp_path):
    make, x, width = CASES[case]
    model = keras.Sequential([keras.Input(x.shape[1:], dtype=x.dtype.name), make()])
    assert model.output_shape == (None, 3, width)
    model.compile(jit_compile=XLA)
    expected = numpy(model(x))
    np.testing.assert_allclose(model.predict(x, verbose=0), expected, atol=1e-5)
    np.testing.assert_array_equal(numpy(reloaded(model, tmp_path)(x)), expected)
    np.testing.assert_allclose(numpy(model.layers[0](x[0, 0, ...])), expected[0, 0], atol=1e-5)


@pytest.mark.parametrize(
    "name", ["mixed_float16", "mixed_bfloat16", pytest.param("float64", marks=float64_only)]
)
@pytest.mark.parametrize("case", CASES)
def test_geometry_is_never_in_half_precision(case, name):
    make, x, _ = CASES[case]
    with policy(name):
        out = numpy(make()(x if x is IDS else ops.cast(x, name.removeprefix("mixed_"))))
    assert out.dtype == ("float64" if name == "float64" else "float32") and np.isfinite(out).all()


def test_reparam_is_sigmoid_times_direction():
    direction = FEATURES[..., :-1] / np.linalg.norm(FEATURES[..., :-1], axis=-1, keepdims=True)
    expected = direction / (1 + np.exp(-FEATURES[..., -1:]))
    np.testing.assert_allclose(numpy(L.PoincareReparam()(FEATURES)), expected, atol=1e-6)


def test_points_start_at_the_initial_norm():
    for points in (L.PoincareReparam(3, 0.12)(FEATURES), L.PoincareEmbedding(9, 3, 0.12)(IDS)):
        np.testing.assert_allclose(np.linalg.norm(numpy(points), axis=-1), 0.12, rtol=1e-5)


@pytest.mark.parametrize("units", [None, 3])
@pytest.mark.parametrize("coordinates", ["ball", "polar"])
def test_extreme_features_give_finite_distances_and_gradients(units, coordinates):
    x = np.array(
        [[0, 0, 0], [0, 0, 200], [1, 2, -200], [1, 2, 200], [1e30, -1e30, 1e30], [3e38, 1, 0]],
        "float32",
    )
    layer, distance = (
        L.PoincareReparam(units, coordinates=coordinates),
        L.PoincareDistance(True, coordinates),
    )
    layer(x)
    value, gradient = gradients(lambda x: distance([layer(x), layer(x)]), x)
    assert np.isfinite(value).all() and np.isfinite(gradient).all()
    assert not value.diagonal().any()


@pytest.mark.parametrize("dim", [1, 2, 10, 1000])
def test_the_norm_is_strictly_under_one(dim):
    x = np.c_[np.vstack([RNG.normal(size=(500, dim)), np.ones(dim)]), np.full(501, 200)].astype(
        "float32"
    )
    points = numpy(L.PoincareReparam()(x))
    assert (
        np.linalg.norm(points, axis=1).max() < 1
        and np.linalg.norm(points.astype(float), axis=1).max() < 1
    )


def test_deep_logits_stay_ordered_in_polar_form():
    x = np.array([[1, 0, 15], [1, 0, 20], [1, 0, 30], [0, 0, 200]], "float32")
    direction, radius = numpy(L.PoincareReparam(coordinates="polar")(x))
    np.testing.assert_allclose(radius, [*(x[:3, 2] + np.log(2)), poincare.MAX_RADIUS], rtol=1e-6)
    assert direction[3].tolist() == [1, 0]


def test_distance_broadcasts_and_pairs_all():
    u, v = FEATURES / 9, FEATURES[:, :2] / 7
    gaps = (1 - np.sum(u**2, -1))[..., None] * (1 - np.sum(v**2, -1))[:, None]
    expected = np.arccosh(
        1 + 2 * np.sum((u[:, :, None] - v[:, None]).astype(float) ** 2, -1) / gaps
    )
    np.testing.assert_allclose(numpy(L.PoincareDistance(True)([u, v])), expected, rtol=1e-4)
    np.testing.assert_allclose(
        numpy(L.PoincareDistance()([u, v[:, :1]])), expected[..., 0], rtol=1e-4
    )


def test_a_layer_takes_either_form_without_being_told():
    ball, polar = L.PoincareReparam()(FEATURES), L.PoincareReparam(coordinates="polar")(FEATURES)
    space = kh.manifolds.PoincareBall()
    dense = L.PoincareDense(3, "tanh", bias_initializer="random_normal")
    for layer in [L.PoincareClassifier(2), L.PoincareMLR(2), dense, L.PoincarePooling()]:
        found, expected = (numpy(space.to_coordinates(layer(x))) for x in (polar, ball))
        np.testing.assert_allclose(found, expected, atol=1e-4)
    for inputs in ([polar, polar], [ball, polar], [polar, ball]):
        np.testing.assert_allclose(numpy(L.PoincareDistance()(inputs)), 0, atol=1e-5)
    with pytest.raises(ValueError, match=r"\(direction, radius\)"):
        L.PoincareDistance()(polar)


@pytest.mark.parametrize(
    ("make", "argument"),
    [
        (lambda: L.PoincareReparam(0), "units"),
        (lambda: L.PoincareReparam(initial_norm=1), "initial_norm"),
        (lambda: L.PoincareReparam()(np.ones((2, 1))), "input_shape"),
        (lambda: L.PoincareDistance(coordinates="klein"), "coordinates"),
        (lambda: L.PoincareEmbedding(3, 2.5), "output_dim"),
        (lambda: L.SphereEmbedding(-1, 2), "input_dim"),
        (lambda: L.PoincareClassifier(0), "num_classes"),
    ],
)
def test_bad_arguments_are_named(make, argument):
    with pytest.raises(ValueError, match=f"Received: {argument}="):
        make()


@pytest.mark.parametrize("coordinates", ["ball", "polar"])
def test_masks_reach_the_loss(coordinates, tmp_path):
    a, b = keras.Input((3,), dtype="int32"), keras.Input((3,), dtype="int32")
    table = L.PoincareEmbedding(9, 4, coordinates=coordinates, mask_zero=True)
    words = L.PoincareReparam(4, coordinates=coordinates)(
        keras.layers.Embedding(9, 5, mask_zero=True)(b)
    )
    model = keras.Model([a, b], L.PoincareDistance(coordinates=coordinates)([table(a), words]))
    model.compile(loss=lambda _, distances: distances)
    x = [np.array([[1, 0, 3]]), np.array([[4, 5, 0]])]
    assert model.evaluate(x, np.zeros((1, 3)), verbose=0) == pytest.approx(
        numpy(model(x))[0, 0], rel=1e-4
    )
    model.compile()
    np.testing.assert_array_equal(numpy(reloaded(model, tmp_path)(x)), numpy(model(x)))


@pytest.mark.parametrize("name", ["float32", "mixed_bfloat16"])
def test_a_subclassed_model_with_a_head_learns(name):
    class Classifier(keras.Model):
        def __init__(self):
            super().__init__()
            self.body, self.ball = keras.layers.Dense(8), L.PoincareReparam(2, coordinates="polar")
            self.head = L.PoincareClassifier(3, coordinates="polar")

        def call(self, x):
            return self.head(self.ball(self.body(x)))

    keras.utils.set_random_seed(0)
    y = np.arange(96) % 3
    x = (3 * np.eye(3)[y] + RNG.normal(0, 0.3, (96, 3))).astype("float32")
    with policy(name):
        model = Classifier()
    model.compile(
        kh.optimizers.LazyAdam(0.05),
        keras.losses.SparseCategoricalCrossentropy(from_logits=True),
        jit_compile=XLA,
    )
    model.fit(x, y, epochs=12, verbose=0)
    assert (model.predict(x, verbose=0).argmax(1) == y).all()
    assert abs(numpy(model.head.log_temperature) - np.log(0.5)) > 0.1


def test_normalize_is_defined_at_zero_and_in_half_precision():
    x = np.array([[0, 0], [300, 0], [6e4, 6e4]], "float16")
    np.testing.assert_allclose(
        numpy(L.SphereNormalize()(x)), [[1, 0], [1, 0], [0.5**0.5] * 2], rtol=1e-6
    )


@pytest.mark.parametrize("bad", [-1, 9])
@pytest.mark.parametrize("table", [L.PoincareEmbedding, L.SphereEmbedding])
def test_an_id_out_of_range_raises_or_under_xla_gives_nan(table, bad):
    model, ids = keras.Sequential([keras.Input((), dtype="int32"), table(9, 2)]), np.array([0, bad])
    with pytest.raises(ValueError, match=r"range \[0, 9\)"):
        model(ids)
    if TENSORFLOW:
        model.compile(jit_compile=False)
        with pytest.raises(Exception, match=r"not in \[0, 9\)"):
            model.predict_on_batch(ids)
    if XLA:
        model.compile(jit_compile=True)
        assert np.isnan(model.predict_on_batch(ids)).tolist() == [[False, False], [True, True]]


def test_the_gru_matches_a_plain_loop_and_ignores_padding():
    layer, mask = LayerNormGRU(4), np.array([[True, True, False]] * 6)
    out = numpy(layer(FEATURES, mask=ops.convert_to_tensor(mask)))
    kernels, cell = np.split(numpy(layer.kernel), 2, axis=1), layer.rnn.cell

    def norm(x):
        return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)

    for way, times in enumerate([(0, 1), (1, 0)]):
        h = np.zeros((6, 4))
        for t in times:
            rx, zx, nx = np.split(norm(FEATURES[:, t] @ kernels[way]), 3, axis=1)
            rh, zh, nh = np.split(0.5 * norm(h @ numpy(cell.kernels[way])), 3, axis=1)
            z = 1 / (1 + np.exp(2 - zx - zh))
            h = (1 - z) * h + z * np.tanh(nx + nh / (1 + np.exp(-rx - rh)))
        np.testing.assert_allclose(out[:, 4 * way : 4 * way + 4], h, atol=1e-4)


def mobius_add(u, v, c):
    uu, vv, uv = (np.sum(a * b, -1, keepdims=True) for a, b in ((u, u), (v, v), (u, v)))
    return ((1 + 2 * c * uv + c * vv) * u + (1 - c * uu) * v) / (1 + 2 * c * uv + c * c * uu * vv)


@pytest.mark.parametrize("coordinates", ["ball", "polar"])
def test_dense_is_the_mobius_product_and_sum(coordinates):
    ball, x, bias = kh.manifolds.PoincareBall(0.5), FEATURES / 5, np.array([0.3, -0.4])
    layer = L.PoincareDense(2, coordinates=coordinates, manifold=ball)
    inputs = ball.from_coordinates(x) if coordinates == "polar" else x
    layer(inputs)
    layer.bias.assign(bias)
    mapped, root = x @ numpy(layer.kernel), 0.5**0.5
    before, after = (np.linalg.norm(a, axis=-1, keepdims=True) for a in (x, mapped))
    product = np.tanh(after / before * np.arctanh(root * before)) * mapped / (root * after)
    expected = mobius_add(product, np.tanh(root * 0.5) * bias / (root * 0.5), 0.5)
    found = numpy(layer(inputs))
    found = ball.to_coordinates(found) if coordinates == "polar" else found
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_a_dense_activation_acts_in_the_tangent_space():
    plain, rectified = (numpy(L.PoincareDense(3, f, seed=0)(FEATURES / 5)) for f in (None, "relu"))
    expected = poincare.expmap0(poincare.logmap0(plain).clip(0))
    np.testing.assert_allclose(rectified, expected, atol=1e-5)


@pytest.mark.parametrize("weighted", [False, True])
def test_pooling_is_the_einstein_midpoint_of_the_unmasked(weighted):
    ball, ids = kh.manifolds.PoincareBall(2.0), np.array([[1, 2, 3], [4, 0, 5], [0, 0, 0]])
    points = RNG.uniform(-0.35, 0.35, (6, 3))
    weights = RNG.uniform(size=(3, 3)).astype("float32") if weighted else None
    table = L.PoincareEmbedding.from_vectors(points, manifold=ball, mask_zero=True)
    found = numpy(L.PoincarePooling(manifold=ball)(table(ids), weights=weights))

    def squares(x):
        return 2.0 * np.sum(x * x, -1, keepdims=True)

    klein = (2 * points / (1 + squares(points)))[ids]
    shares = ((ids > 0) * (weights if weighted else 1))[..., None] / np.sqrt(1 - squares(klein))
    mean = np.sum(shares * klein, 1) / (np.sum(shares, 1) + 1e-30)
    np.testing.assert_allclose(found, mean / (1 + np.sqrt(1 - squares(mean))), atol=1e-5)


def test_the_midpoint_of_deep_points_is_halfway():
    directions = np.array([[[1, 0], [1, 1e-5]]], "float32")
    points = directions, np.array([[14, 16]], "float32")
    midpoint = numpy(L.PoincarePooling("polar")(points))
    ends = [(directions[:, i].astype(float), points[1][:, i].astype(float)) for i in (0, 1)]
    for end in ends:
        half = poincare.polar_distance(*ends) / 2
        np.testing.assert_allclose(poincare.polar_distance(midpoint, end), half, rtol=1e-4)


@pytest.mark.parametrize("make", [lambda: L.PoincareDense(2, "relu"), L.PoincarePooling])
def test_awkward_points_give_finite_values_and_gradients(make):
    points = [[0, 0], [0.5, 0], [-0.5, 0], [1, 0], [0, 1e30]]
    x, layer = np.array([(a, b) for a in points for b in points], "float32"), make()
    layer(x)
    assert all(np.isfinite(found).all() for found in gradients(layer, x))


def test_layers_start_from_vectors_in_their_space():
    points = np.vstack([np.zeros(3), RNG.uniform(-1, 1, (4, 3))])
    vectors = kh.vectors.Vectors("abcde", points, kh.manifolds.PoincareBall(0.25))
    for plain in (False, True):
        table = L.PoincareEmbedding.from_vectors(vectors, reparameterize=not plain, trainable=plain)
        np.testing.assert_allclose(numpy(table(np.arange(5))), points, atol=1e-5)
        assert len(table.trainable_weights) == plain and table.manifold.curvature == 0.25
    logits = numpy(L.PoincareClassifier.from_vectors(vectors, initial_temperature=1)(points[1]))
    np.testing.assert_allclose(-logits, vectors.distance("b", vectors.keys), atol=1e-4)
    rows = numpy(L.SphereEmbedding.from_vectors(vectors)(np.arange(1, 5)))
    np.testing.assert_allclose(rows @ rows[0], vectors.similarity("b", list("bcde")), atol=1e-6)
    with pytest.raises(ValueError, match="unit ball"):
        L.PoincareEmbedding.from_vectors(points * 9)
    with pytest.raises(ValueError, match="the vectors' geometry"):
        L.PoincareClassifier.from_vectors(vectors, manifold=kh.manifolds.Sphere())


def test_vectors_keep_their_distances_in_a_given_ball_or_are_refused():
    ball = kh.manifolds.PoincareBall
    vectors = kh.vectors.Vectors("ab", [[0.0, 0.0], [0.5, 0.0]], ball(0.3))
    learnable = ball(0.3, learnable=True)
    head = L.PoincareClassifier.from_vectors(vectors, manifold=learnable, initial_temperature=1)
    distance = 2 * np.arctanh(0.5 * 0.3**0.5) / 0.3**0.5
    np.testing.assert_allclose(-numpy(head(np.zeros(2)))[1], distance, rtol=1e-4)
    for make in (L.PoincareClassifier.from_vectors, L.PoincareEmbedding.from_vectors):
        with pytest.raises(ValueError, match=r"the vectors' curvature, 0\.3"):
            make(vectors, manifold=ball())


def test_a_seed_fixes_the_classes_also_through_the_config():
    head = L.PoincareClassifier(3, seed=1)
    heads = head, L.PoincareClassifier.from_config(head.get_config()), type(head)(3, seed=2)
    first, copy, other = (numpy(layer(np.zeros(2))) for layer in heads)
    assert np.array_equal(first, copy) and not np.allclose(first, other)


@pytest.mark.parametrize(("table", "start"), [(L.PoincareEmbedding, 0.1), (L.SphereEmbedding, 0.5)])
def test_initializers_and_regularizers_apply_to_the_coordinates(table, start):
    layer = table(
        3,
        4,
        embeddings_initializer=keras.initializers.Constant(0.1),
        embeddings_regularizer=keras.regularizers.L2(2.0),
    )
    layer = table.from_config(layer.get_config())
    np.testing.assert_allclose(numpy(layer(np.arange(3))), start, rtol=1e-5)
    assert float(sum(layer.losses)) == pytest.approx(2 * 12 * start**2, rel=1e-5)
