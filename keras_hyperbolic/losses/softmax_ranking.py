"""The loss of the hierarchy and word models."""

import keras
from keras import ops

from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.losses._ranking import RankingLoss, expected


@keras.saving.register_keras_serializable(PACKAGE)
class SoftmaxRankingLoss(RankingLoss):
    """Asks for the true candidate to be the nearest: `-log softmax(-sharpness * d)[true]`.

    `y_pred` holds distances `(..., candidates)`, and `y_true` the true one's index, or a row of
    shares that add up to 1. Where the candidates are the batch's own items, use
    `InBatchContrastiveLoss`.

    Args:
        sharpness: The inverse temperature. Nickel and Kiela (2017) use 1.
        reduction: How the examples' losses are combined, as in any Keras loss.
        name: The name of the loss.
        dtype: The dtype to compute in.

    Example:

    >>> round(float(SoftmaxRankingLoss()(ops.array([0]), ops.array([[1.0, 1.0]]))), 4)
    0.6931

    Reference: [Nickel and Kiela, 2017](https://arxiv.org/abs/1705.08039)
    """

    def __init__(
        self,
        sharpness: float = 1.0,
        *,
        reduction: str | None = "sum_over_batch_size",
        name: str | None = None,
        dtype: str | None = None,
    ) -> None:
        super().__init__(name=name, reduction=reduction, dtype=dtype)
        self.sharpness = checks.number("sharpness", sharpness)

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        logits = -self.sharpness * y_pred
        return ops.logsumexp(logits, axis=-1) - expected(y_true, logits)
