"""A table of points on the unit sphere."""

from typing import Any, Self

import keras

from keras_hyperbolic._registration import PACKAGE
from keras_hyperbolic._typing import Shape, Tensor
from keras_hyperbolic.constraints import OnSphere
from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.layers import _points
from keras_hyperbolic.layers.row_embedding import RowEmbedding
from keras_hyperbolic.vectors.table import Vectors


@keras.saving.register_keras_serializable(PACKAGE)
class SphereEmbedding(RowEmbedding):
    """Turns ids `[...]` into unit vectors `[..., output_dim]`.

    The rows are returned as they are stored: normalizing them here would cancel the angular
    multiplier of `RiemannianSphereSGD`. With that optimizer a step costs what the batch touches;
    after any other's step, the whole table is put back on the sphere. An id out of range raises,
    or under XLA gives a NaN row.

    Args:
        input_dim: The number of rows.
        output_dim: The length of a row.
        **kwargs: As in `keras.layers.Embedding`, `embeddings_initializer` and
            `embeddings_regularizer` apply to the coordinates, and `mask_zero` masks id 0. That
            regularizer makes the gradient dense; `activity_regularizer` does not. `seed` fixes
            the default one.

    >>> SphereEmbedding(100, 5)(keras.ops.array([1, 2, 3])).shape == (3, 5)
    True
    """

    manifold = OnSphere.manifold

    @classmethod
    def from_vectors(cls, vectors: _points.Rows, **kwargs: Any) -> Self:
        """A table that starts at the directions of `vectors`. `trainable=False` freezes it."""
        points = cls.manifold.checked(vectors.vectors if isinstance(vectors, Vectors) else vectors)
        return cls(*points.shape, **kwargs)._initialized_at(points)

    def build(self, input_shape: Shape | None = None) -> None:
        self._add_table(self.output_dim, self._initial_rows, OnSphere())

    def _initial_rows(self, shape: Shape, dtype: str | None = None) -> Tensor:
        return sphere.normalize(keras.initializers.RandomNormal(seed=self.seed)(shape, dtype))

    def _rows_at(self, coordinates: Tensor) -> Tensor:
        return sphere.normalize(coordinates)
