"""What the losses share: finding the true one among candidates."""

from keras import ops

from keras_hyperbolic._typing import Tensor


def find_true(index: Tensor, scores: Tensor) -> tuple[Tensor, Tensor]:
    """Returns a mask of the true candidate in `[..., candidates]`, and its score `[...]`.

    An index out of range gives a score of minus infinity, so that the loss is not finite.
    """
    if len(index.shape) < len(scores.shape):
        index = index[..., None]
    is_true = ops.cast(index, "int32") == ops.arange(ops.shape(scores)[-1], dtype="int32")
    score = ops.sum(ops.where(is_true, scores, 0.0), axis=-1)
    return is_true, ops.where(ops.any(is_true, axis=-1), score, float("-inf"))
