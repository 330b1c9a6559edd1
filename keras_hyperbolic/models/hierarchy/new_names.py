"""Points and parents for names that are no node's, in ops that Python and a server share."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.models.hierarchy.naming import NamingModel
from keras_hyperbolic.placement.classes import USUAL
from keras_hyperbolic.placement.placer import Placer
from keras_hyperbolic.placement.serving import Placing
from keras_hyperbolic.serving.encoder import FrozenEncoder
from keras_hyperbolic.serving.table import Table
from keras_hyperbolic.text import lookup as strings
from keras_hyperbolic.text.encoders import base
from keras_hyperbolic.text.lookup import constant
from keras_hyperbolic.text.subwords import subwords
from keras_hyperbolic.vectors.table import Vectors

_BLENDED = 5


class Guesses(NamedTuple):
    points: Tensor
    known: Tensor
    parents: Tensor
    """`[names, width]` rows of the table, the likeliest first, filled up with -1."""


class NewNames(tf.Module):
    def __init__(self, nodes: Vectors) -> None:
        super().__init__()
        self.manifold, self.vectors = nodes.manifold, constant(nodes.vectors)
        self._graph = base.traced(self.__call__, base.TEXT, tf.TensorSpec([], tf.int32))

    def __call__(self, names: Tensor, width: Tensor) -> Guesses:
        raise NotImplementedError

    def guess(self, names: list[str], width: int) -> Guesses:
        """The same for Python's strings, as arrays."""
        width = min(width, self.vectors.shape[0])
        chunks = (names[at : at + 1024] for at in range(0, max(len(names), 1), 1024))
        parts = [self._graph(base.strings(chunk), width) for chunk in chunks]
        return Guesses(*map(np.concatenate, zip(*parts, strict=True)))


class Placed(NewNames):
    """A name's point is the mean of its likeliest parents', weighted by their probabilities."""

    def __init__(self, nodes: Vectors, placer: Placer) -> None:
        super().__init__(nodes)
        self.placing, self.inner = Placing(placer), not placer.examples

    def __call__(self, names: Tensor, width: Tensor) -> Guesses:
        most = tf.minimum(tf.maximum(width, _BLENDED), self.vectors.shape[0])
        blank = tf.zeros_like(names)
        rows, probabilities, known = self.placing.rank(names, blank, self.inner, USUAL, most)
        weights = tf.cast(probabilities[:, :_BLENDED, None], tf.float64)
        total = tf.reduce_sum(weights * tf.gather(self.vectors, rows[:, :_BLENDED]), axis=1)
        points = self.manifold.project(tf.math.divide_no_nan(total, tf.reduce_sum(weights, axis=1)))
        return Guesses(points, known, tf.where(probabilities > 0, rows, -1)[:, :width])


class Learned(NewNames):
    """A stored run's own encoder of names, whose parents are the nearest nodes with children."""

    def __init__(self, nodes: Vectors, model: NamingModel, inner: Tensor) -> None:
        super().__init__(nodes)
        self.table, self.inner = Table(nodes), constant(inner)
        self.words = strings.Tokenizer("characters", max_bytes=100_000)
        hashes = model.hashes.numpy().tolist()
        self.ids = strings.hash_table({subword: i for i, subword in enumerate(hashes, 1)}, 0)
        self.encode = FrozenEncoder(model.name_encoder)

    def __call__(self, names: Tensor, width: Tensor) -> Guesses:
        ids = tf.ragged.map_flat_values(self.ids.lookup, subwords(self.words(names)))
        ids = tf.ragged.boolean_mask(ids, ids > 0)
        points = self.encode(ids)
        allowed = tf.broadcast_to(self.inner, (tf.size(names), self.inner.shape[0]))
        rows, distances = self.table.search(points, width, allowed)
        return Guesses(points, ids.row_lengths() > 0, tf.where(distances < float("inf"), rows, -1))
