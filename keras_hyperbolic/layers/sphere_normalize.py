"""From any features to a point on the unit sphere."""

from typing import Any

import keras
from keras import ops

from keras_hyperbolic._backend import Policy, geometry_dtype
from keras_hyperbolic._registration import PACKAGE
from keras_hyperbolic._typing import Shape, Tensor
from keras_hyperbolic.geometry import sphere


@keras.saving.register_keras_serializable(PACKAGE)
class SphereNormalize(keras.layers.Layer):
    """Scales features to unit length along the last axis.

    Zero becomes the first axis, with a finite gradient. The layer computes and returns at least
    float32, so half-precision features neither overflow nor vanish.

    >>> keras.ops.convert_to_numpy(SphereNormalize()(keras.ops.array([[0.0, 300.0]]))).tolist()
    [[0.0, 1.0]]
    """

    def __init__(self, *, dtype: Policy = None, **kwargs: Any) -> None:
        super().__init__(dtype=geometry_dtype(dtype), **kwargs)
        self.input_spec = keras.InputSpec(min_ndim=1)
        self.supports_masking = True

    def call(self, inputs: Tensor) -> Tensor:
        return sphere.normalize(ops.cast(inputs, self.compute_dtype))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape
