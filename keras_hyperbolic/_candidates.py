"""What the losses and metrics share: finding the true one among candidates."""

from keras import ops

from keras_hyperbolic import _backend
from keras_hyperbolic._typing import Tensor


def true_mask(index: Tensor, scores: Tensor) -> Tensor:
    """Marks the true candidate in `[..., candidates]`.

    An index out of range raises. Where nothing can be raised, it marks no candidate.
    """
    if len(index.shape) < len(scores.shape):
        index = index[..., None]
    index, count = ops.cast(index, "int32"), ops.shape(scores)[-1]
    index = _backend.in_range(index, count, "labels, each the true candidate's index,")
    return index == ops.arange(count, dtype="int32")


def find_true(index: Tensor, scores: Tensor) -> tuple[Tensor, Tensor]:
    """The mask of the true candidate, and its score `[...]`: minus infinity if there is none."""
    is_true = true_mask(index, scores)
    score = ops.sum(ops.where(is_true, scores, 0.0), axis=-1)
    return is_true, ops.where(ops.any(is_true, axis=-1), score, float("-inf"))
