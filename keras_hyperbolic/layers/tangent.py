"""Between a space and the flat features of its tangent space at the origin."""

from typing import Any, Self

import keras
from keras import ops

from keras_hyperbolic._keras import backend
from keras_hyperbolic._keras.backend import Policy
from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Config, Point, Shape, Tensor
from keras_hyperbolic.geometry.poincare import is_polar
from keras_hyperbolic.layers import _points
from keras_hyperbolic.manifolds import Manifold


@keras.saving.register_keras_serializable(PACKAGE)
class ExpMap(_points.PointMap):
    """Turns flat features into points, by the exponential map at the origin.

    It has no weights, and keeps the width. On the hyperboloid and the sphere the first feature is
    not used, as it is not tangent there. In the ball, a point's radius is twice the features'
    length, so scale long features down first.

    Args:
        coordinates: `"ball"`, the default, returns one tensor of coordinates. In a hyperbolic
            space, `"polar"` returns the pair `(direction, radius)`, which holds deep points.
        manifold: The space. Defaults to `kh.manifolds.PoincareBall()`.
        dtype: The dtype policy. The layer computes and returns at least float32.

    Input and output shape: `(..., d)`.

    Example:

    >>> round(float(ExpMap()(ops.array([[0.5, 0.0]]))[0, 0]), 4)  # tanh(0.5)
    0.4621

    Reference: [Ganea et al., 2018](https://arxiv.org/abs/1805.09112)
    """

    _takes_points = False

    def call(self, inputs: Tensor) -> Point:
        return self._from_tangent(ops.cast(inputs, self.compute_dtype))


@keras.saving.register_keras_serializable(PACKAGE)
class LogMap(_points.PointMap):
    """Turns points into flat features, by the logarithmic map at the origin. It undoes `ExpMap`.

    Args:
        coordinates: Has no effect, as the layer takes either form and returns no points.
        manifold: The space. Defaults to `kh.manifolds.PoincareBall()`.
        dtype: The dtype policy. The layer computes and returns at least float32.

    Input shape: `(..., d)`, or a polar pair.

    Output shape: `(..., d)`.

    Example:

    >>> round(float(LogMap()(ExpMap()(ops.array([[0.5, 0.0]])))[0, 0]), 4)
    0.5
    """

    _gives_points = False

    def _gives_pairs(self, given_pairs: bool = False) -> bool:
        return False

    def call(self, inputs: Point) -> Tensor:
        return self.manifold.to_tangent(inputs)


@keras.saving.register_keras_serializable(PACKAGE)
class InTangentSpace(_points.PointMap):
    """Applies any Keras layer to points, between a `LogMap` and an `ExpMap`.

    Args:
        layer: A layer with one input, such as dropout, a convolution or an activation. It gets the
            mask and `training`, and may change the shape.
        coordinates: The form of the outputs, `"ball"` or `"polar"`. Defaults to that of the inputs.
        manifold: The space. Defaults to `kh.manifolds.PoincareBall()`.
        dtype: The dtype policy. The two maps compute in at least float32, and `layer` in its own.

    Input shape: `(..., d)`, or a polar pair.

    Output shape: that of `layer`, or a polar pair.

    Example:

    >>> images = keras.Input((8, 8, 3))
    >>> InTangentSpace(keras.layers.Conv2D(16, 3))(ExpMap()(images)).shape
    (None, 6, 6, 16)
    """

    def __init__(
        self,
        layer: keras.Layer,
        coordinates: str | None = None,
        *,
        manifold: Manifold | None = None,
        dtype: Policy = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(coordinates, manifold=manifold, dtype=dtype, **kwargs)
        if not isinstance(layer, keras.Layer):
            raise checks.invalid(
                "layer", 'a layer, such as `keras.layers.Activation("relu")`', layer
            )
        self.layer = layer

    def build(self, input_shape: Shape) -> None:
        self.compute_output_shape(input_shape)

    def call(self, inputs: Point, mask: Point = None, training: bool | None = None) -> Point:
        v = self.manifold.to_tangent(inputs)
        if (mask := _points.first(mask)) is not None:
            v = backend.tag(v + 0, "mask", mask)  # In flat space, `v` is the caller's own tensor.
        v = ops.cast(self.layer(v), self.compute_dtype)
        return self._from_tangent(v, is_polar(inputs))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        flat = keras.KerasTensor(
            _points.vector_shape(self.manifold, input_shape), self.compute_dtype
        )
        *batch, dim = self.layer(flat).shape
        return self._point_shape(tuple(batch), dim, _points.is_pair_shape(input_shape))

    def compute_mask(self, inputs: Point, mask: Point = None) -> Point:
        own = self.layer.supports_masking and _points.first(mask) is not None
        mask = self.layer.compute_mask(_points.first(inputs), _points.first(mask)) if own else None
        return self._point_mask(mask, is_polar(inputs))

    @classmethod
    def from_config(cls, config: Config) -> Self:
        layer = keras.saving.deserialize_keras_object(config["layer"])
        return super().from_config(config | {"layer": layer})
