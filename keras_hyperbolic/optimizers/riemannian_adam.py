"""Adam on manifolds."""

import keras
from keras import ops

from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.geometry._arrays import dot
from keras_hyperbolic.manifolds import Manifold
from keras_hyperbolic.optimizers.lazy_adam import LazyAdam
from keras_hyperbolic.optimizers.riemannian import ManifoldOptimizer, space_of


@keras.saving.register_keras_serializable(PACKAGE)
class RiemannianAdam(ManifoldOptimizer, LazyAdam):
    """Adam for models with weights on manifolds.

    A weight that is marked by `kh.constraints.OnManifold` moves along its manifold, as do the rows
    of `SphereEmbedding` and of any table with `reparameterize=False`. Each of its rows is a point,
    with one second moment, and a step covers a distance of about the learning rate. Other weights
    get the step of `LazyAdam`. Rows with no gradient stay as they are.

    Args:
        learning_rate: A number or a learning rate schedule.
        beta_1: The decay of the first moment, which is carried along by parallel transport.
        beta_2: The decay of the second moment.
        epsilon: Added to the root of the second moment.
        **kwargs: The arguments of any Keras optimizer, such as `clipnorm`. `weight_decay`,
            `global_clipnorm`, `use_ema` and gradient accumulation touch every row at each step.

    Example:

    >>> import keras_hyperbolic as kh
    >>> table = kh.layers.PoincareEmbedding(100, 5, reparameterize=False)
    >>> keras.Sequential([table]).compile(RiemannianAdam(0.01), "mse")

    Reference: [Bécigneul and Ganea, 2019](https://arxiv.org/abs/1810.00760)
    """

    def _add_moment(self, variable: keras.Variable, name: str) -> keras.Variable:
        if name != "velocity" or space_of(variable) is None:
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
            mean = g = manifold.riemannian_gradient(x, g)
            velocity = velocity + (manifold.inner(x, g, g)[..., None] - velocity) * (
                1 - self.beta_2
            )
            if momentum is not None:
                momentum = ops.divide_no_nan(momentum, _stretch(manifold, x, momentum))
                mean = momentum + (g - momentum) * (1 - self.beta_1)
            step = -rate / (ops.sqrt(velocity) + self.epsilon) * mean
            x, mean = manifold.retract_transport(x, step, mean)
            if momentum is None:
                return [x, velocity]
            return [x, velocity, mean * _stretch(manifold, x, mean)]

        self._update_rows(gradient, [variable, *self._moments[index]], adam)


def _stretch(manifold: Manifold, x: Tensor, v: Tensor) -> Tensor:
    """A tangent's length over its norm. A moment is stored times this, which suits any depth."""
    return ops.sqrt(ops.divide_no_nan(manifold.inner(x, v, v), dot(v, v)))[..., None]
