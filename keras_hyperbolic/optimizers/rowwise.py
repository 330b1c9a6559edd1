"""The sparse-row update that all our optimizers share."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import keras
from keras import ops

from keras_hyperbolic import _backend, _checks
from keras_hyperbolic._typing import Tensor
from keras_hyperbolic.constraints import OnManifold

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
                raise _checks.invalid("learning_rate", "a number of at least 0", learning_rate)
        super().__init__(learning_rate=learning_rate, **kwargs)

    def build(self, variables: Sequence[keras.Variable]) -> None:
        super().build(variables)
        # "int" is int64 in TensorFlow, which would keep an int32 variable off a GPU.
        self._scratch = [
            self.add_variable(tuple(v.shape)[:1], dtype="int", name=f"scratch_{i}")
            for i, v in enumerate(variables)
        ]

    def _update_rows(
        self, gradient: Tensor, variables: Sequence[keras.Variable], rule: Rule
    ) -> None:
        """Sets a weight and its slots to `rule(gradient, *rows)`, after summing repeated ids."""

        def update(gradient: Tensor) -> None:
            self._apply_rule(gradient, variables, rule)

        compiling = self._jit_rows and _backend.is_sparse(gradient)
        (_backend.compiled(update) if compiling else update)(gradient)

    def _apply_rule(
        self, gradient: Tensor, variables: Sequence[keras.Variable], rule: Rule
    ) -> None:
        sparse = _backend.is_sparse(gradient)
        if sparse:
            scratch = self._scratch[self._get_variable_index(variables[0])]
            ids, gradient = _backend.sum_repeats(gradient, scratch)
            before = [_backend.gather(v, ids) for v in variables]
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
                _backend.scatter(variable, ids, rows)
            else:
                self.assign(variable, rows)


class ManifoldOptimizer(RowwiseOptimizer):
    """Keeps weights with the constraint `_mark` on their manifolds, in the constraint's stead."""

    _mark: type = OnManifold

    def build(self, variables: Sequence[keras.Variable]) -> None:
        if self.built:
            return
        super().build(variables)
        # `update_step` gets bare variables, so their manifolds are settled here.
        self._manifolds = [v.constraint.manifold if self._is_marked(v) else None for v in variables]

    def _is_marked(self, variable: keras.Variable) -> bool:
        return isinstance(variable.constraint, self._mark)

    def apply(
        self, grads: Sequence[Tensor], trainable_variables: Sequence[keras.Variable] | None = None
    ) -> None:
        variables = (
            self._trainable_variables if trainable_variables is None else trainable_variables
        )
        if variables and not self.built:
            with keras.name_scope(self.name, caller=self):
                self.build(list(variables))
        if self.weight_decay is None and not self.use_ema:
            # Our step stays on the manifold, and the constraint would rewrite the whole table.
            variables = [_backend.unwrapped(v) if self._is_marked(v) else v for v in variables]
        super().apply(grads, variables or None)


class ManifoldSGD(ManifoldOptimizer):
    """Gives weights with the constraint `_mark` a step on their manifold, and others plain SGD."""

    def _step(self, manifold: Any, points: Tensor, gradient: Tensor, rate: Tensor) -> Tensor:
        raise NotImplementedError

    def build(self, variables: Sequence[keras.Variable]) -> None:
        if self.built:
            return
        super().build(variables)
        if not any(self._manifolds):
            warnings.warn(
                f"{type(self).__name__} found no weight with `constraint=kh.constraints."
                f"{self._mark.__name__}()`, so it acts as plain SGD.",
                stacklevel=2,
            )

    def update_step(
        self, gradient: Tensor, variable: keras.Variable, learning_rate: Tensor
    ) -> None:
        rate = ops.cast(learning_rate, variable.dtype)
        if manifold := self._manifolds[self._get_variable_index(variable)]:
            self._update_rows(gradient, [variable], lambda g, x: [self._step(manifold, x, g, rate)])
        else:
            self._update_rows(gradient, [variable], lambda g, x: [x - rate * g])
