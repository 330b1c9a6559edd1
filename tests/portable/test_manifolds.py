"""What holds on every manifold, and each one's distance against its textbook formula."""

import json

import keras
import numpy as np
import pytest
from tensors import gradients, numpy, reloaded

import keras_hyperbolic as kh
from keras_hyperbolic.manifolds import Euclidean, Lorentz, PoincareBall, Product, Sphere
from keras_hyperbolic.manifolds.base import get_manifold
from keras_hyperbolic.manifolds.features import direction_size, features_at
from keras_hyperbolic.manifolds.learning import describe
from keras_hyperbolic.vectors import coordinates, search


def in_ball(c):
    def distance(u, v):
        gaps = (1 - c * np.sum(u * u, -1)) * (1 - c * np.sum(v * v, -1))
        return np.arccosh(1 + 2 * c * np.sum((u - v) ** 2, -1) / gaps) / np.sqrt(c)

    return distance


def on_hyperboloid(c):
    def distance(u, v):
        minkowski = np.sum(u[..., 1:] * v[..., 1:], -1) - u[..., 0] * v[..., 0]
        return np.arccosh(np.maximum(-c * minkowski, 1)) / np.sqrt(c)

    return distance


def angle(u, v):
    return np.arccos(np.clip(np.sum(u * v, -1), -1, 1))


def side_by_side(u, v):
    parts = [
        (in_ball(2), np.s_[..., :2]),
        (angle, np.s_[..., 2:5]),
        (on_hyperboloid(1), np.s_[..., 5:]),
    ]
    return np.sqrt(sum(distance(u[part], v[part]) ** 2 for distance, part in parts))


DIM = 8
TEXTBOOK = {
    Euclidean(): lambda u, v: np.linalg.norm(u - v, axis=-1),
    Sphere(): angle,
    PoincareBall(): in_ball(1),
    PoincareBall(4.0, learnable=True): in_ball(4),
    Lorentz(0.3): on_hyperboloid(0.3),
    Product([(PoincareBall(2.0, learnable=True), 2), (Sphere(), 3), (Lorentz(), 3)]): side_by_side,
}
every_manifold = pytest.mark.parametrize("manifold", TEXTBOOK, ids=lambda m: repr(m)[:28])


def features(manifold, count=30, seed=0):
    width = direction_size(manifold, DIM) + manifold.extra_features
    return np.random.default_rng(seed).normal(size=(count, width))


def stored(manifold, count=30, seed=0):
    return coordinates.widened(manifold, manifold.from_features(features(manifold, count, seed)))


def tangents(manifold, x, seed):
    """Vectors at `x`, of lengths from 0 to 2."""
    v = manifold.project_tangent(x, np.random.default_rng(seed).normal(size=x.shape))
    return v * (np.linspace(0, 2, len(x)) / np.sqrt(manifold.inner(x, v, v)))[:, None]


def single(*arrays):
    return [keras.ops.convert_to_tensor(x, "float32") for x in arrays]


def test_every_named_manifold_is_tested():
    assert {type(m).__name__ for m in TEXTBOOK} == set(kh.manifolds.__all__) - {"Manifold"}


@every_manifold
@pytest.mark.parametrize("exact", [True, False])
def test_distances_are_the_textbooks_in_every_form(manifold, exact):
    x, y = stored(manifold), stored(manifold, 20, seed=1)
    expected = TEXTBOOK[manifold](x[:, None], y[None])
    u, v = (manifold.from_features(f) for f in (features(manifold), features(manifold, 20, 1)))
    np.testing.assert_allclose(manifold.pairwise_distance(u, v, exact=exact), expected, 1e-6)
    for pair in [(x, y), (u, y), (x, v)]:
        np.testing.assert_allclose(manifold.pairwise_distance(*pair, exact=exact), expected, 1e-6)
    np.testing.assert_allclose(manifold.distance(x[:20], y), expected.diagonal(), 1e-6)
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
    np.testing.assert_allclose(manifold.project(coordinates.checked(manifold, x)), x)
    np.testing.assert_allclose(manifold.to_coordinates(manifold.from_coordinates(x)), x)
    assert np.isfinite(coordinates.checked(manifold, manifold.project(1e6 * x))).all()
    again = manifold.from_features(manifold.to_features(x))
    np.testing.assert_allclose(manifold.to_coordinates(again), x)
    copy = get_manifold(json.loads(json.dumps(describe(manifold))))
    np.testing.assert_allclose(copy.distance(x, x[0]), manifold.distance(x, x[0]))


@every_manifold
@pytest.mark.parametrize("scale", [0, 1, 1e3])
def test_any_features_give_finite_values_and_gradients(manifold, scale):
    def total(f):
        points = manifold.from_features(f)
        return manifold.pairwise_distance(points, points)

    found = gradients(total, (scale * features(manifold, 4)).astype("float32"))
    assert all(np.isfinite(x).all() for x in found)


@every_manifold
def test_expmap_and_logmap_invert_each_other_and_a_norm_is_the_distance_it_leads(manifold):
    x, y = stored(manifold), stored(manifold, seed=1)
    v = tangents(manifold, x, 2)
    end = manifold.expmap(x, v)
    np.testing.assert_allclose(manifold.project(end), end)
    np.testing.assert_allclose(TEXTBOOK[manifold](x, end), np.linspace(0, 2, 30), atol=1e-6)
    np.testing.assert_allclose(manifold.logmap(x, end), v, atol=1e-8)
    np.testing.assert_allclose(manifold.expmap(x, manifold.logmap(x, y)), y, atol=1e-8)
    np.testing.assert_allclose(numpy(manifold.expmap(*single(x, v))), end, 1e-3, 1e-4)
    np.testing.assert_allclose(manifold.from_tangent(manifold.to_tangent(x)), x, atol=1e-8)


@every_manifold
def test_transport_keeps_inner_products_and_a_geodesics_own_velocity(manifold):
    x, y = stored(manifold), stored(manifold, seed=1)
    u, v = tangents(manifold, x, 2), tangents(manifold, x, 3)
    carried = [manifold.transport(x, y, w) for w in (u, v)]
    np.testing.assert_allclose(manifold.project_tangent(y, carried[0]), carried[0], atol=1e-8)
    np.testing.assert_allclose(manifold.inner(y, *carried), manifold.inner(x, u, v), atol=1e-8)
    velocity = manifold.transport(x, y, manifold.logmap(x, y))
    np.testing.assert_allclose(velocity, -manifold.logmap(y, x), atol=1e-8)


@every_manifold
def test_transport_is_the_limit_of_schilds_ladder(manifold):
    x, y = stored(manifold, 3), stored(manifold, 3, seed=1)
    v = tangents(manifold, x, 2)
    here, rung = x, manifold.expmap(x, 1e-5 * v)
    for share in np.linspace(0, 1, 201)[1:]:
        there = manifold.expmap(x, share * manifold.logmap(x, y))
        middle = manifold.expmap(rung, manifold.logmap(rung, there) / 2)
        here, rung = there, manifold.expmap(here, 2 * manifold.logmap(here, middle))
    error = manifold.logmap(y, rung) / 1e-5 - manifold.transport(x, y, v)
    assert manifold.inner(y, error, error).max() < 1e-3


@every_manifold
@pytest.mark.parametrize("seed", [0, 1], ids=["equal points", "others"])
def test_every_operation_has_finite_gradients(manifold, seed):
    x = np.vstack([stored(manifold, 3), manifold.origin(stored(manifold, 1))])
    (y,) = single(x if seed == 0 else stored(manifold, 4, seed))

    def total(x):
        v = manifold.logmap(x, y)
        moved = manifold.expmap(x, v) + manifold.transport(x, y, v) + manifold.to_tangent(x)
        return moved + (manifold.inner(x, v, v) + manifold.distance(x, y))[:, None]

    assert all(np.isfinite(found).all() for found in gradients(total, x.astype("float32")))


@every_manifold
def test_the_riemannian_gradient_of_a_distance_points_away_with_length_one(manifold):
    x, y, h = stored(manifold), stored(manifold, seed=1), 1e-6
    distance = TEXTBOOK[manifold]
    slopes = [(distance(x + h * e, y) - distance(x - h * e, y)) / (2 * h) for e in np.eye(DIM)]
    found = manifold.riemannian_gradient(x, np.column_stack(slopes))
    np.testing.assert_allclose(found, -manifold.logmap(x, y) / distance(x, y)[:, None], atol=1e-4)


@pytest.mark.parametrize("kind", [PoincareBall, Lorentz])
@pytest.mark.parametrize("shape", [(5,), (5, 1)])
def test_each_point_may_have_a_curvature_of_its_own(kind, shape):
    curvatures = np.linspace(0.2, 3, 5)
    spaces = [kind(c) for c in curvatures.tolist()]
    x, y = (np.vstack([stored(space, 1, seed) for space in spaces]) for seed in (0, 1))
    for name in ("distance", "logmap"):
        expected = [getattr(space, name)(a, b) for space, a, b in zip(spaces, x, y, strict=True)]
        np.testing.assert_allclose(getattr(kind(curvatures.reshape(shape)), name)(x, y), expected)
    c = curvatures.reshape(shape).astype("float32")
    found, slopes = gradients(lambda c: kind(c).distance(*single(x, y)), c)
    wider = kind(curvatures + 1e-6).distance(x, y) - kind(curvatures).distance(x, y)
    np.testing.assert_allclose(found, kind(curvatures).distance(x, y), 1e-3)
    np.testing.assert_allclose(slopes.ravel(), wider / 1e-6, 1e-2)
    rows = [space.distance(a, y / 9) for space, a in zip(spaces, x, strict=True)]
    np.testing.assert_allclose(kind(curvatures.reshape(shape)).pairwise_distance(x, y / 9), rows)


@pytest.mark.parametrize("kind", [PoincareBall, Lorentz])
def test_one_curvature_may_be_a_tensor(kind):
    x, y = stored(kind(0.7), 3, 0), stored(kind(0.7), 600, 1)
    found, slope = gradients(lambda c: kind(c).pairwise_distance(*single(x, y)), np.float32(0.7))
    expected, wider = (kind(c).distance(x[:, None], y) for c in (0.7, 0.7 + 1e-6))
    np.testing.assert_allclose(found, expected, 1e-3)
    np.testing.assert_allclose(slope, (wider - expected).sum() / 1e-6, 1e-2)


def test_a_new_manifold_is_not_silently_flat():
    class Bare(kh.manifolds.Manifold):
        from_features, distance = Euclidean.from_features, Euclidean.distance

    x = np.ones(2)
    for name, count in {"project": 1, "expmap": 2, "logmap": 2, "transport": 3, "inner": 3}.items():
        with pytest.raises(NotImplementedError, match=f"Bare does not define `{name}`"):
            getattr(Bare(), name)(*[x] * count)


@every_manifold
def test_search_is_exact(manifold):
    x, queries = stored(manifold, 500), stored(manifold, seed=1)
    rows, distances = search.index_of(manifold, x).nearest(queries, 5)
    expected = TEXTBOOK[manifold](queries[:, None], x[None])
    np.testing.assert_array_equal(rows, expected.argsort()[:, :5])
    np.testing.assert_allclose(distances, np.sort(expected)[:, :5], 1e-6)


@pytest.mark.parametrize("manifold", [m for m in TEXTBOOK if m.hyperbolic or m.linear], ids=repr)
def test_features_at_a_radius_give_that_radius(manifold):
    radii, directions = (
        np.linspace(0.1, 5, 30),
        features(manifold)[:, : direction_size(manifold, DIM)],
    )
    x = manifold.to_coordinates(manifold.from_features(features_at(manifold, directions, radii)))
    np.testing.assert_allclose(TEXTBOOK[manifold](x, manifold.origin(x)), radii, 1e-5)
    np.testing.assert_allclose(manifold.radius(x), radii, 1e-5)


@every_manifold
def test_layers_on_it_measure_its_distance_and_reload(manifold, tmp_path):
    ids, x = keras.Input((), dtype="int32"), keras.Input((3,))
    u = kh.layers.ManifoldEmbedding(5, DIM, manifold=manifold)(ids)
    v = kh.layers.ManifoldProjection(DIM, manifold=manifold)(x)
    model = keras.Model([ids, x], [u, v, kh.layers.ManifoldDistance(manifold=manifold)([u, v])])
    inputs = [np.arange(5), features(Euclidean(), 5)[:, :3]]
    copy = reloaded(model, tmp_path)
    u, v, d = numpy(copy(inputs))
    np.testing.assert_array_equal(d, numpy(model(inputs)[2]))
    np.testing.assert_allclose(d, TEXTBOOK[manifold](u.astype(float), v.astype(float)), 1e-3)
    assert len({id(layer.manifold) for layer in copy.layers if hasattr(layer, "manifold")}) == 1
