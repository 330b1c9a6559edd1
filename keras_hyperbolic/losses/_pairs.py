"""What the losses on pairs of points share."""

from typing import Self

import keras

from keras_hyperbolic._keras import sharing
from keras_hyperbolic._keras.configs import arguments_of
from keras_hyperbolic._utils.typing import Config, Tensor
from keras_hyperbolic.manifolds import Manifold
from keras_hyperbolic.manifolds.base import restore_manifold
from keras_hyperbolic.manifolds.learning import weights_of
from keras_hyperbolic.manifolds.poincare_ball import or_unit_ball


class PairLoss(keras.losses.Loss):
    """Takes pairs of points of `manifold`, as coordinates stacked to `[..., 2, d]`."""

    def __init__(
        self, manifold: Manifold | None, reduction: str | None, name: str | None, dtype: str | None
    ) -> None:
        super().__init__(name=name, reduction=reduction, dtype=dtype)
        self.manifold = or_unit_ball(manifold)
        self._assumes_ball = manifold is None
        weights_of(self.manifold)  # Made now, and not in a traced step.
        self._share = sharing.Share(self.manifold)

    def _split(self, pairs: Tensor) -> tuple[Tensor, Tensor]:
        if len(pairs.shape) < 3 or pairs.shape[-2] not in (2, None):
            raise ValueError(
                "Expected pairs of points `[batch, 2, d]`, as from `keras.ops.stack([u, v], "
                f"axis=-2)`. Received: y_pred.shape={pairs.shape}"
            )
        return pairs[..., 0, :], pairs[..., 1, :]

    def get_config(self) -> Config:
        manifold = self._share.get_config()
        return (
            super().get_config() | arguments_of(self) | {"manifold": manifold, "dtype": self.dtype}
        )

    @classmethod
    def from_config(cls, config: Config) -> Self:
        arguments: Config = config | {"manifold": restore_manifold(config["manifold"])}
        return cls(**arguments)
