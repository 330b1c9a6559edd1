"""A Keras encoder inside a SavedModel."""

import keras
import tensorflow as tf

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.manifolds.base import map_point
from keras_hyperbolic.serving.blocks import in_blocks
from keras_hyperbolic.vectors import coordinates

_TOKENS = 1 << 14  # Encoded at once, padding included.


class FrozenEncoder(tf.Module):
    """Turns ragged ids into float64 coordinates. It holds the weights, and nothing of training."""

    def __init__(self, encoder: keras.Model) -> None:
        super().__init__()
        self.weights = [variable.value for variable in encoder.variables]
        self._encoder = lambda: encoder  # Hidden from the SavedModel's tracking.

    def __call__(self, ids: tf.RaggedTensor) -> Tensor:
        encoder = self._encoder()

        def encode(rows: slice) -> list[Tensor]:
            padded = tf.pad(ids[rows].to_tensor(), [[0, 0], [0, 1]])  # Empty texts take one step.
            points = map_point(lambda x: tf.cast(x, tf.float64), encoder(padded, training=False))
            return [coordinates.widened(encoder.manifold, points)]

        longest = tf.cast(tf.reduce_max(tf.pad(ids.row_lengths(), [[0, 1]])), tf.int32)
        return in_blocks(encode, ids.nrows(tf.int32), tf.maximum(_TOKENS // (longest + 1), 1))[0]
