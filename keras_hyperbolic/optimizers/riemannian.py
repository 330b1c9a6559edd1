"""What the Riemannian optimizers share."""

import warnings
from collections.abc import Sequence

import keras
from keras import ops

from keras_hyperbolic._keras import backend
from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.constraints import OnManifold
from keras_hyperbolic.manifolds import Manifold
from keras_hyperbolic.optimizers.rowwise import RowwiseOptimizer


class ManifoldOptimizer(RowwiseOptimizer):
    """Keeps the weights that are marked `OnManifold` on their manifolds."""

    def build(self, variables: Sequence[keras.Variable]) -> None:
        if self.built:
            return
        super().build(variables)
        # `update_step` gets bare variables, so their manifolds are settled here.
        self._manifolds = list(map(space_of, variables))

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
            # Our step stays on a fixed manifold, and the constraint would rewrite the whole table.
            variables = [backend.unwrapped(v) if is_only_marked(v) else v for v in variables]
        super().apply(grads, variables or None)


class ManifoldSGD(ManifoldOptimizer):
    """Gives marked weights a step on their manifold, and others one of plain SGD."""

    def _step(self, manifold: Manifold, points: Tensor, gradient: Tensor, rate: Tensor) -> Tensor:
        step = -rate * manifold.riemannian_gradient(points, gradient)
        return manifold.retract_transport(points, step, step)[0]

    def build(self, variables: Sequence[keras.Variable]) -> None:
        if self.built:
            return
        super().build(variables)
        if not any(self._manifolds):
            warnings.warn(
                f"{type(self).__name__} found no weight with a constraint such as "
                "`kh.constraints.OnManifold` or `OnSphere`, so it acts as plain SGD.",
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


def space_of(variable: keras.Variable) -> Manifold | None:
    """The manifold that a weight's rows lie in, if it is marked."""
    return variable.constraint.space if isinstance(variable.constraint, OnManifold) else None


def is_only_marked(variable: keras.Variable) -> bool:
    """Whether the weight's constraint does nothing but keep it on a fixed manifold."""
    space = space_of(variable)
    return bool(space and not space.learnable) and (
        type(variable.constraint).__call__ is OnManifold.__call__
    )
