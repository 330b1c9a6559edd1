"""The part of a model that turns an input into a point."""

import weakref
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
from keras import ops

from keras_hyperbolic._keras import backend
from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils.typing import Config, Point, Shape, Tensor
from keras_hyperbolic.layers.embedding import PoincareEmbedding
from keras_hyperbolic.layers.projection import PoincareReparam
from keras_hyperbolic.layers.row_embedding import RowEmbedding
from keras_hyperbolic.manifolds import Euclidean, Manifold
from keras_hyperbolic.manifolds.base import map_point
from keras_hyperbolic.vectors import coordinates

# Kept outside the models, whose attributes Keras would track and save.
_GRAPHS: weakref.WeakKeyDictionary[keras.Model, Callable[[Tensor], Point]] = (
    weakref.WeakKeyDictionary()
)


@keras.saving.register_keras_serializable(PACKAGE)
class Encoder(keras.Model):
    """Layers in a row. Unlike in `Sequential`, the last may return a `(direction, radius)` pair."""

    def __init__(self, steps: list[keras.Layer], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.steps = list(steps)

    @property
    def manifold(self) -> Manifold:
        """The last layer's. Plain features are points of flat space."""
        return getattr(self.steps[-1], "manifold", None) or Euclidean()

    def stored(self, points: Point) -> np.ndarray:
        """This encoder's output as float64 coordinates."""
        wide = map_point(lambda x: np.asarray(ops.convert_to_numpy(x), float), points)
        return coordinates.widened(self.manifold, wide)

    def build(self, input_shape: Shape) -> None:
        x = keras.KerasTensor(input_shape)
        for step in self.steps:
            x = step(x)

    def call(self, inputs: Tensor) -> Point:
        for step in self.steps:
            inputs = step(inputs)
        return inputs

    def infer(self, inputs: np.ndarray) -> Point:
        """Calls the encoder through one graph for all shapes, where XLA would compile each."""
        if self not in _GRAPHS:
            _GRAPHS[self] = backend.traced(weakref.proxy(self), inputs)
        return _GRAPHS[self](inputs)

    def get_config(self) -> Config:
        steps = [keras.saving.serialize_keras_object(step) for step in self.steps]
        return super().get_config() | {"steps": steps}

    @classmethod
    def from_config(cls, config: Config) -> "Encoder":
        return cls(**config | {"steps": keras.saving.deserialize_keras_object(config["steps"])})


def projection(manifold: Manifold, dim: int, seed: int, initial_norm: float = 0.5) -> keras.Layer:
    """The layer from an encoder's features to a point, in its working form."""
    if not manifold.linear:
        return PoincareReparam(dim, initial_norm, "polar", manifold=manifold, seed=seed)
    initializer = keras.initializers.GlorotUniform(seed)
    return keras.layers.Dense(
        dim, kernel_initializer=initializer, dtype=backend.geometry_dtype(None)
    )


def embedding(manifold: Manifold, rows: int, dim: int) -> RowEmbedding:
    """The layer from an id to a point, in its working form."""
    if manifold.linear:
        return RowEmbedding(rows, dim)
    return PoincareEmbedding(rows, dim, coordinates="polar", manifold=manifold)
