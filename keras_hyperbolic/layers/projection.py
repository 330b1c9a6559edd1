"""From any features to a point."""

from typing import Any

import keras
from keras import ops

from keras_hyperbolic._keras.backend import Policy, geometry_dtype
from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Point, Shape, Tensor
from keras_hyperbolic.layers import _points
from keras_hyperbolic.layers._points import Initializer, Regularizer
from keras_hyperbolic.manifolds import Manifold, Sphere
from keras_hyperbolic.manifolds.features import direction_size


@keras.saving.register_keras_serializable(PACKAGE)
class ManifoldProjection(_points.PointLayer):
    """Maps any features to a point of a manifold, so that any optimizer can train the model.

    The features give a direction. In a hyperbolic space one more gives the logit of the norm, and
    the point in the unit ball is `sigmoid(logit) * direction / |direction|`.

    Args:
        units: The number of coordinates of a point, whose direction and logit are then learned
            linear maps of the inputs. With `None`, the inputs are those features themselves.
        initial_norm: The norm in the unit ball that a logit of zero gives. With `units`, every
            point starts at this norm.
        coordinates: `"ball"` returns a point as one tensor of coordinates. In a hyperbolic space,
            `"polar"` returns the pair `(direction, radius)`, which holds deep points in float32.
        manifold: The space. Defaults to `kh.manifolds.PoincareBall()`.
        kernel_initializer: Initializer for the map to the direction. Defaults to Glorot's uniform.
        bias_initializer: Initializer for the bias of the logit.
        kernel_regularizer: Regularizer for the maps to the direction and to the logit.
        bias_regularizer: Regularizer for the bias of the logit.
        seed: Seed for the default kernel initializer.
        dtype: The dtype policy. The layer computes and returns at least float32.

    Input shape: `(..., features)`.

    Output shape: `(..., units)`. Without `units`, the ball has one coordinate less than the inputs.

    Example:

    >>> import keras_hyperbolic as kh
    >>> layer = ManifoldProjection(8, manifold=kh.manifolds.Lorentz())
    >>> keras.Sequential([keras.Input((32,)), layer]).output_shape
    (None, 8)
    """

    _takes_points = False

    def __init__(
        self,
        units: int | None = None,
        initial_norm: float = 0.5,
        coordinates: str = "ball",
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
        self.units = None if units is None else checks.integer("units", units)
        self._offset = _points.norm_logit(initial_norm)
        self.initial_norm = float(initial_norm)
        self._set_space(manifold, coordinates)
        self._set_options(
            kernel_initializer, bias_initializer, kernel_regularizer, bias_regularizer
        )
        self.seed = seed
        self.input_spec = keras.InputSpec(min_ndim=1)
        self.supports_masking = True

    def build(self, input_shape: Shape) -> None:
        width, extra = input_shape[-1], self.manifold.extra_features
        if width is None or (self.units is None and width <= extra):
            raise ValueError(
                "Expected features of a known width, which with `units=None` is at least "
                f"{extra + 1}: a direction and a norm logit. Received: input_shape={input_shape}"
            )
        axes = direction_size(self.manifold, self._dim(width))
        if self.units is not None:
            self.direction_kernel = self._add_kernel((width, axes), "direction_kernel")
        if self.units is not None and extra:
            self.norm_kernel = self.add_weight(
                (width, extra), "zeros", regularizer=self.kernel_regularizer, name="norm_kernel"
            )
            self.norm_bias = self._add_bias(extra, "norm_bias")
        self.input_spec = keras.InputSpec(min_ndim=1, axes={-1: width})

    def _dim(self, width: int) -> int:
        return self.units or width - self.manifold.extra_features + self.manifold.extra_coordinates

    def call(self, inputs: Tensor) -> Point:
        inputs, extra = ops.cast(inputs, self.compute_dtype), self.manifold.extra_features
        if self.units is None:
            axes = inputs.shape[-1] - extra
            direction, logit = inputs[..., :axes], inputs[..., axes:]
        else:
            inputs = ops.clip(inputs, -1e33, 1e33)  # A sum of products must not overflow.
            direction = ops.matmul(inputs, self.direction_kernel)
            logit = ops.matmul(inputs, self.norm_kernel) + self.norm_bias if extra else None
        features = ops.concatenate([direction, logit + self._offset], -1) if extra else direction
        return self._in_form(self.manifold.from_features(features))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return self._point_shape(input_shape[:-1], self._dim(input_shape[-1]))

    def compute_mask(self, inputs: Tensor, mask: Tensor = None) -> Point:
        return self._point_mask(mask)


@keras.saving.register_keras_serializable(PACKAGE)
class PoincareReparam(ManifoldProjection):
    """Maps any features into the Poincaré ball, as `sigmoid(logit) * direction / |direction|`.

    This is `ManifoldProjection`, with the same arguments, under the name of its default space.

    Example:

    >>> keras.Sequential([keras.Input((16,)), PoincareReparam(units=2)]).output_shape
    (None, 2)

    Reference: [Dhingra et al., 2018](https://arxiv.org/abs/1806.04313), section 3
    """


@keras.saving.register_keras_serializable(PACKAGE)
class SphereNormalize(ManifoldProjection):
    """Scales features to unit length along the last axis.

    This is `ManifoldProjection` on the sphere, with no weights. A vector of zeros becomes the first
    axis, with a finite gradient.

    Args:
        dtype: The dtype policy. The layer computes and returns at least float32, so that features
            in half precision neither overflow nor vanish.

    Example:

    >>> keras.ops.convert_to_numpy(SphereNormalize()(keras.ops.array([[0.0, 300.0]]))).tolist()
    [[0.0, 1.0]]
    """

    _has_one_space = True

    def __init__(self, *, dtype: Policy = None, **kwargs: Any) -> None:
        super().__init__(manifold=Sphere(), dtype=dtype, **kwargs)

    def build(self, input_shape: Shape) -> None:
        pass  # With no weights, it serves any width.

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape

    def call(self, inputs: Tensor) -> Tensor:
        return self.manifold.project(ops.cast(inputs, self.compute_dtype))
