"""Constraints that mark a weight as points of a manifold."""

from typing import Self

import keras
from keras import ops

from keras_hyperbolic._keras import sharing
from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils.typing import Config, Tensor
from keras_hyperbolic.manifolds import Manifold, PoincareBall, Sphere, _curvature
from keras_hyperbolic.manifolds.base import get_manifold, restore_manifold

__all__ = ["InBall", "OnManifold", "OnSphere"]


@keras.saving.register_keras_serializable(PACKAGE)
class OnManifold(keras.constraints.Constraint):
    """Marks a weight as points of a manifold, with their coordinates along its last axis.

    The Riemannian optimizers move such a weight along the manifold. After a step of any other
    optimizer, the constraint projects it back, which reads the whole weight.

    Args:
        manifold: The space, such as `kh.manifolds.Lorentz()`.

    Example:

    >>> mark = OnManifold(PoincareBall())
    >>> weight = keras.layers.Layer().add_weight((5, 3), "random_normal", constraint=mark)
    """

    def __init__(self, manifold: Manifold | str) -> None:
        manifold = get_manifold(manifold, "manifold")
        self.manifold, self._share = manifold, sharing.Share(manifold)
        self.space = manifold  # What the weight's own numbers lie in. A table may scale them.

    def __call__(self, w: Tensor) -> Tensor:
        _curvature.require_held(self.space)
        w = ops.convert_to_tensor(w)
        projected = self.space.project(w)
        # A row that is off by mere rounding stays bit-identical.
        moved = ops.abs(projected - w) > 3e-7 * ops.abs(w)
        return ops.where(ops.any(moved, axis=-1, keepdims=True), projected, w)

    def get_config(self) -> Config:
        return {"manifold": self._share.get_config()}

    @classmethod
    def from_config(cls, config: Config) -> Self:
        return cls(**{name: restore_manifold(value) for name, value in config.items()})


@keras.saving.register_keras_serializable(PACKAGE)
class OnSphere(OnManifold):
    """Marks a weight as unit vectors along its last axis: `OnManifold(Sphere())`.

    Example:

    >>> weight = keras.layers.Layer().add_weight((5, 3), "orthogonal", constraint=OnSphere())
    """

    def __init__(self) -> None:
        super().__init__(Sphere())

    def get_config(self) -> Config:
        return {}


@keras.saving.register_keras_serializable(PACKAGE)
class InBall(OnManifold):
    """Marks a weight as points of a Poincaré ball: `OnManifold` with that space as its default.

    Args:
        manifold: The ball. Defaults to `kh.manifolds.PoincareBall()`.
    """

    def __init__(self, manifold: Manifold | None = None) -> None:
        super().__init__(manifold or PoincareBall())
