"""What the losses and metrics share: finding the true ones among candidates."""

from keras import ops

from keras_hyperbolic._keras import backend, faults
from keras_hyperbolic._utils.typing import Tensor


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


def relevance(
    y_true: Tensor, scores: Tensor, sample_weight: Tensor = None, ignore_class: int | None = None
) -> tuple[Tensor, Tensor]:
    """The mask of the true candidates, `[..., candidates]`, and each example's weight, `[...]`.

    An index out of range raises, unless its example is masked, ignored or has no weight.
    """
    y_true = ops.convert_to_tensor(y_true)
    ones = ops.ones_like(scores[..., 0], "float32")
    weights = weighted(ones, sample_weight, backend.keras_mask(scores))
    if is_dense(y_true, scores):
        return ops.cast(y_true, "float32") > 0, weights
    index = ops.cast(y_true[..., 0] if len(y_true.shape) == len(scores.shape) else y_true, "int32")
    if ignore_class is not None:
        weights = ops.where(index == ignore_class, 0.0, weights)
    count = scores.shape[-1] or ops.shape(scores)[-1]
    index = ops.where(weights == 0, 0, index)
    faults.require_in_range(index, count, "labels, each the true candidate's index,")
    return index[..., None] == ops.arange(count, dtype="int32"), weights


def single(
    y_true: Tensor, scores: Tensor, sample_weight: Tensor = None, ignore_class: int | None = None
) -> tuple[Tensor, Tensor]:
    """`relevance` for one true candidate an example, which may be one-hot, also if smoothed."""
    y_true = ops.convert_to_tensor(y_true)
    is_true, weights = relevance(y_true, scores, sample_weight, ignore_class)
    if not is_dense(y_true, scores):
        return is_true, weights
    totals = ops.sum(ops.cast(y_true, "float32"), axis=-1)
    faults.require(
        ops.logical_or(ops.abs(totals - 1) < 0.01, weights == 0),
        "Expected one true class an example, as an index or a one-hot row. For several, use "
        "`kh.metrics.HierarchicalF1` or `RecallAtK`, and a binary cross-entropy.",
    )
    places = ops.arange(ops.shape(scores)[-1], dtype="int32")
    return ops.argmax(ops.cast(y_true, "float32"), axis=-1)[..., None] == places, weights
