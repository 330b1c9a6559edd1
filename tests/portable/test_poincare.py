import keras
import mpmath
import numpy as np
import pytest
from keras import ops
from tensors import float64_only, gradients, numpy

import keras_hyperbolic as kh
from keras_hyperbolic.geometry import poincare, sphere

mpmath.mp.dps = 80
ANGLES = np.geomspace(1e-4, np.pi, 9)


def points(count, dim=4, radius=5.0, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(count, dim))
    return (
        x
        / np.linalg.norm(x, axis=1, keepdims=True)
        * np.tanh(rng.uniform(0, radius, (count, 1)) / 2)
    )


def equation_one(u, v):
    """The paper's equation 1, in 80 digits."""
    u, v = ([mpmath.mpf(x) for x in point] for point in (u, v))
    apart = sum((a - b) ** 2 for a, b in zip(u, v, strict=True))
    return float(mpmath.acosh(1 + 2 * apart / ((1 - mpmath.fdot(u, u)) * (1 - mpmath.fdot(v, v)))))


def grid(radii):
    r1, r2, angle = (x.ravel() for x in np.meshgrid(radii, radii, ANGLES))
    a, b = (np.column_stack([np.cos(t), np.sin(t)]) for t in (0.3 + 0 * angle, 0.3 + angle))
    return a, r1, b, r2


@pytest.mark.parametrize(
    "convert", [np.asarray, pytest.param(ops.convert_to_tensor, marks=float64_only)]
)
def test_float64_ball_distance_matches_mpmath_to_radius_18(convert):
    a, r1, b, r2 = grid([1e-3, 1, 5, 12, 18])
    u, v = a * np.tanh(r1 / 2)[:, None], b * np.tanh(r2 / 2)[:, None]
    expected = [equation_one(x, y) for x, y in zip(u, v, strict=True)]
    np.testing.assert_allclose(
        numpy(poincare.distance(convert(u), convert(v))), expected, rtol=1e-6
    )


@pytest.mark.parametrize("xla", [False, True])
def test_float32_polar_distance_matches_mpmath_to_radius_30(xla):
    a, r1, b, r2 = (x.astype("float32") for x in grid([1e-2, 1, 10, 20, 30]))

    def exact(direction, radius):
        direction = [mpmath.mpf(float(x)) for x in direction]
        return [
            x / mpmath.norm(direction) * mpmath.tanh(mpmath.mpf(float(radius)) / 2)
            for x in direction
        ]

    expected = [
        equation_one(exact(*u), exact(*v))
        for u, v in zip(zip(a, r1, strict=True), zip(b, r2, strict=True), strict=True)
    ]
    inputs = [keras.Input(x.shape[1:]) for x in (a, r1, b, r2)]
    layer = keras.layers.Lambda(lambda x: poincare.polar_distance(x[:2], x[2:]), output_shape=())
    model = keras.Model(inputs, layer(inputs))
    model.compile(jit_compile=xla)
    np.testing.assert_allclose(model.predict_on_batch([a, r1, b, r2]), expected, rtol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_metric_axioms(seed):
    x, y, z = (points(500, radius=12, seed=3 * seed + i) for i in range(3))
    d = poincare.distance
    assert np.all(d(x, x) == 0) and np.all(d(x, y) > 0)
    np.testing.assert_array_equal(d(x, y), d(y, x))
    assert np.all(d(x, z) <= d(x, y) + d(y, z) + 1e-9)


def test_all_forms_of_the_distance_agree():
    u, v = points(5), points(7, seed=1)
    expected = [[equation_one(x, y) for y in v] for x in u]
    polar = poincare.to_polar(u), poincare.to_polar(v)
    np.testing.assert_allclose(poincare.pairwise_distance(u, v), expected)
    np.testing.assert_allclose(poincare.pairwise_polar_distance(*polar), expected)
    np.testing.assert_allclose(poincare.pairwise_polar_distance(*polar, exact=False), expected)
    x, y = map(poincare.to_hyperboloid, polar)
    np.testing.assert_allclose(np.arccosh((x * [1, -1, -1, -1, -1]) @ y.T), expected)


def test_conversions_invert_each_other():
    x = np.vstack([points(50), np.zeros(4)])
    np.testing.assert_allclose(poincare.radius(x), [equation_one(p, [0] * 4) for p in x])
    np.testing.assert_allclose(poincare.to_ball(poincare.to_polar(x)), x)
    np.testing.assert_allclose(poincare.expmap0(poincare.logmap0(x)), x)
    np.testing.assert_allclose(np.linalg.norm(poincare.logmap0(x), axis=1), poincare.radius(x) / 2)
    logits = np.linspace(-8, 8, 9)
    np.testing.assert_allclose(
        np.tanh(poincare.logit_to_radius(logits) / 2), 1 / (1 + np.exp(-logits))
    )
    np.testing.assert_allclose(
        poincare.radius_to_logit(poincare.logit_to_radius(logits)), logits, atol=1e-12
    )


def test_mobius_addition_is_the_textbook_formula_and_an_isometry():
    u, v, w = (points(100, radius=4, seed=i) for i in range(3))
    uv, uu, vv = (np.sum(a * b, 1, keepdims=True) for a, b in ((u, v), (u, u), (v, v)))
    textbook = ((1 + 2 * uv + vv) * u + (1 - uu) * v) / (1 + 2 * uv + uu * vv)
    np.testing.assert_allclose(poincare.mobius_add(u, v), textbook, atol=1e-12)
    moved = poincare.distance(poincare.mobius_add(u, v), poincare.mobius_add(u, w))
    np.testing.assert_allclose(moved, poincare.distance(v, w))


@pytest.mark.parametrize("value", [0.0, 1e-25, 0.3, 1.0, 1e30])
@pytest.mark.parametrize(
    "function",
    [
        lambda x: poincare.distance(x, x),
        lambda x: poincare.distance(x, x * 0 + 0.1),
        lambda x: poincare.mobius_add(x, -x),
        poincare.radius,
        poincare.project,
        poincare.expmap0,
        poincare.logmap0,
        sphere.normalize,
    ],
)
def test_values_and_gradients_are_finite(function, value):
    result, gradient = gradients(function, np.full((1, 3), value, "float32"))
    assert np.isfinite(result).all() and np.isfinite(gradient).all()


@pytest.mark.parametrize("function", [poincare.expmap0, poincare.logmap0])
def test_the_maps_have_the_identity_as_their_gradient_at_the_origin(function):
    np.testing.assert_array_equal(gradients(function, np.zeros(3, "float32"))[1], 1)


def test_a_point_outside_the_ball_counts_as_its_projection():
    outside, other = np.array([3.0, 4.0]), np.array([0.1, 0.2])
    inside = poincare.project(outside)
    np.testing.assert_allclose(inside, [0.6, 0.8])
    assert poincare.distance(outside, other) == pytest.approx(equation_one(inside, other), rel=1e-3)
    assert poincare.radius(outside) == pytest.approx(poincare.MAX_RADIUS, abs=0.01)


def test_nan_is_not_hidden():
    x = ops.array([np.nan, 0.0])
    assert np.isnan(numpy(poincare.distance(x, ops.zeros(2)))) and np.isnan(
        numpy(poincare.radius(x))
    )


def test_sphere_distance_is_the_angle():
    b = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
    np.testing.assert_allclose(sphere.distance(np.array([1.0, 0.0]), b), ANGLES)


@pytest.mark.parametrize(("coordinates", "reached"), [("ball", 2), ("polar", 4)])
def test_points_at_the_cap_are_told(coordinates, reached):
    features = np.float32([[0.6, 0.8, logit] for logit in (0, 12, 15, 30, 40)])
    points = kh.layers.PoincareReparam(coordinates=coordinates)(features)
    assert numpy(poincare.at_cap(points)).tolist() == [i >= reached for i in range(5)]
