"""All-pairs distances by a matrix product, against the differences taken in float64."""

import keras
import numpy as np
import pytest
from tensors import gradients, numpy

from keras_hyperbolic.geometry import poincare, sphere
from keras_hyperbolic.manifolds import Euclidean, PoincareBall, Sphere
from keras_hyperbolic.manifolds.base import map_point

RNG = np.random.default_rng(0)


def near_points(radius, dim=16):
    """Polar float32 points at `radius`, between 0.001 and 3 from the first."""
    apart = np.geomspace(1e-3, 3, 40)[:, None]
    noise = sphere.normalize(RNG.normal(size=(40, dim))) * apart / np.sinh(radius)
    directions = sphere.normalize(sphere.normalize(RNG.normal(size=dim)) + noise)
    return directions.astype("float32"), (radius + apart[:, 0] / 3).astype("float32")


@pytest.mark.parametrize(
    ("form", "radius", "tolerance"),
    [("ball", 1, 1e-5), ("ball", 7, 1e-3), ("polar", 7, 5e-5), ("polar", 12, 0.04)],
)
def test_near_points_are_right_at_any_depth(form, radius, tolerance):
    points = near_points(radius) if form == "polar" else poincare.to_ball(near_points(radius))
    doubles, tensors = (map_point(f, points) for f in (np.float64, keras.ops.convert_to_tensor))
    found = numpy(PoincareBall().pairwise_distance(tensors, tensors))
    expected = PoincareBall().pairwise_distance(doubles, doubles)
    np.testing.assert_allclose(found, expected, atol=tolerance)
    assert not found.diagonal().any()


def test_the_deepest_points_of_one_direction_differ_by_their_radii():
    radii = np.tile(np.array([0, 20, 30, 30.01, 32], "float32"), 8)
    points = map_point(keras.ops.array, (np.tile(near_points(1)[0][0], (40, 1)), radii))
    found = numpy(PoincareBall().pairwise_distance(points, points))
    np.testing.assert_allclose(found, np.abs(radii[:, None] - radii), atol=1e-5)


@pytest.mark.parametrize("working_form", [False, True])
@pytest.mark.parametrize("manifold", [PoincareBall(0.5), Sphere(), Euclidean()], ids=repr)
def test_values_and_gradients_are_those_of_the_differences(manifold, working_form):
    features, weights = (RNG.normal(size=s).astype("float32") for s in [(2, 20, 41), (2, 20, 18)])

    def weighted(measure):
        def total(x):
            u, v = manifold.from_features(x), manifold.from_features(x[0, :18] + 1)  # Broadcast.
            if not working_form:
                u, v = manifold.to_coordinates(u), manifold.to_coordinates(v)
            return measure(u, v) * keras.ops.array(weights)

        return gradients(total, features)

    def differences(u, v):
        rows, columns = map_point(lambda x: x[:, :, None], u), map_point(lambda x: x[None], v)
        return manifold.distance(rows, columns)

    wide, exact = weighted(manifold.pairwise_distance), weighted(differences)
    for found, expected in zip(wide, exact, strict=True):
        np.testing.assert_allclose(found, expected, atol=3e-4)


@pytest.mark.parametrize("dim", [2, 10, 128, 768])
def test_equal_points_are_zero_apart(dim):
    x = keras.ops.array(
        sphere.normalize(np.random.default_rng(dim).normal(size=(3000, dim))), "float32"
    )
    found = numpy(Sphere().pairwise_distance(x, x)).diagonal()
    assert np.mean(found == 0) > 0.998 and found.max() < 2e-6
