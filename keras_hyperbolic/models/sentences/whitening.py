"""The sentence encoder's last layer, which spreads its directions evenly."""

from typing import Any

import keras
import numpy as np
from keras import ops

from keras_hyperbolic._keras.backend import geometry_dtype
from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils.typing import Point, Shape
from keras_hyperbolic.geometry import poincare, sphere
from keras_hyperbolic.layers._points import PointLayer
from keras_hyperbolic.manifolds import Manifold
from keras_hyperbolic.manifolds.features import direction_size

_FLOOR = 0.03  # Of the mean variance. Axes with less are mostly noise, and are not blown up.


@keras.saving.register_keras_serializable(PACKAGE)
class Whitening(PointLayer):
    """Turns the directions of points in working form by a fixed matrix, and keeps their radii.

    Training to predict words puts most of the variance on a few axes, such as dialogue against
    narration, and distances then tell little else. The matrix is the identity until `adapt`.
    """

    def __init__(
        self, dim: int, manifold: Manifold, coordinates: str = "polar", **kwargs: Any
    ) -> None:
        super().__init__(**{"dtype": geometry_dtype(None)} | kwargs)
        self._set_space(manifold, coordinates)
        self.dim, axes = dim, direction_size(manifold, dim) if self._gives_pairs() else dim
        self.kernel = self.add_weight((axes, axes), "identity", trainable=False, name="kernel")

    def build(self, input_shape: Shape) -> None:
        pass

    def adapt(self, vectors: np.ndarray) -> None:
        """Sets the matrix that gives the directions of `vectors` equal variance on every axis."""
        directions = sphere.normalize(vectors[:, self.dim - self.kernel.shape[0] :])
        variances, axes = np.linalg.eigh(directions.T @ directions)
        scales = np.maximum(variances / variances.mean(), _FLOOR) ** -0.5
        self.kernel.assign(axes * scales @ axes.T)

    def reset(self) -> None:
        self.kernel.assign(np.eye(self.kernel.shape[0]))

    def call(self, inputs: Point) -> Point:
        if poincare.is_polar(inputs):
            return sphere.normalize(ops.matmul(inputs[0], self.kernel)), inputs[1]
        return self.manifold.project(ops.matmul(inputs, self.kernel))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape
