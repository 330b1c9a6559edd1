"""The optimizer of Nickel and Kiela (2017)."""

from typing import Any

import keras
from keras import ops

from keras_hyperbolic import _checks
from keras_hyperbolic._registration import PACKAGE
from keras_hyperbolic._typing import Config, Tensor
from keras_hyperbolic.constraints import InBall
from keras_hyperbolic.manifolds import PoincareBall
from keras_hyperbolic.optimizers.rowwise import ManifoldSGD, Rate


@keras.saving.register_keras_serializable(PACKAGE)
class RiemannianPoincareSGD(ManifoldSGD):
    """Riemannian SGD in the ball: `x <- project(x - rate * (1 - |x|²)² / 4 * gradient)`.

    It applies to weights with the `InBall` constraint, such as that of
    `PoincareEmbedding(reparameterize=False)`. Other weights get plain SGD.

    Args:
        learning_rate: A number or a schedule. The default suits a loss summed over the batch.
        burn_in_steps: For this many first steps, the rate in the ball is reduced. If `None`,
            the first `fit` of a built-in model sets it to ten epochs, or half of a shorter run.
        burn_in_factor: What the rate is multiplied by during burn-in.
        epsilon: Points are projected back to norm `1 - epsilon`.
    """

    _mark = InBall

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
            _checks.integer("burn_in_steps", burn_in_steps, 0)
        self.burn_in_factor = _checks.number("burn_in_factor", burn_in_factor, 0, 1, ends="(]")
        self.epsilon = _checks.number("epsilon", epsilon, 0, 1)

    def _follow_fit(self, epochs: int, steps_per_epoch: int) -> None:
        """Settles a burn-in that was left open."""
        if self.burn_in_steps is None:
            self.burn_in_steps = min(10, epochs // 2) * steps_per_epoch

    def _step(
        self, manifold: PoincareBall, points: Tensor, gradient: Tensor, rate: Tensor
    ) -> Tensor:
        burning_in = self.iterations < (self.burn_in_steps or 0)
        rate = ops.where(burning_in, rate * self.burn_in_factor, rate)
        return manifold.step(points, gradient, rate, margin=self.epsilon)

    def get_config(self) -> Config:
        return super().get_config() | {
            "burn_in_steps": self.burn_in_steps,
            "burn_in_factor": self.burn_in_factor,
            "epsilon": self.epsilon,
        }
