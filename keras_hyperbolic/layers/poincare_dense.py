"""A dense layer from points to points."""

from typing import Any

import keras
from keras import ops

from keras_hyperbolic._keras.backend import Policy, geometry_dtype
from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Config, Point, Shape, Tensor
from keras_hyperbolic.geometry.poincare import is_polar
from keras_hyperbolic.layers import _points
from keras_hyperbolic.layers._points import Activation, Initializer, Regularizer
from keras_hyperbolic.manifolds import Manifold, Sphere
from keras_hyperbolic.manifolds.features import direction_size


@keras.saving.register_keras_serializable(PACKAGE)
class PoincareDense(_points.PointLayer):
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
        super().__init__(dtype=geometry_dtype(dtype), **kwargs)
        self.units = checks.integer("units", units)
        self.activation = keras.activations.get(activation)
        self.use_bias = checks.one_of("use_bias", use_bias, (False, True))
        self._set_space(manifold, coordinates)
        direction_size(self.manifold, self.units)
        self.kernel_initializer = keras.initializers.get(kernel_initializer)
        self.bias_initializer = keras.initializers.get(bias_initializer)
        self.kernel_regularizer = keras.regularizers.get(kernel_regularizer)
        self.bias_regularizer = keras.regularizers.get(bias_regularizer)
        self.seed, self.supports_masking = seed, True

    def build(self, input_shape: Shape) -> None:
        self.kernel = self.add_weight(
            (_points.vector_shape(self.manifold, input_shape)[-1], self.units),
            self.kernel_initializer or keras.initializers.GlorotUniform(self.seed),
            regularizer=self.kernel_regularizer,
            name="kernel",
        )
        if self.use_bias:
            self.bias = self.add_weight(
                (self.units,), self.bias_initializer, regularizer=self.bias_regularizer, name="bias"
            )

    def call(self, inputs: Point) -> Point:
        polar = self._gives_pairs(is_polar(inputs))
        vector = ops.matmul(self._vector(inputs), self.kernel)
        # LiteRT fails to broadcast a bias that has no batch axis through the maps.
        bias = ops.zeros_like(vector) + self.bias if self.use_bias else None
        point = self._point(vector, bias, polar)
        if self.activation is keras.activations.linear:
            return point
        return self._point(self.activation(self._vector(point)), None, polar)

    def _vector(self, point: Point) -> Tensor:
        return point if isinstance(self.manifold, Sphere) else self.manifold.to_tangent(point)

    def _point(self, vector: Tensor, bias: Tensor, polar: bool) -> Point:
        space: Any = self.manifold
        if isinstance(space, Sphere):
            point = space.project(vector)
            return point if bias is None else space.project(point + bias)
        point = space.from_tangent_polar(vector) if polar else space.from_tangent(vector)
        return point if bias is None else space.add(point, space.from_tangent(bias))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        batch = _points.vector_shape(self.manifold, input_shape)[:-1]
        return self._point_shape(batch, self.units, _points.is_pair_shape(input_shape))

    def compute_mask(self, inputs: Point, mask: Point = None) -> Point:
        return self._point_mask(keras.tree.flatten(mask)[0], is_polar(inputs))

    def get_config(self) -> Config:
        own = self._configs(
            "units",
            "use_bias",
            "kernel_initializer",
            "bias_initializer",
            "kernel_regularizer",
            "bias_regularizer",
            "seed",
        )
        activation = keras.activations.serialize(self.activation)
        return super().get_config() | own | {"activation": activation}
