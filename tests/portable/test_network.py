"""The layers of a whole network, against the textbook's formulas and Keras's own layers."""

import keras
import numpy as np
import pytest
from scipy import special, stats
from spaces import BareTorus, Torus
from tensors import TENSORFLOW, XLA, gradients, numpy

import keras_hyperbolic as kh

L, M, RNG = kh.layers, kh.manifolds, np.random.default_rng(0)
C = 0.7
BALL = M.PoincareBall(C)
FLAT = pytest.mark.parametrize("space", [M.Euclidean(), M.PoincareBall(1e-8)], ids=repr)
SPACES = [M.Euclidean(), M.Sphere(), M.PoincareBall(C, learnable=True), M.Lorentz(2.0)]
SPACES += [M.Product([(M.Lorentz(), 3), (M.Sphere(), 3)]), Torus()]


def draw(*shape, size=0.3):
    return (size * RNG.normal(size=shape)).astype("float32")


def length(x):
    return np.linalg.norm(x, axis=-1, keepdims=True)


# The ball as Ganea et al. write it, in float64.
def exp0(v):
    return np.tanh(C**0.5 * length(v)) * v / (C**0.5 * length(v) + 1e-30)


def log0(x):
    return np.arctanh(C**0.5 * length(x)) * x / (C**0.5 * length(x) + 1e-30)


def plus(x, y):
    xy, xx, yy = (
        np.sum(a * b, -1, keepdims=True, dtype=float) for a, b in ((x, y), (x, x), (y, y))
    )
    return ((1 + 2 * C * xy + C * yy) * x + (1 - C * xx) * y) / (1 + 2 * C * xy + C**2 * xx * yy)


def distance(x, y):
    return 2 * length(log0(plus(-x, y)))[..., 0]


def einstein(x, shares):
    klein = 2 * x / (1 + C * length(x) ** 2)
    weights = shares[..., None] / np.sqrt(1 - C * length(klein) ** 2)
    mean = np.sum(weights * klein, -2) / np.sum(weights, -2)
    return mean / (1 + np.sqrt(1 - C * length(mean) ** 2))


def close(found, expected, tolerance=2e-5):
    np.testing.assert_allclose(numpy(found), numpy(expected), atol=tolerance)


def shaken(layer, *inputs):
    layer(*inputs)
    layer.set_weights([w + draw(*w.shape, size=0.2) for w in layer.get_weights()])
    return layer.get_weights()


def test_the_maps_and_the_sum_are_the_textbooks():
    v, w = draw(2, 5, 3), draw(5, 3)
    close(L.ExpMap(manifold=BALL)(v), exp0(v))
    close(L.LogMap(manifold=BALL)(exp0(v)), v)
    close(L.InTangentSpace(keras.layers.ReLU(), manifold=BALL)(exp0(v)), exp0(np.maximum(v, 0)))
    close(L.ManifoldAdd(manifold=BALL)([exp0(v), exp0(w)]), plus(exp0(v), exp0(w)))


@FLAT
def test_in_flat_space_the_maps_and_the_sum_are_keras_own(space):
    images, convolution = draw(2, 5, 5, 3), keras.layers.Conv2D(4, 3)
    close(L.LogMap(manifold=space)(L.ExpMap(manifold=space)(images)), images)
    close(L.InTangentSpace(convolution, manifold=space)(images), convolution(images))
    close(L.ManifoldAdd(manifold=space)([images, images[:1], images]), 2 * images + images[:1])


def test_the_inner_layer_gets_the_mask_and_training():
    ids, table = np.array([[1, 2, 0]]), L.PoincareEmbedding(3, 4, mask_zero=True)
    pool = L.InTangentSpace(keras.layers.GlobalAveragePooling1D())
    close(pool(table(ids)), pool(table(ids[:, :2])))
    drop, x = L.InTangentSpace(keras.layers.Dropout(0.5, seed=0)), exp0(draw(9, 4)) / 2
    assert not (numpy(drop(x)) == 0).any() and (numpy(drop(x, training=True)) == 0).any()


def test_batch_normalization_is_the_textbooks_and_its_averages_follow():
    layer, x = (
        L.ManifoldBatchNormalization(manifold=BALL),
        plus(exp0(draw(3) * 4), exp0(draw(40, 3))),
    )
    layer.build(x.shape)
    layer.gamma.assign(0.8), layer.beta.assign(beta := draw(3))
    mean = einstein(x, np.ones(40))
    spread = np.sqrt(np.mean(distance(mean, x) ** 2) + 1e-3)
    expected = plus(exp0(beta), exp0(log0(plus(-mean, x)) * 0.8 / spread))
    close(layer(x.reshape(8, 5, 3), training=True), expected.reshape(8, 5, 3))
    close(layer(x[:3]), expected[:3])
    # Masked points, a batch of one and a frozen layer change no average.
    padded, mask = np.r_[x, exp0(draw(9, 3))], np.arange(49) < 40
    close(layer(padded, mask=keras.ops.array(mask), training=True)[:40], expected)
    close(layer(padded[-1:], training=True), exp0(beta)[None], 1e-4)
    layer.trainable = False
    close(layer(padded, training=True)[:40], expected)
    layer.trainable = True
    layer(np.array([x[0], x[0]]), training=True)
    close(exp0(numpy(layer.moving_mean)), plus(mean, exp0(log0(plus(-mean, x[0])) / 3)))


@FLAT
def test_in_flat_space_batch_normalization_of_one_axis_is_keras_own(space):
    x, unit = 1 + draw(30, 1), 2 if space.hyperbolic else 1  # A spread is a distance.
    expected = numpy(keras.layers.BatchNormalization()(unit * x, training=True)) / unit
    close(L.ManifoldBatchNormalization(manifold=space)(x, training=True), expected)


def test_attention_is_the_textbooks():
    layer, x, y = L.ManifoldAttention(2, 3, manifold=BALL), exp0(draw(4, 5)), exp0(draw(6, 5))
    wq, bq, wk, bk, wv, bv, wo, bo = shaken(layer, x, y)
    out = bo
    for h in range(2):
        q, k, v = (
            exp0((log0(s) @ w[:, h] + b[h]) / 2)
            for s, w, b in ((x, wq, bq), (y, wk, bk), (y, wv, bv))
        )
        scores = (distance(0 * k, k) ** 2 - distance(q[:, None], k) ** 2) / (2 * 3**0.5)
        out = out + 2 * log0(einstein(v, special.softmax(scores, axis=-1))) @ wo[h]
    close(layer(x, y), exp0(out))


@FLAT
def test_in_flat_space_attention_is_keras_own(space):
    layer, twin = L.ManifoldAttention(2, 3, manifold=space), keras.layers.MultiHeadAttention(2, 3)
    x, y, allowed = draw(2, 4, 5, size=1), draw(2, 6, 7, size=1), RNG.random((2, 4, 6)) < 0.7
    allowed[..., 0] = True
    twin(x, y)
    twin.set_weights(shaken(layer, x, y))
    for options in {}, {"attention_mask": allowed}, {"use_causal_mask": True}:
        close(layer(x, y, **options), twin(x, y, **options), 2e-4)


@pytest.mark.parametrize("space", SPACES, ids=lambda space: space.name)
def test_attention_leaves_out_padding_even_a_whole_row(space):
    table = L.ManifoldEmbedding(5, 6, manifold=space, mask_zero=True)
    layer, ids = L.ManifoldAttention(2, 3, manifold=space), np.array([[1, 2, 0, 0], [0, 0, 0, 0]])
    close(layer(table(ids))[0, :2], layer(table(ids[:1, :2]))[0])
    close(layer(table(ids + 1), table(ids))[0], layer(table(ids[:1] + 1), table(ids[:1, :2]))[0])
    none = keras.ops.zeros((2, 4, 4), "bool")
    found = gradients(lambda x: layer(x, attention_mask=none), numpy(table(ids)))
    assert np.isfinite(found[0]).all() and not found[1].any()


EDGES = np.array([[[0, 1], [2, 1], [2, 1], [1, 0], [3, 3], [-1, -1]], [[3, 0], *[[-1, -1]] * 5]])
SENDERS = [[[1], [0, 2, 2], [], []], [[3], [], [], []]]


def test_graph_convolution_is_the_textbooks():
    layer, x = L.GraphConvolution(3, "relu", manifold=BALL), exp0(draw(2, 4, 5))
    kernel, bias = shaken(layer, [x, EDGES])
    for found, h, graph in zip(
        numpy(layer([x, EDGES])), plus(exp0(log0(x) @ kernel), exp0(bias)), SENDERS, strict=True
    ):
        steps = [log0(plus(-h[i], h[[i, *others]])).mean(0) for i, others in enumerate(graph)]
        close(found, exp0(np.maximum(log0(plus(h, exp0(np.array(steps)))), 0)))
    close(layer([x, EDGES[0]])[1], layer([x[1], EDGES[0]]))
    masked = layer([x, EDGES], mask=[keras.ops.array([[True, True, False, True]] * 2), None])
    close(masked, layer([x, np.where(EDGES == 2, -1, EDGES)]))
    with pytest.raises(ValueError, match="the graph's nodes"):
        layer([x, EDGES + 1])


@FLAT
def test_in_flat_space_graph_convolution_is_the_mean_of_a_dense_layer(space):
    layer, twin, x = L.GraphConvolution(3, manifold=space), keras.layers.Dense(3), draw(4, 5)
    twin(x)
    twin.set_weights(shaken(layer, [x, EDGES[0]]))
    expected = [numpy(twin(x))[[i, *others]].mean(0) for i, others in enumerate(SENDERS[0])]
    close(layer([x, EDGES[0]]), np.array(expected))


def test_polar_pairs_give_what_coordinates_do_and_stay_pairs():
    x = keras.ops.convert_to_tensor(exp0(draw(2, 4, 5)), "float32")
    calls = {
        L.InTangentSpace(keras.layers.Dense(2), manifold=BALL): lambda x: x,
        L.ManifoldAdd(manifold=BALL): lambda x: [x, x],
        L.ManifoldBatchNormalization(manifold=BALL): lambda x: x,
        L.ManifoldAttention(2, 3, manifold=BALL): lambda x: x,
        L.GraphConvolution(3, "tanh", manifold=BALL): lambda x: [x, keras.ops.array(EDGES)],
    }
    for layer, arguments in calls.items():
        pair = layer(arguments(BALL.from_coordinates(x)), training=True)
        assert isinstance(pair, tuple)
        close(BALL.to_coordinates(pair), layer(arguments(x), training=True))
    deep = L.ExpMap("polar")(np.float32([[12, 0]]))
    close(
        L.LogMap()(L.ManifoldAdd()([deep, L.ExpMap()(np.float32([[2, 0]]))])),
        [np.float32([14, 0])],
        1e-3,
    )


def grid(space):
    """Points all over a surface, with the area that each stands for."""
    sphere = isinstance(space, M.Sphere)
    edges = np.linspace(0, np.pi if sphere else 7, 401)
    r, turn = np.meshgrid((edges[1:] + edges[:-1]) / 2, np.arange(120) * np.pi / 60)
    root = space.curvature**0.5 if space.hyperbolic else 1
    circle = np.sin(r) if sphere else np.sinh(root * r) / root if space.hyperbolic else r
    v = np.stack([r * np.cos(turn), r * np.sin(turn)], -1).reshape(-1, 2)
    v = v / 2 if isinstance(space, M.PoincareBall) else v
    v = np.c_[0 * v[:, 0], v] if sphere or space.extra_coordinates else v
    return space.from_tangent(v).astype("float32"), (circle * edges[1] * np.pi / 60).ravel()


@pytest.mark.parametrize(
    ("space", "scales"),
    [
        (M.Euclidean(), [0.4, 0.9]),
        (BALL, [0.4, 0.9]),
        (M.Lorentz(2.0), [0.4, 0.9]),
        (M.Sphere(), [0.3]),
        (M.Sphere(), [2.0]),
    ],
    ids=repr,
)
def test_densities_add_up_to_one_and_samples_and_the_divergence_follow_them(space, scales):
    layer, (points, areas) = L.ManifoldSampling(manifold=space, seed=0), grid(space)
    mean, log_scale = points[7 * 400 + 70][None], np.log(np.float32([scales]))
    own, prior = numpy([layer.log_prob(points, mean, log_scale), layer.log_prior(points)])
    assert [areas @ np.exp(own), areas @ np.exp(prior)] == pytest.approx([1, 1], abs=1e-3)
    batch, masses = [np.repeat(x, 40_000, 0) for x in (mean, log_scale)], areas * np.exp(own)
    samples = numpy(layer(batch, training=True))
    (kl,) = layer.losses
    assert float(numpy(kl)) == pytest.approx(masses @ (own - prior), abs=3e-3)
    for centre in (mean, points[:1], points[30 * 400 + 90][None]):
        expected = masses @ space.distance(centre, points) ** 2
        assert np.mean(space.distance(centre, samples) ** 2) == pytest.approx(expected, rel=0.015)
    close(layer(batch)[:1], mean)


@FLAT
def test_in_flat_space_sampling_is_the_usual_one(space):
    mean, log_scale, unit = draw(5, 3), draw(5, 3), 2 if space.hyperbolic else 1
    layer = L.ManifoldSampling(0.5, manifold=space, seed=0)
    samples = numpy(layer([mean / unit, log_scale], training=True)) * unit
    expected = np.sum(mean**2 + np.exp(2 * log_scale) - 1 - 2 * log_scale, axis=1).mean() / 2
    close(layer.losses[0], 0.5 * expected)
    normal = stats.norm(mean, np.exp(log_scale)).logpdf(samples).sum(1)
    close(layer.log_prob(samples / unit, mean / unit, log_scale), normal, 1e-4)


@pytest.mark.parametrize(("dim", "scale"), [(2, 3.0), (64, 0.1)])
def test_the_spheres_samples_have_the_gradient_of_their_distribution(dim, scale):
    layer, mean = L.ManifoldSampling(manifold="sphere", seed=0), np.eye(1, dim).repeat(20_000, 0)
    log_scale = np.full((20_000, 1), np.log(scale), "float32")
    cosines, slopes = gradients(lambda s: layer([mean, s], training=True)[:, 0], log_scale)
    power, half = 2 / scale**2, (dim - 1) / 2
    beta = stats.beta(half + power, half)
    assert stats.kstest((1 + cosines) / 2, beta.cdf).statistic < 0.012
    assert slopes.mean() == pytest.approx(-4 * power * half / (power + 2 * half) ** 2, rel=0.03)
    entropy = (half + power) * special.digamma(half + power)
    expected = power * (entropy / (half + power) - special.digamma(2 * half + power))
    expected += special.betaln(half, half) - special.betaln(half + power, half)
    layer([mean, log_scale])  # JAX's gradient has left a tracer among the losses.
    assert float(numpy(layer.losses[0])) == pytest.approx(expected, rel=1e-3, abs=1e-5)


def test_a_product_samples_its_factors_apart_and_a_sphere_takes_one_scale():
    space = M.Product([(M.Euclidean(), 2), (M.Sphere(), 3)])
    mean, log_scale = space.from_tangent(draw(4, 5)), draw(4, 1)
    whole, *parts = (L.ManifoldSampling(manifold=m) for m in (space, "euclidean", "sphere"))
    for layer, x in zip((whole, *parts), (mean, *space.split(mean)), strict=True):
        layer([x, log_scale])
    close(whole.losses[0], parts[0].losses[0] + parts[1].losses[0])
    with pytest.raises(ValueError, match="A sphere takes one scale"):
        whole([mean, draw(4, 5)])


def test_a_space_that_lacks_an_operation_is_told_which():
    x = draw(2, 4, 2)
    with pytest.raises(NotImplementedError, match="BareTorus does not define `origin`"):
        L.ManifoldAttention(1, 2, manifold=BareTorus())(x)
    with pytest.raises(NotImplementedError, match="Torus does not define `log_volume`"):
        L.ManifoldSampling(manifold=Torus())([x, x])


@pytest.mark.skipif(XLA, reason="Tracing this many layers takes a minute for each space")
@pytest.mark.parametrize("space", SPACES, ids=lambda space: space.name)
def test_twelve_blocks_train_in_float32(space):
    keras.utils.set_random_seed(0)
    x, features = draw(64, 6, size=1), keras.Input((6,))
    h = L.ExpMap(manifold=space)(features / 2)
    for _ in range(12):
        branch = L.PoincareDense(6, "relu", manifold=space)(h)
        h = L.ManifoldBatchNormalization(manifold=space)(L.ManifoldAdd(manifold=space)([h, branch]))
    model = keras.Model(features, keras.layers.Dense(1)(L.LogMap(manifold=space)(h)))
    model.compile(keras.optimizers.Adam(0.003), "mse")
    losses = [model.train_on_batch(x, x[:, 1:2] / 3) for _ in range(6)]
    assert all(np.isfinite(w).all() for w in model.get_weights())
    assert losses[-1] < 0.9 * losses[0]


def whole_network(space):
    """Every layer of a network's middle, over a padded text whose words are linked."""
    ids, edges = keras.Input((None,), dtype="int32"), keras.Input((None, 2), dtype="int32")
    x = L.ExpMap(manifold=space)(keras.layers.Embedding(5, 4, mask_zero=True)(ids))
    x = L.ManifoldAdd(manifold=space)([x, L.ManifoldAttention(2, 2, manifold=space)(x)])
    x = L.InTangentSpace(keras.layers.Dropout(0.05), manifold=space)(x)
    x = L.GraphConvolution(4, manifold=space)([x, edges])
    x = L.ManifoldBatchNormalization(0.5, manifold=space)(L.PoincarePooling(manifold=space)(x))
    x = L.ManifoldSampling(0.01, manifold=space)([x, keras.ops.zeros_like(x) - 3])
    return keras.Model([ids, edges], keras.layers.Dense(1)(L.LogMap(manifold=space)(x)))


def test_a_whole_network_learns_under_xla_with_its_curvature_and_exports(tmp_path):
    keras.utils.set_random_seed(0)
    model = whole_network(space := M.PoincareBall(learnable=True))
    x, y = (
        [np.int32([[1, 2, 0, 0], [3, 4, 1, 2]] * 4), np.tile(EDGES, (4, 1, 1))],
        np.tile([1.0, -1], 4),
    )
    model.compile(keras.optimizers.Adam(0.03), "mse", jit_compile=XLA)
    losses = [model.train_on_batch(x, y) for _ in range(40)]
    assert losses[-1] < losses[0] / 2 and space.curvature != 1
    close(model(x)[:, 0], y, 0.3)
    if TENSORFLOW:
        import tensorflow as tf

        model.export(tmp_path, verbose=False)
        loaded = tf.saved_model.load(tmp_path)
        served = loaded.serve([x[0][:2, :], x[1][:2].astype("int32")])
        close(served, numpy(model(x))[:2], 1e-4)
