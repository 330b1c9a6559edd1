"""Every optimizer on every manifold and kind of table."""

import itertools

import keras
import numpy as np
import pytest
from tensors import numpy

import keras_hyperbolic as kh

M, O = kh.manifolds, kh.optimizers  # noqa: E741
OPTIMIZERS = {
    "Adam": lambda: keras.optimizers.Adam(0.01),
    "LazyAdam": lambda: O.LazyAdam(0.01),
    "RiemannianAdam": lambda: O.RiemannianAdam(0.01),
    "RiemannianPoincareSGD": lambda: O.RiemannianPoincareSGD(0.02),
    "RiemannianSphereSGD": lambda: O.RiemannianSphereSGD(0.02),
}


def spaces():
    yield from (M.Euclidean(), M.Sphere())
    for learnable in (False, True):
        yield from (M.PoincareBall(2.0, learnable), M.Lorentz(0.5, learnable))
        yield M.Product([(M.PoincareBall(2.0, learnable), 2), (M.Lorentz(1.0, learnable), 3)])


def is_on(manifold, x):
    if isinstance(manifold, M.Product):
        return is_on(manifold.factors[0][0], x[:, :2]) and is_on(manifold.factors[1][0], x[:, 2:])
    squares = np.sum(x * x, axis=1)
    if isinstance(manifold, M.Lorentz):
        return np.allclose(2 * x[:, 0] ** 2 - squares, 1 / manifold.curvature, 1e-4)
    if isinstance(manifold, M.PoincareBall):
        return (squares * manifold.curvature < 1).all()
    return np.allclose(squares, 1, 1e-5) if isinstance(manifold, M.Sphere) else (squares > 0).all()


def test_every_optimizer_and_manifold_is_here():
    assert set(O.__all__) - {"FitDecay"} <= set(OPTIMIZERS)
    assert {type(space).__name__ for space in spaces()} == set(M.__all__) - {"Manifold"}


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_each_step_stays_on_the_manifold_and_lowers_a_loss(optimizer):
    ids, tables, distances = keras.Input((2,), dtype="int32"), [], []
    for reparameterize in (True, False):
        for space in spaces():
            table = kh.layers.ManifoldEmbedding(
                6, 5, 0.4, manifold=space, reparameterize=reparameterize, seed=1
            )
            points = table(ids)
            distances.append(
                kh.layers.ManifoldDistance(manifold=space)([points[:, 0], points[:, 1]])
            )
            tables.append(table)
    model = keras.Model(ids, keras.ops.stack(distances, axis=1))
    model.compile(OPTIMIZERS[optimizer](), lambda _, d: keras.ops.sum(d * d, 1), run_eagerly=True)
    pairs, losses = np.array([[0, 1], [2, 3], [0, 4]]), []
    for _ in range(3):
        losses.append(np.sum(numpy(model(pairs, training=True)) ** 2, axis=0))
        model.train_on_batch(pairs, np.zeros(3))
        for table in tables:
            assert is_on(table.manifold, numpy(table(np.arange(6), training=True))), table.manifold
    for before, after in itertools.pairwise(losses):
        assert (after < before).all()
    learned = [t.manifold for t in tables if t.manifold.learnable and t.manifold.hyperbolic]
    assert all(space.curvature != space.get_config()["curvature"] for space in learned)


@pytest.mark.parametrize("optimizer", [O.RiemannianPoincareSGD, O.RiemannianSphereSGD])
def test_sgd_on_another_manifold_takes_that_ones_step(optimizer):
    x, g = np.array([[0.6, 0.8]], "float32"), np.array([[1.0, -2.0]], "float32")
    expected = {M.Euclidean(): x - 0.1 * g}
    if optimizer is O.RiemannianPoincareSGD:
        moved = x - 0.1 * (g - (x @ g.T) * x)
        expected[M.Sphere()] = moved / np.linalg.norm(moved)
    for space, point in expected.items():
        table = kh.layers.PoincareEmbedding.from_vectors(x, manifold=space, reparameterize=False)
        optimizer(0.1).apply([keras.ops.array(g)], table.weights)
        np.testing.assert_allclose(numpy(table.embeddings), point, 1e-6)
