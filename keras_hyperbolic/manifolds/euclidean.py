"""Flat space."""

from numpy.typing import ArrayLike

from keras_hyperbolic._typing import Tensor
from keras_hyperbolic.geometry import euclidean
from keras_hyperbolic.manifolds import search
from keras_hyperbolic.manifolds.base import Manifold


class Euclidean(Manifold):
    """Plain vectors: the baseline for the curved spaces."""

    name = "euclidean"
    min_dim = 1
    linear = True

    def from_features(self, features: Tensor) -> Tensor:
        return features

    def distance(self, u: Tensor, v: Tensor) -> Tensor:
        return euclidean.distance(u, v)

    def pairwise_distance(self, u: Tensor, v: Tensor, *, exact: bool = True) -> Tensor:
        return euclidean.pairwise_distance(u, v, exact=exact)

    def wide_distance(self, u: Tensor, v: Tensor) -> Tensor:
        return euclidean.wide_distance(u, v)

    def index(self, vectors: ArrayLike) -> search.Index:
        return search.FlatIndex(self.checked(vectors), self.stored_distance)
