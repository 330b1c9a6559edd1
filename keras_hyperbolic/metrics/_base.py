"""What the metrics share."""

import keras

from keras_hyperbolic._keras import faults
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Config, Tensor


class LabelMetric(keras.metrics.Mean):
    """A mean over the examples, without those whose label is `ignore_class`."""

    _direction = "up"  # For callbacks and tuners that watch the metric.

    def __init__(self, ignore_class: int | None, name: str, dtype: str | None) -> None:
        super().__init__(name=name, dtype=dtype)
        if ignore_class is not None:
            ignore_class = checks.integer("ignore_class", ignore_class, -checks.MAX_INT32)
        self.ignore_class = ignore_class

    def reset_state(self) -> None:
        super().reset_state()
        for watcher in faults.watchers():
            watcher.reset_state()

    def result(self) -> Tensor:
        for watcher in faults.watchers():
            watcher.result()
        return super().result()

    def get_config(self) -> Config:
        return super().get_config() | {"ignore_class": self.ignore_class}
