"""The unit sphere."""

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.geometry._arrays import dot, first_axis, namespace, products, safe_sqrt
from keras_hyperbolic.manifolds.base import Manifold


class Sphere(Manifold):
    """The sphere of unit vectors, whose distance is the angle between them.

    Its origin, for `radius`, `to_tangent` and `from_tangent`, is the first axis.

    Example:

    >>> import numpy as np
    >>> Sphere().expmap(np.array([1.0, 0.0]), np.array([0.0, np.pi / 2])).round(6).tolist()
    [0.0, 1.0]
    """

    name = "sphere"

    def distance(self, x: Tensor, y: Tensor) -> Tensor:
        return sphere.distance(x, y)

    def pairwise_distance(self, x: Tensor, y: Tensor, *, exact: bool = True) -> Tensor:
        return sphere.pairwise_distance(x, y, exact=exact)

    def project(self, x: Tensor) -> Tensor:
        return sphere.normalize(x)

    def project_tangent(self, x: Tensor, v: Tensor) -> Tensor:
        return sphere.tangent(x, v)

    def inner(self, x: Tensor, u: Tensor, v: Tensor) -> Tensor:
        return dot(u, v)

    def expmap(self, x: Tensor, v: Tensor) -> Tensor:
        return sphere.expmap(x, v)

    def logmap(self, x: Tensor, y: Tensor) -> Tensor:
        return sphere.logmap(x, y)

    def transport(self, x: Tensor, y: Tensor, v: Tensor) -> Tensor:
        return sphere.transport(x, y, v)

    def riemannian_gradient(self, x: Tensor, gradient: Tensor) -> Tensor:
        return sphere.tangent(x, gradient)

    def retract_transport(self, x: Tensor, v: Tensor, w: Tensor) -> tuple[Tensor, Tensor]:
        """Projects both, so that even a long step turns by less than a right angle."""
        y = sphere.normalize(x + v)
        return y, sphere.tangent(y, w)

    def origin(self, like: Tensor) -> Tensor:
        return first_axis(like)

    def midpoint(self, points: Tensor, shares: Tensor) -> Tensor:
        return self.midpoints(points, shares[..., None, :])[..., 0, :]

    def midpoints(self, points: Tensor, shares: Tensor) -> Tensor:
        return sphere.normalize(products(shares, points, (-1, -2)))

    def distance_to_planes(self, x: Tensor, normals: Tensor, offsets: Tensor) -> Tensor:
        """The planes are circles of latitude: each normal is a pole, and each offset a latitude."""
        xp = namespace(x, normals)
        sine = xp.matmul(x, normals)
        return xp.arctan2(sine, safe_sqrt(1 - sine * sine)) - offsets

    def from_coordinates(self, x: Tensor) -> Tensor:
        return sphere.normalize(x)
