"""What the losses over a list of candidates share."""

import keras
from keras import ops

from keras_hyperbolic._keras import backend, candidates, faults
from keras_hyperbolic._utils.typing import Config, Tensor


class RankingLoss(keras.losses.Loss):
    """Takes scores `[..., candidates]`, and the true one's index or a one-hot row."""

    def __call__(self, y_true: Tensor, y_pred: Tensor, sample_weight: Tensor = None) -> Tensor:
        # Only here are the weights known, which say whose labels do not matter.
        y_pred = ops.convert_to_tensor(y_pred)
        self._check(y_true := ops.convert_to_tensor(y_true), y_pred)
        is_true, _ = candidates.single(y_true, y_pred, sample_weight)
        return super().__call__(is_true, y_pred, sample_weight)

    def _check(self, y_true: Tensor, y_pred: Tensor) -> None:
        if backend.tag_of(y_pred, "within_batch") and not candidates.is_dense(y_true, y_pred):
            rows, columns = ops.shape(y_pred)
            own = ops.cast(ops.reshape(y_true, (-1,)), "int32") == ops.arange(rows, dtype="int32")
            faults.require(
                ops.logical_or(own, ops.not_equal(rows, columns)),
                "These are the distances within a batch, so each row's true candidate is its own. "
                "The targets say otherwise, as after `fit` has shuffled them. Use "
                "`kh.losses.InBatchContrastiveLoss`, which needs no such targets.",
            )

    def get_config(self) -> Config:
        return super().get_config() | {"dtype": self.dtype}


def find_true(y_true: Tensor, scores: Tensor) -> tuple[Tensor, Tensor]:
    """The mask of the true candidate, and its score `[...]`: minus infinity if there is none."""
    dense = candidates.is_dense(y_true, scores)
    is_true = y_true > 0 if dense else candidates.relevance(y_true, scores)[0]
    score = ops.sum(ops.where(is_true, scores, 0.0), axis=-1)
    return is_true, ops.where(ops.any(is_true, axis=-1), score, float("-inf"))
