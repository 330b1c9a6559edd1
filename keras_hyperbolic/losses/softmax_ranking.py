"""The loss of the hierarchy and word models."""

from typing import Any

import keras
from keras import ops

from keras_hyperbolic import _checks
from keras_hyperbolic._candidates import find_true
from keras_hyperbolic._registration import PACKAGE
from keras_hyperbolic._typing import Config, Tensor


@keras.saving.register_keras_serializable(PACKAGE)
class SoftmaxRankingLoss(keras.losses.Loss):
    """Asks for the true candidate to be the nearest: `-log softmax(-sharpness * d)[true]`.

    `y_pred` holds distances `[..., candidates]`, and `y_true` the true one's index, `[...]`.
    Where the candidates are the batch's own items, use `InBatchContrastiveLoss`: this loss would
    need `arange(batch)` as each batch's targets, which `fit` does not keep when it shuffles.

    Args:
        sharpness: The inverse temperature. Nickel and Kiela (2017) use 1.

    >>> round(float(SoftmaxRankingLoss()(ops.array([0]), ops.array([[1.0, 1.0]]))), 4)
    0.6931
    """

    def __init__(self, sharpness: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.sharpness = _checks.number("sharpness", sharpness)

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        logits = -self.sharpness * y_pred
        return ops.logsumexp(logits, axis=-1) - find_true(y_true, logits)[1]

    def get_config(self) -> Config:
        return super().get_config() | {"sharpness": self.sharpness, "dtype": self.dtype}
