"""How much of what is relevant a ranking puts first."""

import keras
from keras import ops

from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.metrics._ranking import RankingMetric


@keras.saving.register_keras_serializable(PACKAGE)
class RecallAtK(RankingMetric):
    """The share of a query's relevant candidates that are among its `k` best, averaged.

    `y_pred` holds scores `(..., candidates)`. `y_true` holds the true one's index, or a 1 for each
    relevant candidate; a query with none is left out. A tie counts against the relevant candidate.

    Args:
        k: How many candidates are retrieved.
        from_distances: Whether `y_pred` holds distances, of which the least is best.
        name: The name of the metric. Defaults to one such as `"recall_at_10"`.
        ignore_class: A label whose queries are left out.
        dtype: The dtype of the result.

    Example:

    >>> float(RecallAtK(2)(ops.array([[1, 0, 1, 0]]), ops.array([[0.9, 0.8, 0.7, 0.1]])))
    0.5
    """

    def __init__(
        self,
        k: int = 10,
        from_distances: bool = False,
        name: str | None = None,
        *,
        ignore_class: int | None = -1,
        dtype: str | None = None,
    ) -> None:
        self.k = checks.integer("k", k)
        super().__init__(from_distances, ignore_class, name or f"recall_at_{k}", dtype)

    def _score(self, relevant: Tensor, scores: Tensor) -> Tensor:
        # The relevant candidate in place i is retrieved if it beats the irrelevant in k + 1 - i.
        hits = self._best(scores, relevant) > ops.flip(self._best(scores, ~relevant), axis=-1)
        found, total = (ops.sum(ops.cast(x, self.dtype), axis=-1) for x in (hits, relevant))
        return found / ops.maximum(total, 1)

    def _best(self, scores: Tensor, among: Tensor) -> Tensor:
        """The `k` highest scores in order, filled up with minus infinity."""
        padding = [(0, 0)] * (len(scores.shape) - 1) + [(0, self.k)]
        scores, among = ops.pad(scores, padding), ops.pad(among, padding)
        return ops.top_k(ops.where(among, scores, float("-inf")), self.k)[0]
