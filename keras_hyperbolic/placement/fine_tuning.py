"""Trains the encoder to put a text near the node that it belongs at."""

import logging
import math
from collections.abc import Sequence

import keras
import tensorflow as tf

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.text.encoders.base import TEXT, strings
from keras_hyperbolic.text.encoders.pretrained import Pretrained

log = logging.getLogger(__name__)

_BATCH, _EPOCHS, _SCALE = 32, 2, 20.0


def fine_tune(
    encoder: Pretrained, texts: Sequence[str], nodes: Sequence[str], seed: int, rate: float = 3e-5
) -> None:
    """Pulls each of `texts` to its node's text, against the batch's others."""
    if len(texts) < 2:
        raise ValueError("There are too few links or examples to fine-tune the encoder on.")
    log.info("Fine-tuning the encoder on %s texts", f"{len(texts):,}")
    pairs = tf.data.Dataset.from_tensor_slices((strings(texts), strings(nodes)))
    batches = pairs.shuffle(len(texts), seed).batch(_BATCH).repeat(_EPOCHS)
    schedule = keras.optimizers.schedules.CosineDecay(
        0.0, len(batches), warmup_target=rate, warmup_steps=math.ceil(len(batches) / 10)
    )
    optimizer, weights = keras.optimizers.Adam(schedule), encoder.transformer.trainable_variables
    optimizer.build(weights)
    tf.random.set_seed(seed)

    @tf.function(input_signature=[TEXT, TEXT], autograph=False)
    def step(texts: Tensor, nodes: Tensor) -> None:
        same = tf.cast(nodes[:, None] == nodes, tf.float32)  # A batch may hold a node twice.
        with tf.GradientTape() as tape:
            logits = _SCALE * tf.matmul(encoder(texts, True), encoder(nodes, True), False, True)
            targets = same / tf.reduce_sum(same, axis=1, keepdims=True)
            loss = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(targets, logits))
        optimizer.apply(tape.gradient(loss, weights), weights)

    for batch in batches:
        step(*batch)
