"""How soon a ranking reaches something relevant."""

import keras
from keras import ops

from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.metrics._ranking import RankingMetric


@keras.saving.register_keras_serializable(PACKAGE)
class MeanReciprocalRank(RankingMetric):
    """The mean of `1 / rank` of each query's first relevant candidate.

    `y_pred` holds scores `(..., candidates)`. `y_true` holds the true one's index, or a 1 for each
    relevant candidate; a query with none is left out. A tie counts against the relevant candidate.

    Args:
        from_distances: Whether `y_pred` holds distances, of which the least is best.
        name: The name of the metric.
        ignore_class: A label whose queries are left out.
        dtype: The dtype of the result.

    Example:

    >>> float(MeanReciprocalRank()(ops.array([1]), ops.array([[0.9, 0.8, 0.1]])))
    0.5
    """

    def __init__(
        self,
        from_distances: bool = False,
        name: str = "mean_reciprocal_rank",
        *,
        ignore_class: int | None = -1,
        dtype: str | None = None,
    ) -> None:
        super().__init__(from_distances, ignore_class, name, dtype)

    def _score(self, relevant: Tensor, scores: Tensor) -> Tensor:
        best = ops.max(ops.where(relevant, scores, float("-inf")), axis=-1, keepdims=True)
        ahead = ops.cast(ops.logical_and(scores >= best, ~relevant), self.dtype)
        return 1 / (1 + ops.sum(ahead, axis=-1))
