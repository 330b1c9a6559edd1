"""A sentence run's signatures."""

import tensorflow as tf

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.models.sentences.data import SentenceData
from keras_hyperbolic.serving.encoder import FrozenEncoder
from keras_hyperbolic.serving.table import (
    TEXT,
    Outputs,
    Signatures,
    distance_between,
    outputs,
)
from keras_hyperbolic.text import lookup as strings

MAX_BYTES = 100_000
"""The encoder holds every word's state, so its limit is lower than that of other texts."""


class Sentences(tf.Module):
    def __init__(self, data: SentenceData) -> None:
        super().__init__()
        words = data.vocabulary.words
        self.manifold, self.unknown = data.vectors.manifold, len(words) + 1
        self.tokenizer = strings.Tokenizer(data.settings["tokenizer"], MAX_BYTES)
        self.ids = strings.hash_table({word: i for i, word in enumerate(words, 1)}, self.unknown)
        self.encode = FrozenEncoder(data.model.get().encoder)

    def signatures(self) -> Signatures:
        return {
            "serving_default": (self.embed, {"text": TEXT}),
            "distance": (self.distance, {"a": TEXT, "b": TEXT}),
        }

    def embed(self, text: Tensor) -> Outputs:
        ids = self.tokenizer.ids(text, self.ids)
        return outputs(self.encode(ids), tf.reduce_any(ids != self.unknown, axis=1), self.manifold)

    def distance(self, a: Tensor, b: Tensor) -> Outputs:
        return distance_between(self.embed(a), self.embed(b), self.manifold)
