"""What the metrics of a ranking share."""

from keras import ops

from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.metrics._base import LabelMetric


class RankingMetric(LabelMetric):
    """The mean of `_score` over the queries that have a relevant candidate."""

    def __init__(
        self, from_distances: bool, ignore_class: int | None, name: str, dtype: str | None
    ) -> None:
        super().__init__(ignore_class, name, dtype)
        self.from_distances = checks.one_of("from_distances", from_distances, (False, True))

    def _score(self, relevant: Tensor, scores: Tensor) -> Tensor:
        """A figure for each query, from a mask and scores `[..., candidates]`."""
        raise NotImplementedError

    def update_state(self, y_true: Tensor, y_pred: Tensor, sample_weight: Tensor = None) -> None:
        y_pred = ops.convert_to_tensor(y_pred)
        marks, weights = self._targets(y_true, y_pred, sample_weight, several=True)
        relevant = marks > 0
        weights = ops.where(ops.any(relevant, axis=-1), weights, 0.0)
        scores = ops.cast(y_pred, self.dtype) * (-1 if self.from_distances else 1)
        scores = ops.where(ops.isnan(scores), float("-inf"), scores)
        super().update_state(self._score(relevant, scores), sample_weight=weights)
