"""The loss of JoSE."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from keras_hyperbolic import _checks
from keras_hyperbolic._candidates import find_true
from keras_hyperbolic._registration import PACKAGE
from keras_hyperbolic._typing import Config, Tensor


@keras.saving.register_keras_serializable(PACKAGE)
class JointMarginLoss(keras.losses.Loss):
    """Asks for the true candidate to outscore each other one by a margin.

    `y_pred` holds scores `[..., candidates]`, and `y_true` the true one's index, `[...]`. The
    loss is the sum of `max(0, margin - true + other)`. In JoSE (Meng et al. 2019) a centre word
    `u` has the joint score `cos(v, u) + cos(u, d)`, for a context word `v` and a document `d`.

    Args:
        margin: By how much the true score should lead.
        reduction: A sum over the batch by default, which `RiemannianSphereSGD`'s rate assumes.

    >>> round(float(JointMarginLoss()(ops.array([0]), ops.array([[0.5, 0.45, 0.0]]))), 4)
    0.1
    """

    def __init__(self, margin: float = 0.15, reduction: str | None = "sum", **kwargs: Any) -> None:
        super().__init__(reduction=reduction, **kwargs)
        self.margin = _checks.number("margin", margin, ends="[)")

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        is_true, true = find_true(y_true, y_pred)
        return ops.sum(ops.where(is_true, 0.0, self.between(true[..., None], [y_pred])), -1)

    def between(self, true: Tensor, others: Sequence[Tensor]) -> Tensor:
        """The loss of each entry, for a model that holds its candidates' scores apart."""
        return sum(ops.relu(self.margin - true + other) for other in others)

    def get_config(self) -> Config:
        return super().get_config() | {"margin": self.margin, "dtype": self.dtype}
