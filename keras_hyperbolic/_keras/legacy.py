"""Pieces that a `.keras` file of 0.3.0 or earlier holds, and that were not told what they get."""

from keras import ops

from keras_hyperbolic._keras.faults import are_probabilities
from keras_hyperbolic._utils.typing import Tensor

UNTOLD = "untold"
"""What stands for an argument that such a file lacks."""


def probabilities(scores: Tensor, independent: bool) -> Tensor:
    """Each row that can be probabilities as it is, and any other as logits."""
    of_logits = ops.sigmoid(scores) if independent else ops.softmax(scores)
    return ops.where(are_probabilities(scores, not independent)[..., None], scores, of_logits)


def has_several(y_true: Tensor) -> Tensor:
    """Which rows of targets cannot be those of one class."""
    return ops.abs(ops.sum(y_true, axis=-1, keepdims=True) - 1) > 0.02
