"""Constraints that mark a weight as points of a manifold."""

import keras
from keras import ops

from keras_hyperbolic._backend import serialize_shared
from keras_hyperbolic._registration import PACKAGE
from keras_hyperbolic._typing import Config, Tensor
from keras_hyperbolic.manifolds import Manifold, PoincareBall, Sphere

__all__ = ["InBall", "OnSphere"]


class OnManifold(keras.constraints.Constraint):
    """Tells an optimizer which `manifold` to ask for a weight's step."""

    manifold: Manifold

    def __call__(self, w: Tensor) -> Tensor:
        return self.manifold.project(ops.convert_to_tensor(w))


@keras.saving.register_keras_serializable(PACKAGE)
class OnSphere(OnManifold):
    """Marks a weight as unit vectors along its last axis.

    `RiemannianSphereSGD` moves such a weight along the sphere. After a step of any other optimizer
    the constraint rescales the rows that drifted, which reads the whole weight.

    >>> weight = keras.layers.Layer().add_weight((5, 3), "orthogonal", constraint=OnSphere())
    """

    manifold = Sphere()

    def __call__(self, w: Tensor) -> Tensor:
        w = ops.convert_to_tensor(w)
        drifted = ops.abs(ops.sum(w * w, axis=-1, keepdims=True) - 1) > 2e-6
        return ops.where(drifted, self.manifold.project(w), w)


@keras.saving.register_keras_serializable(PACKAGE)
class InBall(OnManifold):
    """Marks a weight as ball coordinates along its last axis.

    `RiemannianPoincareSGD` moves such a weight by the ball's metric. After a step of any other
    optimizer the constraint pulls back the rows that left the ball.

    Args:
        manifold: The ball: by default, of curvature -1.
    """

    def __init__(self, manifold: Manifold | None = None) -> None:
        self.manifold = manifold or PoincareBall()

    def get_config(self) -> Config:
        return {"manifold": serialize_shared(self.manifold)}

    @classmethod
    def from_config(cls, config: Config) -> "InBall":
        return cls(keras.saving.deserialize_keras_object(config.get("manifold")))
