"""From any features to a point in the Poincaré ball."""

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
class PoincareReparam(_points.PointLayer):
    """Maps features to the ball as `sigmoid(logit) * direction / |direction|`.

    The result is inside the ball whatever the features, so any optimizer trains it (Dhingra et
    al. 2018, section 3). The layer computes and returns at least float32 under any dtype policy.

    Args:
        units: `None` slices `[..., d + 1]` features into a direction and a norm logit. An integer
            `d` learns both as projections of the features.
        initial_norm: The norm that a logit of zero gives, in (0, 1). With `units`, every point
            starts at this norm.
        coordinates: `"ball"` returns `[..., d]`. `"polar"` returns the pair `(direction, radius)`,
            of shapes `[..., d]` and `[...]`, which stays accurate far from the origin.
        manifold: The space: by default `kh.manifolds.PoincareBall()`.
        seed: Seeds the initializer of the projections.

    >>> PoincareReparam(units=2)(keras.ops.ones((4, 16))).shape == (4, 2)
    True
    """

    def __init__(
        self,
        units: int | None = None,
        initial_norm: float = 0.5,
        coordinates: str = "ball",
        *,
        manifold: Manifold | None = None,
        seed: int | None = None,
        dtype: Policy = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(dtype=geometry_dtype(dtype), **kwargs)
        self.units = None if units is None else _checks.integer("units", units)
        self._offset = _points.norm_logit(initial_norm)
        self.initial_norm = float(initial_norm)
        self._set_space(manifold, coordinates)
        self.seed = seed
        self.input_spec = keras.InputSpec(min_ndim=1)
        self.supports_masking = True

    def build(self, input_shape: Shape) -> None:
        width, extra = input_shape[-1], self.manifold.extra_features
        if width is None or (self.units is None and width <= extra):
            raise ValueError(
                "Expected features of a known width, which with `units=None` is at least 2: a "
                f"direction and a norm logit. Received: input_shape={input_shape}"
            )
        if self.units is not None:
            self.direction_kernel = self.add_weight(
                (width, self.units),
                keras.initializers.GlorotUniform(self.seed),
                name="direction_kernel",
            )
        if self.units is not None and extra:
            self.norm_kernel = self.add_weight((width, extra), "zeros", name="norm_kernel")
            self.norm_bias = self.add_weight((extra,), "zeros", name="norm_bias")
        self.input_spec = keras.InputSpec(min_ndim=1, axes={-1: width})

    def call(self, inputs: Tensor) -> Point:
        inputs, extra = ops.cast(inputs, self.compute_dtype), self.manifold.extra_features
        if self.units is None:
            dim = inputs.shape[-1] - extra
            direction, logit = inputs[..., :dim], inputs[..., dim:]
        else:
            inputs = ops.clip(inputs, -1e33, 1e33)  # A sum of products must not overflow.
            direction = ops.matmul(inputs, self.direction_kernel)
            logit = ops.matmul(inputs, self.norm_kernel) + self.norm_bias if extra else None
        if not extra:
            return self._point(direction)
        return self._point(ops.concatenate([direction, logit + self._offset], axis=-1))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        dim = self.units or input_shape[-1] - self.manifold.extra_features
        return self._point_shape(input_shape[:-1], dim)

    def compute_mask(self, inputs: Tensor, mask: Tensor = None) -> Point:
        return self._point_mask(mask)

    def get_config(self) -> Config:
        return super().get_config() | {
            "units": self.units,
            "initial_norm": self.initial_norm,
            "seed": self.seed,
        }
