"""A learning rate that ends at zero, however many epochs are asked for."""

import keras
from keras import ops

from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Config, Tensor


@keras.saving.register_keras_serializable(PACKAGE)
class FitDecay(keras.optimizers.schedules.LearningRateSchedule):
    """Holds a rate, then decays it to zero: `rate * min(1, left / (1 - hold)) ** power`.

    `left` is the share of the steps that are still to come. Where their number is not known, the
    rate is constant.

    Args:
        rate: The rate at the start.
        hold: The share of the steps for which it is held.
        power: 1 decays linearly, and 2 quadratically.
        span: The step that the schedule starts at, and the one where it reaches zero.
        follows_fit: Whether, during the `fit` of a built-in model, that call's steps are the span.
        total_steps: The step where it reaches zero, counted from the first. No `fit` changes that.

    >>> float(FitDecay(1.0, total_steps=100)(75))
    0.25
    """

    def __init__(
        self,
        rate: float,
        hold: float = 0.0,
        power: float = 1.0,
        span: tuple[int, int] | None = None,
        follows_fit: bool = True,
        total_steps: int | None = None,
    ) -> None:
        self.rate = checks.number("rate", rate)
        self.hold = checks.number("hold", hold, 0, 1, ends="[)")
        self.power = checks.number("power", power)
        if total_steps is not None:
            total_steps = checks.integer("total_steps", total_steps)
            if span is not None:
                raise checks.invalid("span", "None, as `total_steps` is given", span)
        self.span = None if span is None else (span[0], span[1])
        self.follows_fit, self.total_steps = follows_fit and total_steps is None, total_steps
        self._fit_span: tuple[int, int] | None = None  # Set only while a `fit` runs, and not saved.

    def __call__(self, step: Tensor) -> Tensor:
        span = (0, self.total_steps) if self.total_steps else self._fit_span or self.span
        if span is None:
            return ops.convert_to_tensor(self.rate)
        first, last = span
        left = ops.cast(last - step, "float32") / (max(last - first, 1) * (1 - self.hold))
        return self.rate * ops.clip(left, 0.0, 1.0) ** self.power

    def get_config(self) -> Config:
        names = ("rate", "hold", "power", "span", "follows_fit", "total_steps")
        return {name: getattr(self, name) for name in names}
