"""The loss of a two-tower model."""

from typing import Any

import keras
import numpy as np
from keras import ops
from numpy.typing import ArrayLike

from keras_hyperbolic import _backend, _checks
from keras_hyperbolic._registration import PACKAGE
from keras_hyperbolic._typing import Config, Tensor
from keras_hyperbolic.losses._pairs import PairLoss
from keras_hyperbolic.manifolds import Manifold


@keras.saving.register_keras_serializable(PACKAGE)
class InBatchContrastiveLoss(PairLoss):
    """Asks each query to be nearer its own item than the batch's other items.

    `y_pred` holds `[batch, 2, d]` pairs of a query and its item, or their `[batch, batch]`
    distances. The loss is `-log softmax(-d / temperature)` of the query's own item. Another pair
    with the same query or the same item gives no negative.

    `y_true` holds the items' ids, which find repeats even under dropout. If there are no ids, any
    constant will do: equal points are repeats too. Keras casts the ids to the loss's `dtype`, so
    in float32 keep them under 2²⁴.

    Args:
        temperature: What the distances are divided by.
        symmetric: Whether to average with the loss of each item over the queries.
        popularity: How often each id occurs in training. A frequent item is often a negative, so
            `log(popularity)` is taken from its logit (Yi et al. 2019).
        manifold: The space of the pairs: by default `kh.manifolds.PoincareBall()`.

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
        **kwargs: Any,
    ) -> None:
        super().__init__(manifold, **kwargs)
        self.temperature = _checks.number("temperature", temperature)
        self.symmetric = _checks.one_of("symmetric", symmetric, (False, True))
        self.popularity = None if popularity is None else _checked_counts(popularity)

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        ids, distances = ops.reshape(y_true, (-1,)), self._distances(y_pred)
        own = ops.eye(ops.shape(distances)[0], dtype="bool")
        ignored = ops.logical_and(_repeats(ids, distances), ops.logical_not(own))
        logits = ops.where(ignored, -1e30, distances * (-1 / self.temperature))
        loss = _diagonal_loss(logits - self._log_popularity(ids), own, axis=1)
        return (loss + _diagonal_loss(logits, own, axis=0)) / 2 if self.symmetric else loss

    def _distances(self, y_pred: Tensor) -> Tensor:
        shape = tuple(y_pred.shape)
        if len(shape) == 2 and (shape[0] == shape[1] or shape[0] is shape[1] is None):
            return y_pred
        return self.manifold.wide_distance(*self._split(y_pred))

    def _log_popularity(self, ids: Tensor) -> Tensor:
        if self.popularity is None:
            return 0.0
        counts = np.maximum(self.popularity, self.popularity[self.popularity > 0].min())
        ids = _backend.in_range(ops.cast(ids, "int32"), len(counts), "ids of `popularity`")
        return _backend.lookup(ops.cast(np.log(counts)[:, None], self.dtype), ids)[:, 0]

    def get_config(self) -> Config:
        return super().get_config() | {
            "temperature": self.temperature,
            "symmetric": self.symmetric,
            "popularity": None if self.popularity is None else self.popularity.tolist(),
        }


def _checked_counts(popularity: ArrayLike) -> np.ndarray:
    counts = np.asarray(popularity, float)
    if counts.ndim != 1 or not (np.isfinite(counts) & (counts >= 0)).all() or not counts.any():
        raise _checks.invalid("popularity", "a count of at least 0 for each id", counts)
    return counts


def _repeats(ids: Tensor, distances: Tensor) -> Tensor:
    """Which two pairs share an id, or a point: then swapping it changes neither's distance."""
    same_id = ops.logical_and(ids[:, None] == ids, ops.any(ids != ops.max(ids)))
    own = ops.diagonal(distances)
    ties = distances == own[:, None], distances == own
    same_item, same_query = (ops.logical_and(tie, ops.transpose(tie)) for tie in ties)
    return ops.logical_or(same_id, ops.logical_or(same_item, same_query))


def _diagonal_loss(logits: Tensor, own: Tensor, axis: int) -> Tensor:
    return ops.logsumexp(logits, axis) - ops.sum(ops.where(own, logits, 0.0), axis)
