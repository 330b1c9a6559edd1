"""The optimizer of Nickel and Kiela (2017)."""

from typing import Any

import keras
from keras import ops

from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.manifolds import Manifold, PoincareBall
from keras_hyperbolic.optimizers.riemannian import ManifoldSGD
from keras_hyperbolic.optimizers.rowwise import Rate


@keras.saving.register_keras_serializable(PACKAGE)
class RiemannianPoincareSGD(ManifoldSGD):
    """Riemannian SGD in the ball: `x <- project(x - rate * (1 - |x|²)² / 4 * gradient)`.

    This rule moves the weights that are marked as points of a ball, such as the rows of
    `PoincareEmbedding(reparameterize=False)`. A weight on another manifold takes that manifold's
    step of Riemannian SGD, and any other weight one of plain SGD.

    Args:
        learning_rate: A number or a learning rate schedule. The default suits a loss that is summed
            over the batch.
        burn_in_steps: The number of first steps in which the points move more slowly. If `None`,
            the first `fit` of a built-in model sets it to ten epochs, or to half of a shorter run.
        burn_in_factor: What the learning rate is multiplied by during burn-in.
        epsilon: Points are projected back to the norm `1 - epsilon`.
        **kwargs: The arguments of any Keras optimizer, such as `clipnorm`. `weight_decay`,
            `global_clipnorm`, `use_ema` and gradient accumulation touch every row at each step.

    Example:

    >>> import keras_hyperbolic as kh
    >>> table = kh.layers.PoincareEmbedding(100, 5, reparameterize=False)
    >>> keras.Sequential([table]).compile(RiemannianPoincareSGD(), "mse")

    Reference: [Nickel and Kiela, 2017](https://arxiv.org/abs/1705.08039)
    """

    def __init__(
        self,
        learning_rate: Rate = 0.3,
        burn_in_steps: int | None = 0,
        burn_in_factor: float = 0.1,
        epsilon: float = 1e-5,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, **kwargs)
        self.burn_in_steps = burn_in_steps
        if burn_in_steps is not None:
            checks.integer("burn_in_steps", burn_in_steps, 0)
        self.burn_in_factor = checks.number("burn_in_factor", burn_in_factor, 0, 1, ends="(]")
        self.epsilon = checks.number("epsilon", epsilon, 0, 1)

    def _follow_fit(self, epochs: int, steps_per_epoch: int) -> None:
        """Settles a burn-in that was left open."""
        if self.burn_in_steps is None:
            self.burn_in_steps = min(10, epochs // 2) * steps_per_epoch

    def _step(self, manifold: Manifold, points: Tensor, gradient: Tensor, rate: Tensor) -> Tensor:
        burning_in = ops.less(self.iterations, self.burn_in_steps or 0)
        rate = ops.where(burning_in, rate * self.burn_in_factor, rate)
        if not isinstance(manifold, PoincareBall):
            return super()._step(manifold, points, gradient, rate)
        moved = points - rate * manifold.riemannian_gradient(points, gradient)
        return manifold.project(moved, self.epsilon)
