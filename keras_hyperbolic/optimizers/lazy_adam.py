"""Adam for large tables."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.optimizers.rowwise import Rate, RowwiseOptimizer


@keras.saving.register_keras_serializable(PACKAGE)
class LazyAdam(RowwiseOptimizer):
    """Adam that moves, and updates the moments of, only the rows that have a gradient.

    The gradients of a repeated id are summed first. Where every row has a gradient, this is Adam.

    Args:
        learning_rate: A number or a learning rate schedule.
        beta_1: The decay of the first moment. At 0 none is stored, which is faster.
        beta_2: The decay of the second moment.
        epsilon: Added to the root of the second moment.
        **kwargs: The arguments of any Keras optimizer, such as `clipnorm`. `weight_decay`,
            `global_clipnorm`, `use_ema` and gradient accumulation touch every row at each step.

    Example:

    >>> model = keras.Sequential([keras.layers.Dense(1)])
    >>> model.compile(LazyAdam(0.01), "mse")
    """

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-7,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, **kwargs)
        self.beta_1 = checks.number("beta_1", beta_1, 0, 1, ends="[)")
        self.beta_2 = checks.number("beta_2", beta_2, 0, 1, ends="[)")
        self.epsilon = checks.number("epsilon", epsilon)

    def build(self, variables: Sequence[keras.Variable]) -> None:
        if self.built:
            return
        super().build(variables)
        names = ["velocity", "momentum"] if self.beta_1 else ["velocity"]
        self._moments = [[self._add_moment(v, name) for name in names] for v in variables]

    def _add_moment(self, variable: keras.Variable, name: str) -> keras.Variable:
        return self.add_variable_from_reference(variable, name)

    def _corrected(self, learning_rate: Tensor, dtype: str) -> Tensor:
        """The rate that makes up for the moments' start at zero."""
        step = ops.cast(self.iterations + 1, dtype)
        correction = ops.sqrt(1 - self.beta_2**step) / (1 - self.beta_1**step)
        return ops.cast(learning_rate, dtype) * correction

    def update_step(
        self, gradient: Tensor, variable: keras.Variable, learning_rate: Tensor
    ) -> None:
        rate = self._corrected(learning_rate, variable.dtype)

        def adam(g: Tensor, x: Tensor, velocity: Tensor, momentum: Tensor = None) -> list[Tensor]:
            velocity = velocity + (g * g - velocity) * (1 - self.beta_2)
            scale = rate / (ops.sqrt(velocity) + self.epsilon)
            if momentum is None:
                return [x - scale * g, velocity]
            momentum = momentum + (g - momentum) * (1 - self.beta_1)
            return [x - scale * momentum, velocity, momentum]

        moments = self._moments[self._get_variable_index(variable)]
        self._update_rows(gradient, [variable, *moments], adam)
