"""Stops a batch with an id outside its table, which XLA cannot raise on, from doing harm."""

import functools
import math
from collections.abc import Mapping

import keras
from keras import ops

from keras_hyperbolic._utils.typing import Scores, Tensor
from keras_hyperbolic.training.shim import STEPS_AT_ONCE

Sizes = Mapping[str, int]
"""For each input that holds ids, the number of rows in their table."""

REFUSED = -math.inf
"""Such a batch's loss in training. No other can be negative, so the mean of many still shows it."""


def all_in_range(inputs: Mapping[str, Tensor], sizes: Sizes) -> Tensor:
    checks = (
        ops.all(ops.logical_and(ids >= 0, ids < sizes[name]))
        for name, ids in inputs.items()
        if name in sizes
    )
    return functools.reduce(ops.logical_and, checks, ops.convert_to_tensor(True))


def clipped(inputs: Mapping[str, Tensor], sizes: Sizes) -> dict[str, Tensor]:
    """Inputs that give finite numbers, so that a gradient of zero stays zero on its way back."""
    return {k: ops.clip(x, 0, sizes[k] - 1) if k in sizes else x for k, x in inputs.items()}


class RaiseOnRefusal(keras.callbacks.Callback):
    steps_between_calls = STEPS_AT_ONCE

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self._sizes = sizes

    def on_train_batch_end(self, batch: int, logs: Scores) -> None:
        if logs["loss"] == REFUSED:
            raise out_of_range(self._sizes)


def out_of_range(sizes: Sizes) -> ValueError:
    ranges = ", ".join(f"`{name}` in [0, {size})" for name, size in sizes.items())
    return ValueError(
        f"Expected ids of {ranges}. Received a batch with another, which was not trained on. "
        "Was the model built for other data?"
    )
