"""The lookup table under the Poincaré and sphere tables, and the Euclidean baseline's own."""

from collections.abc import Callable
from typing import Any

import keras
from keras import ops

from keras_hyperbolic import _backend, _checks
from keras_hyperbolic._backend import Policy
from keras_hyperbolic._registration import PACKAGE
from keras_hyperbolic._typing import Config, Point, Shape, Tensor


@keras.saving.register_keras_serializable(PACKAGE)
class RowEmbedding(keras.layers.Layer):
    """Like `keras.layers.Embedding`, but reads only the rows asked for, and checks their ids."""

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        *,
        mask_zero: bool = False,
        seed: int | None = None,
        dtype: Policy = None,
        **kwargs: Any,
    ) -> None:
        kwargs["autocast"] = False
        super().__init__(dtype=_backend.geometry_dtype(dtype), **kwargs)
        self.input_dim = _checks.integer("input_dim", input_dim)
        self.output_dim = _checks.integer("output_dim", output_dim)
        self.mask_zero = self.supports_masking = mask_zero
        self.seed = seed

    def build(self, input_shape: Shape | None = None) -> None:
        self._add_table(self.output_dim, keras.initializers.RandomUniform(seed=self.seed))

    def _add_table(
        self,
        width: int,
        initializer: Callable[..., Tensor],
        constraint: keras.constraints.Constraint | None = None,
    ) -> None:
        if not hasattr(self, "embeddings"):
            self.embeddings = self.add_weight(
                (self.input_dim, width),
                initializer,
                constraint=constraint,
                autocast=False,
                name="embeddings",
            )

    def call(self, inputs: Tensor) -> Point:
        return _backend.lookup(self.embeddings, inputs)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape, self.output_dim)

    def compute_mask(self, inputs: Tensor, mask: Tensor = None) -> Point:
        return ops.not_equal(inputs, 0) if self.mask_zero else None

    def get_config(self) -> Config:
        return super().get_config() | {
            "input_dim": self.input_dim,
            "output_dim": self.output_dim,
            "mask_zero": self.mask_zero,
            "seed": self.seed,
        }
