"""Trains the encoder to put a text near the node that it belongs at."""

import logging
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.placement.descent import descend
from keras_hyperbolic.placement.placer import Placer
from keras_hyperbolic.placement.texts import Text
from keras_hyperbolic.placement.trials import HELD_OUT
from keras_hyperbolic.text.encoders.base import strings
from keras_hyperbolic.text.encoders.pretrained import Pretrained

log = logging.getLogger(__name__)

_BATCH, _EPOCHS, _SCALE = 32, 2, 20.0


def rows_to_tune(placer: Placer) -> np.ndarray:
    """The encoder is tuned once, so up to half of the members are kept to calibrate on."""
    rows = np.unique(placer.members.targets.nonzero()[0])
    rows = np.random.default_rng(placer.seed).permutation(rows)
    return rows[min(max(len(rows) // 2, 1), HELD_OUT) :]


def tune(placer: Placer) -> None:
    (texts, targets, _), features, rows = placer.members, placer.features, rows_to_tune(placer)
    places, nodes = targets[rows].nonzero()
    tuned, names = [texts[x] for x in rows[places]], [Text(placer.tree.labels[x][1]) for x in nodes]
    assert isinstance(features.encoder, Pretrained)
    fine_tune(features.encoder, features.worded(tuned), features.worded(names), placer.seed)
    placer.tuned = frozenset(tuned)


def fine_tune(
    encoder: Pretrained, texts: Sequence[str], nodes: Sequence[str], seed: int, rate: float = 3e-5
) -> None:
    """Pulls each of `texts` to its node's text, against the batch's others."""
    if len(texts) < 2:
        raise ValueError("There are too few links or examples to fine-tune the encoder on.")
    log.info("Fine-tuning the encoder on %s texts", f"{len(texts):,}")
    pairs = tf.data.Dataset.from_tensor_slices((strings(texts), strings(nodes)))
    batches = pairs.shuffle(len(texts), seed).batch(_BATCH).repeat(_EPOCHS)
    tf.random.set_seed(seed)

    def loss(texts: Tensor, nodes: Tensor) -> Tensor:
        same = tf.cast(nodes[:, None] == nodes, tf.float32)  # A batch may hold a node twice.
        logits = _SCALE * tf.matmul(encoder(texts, True), encoder(nodes, True), False, True)
        targets = same / tf.reduce_sum(same, axis=1, keepdims=True)
        return tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(targets, logits))

    descend(loss, encoder.transformer, batches, len(batches), rate)
