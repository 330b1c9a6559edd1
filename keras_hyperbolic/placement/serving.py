"""The signatures that place raw strings, by the same ops as in Python."""

import numpy as np
import tensorflow as tf

from keras_hyperbolic._typing import Tensor
from keras_hyperbolic.placement.placer import Placer
from keras_hyperbolic.placement.text_encoder import Encoded
from keras_hyperbolic.placement.texts import SEPARATOR
from keras_hyperbolic.serving import text as strings
from keras_hyperbolic.serving.table import MAX_K, TEXT, K, Outputs, Signatures, constant

INNER = tf.TensorSpec(None, tf.bool)
"""A scalar, or one for each text."""

_BLOCK = 32  # Texts encoded at once, each padded to the longest.


class Placing(tf.Module):
    """Adds `place` and `place_described` to the signatures of a run's `nodes`."""

    def __init__(self, nodes: tf.Module, placer: Placer) -> None:
        super().__init__()
        self.nodes, self.ranker = nodes, placer.ranker
        self.weights = [variable.value for variable in placer.variables]
        self.labels = constant(np.array(placer.labels, object))
        self._encoder = placer.encoder
        # One function for both signatures, so that the encoder is traced and stored once.
        flags, counts = tf.TensorSpec([None], tf.bool), tf.TensorSpec([], tf.int32)
        self.rank = tf.function(self._rank, [TEXT, TEXT, flags, counts], autograph=False)

    def signatures(self) -> Signatures:
        described = {"text": TEXT, "description": TEXT, "inner": INNER, "k": K}
        return self.nodes.signatures() | {
            "place": (self.place, {"text": TEXT, "k": K}),
            "place_described": (self.place_described, described),
        }

    def place(self, text: Tensor, k: Tensor) -> Outputs:
        return self.place_described(text, tf.zeros_like(text), tf.constant(False), k)

    def place_described(
        self, text: Tensor, description: Tensor, inner: Tensor, k: Tensor
    ) -> Outputs:
        """The answers are as wide as the largest `k`, and a shorter row is filled up."""
        k = tf.clip_by_value(tf.reshape(k, (-1, 1)), 0, min(self.labels.shape[0], MAX_K))
        width = tf.maximum(tf.reduce_max(k), 0)
        text, description = strings.cleaned(text), strings.cleaned(description)
        names = tf.where(text == "", description, text)
        inner = tf.broadcast_to(tf.reshape(inner, [-1]), tf.shape(text))
        best, probabilities = self.rank(names, tf.where(text == "", "", description), inner, width)
        asked = (tf.range(width) < k) & (probabilities > 0)
        labels = tf.where(asked[..., None], tf.gather(self.labels, best), "")
        return {
            **dict(zip(("keys", "names", "paths"), tf.unstack(labels, axis=-1), strict=True)),
            "probabilities": tf.where(asked, probabilities, 0.0),
            "known": names != "",
        }

    def _rank(self, names: Tensor, descriptions: Tensor, inner: Tensor, k: Tensor) -> list[Tensor]:
        """A block at a time. `in_blocks` would hold a second copy of this large graph."""
        wholes = tf.where(descriptions == "", names, names + SEPARATOR + descriptions)
        block = min(self.ranker.evidence.block, _BLOCK)

        def step(at: Tensor, *done: Tensor) -> tuple[Tensor, ...]:
            rows = slice(at, at + block)
            distinct, repeats = tf.unique(tf.concat([names[rows], wholes[rows]], 0))
            features = tf.split(tf.gather(self._encoder(distinct), repeats), 2)
            queries = Encoded(names[rows], descriptions[rows], *features)
            found = self.ranker.best(queries, inner[rows], k)
            return at + block, *(tf.concat(pair, 0) for pair in zip(done, found, strict=True))

        start = (0, tf.zeros((0, k), tf.int32), tf.zeros((0, k)))
        shapes = tuple(map(tf.TensorShape, ([], [None, None], [None, None])))
        _, *ranked = tf.while_loop(
            lambda at, *_: at < tf.size(names), step, start, shapes, parallel_iterations=1
        )
        return ranked
