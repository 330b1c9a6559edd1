"""What holds on every manifold, and each one's distance against its textbook formula."""

import keras
import numpy as np
import pytest
from tensors import gradients, numpy, reloaded

import keras_hyperbolic as kh
from keras_hyperbolic.manifolds import Euclidean, PoincareBall, Sphere


def in_ball(c):
    def distance(u, v):
        gaps = (1 - c * np.sum(u * u, -1)) * (1 - c * np.sum(v * v, -1))
        return np.arccosh(1 + 2 * c * np.sum((u - v) ** 2, -1) / gaps) / np.sqrt(c)

    return distance


TEXTBOOK = {
    Euclidean(): lambda u, v: np.linalg.norm(u - v, axis=-1),
    Sphere(): lambda u, v: np.arccos(np.clip(np.sum(u * v, -1), -1, 1)),
    PoincareBall(): in_ball(1),
    PoincareBall(0.3): in_ball(0.3),
    PoincareBall(4.0, learnable=True): in_ball(4),
}
every_manifold = pytest.mark.parametrize("manifold", TEXTBOOK, ids=repr)


def features(manifold, count=30, seed=0):
    return np.random.default_rng(seed).normal(size=(count, 4 + manifold.extra_features))


def stored(manifold, count=30, seed=0):
    return manifold.to_stored(manifold.from_features(features(manifold, count, seed)))


def test_every_named_manifold_is_tested():
    assert {type(m).__name__ for m in TEXTBOOK} == set(kh.manifolds.__all__) - {"Manifold"}


@every_manifold
@pytest.mark.parametrize("exact", [True, False])
def test_distances_are_the_textbooks_in_every_form(manifold, exact):
    x, y = stored(manifold), stored(manifold, 20, seed=1)
    expected = TEXTBOOK[manifold](x[:, None], y[None])
    u, v = (manifold.from_features(f) for f in (features(manifold), features(manifold, 20, 1)))
    np.testing.assert_allclose(manifold.pairwise_distance(u, v, exact=exact), expected, 1e-6)
    np.testing.assert_allclose(manifold.pairwise_distance(x, y, exact=exact), expected, 1e-6)
    np.testing.assert_allclose(manifold.stored_distance(x[:20], y), expected.diagonal(), 1e-6)
    tensors = (keras.ops.convert_to_tensor(a, "float32") for a in (x, y))
    found = manifold.pairwise_distance(*tensors, exact=exact)
    np.testing.assert_allclose(numpy(found), expected, 2e-3)


@every_manifold
def test_the_distance_is_a_metric(manifold):
    points = manifold.from_features(features(manifold))
    d = manifold.pairwise_distance(points, points)
    assert not d.diagonal().any() and (d + np.eye(30) > 0).all()
    np.testing.assert_allclose(d, d.T)
    assert (d[:, None] <= d[:, :, None] + d[None] + 1e-9).all()


@every_manifold
def test_the_stored_form_is_valid_and_loses_nothing(manifold):
    x = stored(manifold)
    np.testing.assert_allclose(manifold.project(manifold.checked(x)), x)
    np.testing.assert_allclose(manifold.to_coordinates(manifold.from_coordinates(x)), x)
    assert np.isfinite(manifold.checked(manifold.project(1e6 * x))).all()


@every_manifold
@pytest.mark.parametrize("scale", [0, 1, 1e3])
def test_any_features_give_finite_values_and_gradients(manifold, scale):
    def total(f):
        points = manifold.from_features(f)
        return manifold.pairwise_distance(points, points)

    found = gradients(total, (scale * features(manifold, 4)).astype("float32"))
    assert all(np.isfinite(x).all() for x in found)


@every_manifold
def test_a_small_step_down_a_distance_covers_its_rate(manifold):
    """A distance has a Riemannian gradient of length 1."""
    x, y, h = stored(manifold), stored(manifold, seed=1), 1e-6
    distance = manifold.stored_distance
    slopes = [(distance(x + h * e, y) - distance(x - h * e, y)) / (2 * h) for e in np.eye(4)]
    moved = manifold.step(x, np.column_stack(slopes), 1e-4)
    np.testing.assert_allclose(distance(x, y) - distance(moved, y), 1e-4, 1e-2)


@every_manifold
def test_search_is_exact(manifold):
    x, queries = stored(manifold, 500), stored(manifold, seed=1)
    rows, distances = manifold.index(x).nearest(queries, 5)
    expected = TEXTBOOK[manifold](queries[:, None], x[None])
    np.testing.assert_array_equal(rows, expected.argsort()[:, :5])
    np.testing.assert_allclose(distances, np.sort(expected)[:, :5], 1e-6)


@pytest.mark.parametrize("manifold", [m for m in TEXTBOOK if m.name != "sphere"], ids=repr)
def test_features_at_a_radius_give_that_radius(manifold):
    radii = np.linspace(0.1, 5, 30)
    point = manifold.from_features(manifold.features_at(features(Euclidean()), radii))
    np.testing.assert_allclose(
        TEXTBOOK[manifold](manifold.to_stored(point), np.zeros(4)), radii, 1e-5
    )


@every_manifold
def test_layers_on_it_measure_its_distance_and_reload(manifold, tmp_path):
    ids, x = keras.Input((), dtype="int32"), keras.Input((3,))
    u = kh.layers.PoincareEmbedding(5, 2, manifold=manifold)(ids)
    v = kh.layers.PoincareReparam(2, manifold=manifold)(x)
    model = keras.Model([ids, x], [u, v, kh.layers.PoincareDistance(manifold=manifold)([u, v])])
    inputs = [np.arange(5), features(Euclidean(), 5)[:, :3]]
    copy = reloaded(model, tmp_path)
    u, v, d = numpy(copy(inputs))
    np.testing.assert_array_equal(d, numpy(model(inputs)[2]))
    np.testing.assert_allclose(d, TEXTBOOK[manifold](u.astype(float), v.astype(float)), 1e-3)
    assert len({id(layer.manifold) for layer in copy.layers if hasattr(layer, "manifold")}) == 1
