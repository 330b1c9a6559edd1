"""A dense layer from points to points."""

from typing import Any

import keras
from keras import ops

from keras_hyperbolic._keras.backend import Policy
from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Point, Shape, Tensor
from keras_hyperbolic.geometry.poincare import is_polar
from keras_hyperbolic.layers import _points
from keras_hyperbolic.layers._points import Activation, Initializer, Regularizer
from keras_hyperbolic.manifolds import Manifold, Sphere
from keras_hyperbolic.manifolds.features import direction_size


@keras.saving.register_keras_serializable(PACKAGE)
class PoincareDense(_points.PointMap):
    """A dense layer from points to points: `exp0(log0(x) kernel) ⊕ exp0(bias)`.

    The kernel acts in the tangent space at the origin, and the bias is carried from there to the
    result. Both are plain weights, which any optimizer can train. On the sphere, where no point is
    central, they act on the coordinates, which are then normalized.

    Args:
        units: The number of coordinates of the points that it returns.
        activation: Activation function, applied last in the tangent space at the origin.
        use_bias: Whether the layer has a bias.
        coordinates: The form of the outputs, `"ball"` or `"polar"`. Defaults to that of the inputs.
        manifold: The space. Defaults to `kh.manifolds.PoincareBall()`.
        kernel_initializer: Initializer for the kernel. Defaults to Glorot's uniform.
        bias_initializer: Initializer for the bias.
        kernel_regularizer: Regularizer for the kernel.
        bias_regularizer: Regularizer for the bias.
        seed: Seed for the default kernel initializer.
        dtype: The dtype policy. The layer computes and returns at least float32.

    Input shape: `(..., d)`, or a polar pair.

    Output shape: `(..., units)`, or a polar pair.

    Example:

    >>> import keras_hyperbolic as kh
    >>> layers = [kh.layers.PoincareReparam(16), PoincareDense(8, "relu")]
    >>> keras.Sequential([keras.Input((32,)), *layers]).output_shape
    (None, 8)

    Reference: [Ganea et al., 2018](https://arxiv.org/abs/1805.09112)
    """

    def __init__(
        self,
        units: int,
        activation: Activation = None,
        use_bias: bool = True,
        coordinates: str | None = None,
        *,
        manifold: Manifold | None = None,
        kernel_initializer: Initializer = None,
        bias_initializer: Initializer = "zeros",
        kernel_regularizer: Regularizer = None,
        bias_regularizer: Regularizer = None,
        seed: int | None = None,
        dtype: Policy = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(coordinates, manifold=manifold, dtype=dtype, **kwargs)
        self.units = checks.integer("units", units)
        self.activation = keras.activations.get(activation)
        self.use_bias = checks.one_of("use_bias", use_bias, (False, True))
        direction_size(self.manifold, self.units)
        self._set_options(
            kernel_initializer, bias_initializer, kernel_regularizer, bias_regularizer
        )
        self.seed = seed

    def build(self, input_shape: Shape) -> None:
        width = _points.vector_shape(self.manifold, input_shape)[-1]
        self.kernel = self._add_kernel((width, self.units))
        if self.use_bias:
            self.bias = self._add_bias(self.units)

    def call(self, inputs: Point) -> Point:
        return self._activated(self._affine(inputs))

    def _affine(self, inputs: Point) -> Point:
        point = self._point(ops.matmul(self._vector(inputs), self.kernel), is_polar(inputs))
        if not self.use_bias:
            return point
        if isinstance(self.manifold, Sphere):
            return self.manifold.project(point + self.bias)
        bias = ops.reshape(self.bias, (*[1] * (len(_points.first(point).shape) - 1), -1))
        return self.manifold.add(point, self.manifold.from_tangent(bias))

    def _activated(self, point: Point) -> Point:
        if self.activation is keras.activations.linear:
            return point
        return self._point(self.activation(self._vector(point)), is_polar(point))

    def _vector(self, point: Point) -> Tensor:
        return point if isinstance(self.manifold, Sphere) else self.manifold.to_tangent(point)

    def _point(self, vector: Tensor, given_pairs: bool) -> Point:
        if isinstance(self.manifold, Sphere):
            return self.manifold.project(vector)
        return self._from_tangent(vector, given_pairs)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return self._shape_like(input_shape, self.units)
