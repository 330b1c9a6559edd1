"""Flat space."""

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.geometry import euclidean
from keras_hyperbolic.geometry._arrays import dot, namespace, products
from keras_hyperbolic.manifolds.base import Manifold


class Euclidean(Manifold):
    """Flat space, whose points are plain vectors.

    Give it as the `manifold` of a model's layers to get that model's flat baseline.

    Example:

    >>> import numpy as np
    >>> float(Euclidean().distance(np.zeros(2), np.array([3.0, 4.0])))
    5.0
    """

    name = "euclidean"
    linear = True

    def distance(self, x: Tensor, y: Tensor) -> Tensor:
        return euclidean.distance(x, y)

    def pairwise_distance(self, x: Tensor, y: Tensor, *, exact: bool = True) -> Tensor:
        return euclidean.pairwise_distance(x, y, exact=exact)

    def project(self, x: Tensor) -> Tensor:
        return x

    def project_tangent(self, x: Tensor, v: Tensor) -> Tensor:
        return v

    def inner(self, x: Tensor, u: Tensor, v: Tensor) -> Tensor:
        return dot(u, v)

    def expmap(self, x: Tensor, v: Tensor) -> Tensor:
        return x + v

    def logmap(self, x: Tensor, y: Tensor) -> Tensor:
        return y - x

    def transport(self, x: Tensor, y: Tensor, v: Tensor) -> Tensor:
        return v

    def riemannian_gradient(self, x: Tensor, gradient: Tensor) -> Tensor:
        return gradient

    def origin(self, like: Tensor) -> Tensor:
        return namespace(like).zeros_like(like)

    def midpoint(self, points: Tensor, shares: Tensor) -> Tensor:
        return self.midpoints(points, shares[..., None, :])[..., 0, :]

    def midpoints(self, points: Tensor, shares: Tensor) -> Tensor:
        return products(shares, points, (-1, -2))

    def log_volume(self, v: Tensor) -> Tensor:
        return namespace(v).zeros_like(v[..., 0])

    def distance_to_planes(self, x: Tensor, normals: Tensor, offsets: Tensor) -> Tensor:
        return namespace(x, normals).matmul(x, normals) - offsets
