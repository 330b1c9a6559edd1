"""The lookup table under the tables of points, and the Euclidean baseline's own."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
from keras import ops

from keras_hyperbolic._keras import backend, faults
from keras_hyperbolic._keras.backend import Policy
from keras_hyperbolic._keras.configs import arguments_of
from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Config, Point, Shape, Tensor
from keras_hyperbolic.layers._points import Initializer, Regularizer


@keras.saving.register_keras_serializable(PACKAGE)
class RowEmbedding(keras.layers.Layer):
    """Like `keras.layers.Embedding`, but reads only the rows asked for, and checks their ids."""

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        *,
        embeddings_initializer: Initializer = None,
        embeddings_regularizer: Regularizer = None,
        mask_zero: bool = False,
        seed: int | None = None,
        dtype: Policy = None,
        **kwargs: Any,
    ) -> None:
        kwargs["autocast"] = False
        super().__init__(dtype=backend.geometry_dtype(dtype), **kwargs)
        self.input_dim = checks.integer("input_dim", input_dim)
        self.output_dim = checks.integer("output_dim", output_dim)
        self.embeddings_initializer = keras.initializers.get(embeddings_initializer)
        self.embeddings_regularizer = keras.regularizers.get(embeddings_regularizer)
        self.mask_zero = self.supports_masking = mask_zero
        self.seed, self._checks = seed, faults.Checks()

    def _is_training(self, training: bool | None) -> bool:
        """A model whose `call` has no `training` passes none on."""
        return backend.is_differentiating() if training is None else training

    def build(self, input_shape: Shape | None = None) -> None:
        self._add_table(self.output_dim, keras.initializers.RandomUniform(seed=self.seed))

    def _add_table(
        self,
        width: int,
        initializer: Callable[..., Tensor],
        constraint: keras.constraints.Constraint | None = None,
    ) -> None:
        """`initializer` gives the rows, unless the user's gives their coordinates."""
        if not hasattr(self, "embeddings"):
            regularizer = self.embeddings_regularizer
            self.embeddings = self.add_weight(
                (self.input_dim, width),
                self._given_rows if self.embeddings_initializer else initializer,
                regularizer=regularizer and _OnCoordinates(regularizer, self._coordinates_of),
                constraint=constraint,
                autocast=False,
                name="embeddings",
            )

    def _given_rows(self, shape: Shape, dtype: str | None = None) -> Tensor:
        points = self.embeddings_initializer((self.input_dim, self.output_dim), dtype=dtype)
        return self._rows_at(ops.convert_to_tensor(points, dtype))

    def _rows_at(self, coordinates: Tensor) -> Tensor:
        """What the table stores for these points."""
        return coordinates

    def _coordinates_of(self, rows: Tensor) -> Tensor:
        return rows

    def call(self, inputs: Tensor, training: Any = None) -> Point:
        ids = ops.convert_to_tensor(inputs)
        if keras.backend.standardize_dtype(ids.dtype) not in ("int32", "int64"):
            ids = ops.cast(ids, "int32" if backend.JAX else "int64")
        valid = faults.in_range(ids, self.input_dim, "ids")
        if not self._is_training(training):
            return ops.where(valid[..., None], backend.gather(self.embeddings, ids), np.nan)
        # A NaN row would spread to every weight. Where nothing can be raised, the loss is NaN.
        if not self._checks.require_in_range(ids, self.input_dim, "ids"):
            self.add_loss(ops.where(ops.all(valid), 0.0, np.nan))
        rows = backend.gather(self.embeddings, ops.where(valid, ids, ops.zeros_like(ids)))
        return ops.where(valid[..., None], rows, 0.0)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape, self.output_dim)

    def compute_mask(self, inputs: Tensor, mask: Tensor = None) -> Point:
        return ops.not_equal(inputs, 0) if self.mask_zero else None

    def get_config(self) -> Config:
        return super().get_config() | arguments_of(self)


class _OnCoordinates(keras.Regularizer):
    """Shows a regularizer the points, whatever the table stores for them."""

    def __init__(self, inner: keras.Regularizer, coordinates: Callable[[Tensor], Tensor]) -> None:
        self.inner, self.coordinates = inner, coordinates

    def __call__(self, rows: Tensor) -> Tensor:
        return self.inner(self.coordinates(ops.convert_to_tensor(rows)))
