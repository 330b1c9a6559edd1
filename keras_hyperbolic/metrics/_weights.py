"""Sample weights and masks, as one weight for each value of a metric."""

from keras import ops

from keras_hyperbolic._typing import Tensor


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
