"""The losses of CosFace and ArcFace."""

import math

import keras
from keras import ops

from keras_hyperbolic._keras.faults import Checks
from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.geometry._arrays import safe_sqrt
from keras_hyperbolic.losses._ranking import RankingLoss, expected


@keras.saving.register_keras_serializable(PACKAGE)
class AngularMarginLoss(RankingLoss):
    """A softmax cross-entropy over cosines, in which the true class has to win by a margin.

    `y_pred` holds cosines `(..., classes)`, as from `kh.layers.SphereClassifier`, and `y_true` the
    labels. For soft labels, as from mixup or smoothing, the loss is the mean over the classes,
    weighted by their shares. A logit is `scale * cos θ`. For the true class it is

    - `scale * (cos θ - margin)` with `kind="cosface"`;
    - `scale * cos(θ + margin)` with `kind="arcface"`, which keeps falling beyond `θ + margin = π`.

    Args:
        margin: The margin, as a cosine or as an angle in radians.
        scale: What the cosines are multiplied by.
        kind: `"cosface"` or `"arcface"`.
        reduction: How the examples' losses are combined, as in any Keras loss.
        name: The name of the loss.
        dtype: The dtype to compute in.

    Example:

    >>> round(float(AngularMarginLoss(margin=0.2)(ops.array([0]), ops.array([[0.7, 0.5]]))), 4)
    0.6931

    References: [Wang et al., 2018](https://arxiv.org/abs/1801.09414);
    [Deng et al., 2019](https://arxiv.org/abs/1801.07698)
    """

    def __init__(
        self,
        margin: float = 0.1,
        scale: float = 32.0,
        kind: str = "cosface",
        *,
        reduction: str | None = "sum_over_batch_size",
        name: str | None = None,
        dtype: str | None = None,
    ) -> None:
        super().__init__(name=name, reduction=reduction, dtype=dtype)
        self.margin = checks.number("margin", margin, 0, math.pi / 2, ends="[)")
        self.scale = checks.number("scale", scale)
        self.kind = checks.one_of("kind", kind, ("cosface", "arcface"))

    def _check(self, step: Checks, y_true: Tensor, y_pred: Tensor) -> None:
        step.require(
            ops.logical_not(ops.abs(y_pred) > 1.01),
            "Expected cosines, as from `SphereClassifier` with no `scale` or `activation`.",
        )

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        true = y_pred - self.margin
        if self.kind == "arcface":
            cos, sin = math.cos(self.margin), math.sin(self.margin)
            turned = y_pred * cos - safe_sqrt(1 - y_pred * y_pred) * sin
            true = ops.where(y_pred > -cos, turned, y_pred + cos - 1)
        return expected(y_true, ops.softplus(_others(self.scale * y_pred) - self.scale * true))


def _others(logits: Tensor) -> Tensor:
    """For each class, the `logsumexp` of all the others."""
    best = ops.argmax(logits, axis=-1)[..., None] == ops.arange(
        ops.shape(logits)[-1], dtype="int32"
    )
    total = ops.logsumexp(logits, axis=-1, keepdims=True)
    # Taking a class from the total would cancel only for the best one, which is summed apart.
    rest = ops.where(best, -1e30, logits)
    return ops.where(
        best, ops.logsumexp(rest, axis=-1, keepdims=True), total + ops.log1p(-ops.exp(rest - total))
    )
