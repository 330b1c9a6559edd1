"""A classification head in the Poincaré ball."""

import math
from typing import Any, Self

import keras
from keras import ops

from keras_hyperbolic import _checks
from keras_hyperbolic._backend import Policy, geometry_dtype
from keras_hyperbolic._registration import PACKAGE
from keras_hyperbolic._typing import Config, Point, Shape, Tensor
from keras_hyperbolic.layers import _points
from keras_hyperbolic.manifolds import Manifold


@keras.saving.register_keras_serializable(PACKAGE)
class PoincareClassifier(_points.PointLayer):
    """Turns points `[..., d]` into logits `[..., num_classes]`: `-distance / temperature`.

    Each class is a learned point in the ball, and the temperature is learned too. Put the layer
    after `PoincareReparam`, and use a loss with `from_logits=True`.

    Args:
        num_classes: The number of classes.
        initial_temperature: The temperature before training.
        coordinates: The form of the inputs, `"ball"` or `"polar"`.
        manifold: The space: by default `kh.manifolds.PoincareBall()`.
        seed: Seeds the initializer of the classes.

    >>> PoincareClassifier(7)(keras.ops.zeros((4, 2))).shape == (4, 7)
    True
    """

    def __init__(
        self,
        num_classes: int,
        initial_temperature: float = 0.5,
        coordinates: str = "ball",
        *,
        manifold: Manifold | None = None,
        seed: int | None = None,
        dtype: Policy = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(dtype=geometry_dtype(dtype), **kwargs)
        self.num_classes = _checks.integer("num_classes", num_classes)
        self.initial_temperature = _checks.number("initial_temperature", initial_temperature)
        self._set_space(manifold, coordinates)
        self.seed, self.supports_masking = seed, True

    @classmethod
    def from_vectors(
        cls, vectors: _points.Rows, *, manifold: Manifold | None = None, **kwargs: Any
    ) -> Self:
        """A head with its classes at `vectors`, in their space. `trainable=False` freezes it."""
        points, manifold = _points.trained_points(vectors, manifold)
        layer = cls(len(points), manifold=manifold, **kwargs)
        layer.build(layer._point_shape((None,), points.shape[1]))
        layer.classes.assign(manifold.to_features(points))
        return layer

    def build(self, input_shape: Shape) -> None:
        width = self._vector_shape(input_shape)[-1] + self.manifold.extra_features
        initializer = keras.initializers.RandomNormal(0, 0.1, self.seed)
        self.classes = self.add_weight((self.num_classes, width), initializer, name="classes")
        self.log_temperature = self.add_weight(
            (),
            keras.initializers.Constant(math.log(self.initial_temperature)),
            name="log_temperature",
        )

    @property
    def class_points(self) -> Point:
        """The classes' points, in the layer's coordinates."""
        return self._point(ops.convert_to_tensor(self.classes))

    def call(self, inputs: Point) -> Tensor:
        classes = self.manifold.from_features(ops.convert_to_tensor(self.classes))
        return self._distances_to(inputs, classes) * -ops.exp(-self.log_temperature)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*self._vector_shape(input_shape)[:-1], self.num_classes)

    def compute_mask(self, inputs: Point, mask: Point = None) -> Tensor:
        return keras.tree.flatten(mask)[0]

    def get_config(self) -> Config:
        return super().get_config() | {
            "num_classes": self.num_classes,
            "initial_temperature": self.initial_temperature,
            "seed": self.seed,
        }
