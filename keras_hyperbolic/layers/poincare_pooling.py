"""The midpoint of a sequence of points."""

from typing import Any

import keras
from keras import ops

from keras_hyperbolic._backend import Policy, geometry_dtype
from keras_hyperbolic._registration import PACKAGE
from keras_hyperbolic._typing import Point, Shape, Tensor
from keras_hyperbolic.layers import _points
from keras_hyperbolic.manifolds import Manifold


@keras.saving.register_keras_serializable(PACKAGE)
class PoincarePooling(_points.PointLayer):
    """Turns points `[..., steps, d]` into their Einstein midpoint, `[..., d]`.

    Masked steps are left out, and a sequence with none left gives the origin. The call also takes
    `weights`, `[..., steps]`: numbers of at least 0, such as those of attention.

    Args:
        coordinates: The form of the inputs and outputs, `"ball"` or `"polar"`.
        manifold: The space: by default `kh.manifolds.PoincareBall()`.

    >>> PoincarePooling()(keras.ops.full((4, 7, 2), 0.1)).shape == (4, 2)
    True
    """

    def __init__(
        self,
        coordinates: str = "ball",
        *,
        manifold: Manifold | None = None,
        dtype: Policy = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(dtype=geometry_dtype(dtype), **kwargs)
        self._set_space(manifold, coordinates)
        self.supports_masking = True

    def build(self, inputs_shape: Shape) -> None:
        if len(self._vector_shape(inputs_shape)) < 2:
            raise ValueError(f"Expected `[..., steps, d]`. Received: input_shape={inputs_shape}")

    def call(
        self, inputs: Point, weights: Tensor = None, mask: Point = None, inputs_mask: Point = None
    ) -> Point:
        polar = self.coordinates == "polar"
        shares = ops.ones_like(keras.tree.flatten(inputs)[0][..., 0])
        # Keras passes the mask as `inputs_mask` when there are weights too.
        for factor in (weights, keras.tree.flatten(mask)[0], keras.tree.flatten(inputs_mask)[0]):
            if factor is not None:
                shares *= ops.cast(factor, self.compute_dtype)
        shares = ops.divide_no_nan(shares, ops.sum(shares, axis=-1, keepdims=True))
        points = inputs if polar else self.manifold.from_coordinates(inputs)
        midpoint = self.manifold.midpoint(points, shares)
        return midpoint if polar else self.manifold.to_coordinates(midpoint)

    def compute_output_shape(self, inputs_shape: Shape) -> Shape:
        *batch, _, dim = self._vector_shape(inputs_shape)
        return self._point_shape(tuple(batch), dim)

    def compute_mask(self, inputs: Point, mask: Point = None) -> Point:
        """Of sequences of sequences, those that are all padding stay masked."""
        mask = keras.tree.flatten(mask)[0]
        if mask is None or len(mask.shape) < 3:
            return self._point_mask(None)
        return self._point_mask(ops.any(mask, axis=-1))
