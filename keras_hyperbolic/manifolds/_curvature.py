"""The weight of a learnable curvature."""

import math

import keras
from keras import ops

from keras_hyperbolic._typing import Tensor

REACH = 100
"""The factor by which training may change a curvature, either way."""


class Curvature(keras.layers.Layer):
    """Holds the logarithm, so that the curvature stays positive."""

    def __init__(self, initial: float) -> None:
        super().__init__(dtype="float32")
        self.logarithm = self.add_weight(
            (),
            keras.initializers.Constant(math.log(initial)),
            constraint=_Between(math.log(initial / REACH), math.log(initial * REACH)),
            autocast=False,
            name="log_curvature",
        )
        self.built = True

    @property
    def value(self) -> float:
        return math.exp(ops.convert_to_numpy(self.logarithm))

    def power(self, exponent: float, dtype: object) -> Tensor:
        return ops.exp(exponent * ops.cast(self.logarithm, dtype))


class _Between(keras.constraints.Constraint):
    """Unlike a clip in the forward pass, this leaves a gradient with which to come back."""

    def __init__(self, low: float, high: float) -> None:
        self.low, self.high = low, high

    def __call__(self, w: Tensor) -> Tensor:
        return ops.clip(w, self.low, self.high)
