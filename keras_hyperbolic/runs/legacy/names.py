"""How runs of formats 1 to 3 with `--encoder text` give a new name a point among the nodes'."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.serving.encoder import FrozenEncoder
from keras_hyperbolic.serving.table import Table
from keras_hyperbolic.text import lookup
from keras_hyperbolic.text.subwords import subwords
from keras_hyperbolic.vectors.table import Vectors

_BLENDED = 5


class Blended(tf.Module):
    """Format 3: the mean of the likeliest parents' points, weighted by their probabilities."""

    def __init__(self, nodes: Vectors, likeliest: Callable[[Tensor, Tensor], list[Tensor]]) -> None:
        super().__init__()
        self.manifold, self.vectors = nodes.manifold, lookup.constant(nodes.vectors)
        self._likeliest = likeliest

    def points(self, names: Tensor) -> tuple[Tensor, Tensor]:
        rows, probabilities, known = self._likeliest(names, min(_BLENDED, self.vectors.shape[0]))
        weights = tf.cast(probabilities[..., None], tf.float64)
        total = tf.reduce_sum(weights * tf.gather(self.vectors, rows), axis=1)
        return self.manifold.project(tf.math.divide_no_nan(total, tf.reduce_sum(weights, 1))), known


class Learned(tf.Module):
    """Formats 1 and 2: the model's own encoder of names. Parents are the nearest inner nodes."""

    def __init__(self, nodes: Vectors, model: Any, inner: np.ndarray) -> None:
        super().__init__()
        self.table, self.inner = Table(nodes), lookup.constant(inner)
        self.words = lookup.Tokenizer("characters", max_bytes=100_000)
        hashes = model.hashes.numpy().tolist()
        self.ids = lookup.hash_table({subword: i for i, subword in enumerate(hashes, 1)}, 0)
        self.encode = FrozenEncoder(model.name_encoder)

    def points(self, names: Tensor) -> tuple[Tensor, Tensor]:
        ids = tf.ragged.map_flat_values(self.ids.lookup, subwords(self.words(names)))
        ids = tf.ragged.boolean_mask(ids, ids > 0)
        return self.encode(ids), ids.row_lengths() > 0

    def parents(self, names: Tensor, width: Tensor) -> Tensor:
        allowed = tf.broadcast_to(self.inner, (tf.size(names), self.inner.shape[0]))
        rows, distances = self.table.search(self.points(names)[0], width, allowed)
        return tf.where(distances < np.inf, rows, -1)
