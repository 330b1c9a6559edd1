"""A sentence run's signatures."""

import tensorflow as tf

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.manifolds.base import map_point
from keras_hyperbolic.models.sentences.data import SentenceData
from keras_hyperbolic.placement.features import worded
from keras_hyperbolic.serving.blocks import in_blocks
from keras_hyperbolic.serving.encoder import FrozenEncoder
from keras_hyperbolic.serving.table import (
    TEXT,
    Outputs,
    Signatures,
    distance_between,
    outputs,
)
from keras_hyperbolic.text import lookup as strings
from keras_hyperbolic.text.encoders.pretrained import Pretrained
from keras_hyperbolic.vectors import coordinates

MAX_BYTES = 100_000
"""The encoder holds every word's state, so its limit is lower than that of other texts."""

_BLOCK = 16  # Texts that a pretrained encoder takes at once. Attention pads each to the longest.


class Sentences(tf.Module):
    def __init__(self, data: SentenceData) -> None:
        super().__init__()
        self.manifold, encoder = data.vectors.manifold, data.encoder.get()
        self.points = _FromWords(data) if encoder is None else _FromFeatures(data, encoder)

    def signatures(self) -> Signatures:
        return {
            "serving_default": (self.embed, {"text": TEXT}),
            "distance": (self.distance, {"a": TEXT, "b": TEXT}),
        }

    def embed(self, text: Tensor) -> Outputs:
        points, known = self.points(text)
        return outputs(points, known, self.manifold)

    def distance(self, a: Tensor, b: Tensor) -> Outputs:
        return distance_between(self.embed(a), self.embed(b), self.manifold)


class _FromWords(tf.Module):
    """Each text's point, and whether it is known."""

    def __init__(self, data: SentenceData) -> None:
        super().__init__()
        words = data.vocabulary.words
        self.unknown = len(words) + 1
        self.tokenizer = strings.Tokenizer(data.settings["tokenizer"], MAX_BYTES)
        self.ids = strings.hash_table({word: i for i, word in enumerate(words, 1)}, self.unknown)
        self.encode = FrozenEncoder(data.model.get().encoder)

    def __call__(self, text: Tensor) -> list[Tensor]:
        ids = self.tokenizer.ids(text, self.ids)
        return [self.encode(ids), tf.reduce_any(ids != self.unknown, axis=1)]


class _FromFeatures(tf.Module):
    """The same, through a pretrained encoder."""

    def __init__(self, data: SentenceData, encoder: Pretrained) -> None:
        super().__init__()
        head = data.model.get().encoder
        self.encoder, self.weights = encoder, [variable.value for variable in head.variables]
        self._head = lambda: head  # Hidden from the SavedModel's tracking.
        # One function for all signatures, so that it is traced and stored once.
        self.block = tf.function(self._block, [TEXT], autograph=False)

    def __call__(self, text: Tensor) -> list[Tensor]:
        return in_blocks(lambda rows: self.block(text[rows]), tf.size(text), _BLOCK)

    def _block(self, text: Tensor) -> list[Tensor]:
        text, head = strings.cleaned(strings.valid_text(text, MAX_BYTES)), self._head()
        read = worded(text, tf.zeros_like(text), self.encoder)
        ids = self.encoder.tokens(read)
        lengths = tf.math.log(tf.cast(ids.row_lengths(), tf.float32))[:, None]
        points = head(tf.concat([self.encoder.transformer(ids), lengths], axis=1))
        points = map_point(lambda x: tf.cast(x, tf.float64), points)
        known = (text != "") & ~self.encoder.coverage(read).unread
        return [coordinates.widened(head.manifold, points), known]
