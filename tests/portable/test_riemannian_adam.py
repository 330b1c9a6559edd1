import keras
import numpy as np
import pytest
from tensors import numpy, row_gradient, tensorflow_only

import keras_hyperbolic as kh

RNG = np.random.default_rng(0)
C, RATE = 0.5, 0.3


def add(u, v):
    uu, vv, uv = u @ u, v @ v, u @ v
    return ((1 + 2 * C * uv + C * vv) * u + (1 - C * uu) * v) / (1 + 2 * C * uv + C * C * uu * vv)


def conformal(x):
    return 2 / (1 - C * x @ x)


class Ball:
    """The ball as Ganea et al. (2018) state it, with tangent vectors in coordinates."""

    def gradient(x, g):
        return g / conformal(x) ** 2

    def squared(x, v):
        return conformal(x) ** 2 * v @ v

    def move(x, step, v):
        length = np.sqrt(C * step @ step)
        y = add(x, np.tanh(conformal(x) * length / 2) * step / length)
        turned = add(-add(y, -x), add(y, add(-x, 1e-3 * v))) / 1e-3
        return y, turned * conformal(x) / conformal(y)


class Sphere:
    def gradient(x, g):
        return g - (x @ g) * x

    def squared(x, v):
        return v @ v

    def move(x, step, v):
        y = (x + step) / np.linalg.norm(x + step)
        return y, v - (y @ v) * y


class Plain:
    def gradient(x, g):
        return g

    def squared(x, v):
        return v * v

    def move(x, step, v):
        return x + step, v


def adam(space, x, gradients, beta):
    m = v = 0
    for t, g in enumerate(gradients, 1):
        g = space.gradient(x, g)
        m, v = beta * m + (1 - beta) * g, 0.999 * v + 0.001 * space.squared(x, g)
        x, m = space.move(x, -RATE * m / (1 - beta**t) / np.sqrt(v / (1 - 0.999**t)), m)
    return x


@pytest.mark.parametrize("beta", [0.9, 0.0])
@pytest.mark.parametrize("sparse", [False, pytest.param(True, marks=tensorflow_only)])
def test_each_weight_takes_its_own_spaces_steps(sparse, beta):
    start = kh.geometry.sphere.normalize(RNG.normal(size=(2, 3))).astype("float32")
    ball = kh.constraints.InBall(kh.manifolds.PoincareBall(C))
    spaces = {Ball: ball, Sphere: kh.constraints.OnSphere(), Plain: None}
    weights = [keras.Variable(start) for _ in spaces]
    for weight, constraint in zip(weights, spaces.values(), strict=True):
        weight.constraint = constraint
    optimizer = kh.optimizers.RiemannianAdam(RATE, beta_1=beta)
    steps = RNG.normal(size=(4, 2, 3)).astype("float32")
    for rows in steps:  # Row 0 is used twice in each step, and row 1 never.
        optimizer.apply([row_gradient([0, 0], rows, 2, sparse)] * 3, weights)
    for space, weight in zip(spaces, weights, strict=True):
        expected = adam(space, start[0].astype(float), steps.sum(1), beta)
        np.testing.assert_allclose(numpy(weight)[0], expected, atol=1e-4, err_msg=space.__name__)
        np.testing.assert_array_equal(numpy(weight)[1], start[1])


def test_huge_steps_stay_inside_the_ball():
    table, optimizer = (
        kh.layers.PoincareEmbedding(4, 3, reparameterize=False),
        kh.optimizers.RiemannianAdam(50.0),
    )
    table.build()
    for gradient in RNG.normal(size=(5, 4, 3)).astype("float32"):
        optimizer.apply([keras.ops.array(1e9 * gradient)], table.weights)
    assert np.linalg.norm(numpy(table.embeddings), axis=1).max() < 1
