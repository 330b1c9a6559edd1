"""The weight of a learnable curvature."""

import math
import weakref
from collections.abc import Callable, Mapping

import keras
from keras import ops

from keras_hyperbolic._utils.typing import Tensor

REACH = 100
"""The factor by which training may change a curvature, either way."""
WAITING: weakref.WeakKeyDictionary[keras.Layer, dict[int, Callable[[], None]]] = (
    weakref.WeakKeyDictionary()
)
"""What to call once a curvature has been loaded from a file."""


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

    def root(self, dtype: object) -> Tensor:
        return ops.exp(ops.cast(self.logarithm, dtype) / 2)

    def load_own_variables(self, store: Mapping[str, Tensor]) -> None:
        super().load_own_variables(store)
        for callback in WAITING.pop(self, {}).values():
            callback()


class Curvatures(keras.layers.Layer):
    """Holds the curvatures of a product's factors."""

    def __init__(self, factors: list[keras.Layer]) -> None:
        super().__init__(dtype="float32")
        self.factors = factors
        self.built = True


class _Between(keras.constraints.Constraint):
    """Unlike a clip in the forward pass, this leaves a gradient with which to come back."""

    def __init__(self, low: float, high: float) -> None:
        self.low, self.high = low, high

    def __call__(self, w: Tensor) -> Tensor:
        return ops.clip(w, self.low, self.high)
