"""A dense layer from the ball to the ball."""

from collections.abc import Callable
from typing import Any

import keras
from keras import ops

from keras_hyperbolic import _checks
from keras_hyperbolic._backend import Policy, geometry_dtype
from keras_hyperbolic._registration import PACKAGE
from keras_hyperbolic._typing import Config, Point, Shape, Tensor
from keras_hyperbolic.layers import _points
from keras_hyperbolic.manifolds import Manifold


@keras.saving.register_keras_serializable(PACKAGE)
class PoincareDense(_points.PointLayer):
    """Turns points `[..., d]` into points `[..., units]`: `exp0(log0(x) W) ⊕ exp0(b)`.

    This is the Möbius layer of Ganea et al. (2018). Its weights are plain, so any optimizer
    trains it. It computes in ball coordinates, whatever form the points travel in.

    Args:
        units: The dimension of the points that it returns.
        activation: Applied last, in the tangent space at the origin.
        use_bias: Whether to add `b`.
        coordinates: The form of the inputs and outputs, `"ball"` or `"polar"`.
        manifold: The space: by default `kh.manifolds.PoincareBall()`.
        seed: Seeds the initializer of the kernel.

    >>> PoincareDense(3, "relu")(keras.ops.full((4, 2), 0.1)).shape == (4, 3)
    True
    """

    def __init__(
        self,
        units: int,
        activation: str | Callable[[Tensor], Tensor] | None = None,
        use_bias: bool = True,
        coordinates: str = "ball",
        *,
        manifold: Manifold | None = None,
        seed: int | None = None,
        dtype: Policy = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(dtype=geometry_dtype(dtype), **kwargs)
        self.units = _checks.integer("units", units)
        self.activation = keras.activations.get(activation)
        self.use_bias = _checks.one_of("use_bias", use_bias, (False, True))
        self._set_space(manifold, coordinates)
        self.seed = seed
        self.supports_masking = True

    def build(self, input_shape: Shape) -> None:
        shape = self._vector_shape(input_shape)[-1], self.units
        initializer = keras.initializers.GlorotUniform(self.seed)
        self.kernel = self.add_weight(shape, initializer, name="kernel")
        if self.use_bias:
            self.bias = self.add_weight((self.units,), "zeros", name="bias")

    def call(self, inputs: Point) -> Point:
        space = self.manifold
        x = space.to_coordinates(inputs) if self.coordinates == "polar" else inputs
        x = space.from_tangent(ops.matmul(space.to_tangent(x), self.kernel))
        if self.use_bias:
            x = space.translate(x, ops.convert_to_tensor(self.bias))
        if self.activation is not keras.activations.linear:
            x = space.from_tangent(self.activation(space.to_tangent(x)))
        return space.from_coordinates(x) if self.coordinates == "polar" else x

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return self._point_shape(self._vector_shape(input_shape)[:-1], self.units)

    def get_config(self) -> Config:
        return super().get_config() | {
            "units": self.units,
            "activation": keras.activations.serialize(self.activation),
            "use_bias": self.use_bias,
            "seed": self.seed,
        }
