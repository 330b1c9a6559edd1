"""The unit sphere."""

import numpy as np
from numpy.typing import ArrayLike

from keras_hyperbolic._typing import Tensor
from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.manifolds import search
from keras_hyperbolic.manifolds.base import Manifold


class Sphere(Manifold):
    """Unit vectors, whose distance is the angle between them."""

    name = "sphere"
    metric = "cosine"

    def from_features(self, features: Tensor) -> Tensor:
        return sphere.normalize(features)

    def distance(self, u: Tensor, v: Tensor) -> Tensor:
        return sphere.distance(u, v)

    def pairwise_distance(self, u: Tensor, v: Tensor, *, exact: bool = True) -> Tensor:
        return sphere.pairwise_distance(u, v, exact=exact)

    def wide_distance(self, u: Tensor, v: Tensor) -> Tensor:
        return sphere.wide_distance(u, v)

    def project(self, coordinates: Tensor) -> Tensor:
        return sphere.normalize(coordinates)

    def step(
        self,
        coordinates: Tensor,
        gradient: Tensor,
        rate: Tensor,
        *,
        angular_multiplier: bool = False,
        max_step: Tensor = None,
    ) -> Tensor:
        return sphere.descend(coordinates, gradient, rate, angular_multiplier, max_step)

    def riemannian_gradient(self, coordinates: Tensor, gradient: Tensor) -> Tensor:
        return sphere.tangent(coordinates, gradient)

    def from_coordinates(self, coordinates: Tensor) -> Tensor:
        return sphere.normalize(coordinates)

    def imported(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        known = np.count_nonzero(vectors, axis=1) > 0
        return sphere.normalize(self.checked(vectors)) * known[:, None], known

    def index(self, vectors: ArrayLike) -> search.Index:
        return search.SphereIndex(self.checked(vectors), self.stored_distance)
