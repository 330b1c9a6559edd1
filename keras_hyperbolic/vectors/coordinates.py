"""Points as float64 coordinates, which is how they are queried, stored and exchanged."""

import numpy as np
from numpy.typing import ArrayLike

from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Point, Tensor
from keras_hyperbolic.geometry import poincare, sphere
from keras_hyperbolic.geometry._arrays import namespace
from keras_hyperbolic.manifolds import Manifold, PoincareBall, Product
from keras_hyperbolic.manifolds.hyperbolic import Hyperbolic
from keras_hyperbolic.manifolds.learning import describe


def checked(manifold: Manifold, vectors: ArrayLike) -> np.ndarray:
    """`vectors` as a matrix of points. A row of zeros may stand for one that is unknown."""
    matrix = np.asarray(vectors, float)
    if matrix.ndim != 2 or not matrix.shape[1]:
        raise checks.invalid("vectors", "a shape of [rows, dimension]", matrix.shape)
    if not (finite := np.isfinite(matrix).all(axis=1)).all():
        raise ValueError(f"Expected finite vectors, but row {np.argmin(finite)} is not.")
    if (outside := manifold.outside(matrix) & matrix.any(axis=1)).any():
        space = "the unit ball" if describe(manifold) == describe(PoincareBall()) else manifold
        raise ValueError(f"Expected points in {space}, but row {np.argmax(outside)} is not.")
    return matrix


def imported(manifold: Manifold, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Another tool's rounded vectors as points, and which of the rows hold one."""
    # Float32 may have rounded a point onto the ball's edge. One well beyond it is refused.
    checked(manifold, vectors * (1 - 1e-6))
    points: Tensor = np.asarray(manifold.project(vectors))
    known = vectors.any(axis=1) | ~points.any(axis=1)
    return points * known[:, None], known


def widened(manifold: Manifold, point: Point) -> Tensor:
    """The coordinates of a layer's output that was cast up to float64, valid to that precision."""
    if poincare.is_polar(point):
        return manifold.to_coordinates((sphere.normalize(point[0]), point[1]))
    if isinstance(manifold, Product | Hyperbolic):
        return manifold.project(point)
    return manifold.from_coordinates(point)


def distance(manifold: Manifold, x: Tensor, y: Tensor) -> Tensor:
    """The distance between stored points. On the sphere, any vector stands for its direction."""
    found = manifold.distance(manifold.from_coordinates(x), manifold.from_coordinates(y))
    # A user's own space may answer arrays with a tensor.
    return np.asarray(found, float)[()] if namespace(x, y) is np else found


def radius(manifold: Manifold, x: np.ndarray) -> Tensor:
    return np.asarray(manifold.radius(manifold.from_coordinates(x)), float)[()]


def in_unit_ball(manifold: Manifold, x: Tensor) -> Tensor:
    """Points in the Poincaré ball of curvature -1, where radius tells general from specific."""
    if not isinstance(manifold, Hyperbolic):
        raise checks.invalid("geometry", "a hyperbolic one, such as 'poincare'", manifold.name)
    return manifold.to_unit_ball(x)


def lost_in_float32(manifold: Manifold, x: np.ndarray) -> int:
    """How many points are too deep for float32 coordinates, which would change their radius."""
    if not manifold.extra_features:  # Only a hyperbolic space, or a product with one, has depth.
        return 0
    kept, exact = radius(manifold, x.astype(np.float32)), radius(manifold, x)
    return int(np.count_nonzero(np.abs(kept - exact) > 0.1 + 1e-6 * exact))
