"""Weighs the evidence for each candidate, and for the query belonging in the taxonomy at all."""

import math
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from keras_hyperbolic._utils.typing import Tensor

PRIOR = {
    "name": 2.0,
    "whole": 2.0,
    "name in whole": 2.0,
    "whole, members' mean": 3.0,
    "whole, best member": 5.0,
    "in name": 1.0,
    "in description": 1.0,
    "members": 0.3,
    "has members": 1.0,
    "head": 0.2,
    # The classes of records. With no examples, these are the weights.
    "described": 2.0,
    "best item": 5.0,
    "mean item": 2.0,
    "best item for the name": 2.0,
    "parents' mean item": 4.0,
    "described by spelling": 2.5,
    "best item by spelling": 2.0,
    "best item for the name by spelling": 1.0,
    "ridge": 5.0,
}
"""The weights to start from and to fall back on, where there is little to learn from."""

EXCLUDED = -1e4
"""A logit that leaves no probability."""

_OUTSIDE = 0.05  # The share of queries that are expected not to belong in the taxonomy.
_GATE_SCALE = 5.0  # So that the weights of "none" need no larger steps than the others.
_UNITS = 24


class Findings(NamedTuple):
    pairs: Tensor
    """`[queries, kinds, candidates]`."""
    nearest: Tensor
    """`[queries, 4]`: how like each query the nearest text is, which is low for an outsider."""


def scorer_inputs(found: Findings, descriptions: Tensor, offsets: Tensor) -> dict[str, Tensor]:
    described = tf.cast(tf.not_equal(descriptions, ""), tf.float32)
    odds = tf.zeros_like(described) + math.log(_OUTSIDE / (1 - _OUTSIDE))
    return found._asdict() | {"offsets": offsets, "odds": odds, "described": described}


def prior_weights(kinds: list[str]) -> np.ndarray:
    return np.array([PRIOR.get(kind, 0) for kind in kinds], np.float32)


class Scorer(keras.Model):
    """Log-probabilities from the evidence, with "none" last.

    A logit is linear in the evidence, plus what a small hidden layer makes of the kinds together.
    With few queries to learn from, the `penalty` leaves little of that layer.

    It takes `pairs` and `nearest`, as in `Findings`; `offsets`, which are added to the candidates'
    logits; the prior log-`odds` of being an outsider; and `described`, as the weights of a query
    with a description differ a little from those of a name alone.
    """

    def __init__(self, kinds: list[str], penalty: float = 0.0, seed: int = 0) -> None:
        super().__init__(dtype="float32")
        self.kinds, size = kinds, len(kinds)
        decay, mild, slight = (keras.regularizers.L2(penalty / by) for by in (1, 2, 20))
        small = keras.initializers.RandomNormal(0, 0.5 / size**0.5, seed)
        self._prior = prior_weights(kinds)
        self.centre = self.add_weight((size,), "zeros", trainable=False, name="centre")
        self.spread = self.add_weight((size,), "ones", trainable=False, name="spread")
        self.kernel = self.add_weight((2, size), "zeros", regularizer=decay, name="kernel")
        self.hidden = self.add_weight((_UNITS, size), small, regularizer=mild, name="hidden")
        self.biases = self.add_weight((2, _UNITS), "zeros", name="biases")
        self.readout = self.add_weight((_UNITS,), "zeros", regularizer=mild, name="readout")
        self.none = self.add_weight((2, 5), "zeros", regularizer=slight, name="none")
        self.built = True

    def adapt(self, pairs: np.ndarray) -> None:
        self.centre.assign(pairs.mean(axis=(0, 2), dtype=float))
        self.spread.assign(np.maximum(pairs[:1000].std(axis=(0, 2), dtype=float), 0.1))

    def logits(self, pairs: Tensor, context: Tensor) -> Tensor:
        standard = (ops.swapaxes(pairs, 1, 2) - self.centre) / self.spread
        weights = self.spread * self._prior + ops.matmul(context, self.kernel)
        hidden = ops.einsum("qck,uk->qcu", standard, self.hidden)
        hidden = ops.relu(hidden + ops.matmul(context, self.biases)[:, None])
        return ops.sum(standard * weights[:, None], -1) + ops.sum(hidden * self.readout, -1)

    def call(self, inputs: dict[str, Tensor]) -> Tensor:
        described = inputs["described"]
        context = ops.stack([ops.ones_like(described), described - 0.5], axis=1)
        logits = self.logits(inputs["pairs"], context) + inputs["offsets"]
        none = ops.matmul(context, self.none)
        nearness = ops.pad(inputs["nearest"] - 0.5, [(0, 0), (0, 1)], constant_values=0.5)
        outside = _GATE_SCALE * ops.sum(none * nearness, axis=1, keepdims=True)
        outside = outside + inputs["odds"][:, None]
        inside = ops.log_softmax(logits) + ops.log_sigmoid(-outside)
        return ops.concatenate([inside, ops.log_sigmoid(outside)], axis=1)


def any_answer_loss(answers: Tensor, log_probabilities: Tensor) -> Tensor:
    """The negative log of the probability of all right answers, as a node may have two parents."""
    return -ops.logsumexp(ops.where(answers > 0, log_probabilities, -1e9), axis=-1)
