"""What the layers on a manifold share: the manifold, and the form in which points travel."""

import math
from typing import Self

import keras
import numpy as np
from keras import ops
from numpy.typing import ArrayLike

from keras_hyperbolic import _checks
from keras_hyperbolic._backend import serialize_shared
from keras_hyperbolic._typing import Config, Point, Shape, Tensor
from keras_hyperbolic.manifolds import Manifold
from keras_hyperbolic.manifolds.base import map_point
from keras_hyperbolic.manifolds.poincare_ball import PoincareBall, or_unit_ball
from keras_hyperbolic.vectors.table import Vectors

COORDINATES = ("ball", "polar")
Rows = Vectors | ArrayLike
"""Trained points: `Vectors`, or their coordinates `[rows, d]`."""


class PointLayer(keras.layers.Layer):
    """Takes or gives points of `manifold`: as coordinates, or with `"polar"` in working form."""

    def _set_space(self, manifold: Manifold | None, coordinates: str) -> None:
        self.manifold = or_unit_ball(manifold)
        self.manifold_weights = self.manifold.weights_layer  # So that Keras trains and saves them.
        self.coordinates = _checks.one_of("coordinates", coordinates, COORDINATES)

    @property
    def _in_pairs(self) -> bool:
        """Whether a point is a `(direction, radius)` pair."""
        return self.coordinates == "polar" and self.manifold.extra_features > 0

    def _point(self, features: Tensor) -> Point:
        point = self.manifold.from_features(features)
        return point if self.coordinates == "polar" else self.manifold.to_coordinates(point)

    def _distances_to(self, points: Point, table: Point) -> Tensor:
        return distances_to(self.manifold, points, table)

    def _point_shape(self, batch: Shape, dim: int) -> Shape:
        return ((*batch, dim), tuple(batch)) if self._in_pairs else (*batch, dim)

    def _vector_shape(self, input_shape: Shape) -> Shape:
        is_pair = isinstance(input_shape[0], list | tuple)
        if is_pair != self._in_pairs:
            raise ValueError(
                f"Expected a point in {self.coordinates} coordinates: ball is one tensor, and "
                f"polar a `(direction, radius)` pair. Received: input_shape={input_shape}"
            )
        return input_shape[0] if is_pair else input_shape

    def _point_mask(self, mask: Tensor) -> Point:
        return (mask, mask) if self._in_pairs else mask

    def get_config(self) -> Config:
        manifold = serialize_shared(self.manifold)
        return super().get_config() | {"coordinates": self.coordinates, "manifold": manifold}

    @classmethod
    def from_config(cls, config: Config) -> Self:
        manifold = keras.saving.deserialize_keras_object(config.get("manifold"))
        return cls(**config | {"manifold": manifold})


def norm_logit(initial_norm: float) -> float:
    norm = _checks.number("initial_norm", initial_norm, 0, 1)
    return math.log(norm / (1 - norm))


def distances_to(manifold: Manifold, points: Point, table: Point) -> Tensor:
    """From points of any rank, `[..., d]`, to each of `m` others: `[..., m]`."""
    batch = ops.shape(keras.tree.flatten(points)[0])[:-1]
    rows = map_point(lambda x: ops.reshape(x, (-1, *x.shape[len(batch) :])), points)
    distances = manifold.wide_distance(rows, table)
    return ops.reshape(distances, (*batch, distances.shape[-1]))


def trained_points(vectors: Rows, manifold: Manifold | None) -> tuple[np.ndarray, Manifold]:
    """The coordinates that a layer starts from, and their space."""
    if not isinstance(vectors, Vectors):
        manifold = or_unit_ball(manifold)
        return manifold.checked(vectors), manifold
    manifold = or_unit_ball(manifold or vectors.manifold)
    if manifold.name != vectors.geometry:
        raise _checks.invalid("manifold", f"the vectors' geometry, {vectors.geometry!r}", manifold)
    if (  # The same coordinates lie at other distances in another ball.
        isinstance(manifold, PoincareBall)
        and isinstance(own := vectors.manifold, PoincareBall)
        and not math.isclose(manifold.curvature, own.curvature, rel_tol=1e-5)
    ):
        raise _checks.invalid("manifold", f"the vectors' curvature, {own.curvature}", manifold)
    return manifold.checked(vectors.vectors), manifold
