"""The loss of a two-tower model."""

import keras
import numpy as np
from keras import ops
from numpy.typing import ArrayLike

from keras_hyperbolic._keras.faults import Checks
from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.losses._pairs import PairLoss
from keras_hyperbolic.manifolds import Manifold


@keras.saving.register_keras_serializable(PACKAGE)
class InBatchContrastiveLoss(PairLoss):
    """Asks each query to be nearer its own item than the batch's other items.

    `y_pred` holds `(batch, 2, d)` pairs of a query and its item, or their `(batch, batch)`
    distances. The loss is `-log softmax(-distance / temperature)` of the query's own item. An item
    that the batch pairs with a query anywhere is no negative for that query.

    `y_true` holds the items' integer ids, which tell repeats even under dropout. Without ids, pass
    any constant, or zeros and ones: repeats are then told by their equal points.

    Args:
        temperature: What the distances are divided by.
        symmetric: Whether to average with the loss of each item over the queries.
        popularity: How often each id occurs in training. A frequent item is often a negative, so
            `log(popularity)` is taken from its logit (Yi et al. 2019).
        manifold: The space of the pairs. Defaults to `kh.manifolds.PoincareBall()`.
        reduction: How the examples' losses are combined, as in any Keras loss.
        name: The name of the loss.
        dtype: The dtype to compute in.

    Example:

    >>> distances = ops.array([[0.0, 1.0], [1.0, 0.0]])
    >>> round(float(InBatchContrastiveLoss(temperature=1.0)(ops.zeros(2), distances)), 4)
    0.3133
    """

    def __init__(
        self,
        temperature: float = 0.5,
        symmetric: bool = False,
        popularity: ArrayLike | None = None,
        *,
        manifold: Manifold | None = None,
        reduction: str | None = "sum_over_batch_size",
        name: str | None = None,
        dtype: str | None = None,
    ) -> None:
        super().__init__(manifold, reduction, name, dtype)
        self.temperature = checks.number("temperature", temperature)
        self.symmetric = checks.one_of("symmetric", symmetric, (False, True))
        self.popularity = None if popularity is None else _checked_counts(popularity)

    def __call__(self, y_true: Tensor, y_pred: Tensor, sample_weight: Tensor = None) -> Tensor:
        # Keras would cast the ids to floats, in which large ones fall together.
        if isinstance(y_true, list | tuple | np.ndarray) and self.popularity is None:
            y_true = _small(np.asarray(y_true))  # JAX would cut them to 32 bits.
        ids = ops.reshape(ops.convert_to_tensor(y_true), (-1,))
        if self.popularity is not None:
            Checks.of_step().require_in_range(ids, len(self.popularity), "ids of `popularity`")
            return super().__call__(ids, y_pred, sample_weight)
        named = ops.logical_and(
            ops.any(ids != ops.max(ids)), ops.any(ops.logical_or(ids < 0, ids > 1))
        )
        if keras.backend.standardize_dtype(ids.dtype) == "float32":
            exact = ops.logical_or(ops.abs(ids) <= 2**24, ops.logical_not(named))
            Checks.of_step().require(
                exact, "Expected ids over 2**24 as integers, as float32 rounds them."
            )
        firsts = ops.argmax(ops.cast(ids[:, None] == ids, "int32"), axis=1)
        return super().__call__(ops.where(named, firsts, 0), y_pred, sample_weight)

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        ids, distances = ops.reshape(y_true, (-1,)), self._distances(y_pred)
        own = ops.eye(ops.shape(distances)[0], dtype="bool")
        ignored = ops.logical_and(_paired(ids, distances), ops.logical_not(own))
        logits = ops.where(ignored, -1e30, distances * (-1 / self.temperature))
        loss = _diagonal_loss(logits - self._log_popularity(ids), own, axis=1)
        return (loss + _diagonal_loss(logits, own, axis=0)) / 2 if self.symmetric else loss

    def _distances(self, y_pred: Tensor) -> Tensor:
        shape = tuple(y_pred.shape)
        if len(shape) == 2 and (shape[0] == shape[1] or shape[0] is shape[1] is None):
            return y_pred
        return self.manifold.pairwise_distance(*self._split(y_pred))

    def _log_popularity(self, ids: Tensor) -> Tensor:
        if self.popularity is None:
            return 0.0
        counts = np.maximum(self.popularity, self.popularity[self.popularity > 0].min())
        ids = ops.clip(ops.cast(ids, "int32"), 0, len(counts) - 1)
        return ops.take(ops.cast(np.log(counts), self.dtype), ids)


def _checked_counts(popularity: ArrayLike) -> np.ndarray:
    counts = np.asarray(popularity, float)
    if counts.ndim != 1 or not (np.isfinite(counts) & (counts >= 0)).all() or not counts.any():
        raise checks.invalid("popularity", "a count of at least 0 for each id", counts)
    return counts


def _small(ids: np.ndarray) -> np.ndarray:
    return ids if np.abs(ids).max(initial=0) <= 1 else np.unique(ids, return_inverse=True)[1] + 2


def _paired(ids: Tensor, distances: Tensor) -> Tensor:
    """Which queries and items some pair of the batch holds.

    Two pairs share a point if swapping it changes neither's distance by more than rounding does.
    """
    same_id = ops.logical_and(ids[:, None] == ids, ops.any(ids != ops.max(ids)))
    own = ops.diagonal(distances)
    ties = (ops.abs(distances - x) <= 2e-6 * ops.abs(x) for x in (own[:, None], own))
    same_item, same_query = (ops.logical_and(tie, ops.transpose(tie)) for tie in ties)
    queries = ops.argmax(ops.cast(same_query, "int32"), axis=1)
    items = ops.cast(ops.logical_or(same_id, same_item), "float32")
    return ops.take(ops.segment_sum(items, queries, ops.shape(ids)[0]), queries, axis=0) > 0


def _diagonal_loss(logits: Tensor, own: Tensor, axis: int) -> Tensor:
    return ops.logsumexp(logits, axis) - ops.sum(ops.where(own, logits, 0.0), axis)
