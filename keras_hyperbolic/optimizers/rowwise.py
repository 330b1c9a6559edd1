"""The sparse-row update that all our optimizers share."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import keras
from keras import ops

from keras_hyperbolic._keras import backend
from keras_hyperbolic._keras.configs import arguments_of
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Config, Tensor

Rate: TypeAlias = float | keras.optimizers.schedules.LearningRateSchedule | Callable[[], Tensor]
Rule = Callable[..., Sequence[Tensor]]


class RowwiseOptimizer(keras.optimizers.Optimizer):
    """Applies a rule to the rows that have a gradient, and leaves the rest bit-identical."""

    _jit_rows = False
    """Set by a model whose step XLA can compile only in parts."""

    def __init__(self, learning_rate: Rate, **kwargs: Any) -> None:
        if isinstance(learning_rate, int | float):
            learning_rate = float(learning_rate)
            if not learning_rate >= 0:
                raise checks.invalid("learning_rate", "a number of at least 0", learning_rate)
        super().__init__(learning_rate=learning_rate, **kwargs)

    def build(self, variables: Sequence[keras.Variable]) -> None:
        super().build(variables)
        # "int" is int64 in TensorFlow, which would keep an int32 variable off a GPU.
        self._scratch = [
            self.add_variable(tuple(v.shape)[:1], dtype="int", name=f"scratch_{i}")
            for i, v in enumerate(variables)
        ]

    def finalize_variable_values(self, var_list: Sequence[keras.Variable]) -> None:
        super().finalize_variable_values(var_list)
        for variable in var_list if self.use_ema else ():
            if variable.constraint is not None:  # A mean of points on a manifold lies off it.
                variable.assign(variable.constraint(variable))

    def get_config(self) -> Config:
        return super().get_config() | arguments_of(self)

    def _update_rows(
        self, gradient: Tensor, variables: Sequence[keras.Variable], rule: Rule
    ) -> None:
        """Sets a weight and its slots to `rule(gradient, *rows)`, after summing repeated ids."""

        def update(gradient: Tensor) -> None:
            self._apply_rule(gradient, variables, rule)

        compiling = self._jit_rows and backend.is_sparse(gradient)
        (backend.compiled(update) if compiling else update)(gradient)

    def _apply_rule(
        self, gradient: Tensor, variables: Sequence[keras.Variable], rule: Rule
    ) -> None:
        sparse = backend.is_sparse(gradient)
        if sparse:
            scratch = self._scratch[self._get_variable_index(variables[0])]
            ids, gradient = backend.sum_repeats(gradient, scratch)
            before = [backend.gather(v, ids) for v in variables]
        else:
            before = [ops.convert_to_tensor(v) for v in variables]
        gradient = ops.cast(gradient, before[0].dtype)
        after = rule(gradient, *before)
        if len(gradient.shape) > 1:
            wide = ops.cast(gradient, "float32")
            # Faster than `any`, and false for NaN, as from an id out of range under XLA.
            touched = (ops.sum(wide * wide, axis=-1) > 0)[..., None]
            after = [ops.where(touched, new, old) for new, old in zip(after, before, strict=True)]
        for variable, rows in zip(variables, after, strict=True):
            if sparse:
                backend.scatter(variable, ids, rows)
            else:
                self.assign(variable, rows)
