"""The weight of a learnable curvature."""

import math

import keras
from keras import ops

from keras_hyperbolic._typing import Tensor


class Curvature(keras.layers.Layer):
    """Holds the logarithm, so that the curvature stays positive."""

    def __init__(self, initial: float) -> None:
        super().__init__(dtype="float32")
        start = keras.initializers.Constant(math.log(initial))
        self.logarithm = self.add_weight((), start, autocast=False, name="log_curvature")
        self.built = True

    @property
    def value(self) -> float:
        return math.exp(ops.convert_to_numpy(self.logarithm))

    def power(self, exponent: float, dtype: object) -> Tensor:
        return ops.exp(exponent * ops.cast(self.logarithm, dtype))
