"""What the metrics of a ranking share."""

from typing import Any

import keras
from keras import ops

from keras_hyperbolic import _checks
from keras_hyperbolic._backend import keras_mask
from keras_hyperbolic._candidates import true_mask
from keras_hyperbolic._typing import Config, Tensor
from keras_hyperbolic.metrics._weights import weighted


class RankingMetric(keras.metrics.Mean):
    """The mean of `_score` over the queries that have a relevant candidate."""

    def __init__(self, from_distances: bool, name: str, **kwargs: Any) -> None:
        super().__init__(name=name, **kwargs)
        self.from_distances = _checks.one_of("from_distances", from_distances, (False, True))
        self._direction = "up"  # For callbacks and tuners that watch the metric.

    def _score(self, relevant: Tensor, scores: Tensor) -> Tensor:
        """A figure for each query, from a mask and scores `[..., candidates]`."""
        raise NotImplementedError

    def update_state(self, y_true: Tensor, y_pred: Tensor, sample_weight: Tensor = None) -> None:
        mask = keras_mask(y_pred)
        y_true, y_pred = ops.convert_to_tensor(y_true), ops.convert_to_tensor(y_pred)
        is_multi_hot = len(y_true.shape) == len(y_pred.shape) and y_true.shape[-1] != 1
        relevant = y_true > 0 if is_multi_hot else true_mask(y_true, y_pred)
        weights = ops.cast(ops.any(relevant, axis=-1), self.dtype)
        if not is_multi_hot:
            weights = ops.ones_like(weights)  # A label out of range counts as a miss.
        weights = weighted(weights, sample_weight, mask)
        scores = ops.cast(y_pred, self.dtype) * (-1 if self.from_distances else 1)
        scores = ops.where(ops.isnan(scores), float("-inf"), scores)
        super().update_state(self._score(relevant, scores), sample_weight=weights)

    def get_config(self) -> Config:
        return super().get_config() | {"from_distances": self.from_distances}
