"""Adam on manifolds."""

import keras
from keras import ops

from keras_hyperbolic._registration import PACKAGE
from keras_hyperbolic._typing import Tensor
from keras_hyperbolic.optimizers.lazy_adam import LazyAdam
from keras_hyperbolic.optimizers.rowwise import ManifoldOptimizer


@keras.saving.register_keras_serializable(PACKAGE)
class RiemannianAdam(ManifoldOptimizer, LazyAdam):
    """The Adam of Bécigneul and Ganea (2019), for ball, sphere and plain weights in one model.

    A weight with the constraint `InBall` or `OnSphere`, as of `SphereEmbedding` and
    `PoincareEmbedding(reparameterize=False)`, moves on its manifold. Each of its rows is a point,
    with one second moment, and a step covers a distance of about the learning rate. Other weights
    get `LazyAdam`, whose arguments this takes. Rows with no gradient stay bit-identical.

    >>> model = keras.Sequential([keras.layers.Dense(1)])
    >>> model.compile(RiemannianAdam(0.01), "mse")
    """

    def _add_moment(self, variable: keras.Variable, name: str) -> keras.Variable:
        if name != "velocity" or not self._is_marked(variable):
            return super()._add_moment(variable, name)
        name = f"velocity_{self._get_variable_index(variable)}"
        return self.add_variable((*variable.shape[:-1], 1), dtype=variable.dtype, name=name)

    def update_step(
        self, gradient: Tensor, variable: keras.Variable, learning_rate: Tensor
    ) -> None:
        index = self._get_variable_index(variable)
        if (manifold := self._manifolds[index]) is None:
            return super().update_step(gradient, variable, learning_rate)
        rate = self._corrected(learning_rate, variable.dtype)

        def adam(g: Tensor, x: Tensor, velocity: Tensor, momentum: Tensor = None) -> list[Tensor]:
            g = manifold.riemannian_gradient(x, g)
            velocity += (ops.sum(g * g, axis=-1, keepdims=True) - velocity) * (1 - self.beta_2)
            mean = g if momentum is None else momentum + (g - momentum) * (1 - self.beta_1)
            x, mean = manifold.follow(x, -rate / (ops.sqrt(velocity) + self.epsilon) * mean, mean)
            return [x, velocity] if momentum is None else [x, velocity, mean]

        self._update_rows(gradient, [variable, *self._moments[index]], adam)
