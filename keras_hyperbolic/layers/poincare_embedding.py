"""A table of points in the Poincaré ball."""

from typing import Any, Self

import keras
from keras import ops

from keras_hyperbolic import _checks
from keras_hyperbolic._registration import PACKAGE
from keras_hyperbolic._typing import Config, Point, Shape, Tensor
from keras_hyperbolic.constraints import InBall
from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.layers import _points
from keras_hyperbolic.layers.row_embedding import RowEmbedding
from keras_hyperbolic.manifolds import Manifold


@keras.saving.register_keras_serializable(PACKAGE)
class PoincareEmbedding(_points.PointLayer, RowEmbedding):
    """Turns ids `[...]` into points `[..., output_dim]` in the ball.

    With `LazyAdam`, a step costs what the batch touches, whatever the table's size. An id out of
    range raises, or under XLA gives a NaN point.

    Args:
        input_dim: The number of rows.
        output_dim: The dimension of the ball.
        initial_norm: The norm that the points start at, in random directions.
        coordinates: `"ball"` or `"polar"`, as in `PoincareReparam`.
        reparameterize: Whether a row holds a direction and a norm logit, which any optimizer
            trains. If not, it holds ball coordinates, for a Riemannian optimizer.
        manifold: The space: by default `kh.manifolds.PoincareBall()`.
        **kwargs: As in `keras.layers.Embedding`, `embeddings_initializer` and
            `embeddings_regularizer` apply to the coordinates, and `mask_zero` masks id 0. That
            regularizer makes the gradient dense; `activity_regularizer` does not. `seed` fixes
            the default one.

    >>> PoincareEmbedding(100, 5)(keras.ops.array([[1, 2, 3]])).shape == (1, 3, 5)
    True
    """

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        initial_norm: float = 0.25,
        coordinates: str = "ball",
        reparameterize: bool = True,
        *,
        manifold: Manifold | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(input_dim, output_dim, **kwargs)
        self.initial_norm = _checks.number("initial_norm", initial_norm, 0, 1)
        self._set_space(manifold, coordinates)
        self.reparameterize = _checks.one_of("reparameterize", reparameterize, (False, True))

    @classmethod
    def from_vectors(
        cls, vectors: _points.Rows, *, manifold: Manifold | None = None, **kwargs: Any
    ) -> Self:
        """A table that starts at `vectors`, in their space. `trainable=False` freezes it."""
        points, manifold = _points.trained_points(vectors, manifold)
        return cls(*points.shape, manifold=manifold, **kwargs)._initialized_at(points)

    def build(self, input_shape: Shape | None = None) -> None:
        if self.reparameterize:
            self._add_table(self.output_dim + self.manifold.extra_features, self._initial_features)
        else:
            self._add_table(self.output_dim, self._initial_coordinates, InBall(self.manifold))

    def _initial_features(self, shape: Shape, dtype: str | None = None) -> Tensor:
        normal = keras.initializers.RandomNormal(seed=self.seed)
        directions = sphere.normalize(normal((self.input_dim, self.output_dim), dtype))
        logits = ops.zeros_like(directions[:, : self.manifold.extra_features])
        return ops.concatenate([directions, logits + _points.norm_logit(self.initial_norm)], axis=1)

    def _initial_coordinates(self, shape: Shape, dtype: str | None = None) -> Tensor:
        point = self.manifold.from_features(self._initial_features(shape, dtype))
        return self.manifold.to_coordinates(point)

    def _rows_at(self, coordinates: Tensor) -> Tensor:
        store = self.manifold.to_features if self.reparameterize else self.manifold.project
        return store(coordinates)

    def _coordinates_of(self, rows: Tensor) -> Tensor:
        if not self.reparameterize:
            return rows
        return self.manifold.to_coordinates(self.manifold.from_features(rows))

    def call(self, inputs: Tensor) -> Point:
        rows = super().call(inputs)
        if self.reparameterize:
            return self._point(rows)
        return self.manifold.from_coordinates(rows) if self.coordinates == "polar" else rows

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return self._point_shape(input_shape, self.output_dim)

    def compute_mask(self, inputs: Tensor, mask: Tensor = None) -> Point:
        return self._point_mask(super().compute_mask(inputs))

    def get_config(self) -> Config:
        return super().get_config() | {
            "initial_norm": self.initial_norm,
            "reparameterize": self.reparameterize,
        }
