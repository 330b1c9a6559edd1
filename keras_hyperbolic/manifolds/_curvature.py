"""The weight of a learnable curvature."""

import math
import types
from collections.abc import Mapping
from typing import Any

import keras
from keras import ops

from keras_hyperbolic._keras import backend
from keras_hyperbolic._utils.typing import Tensor

REACH = 100
"""The factor by which training may change a curvature, either way."""
_UNHELD = (
    "No layer of the model holds the learnable curvature of its manifold, so it would neither "
    "train nor be saved. In your layer's `__init__`, write "
    "`self.curvature = manifold.weights_layer`."
)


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
        self.built, self.is_held = True, False
        # What to call once the weight is loaded from a file. Keras would track and save a dict.
        self.waiting = types.SimpleNamespace(calls={})

    @property
    def value(self) -> float:
        return math.exp(ops.convert_to_numpy(self.logarithm))

    def root(self, dtype: object) -> Tensor:
        model = backend.outermost()
        if getattr(model, "compiled", False) and id(self) not in map(id, backend.layers_called()):
            raise ValueError(_UNHELD)
        return ops.exp(ops.cast(self.logarithm, dtype) / 2)

    def load_own_variables(self, store: Mapping[str, Tensor]) -> None:
        super().load_own_variables(store)
        while self.waiting.calls:
            self.waiting.calls.popitem()[1]()


def require_held(manifold: Any) -> None:
    """Raises if no layer has taken the weights of a space that has some."""
    for space, _ in getattr(manifold, "factors", [(manifold, None)]):
        if space.learnable and hasattr(space, "_weights") and not space._weights.is_held:
            raise ValueError(_UNHELD)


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
