"""The loss of JoSE."""

from collections.abc import Sequence

import keras
from keras import ops

from keras_hyperbolic._keras import targets
from keras_hyperbolic._keras.faults import Checks
from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.losses._ranking import RankingLoss, as_shares, expected


@keras.saving.register_keras_serializable(PACKAGE)
class JointMarginLoss(RankingLoss):
    """Asks for the true candidate to outscore each other one by a margin.

    `y_pred` holds scores `(..., candidates)`, and `y_true` the true one's index or a one-hot row.
    The loss is the sum of `max(0, margin - true + other)` over the other candidates. In JoSE a
    centre word `u` has the score `cos(v, u) + cos(u, d)`, with a context `v` and a document `d`.

    Args:
        margin: By how much the true score should lead.
        reduction: Defaults to a sum over the batch, which the default learning rate of
            `RiemannianSphereSGD` assumes.
        name: The name of the loss.
        dtype: The dtype to compute in.

    Example:

    >>> round(float(JointMarginLoss()(ops.array([0]), ops.array([[0.5, 0.45, 0.0]]))), 4)
    0.1

    Reference: [Meng et al., 2019](https://arxiv.org/abs/1911.01196)
    """

    def __init__(
        self,
        margin: float = 0.15,
        reduction: str | None = "sum",
        *,
        name: str | None = None,
        dtype: str | None = None,
    ) -> None:
        super().__init__(name=name, reduction=reduction, dtype=dtype)
        self.margin = checks.number("margin", margin, ends="[)")

    def _check(self, step: Checks, y_true: Tensor, y_pred: Tensor) -> None:
        super()._check(step, y_true, y_pred)
        if targets.is_dense(y_true, y_pred):
            message = "JointMarginLoss takes one true class an example, and no soft labels."
            step.require(targets.are_marks(ops.cast(y_true, "float32")), message)

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        shares = ops.floor(as_shares(y_true, y_pred))  # Soft labels leave none, and so give NaN.
        true = expected(shares, y_pred)
        hinges = ops.where(shares > 0, 0.0, self.between(true[..., None], [y_pred]))
        return ops.sum(hinges, -1) + 0 * true

    def between(self, true: Tensor, others: Sequence[Tensor]) -> Tensor:
        """Returns the loss of each entry, for a model that holds its candidates' scores apart."""
        return sum(ops.relu(self.margin - true + other) for other in others)
