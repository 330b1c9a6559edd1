"""What the losses over a list of candidates share."""

import keras
from keras import ops

from keras_hyperbolic._keras import backend, targets
from keras_hyperbolic._keras.configs import arguments_of
from keras_hyperbolic._keras.faults import Checks
from keras_hyperbolic._utils.typing import Config, Tensor


class RankingLoss(keras.losses.Loss):
    """Takes scores `[..., candidates]`, and the true one's index or a row of shares."""

    def __call__(self, y_true: Tensor, y_pred: Tensor, sample_weight: Tensor = None) -> Tensor:
        # Only here are the weights known, which say whose labels do not matter.
        y_pred = ops.convert_to_tensor(y_pred)
        checks = Checks.of_step()
        self._check(checks, y_true := ops.convert_to_tensor(y_true), y_pred)
        passed = ops.cast(checks.passed, "float32")  # With no shares, the loss is NaN.
        shares = passed * targets.rows(checks, y_true, y_pred, sample_weight)[0]
        return super().__call__(shares, y_pred, sample_weight)

    def _check(self, step: Checks, y_true: Tensor, y_pred: Tensor) -> None:
        if backend.tag_of(y_pred, "within_batch") and not targets.is_dense(y_true, y_pred):
            rows, columns = ops.shape(y_pred)
            own = ops.cast(ops.reshape(y_true, (-1,)), "int32") == ops.arange(rows, dtype="int32")
            step.require(
                ops.logical_or(own, ops.not_equal(rows, columns)),
                "These are the distances within a batch, so each row's true candidate is its own. "
                "The targets say otherwise, as after `fit` has shuffled them. Use "
                "`kh.losses.InBatchContrastiveLoss`, which needs no such targets.",
            )

    def get_config(self) -> Config:
        return super().get_config() | arguments_of(self) | {"dtype": self.dtype}


def as_shares(y_true: Tensor, scores: Tensor) -> Tensor:
    """The targets as rows, also if `call` was called without `__call__`."""
    if targets.is_dense(y_true, scores):
        return y_true
    return ops.cast(targets.rows(Checks.of_step(), y_true, scores)[0], scores.dtype)


def expected(y_true: Tensor, values: Tensor) -> Tensor:
    """The mean of `values` under the targets' shares. With no share, as for a bad label, NaN."""
    y_true = as_shares(y_true, values)
    total = ops.sum(ops.where(y_true > 0, values, 0.0) * y_true, axis=-1)
    whole = ops.sum(y_true, axis=-1)
    return ops.where(whole > 0, total / ops.where(whole > 0, whole, 1.0), float("nan"))
