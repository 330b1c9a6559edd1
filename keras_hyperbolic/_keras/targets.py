"""What the losses and metrics share: reading targets, which are indices or rows."""

from keras import ops

from keras_hyperbolic._keras import backend
from keras_hyperbolic._keras.faults import Checks, are_probabilities
from keras_hyperbolic._utils.typing import Tensor

_NO_MARKS = "Expected targets of 0 or 1 for each candidate, and not soft or graded ones."
_NO_SHARES = (
    "Expected one true class an example: an index, or a row that adds up to 1. For several, use a "
    "binary cross-entropy, and `kh.metrics.RecallAtK` or `HierarchicalF1(multi_label=True)`."
)


def is_dense(y_true: Tensor, scores: Tensor) -> bool:
    """Whether the targets have a value for each candidate, rather than being an index."""
    return len(y_true.shape) == len(scores.shape) and y_true.shape[-1] != 1


def weighted(weights: Tensor, *factors: Tensor) -> Tensor:
    """Multiplies `weights` by factors for whole examples or single candidates. None is skipped."""
    for factor in factors:
        if factor is None:
            continue
        factor = ops.cast(factor, weights.dtype)
        if len(factor.shape) > len(weights.shape):
            factor = ops.max(factor, axis=-1)
        for _ in range(len(weights.shape) - len(factor.shape)):
            factor = factor[..., None]
        weights = weights * factor
    return weights


def rows(
    checks: Checks,
    y_true: Tensor,
    scores: Tensor,
    sample_weight: Tensor = None,
    ignore_class: int | None = None,
    several: bool = False,
) -> tuple[Tensor, Tensor]:
    """The targets as rows `[..., candidates]`, and each example's weight, `[...]`.

    A row holds shares that add up to 1, or with `several` a 1 for each true candidate. Any other
    row raises, as does an index out of range, unless its example is masked, ignored or weightless.
    """
    y_true = ops.convert_to_tensor(y_true)
    ones = ops.ones_like(scores[..., 0], "float32")
    weights = weighted(ones, sample_weight, backend.keras_mask(scores))
    if is_dense(y_true, scores):
        given = ops.cast(y_true, "float32")
        valid = are_marks(given) if several else are_probabilities(given, whole=True)
        checks.require(ops.logical_or(valid, weights == 0), _NO_MARKS if several else _NO_SHARES)
        return given, weights
    index = ops.cast(y_true[..., 0] if len(y_true.shape) == len(scores.shape) else y_true, "int32")
    if ignore_class is not None:
        weights = ops.where(index == ignore_class, 0.0, weights)
    count = scores.shape[-1] or ops.shape(scores)[-1]
    index = ops.where(weights == 0, 0, index)
    checks.require_in_range(index, count, "labels, each the true candidate's index,")
    return ops.cast(index[..., None] == ops.arange(count, dtype="int32"), "float32"), weights


def are_marks(given: Tensor) -> Tensor:
    """Which rows hold only zeros and ones."""
    return ops.all(ops.logical_or(given == 0, given == 1), axis=-1)
