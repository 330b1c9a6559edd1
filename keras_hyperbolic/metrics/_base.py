"""What the metrics share."""

import keras

from keras_hyperbolic._keras import targets
from keras_hyperbolic._keras.configs import arguments_of
from keras_hyperbolic._keras.faults import Checks
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Config, Tensor


class LabelMetric(keras.metrics.Mean):
    """A mean over the examples, without those whose label is `ignore_class`."""

    _direction = "up"  # For callbacks and tuners that watch the metric.

    def __init__(self, ignore_class: int | None, name: str, dtype: str | None) -> None:
        super().__init__(name=name, dtype=dtype)
        if ignore_class is not None:
            ignore_class = checks.integer("ignore_class", ignore_class, -checks.MAX_INT32)
        self.ignore_class, self._checks = ignore_class, Checks()

    def _targets(
        self, y_true: Tensor, scores: Tensor, sample_weight: Tensor, several: bool = False
    ) -> tuple[Tensor, Tensor]:
        return targets.rows(self._checks, y_true, scores, sample_weight, self.ignore_class, several)

    def reset_state(self) -> None:
        super().reset_state()
        self._checks.clear()

    def result(self) -> Tensor:
        self._checks.report()
        return super().result()

    def get_config(self) -> Config:
        return super().get_config() | arguments_of(self)
