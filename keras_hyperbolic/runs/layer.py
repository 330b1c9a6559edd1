"""A run inside a model of one's own."""

import dataclasses
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import keras
import tensorflow as tf

from keras_hyperbolic._keras.backend import Policy, geometry_dtype
from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils.typing import Config, Point, Tensor
from keras_hyperbolic.layers._points import PointLayer
from keras_hyperbolic.manifolds import Manifold
from keras_hyperbolic.manifolds.base import map_point
from keras_hyperbolic.runs import registry
from keras_hyperbolic.runs.data import RunData


@runtime_checkable
class _Quoting(Protocol):
    """A run's data that holds texts of its input, or their ids."""

    def without_training_text(self) -> RunData: ...


@keras.saving.register_keras_serializable(PACKAGE)
class RunLayer(PointLayer):
    """Turns strings `[...]` into points `[..., dim]`, as the run's SavedModel does.

    It has no weights to train. A `.keras` file holds the run as the layer's asset, without the
    sentences, documents or labelled records that it was trained on.
    """

    _takes_points = False

    def __init__(
        self,
        dim: int,
        coordinates: str = "ball",
        *,
        manifold: Manifold | None = None,
        dtype: Policy = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(dtype=geometry_dtype(dtype), **kwargs)
        self.dim = dim
        self._set_space(manifold, coordinates)
        self.run: Any = None
        # As in Keras's own layers of strings, which also take lists.
        self.supports_jit = self._convert_input_args = False
        self._allow_non_tensor_positional_args = self.built = True

    def _hold(self, run: Any) -> None:
        run.model  # noqa: B018 (Loads it now, as the folder that it would come from may go.)
        self.run, self.served = run, run._signatures()
        embed, inputs = self.served.signatures()["serving_default"]
        self._embed = tf.function(
            lambda text: tf.stop_gradient(embed(text)["embedding"]),
            input_signature=list(inputs.values()),
            autograph=False,
        )

    def call(self, inputs: Tensor) -> Point:
        if self.run is None:
            raise ValueError("A config holds no run: use `run.as_layer()`, or a `.keras` file.")
        text = tf.convert_to_tensor(inputs, tf.string)
        points = self._embed(tf.reshape(text, (-1,)))
        points = tf.reshape(points, (*keras.ops.shape(text), self.dim))
        if self._gives_pairs():  # Before the cast, which would round a deep point onto the edge.
            points = self.manifold.from_coordinates(points)
        points = map_point(lambda x: tf.cast(x, self.compute_dtype), points)
        if self._gives_pairs():
            return points
        known = tf.reduce_any(points != 0, axis=-1, keepdims=True)
        return tf.where(known, self.manifold.project(points), points)

    def compute_output_spec(self, inputs: keras.KerasTensor) -> Point:
        shapes = self._point_shape(inputs.shape, self.dim)
        return keras.tree.map_shape_structure(
            lambda s: keras.KerasTensor(s, self.compute_dtype), shapes
        )

    def save_assets(self, folder: str) -> None:
        if self.run is not None:
            data = self.run._data
            data = data.without_training_text() if isinstance(data, _Quoting) else data
            data = dataclasses.replace(data, identity={}, sources=())
            type(self.run)(data).save(Path(folder) / "run")

    def load_assets(self, folder: str) -> None:
        self._hold(registry.open_run(Path(folder) / "run"))

    def get_config(self) -> Config:
        return super().get_config() | {"dim": self.dim}
