"""Trains the encoder to put a text near the node that it belongs at."""

from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from keras_hyperbolic._typing import Tensor
from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.placement.text_encoder import TextEncoder, strings

_BATCH, _EPOCHS, _SCALE = 32, 2, 20.0


class Towers(keras.Model):
    """A batch of texts and then their nodes -> each text's logits for the nodes in the batch."""

    def __init__(self, embedder: keras.Model) -> None:
        super().__init__()
        self.embedder = embedder
        self.built = True

    def call(self, tokens: dict[str, Tensor], training: bool = False) -> Tensor:
        texts, nodes = ops.split(sphere.normalize(self.embedder(tokens, training=training)), 2)
        return _SCALE * ops.matmul(texts, ops.transpose(nodes))


def fine_tune(
    encoder: TextEncoder, texts: Sequence[str], nodes: Sequence[str], seed: int, rate: float = 3e-5
) -> None:
    """Pulls each of `texts` to its node's text, against the batch's others."""

    def batch(texts: Tensor, nodes: Tensor) -> tuple[dict[str, Tensor], Tensor]:
        same = tf.cast(nodes[:, None] == nodes, tf.float32)  # A batch may hold a node twice.
        targets = same / tf.reduce_sum(same, axis=1, keepdims=True)
        return encoder.tokens(tf.concat([texts, nodes], 0)), targets

    pairs = tf.data.Dataset.from_tensor_slices((strings(texts), strings(nodes)))
    dataset = pairs.shuffle(len(texts), seed).batch(_BATCH).map(batch)
    steps = _EPOCHS * len(dataset)
    warmup = int(np.ceil(steps / 10))
    schedule = keras.optimizers.schedules.CosineDecay(
        0.0, steps, warmup_target=rate, warmup_steps=warmup
    )
    model = Towers(encoder.embedder)
    loss = keras.losses.CategoricalCrossentropy(from_logits=True)
    # XLA would compile each batch's length anew.
    model.compile(keras.optimizers.Adam(schedule), loss, jit_compile=False)
    model.fit(dataset, epochs=_EPOCHS, shuffle=False, verbose=0)
