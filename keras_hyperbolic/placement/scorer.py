"""Weighs the evidence for each node, and for the query belonging in the taxonomy at all."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike

from keras_hyperbolic._utils.typing import Tensor

FROM_ITEMS = {
    "described": 2.0,
    "spelled described": 2.5,
    "mean item": 2.0,
    "parents' mean item": 4.0,
    "whole, best item": 5.0,
    "name, best item": 2.0,
    "spelled whole, best item": 2.0,
    "spelled name, best item": 1.0,
}
"""The weights by which records are coded where there are no labels."""

FOR_CLASSES = FROM_ITEMS | {"ridge": 8.0}
FOR_PARENTS = {
    "name": 2.0,
    "whole": 2.0,
    "name in whole": 2.0,
    "whole, mean member": 3.0,
    "whole, best member": 5.0,
    "in name": 1.0,
    "in description": 1.0,
    "members": 0.3,
    "has members": 1.0,
    "root of ridge": 2.0,
}
"""The weights to start from and to fall back on, where there is little to learn from."""

EXCLUDED = -1e4
"""A logit that leaves no probability."""

OUTSIDE = math.log(0.05 / 0.95)
"""The log-odds that a query does not belong in the taxonomy, before it is seen."""

_GATE_SCALE = 5.0  # So that the weights of the gate need no larger steps than the others.
_FIXED = ("prior", "centre", "spread")


class Scorer(tf.Module):
    """A logit is linear in the evidence, plus what a small hidden layer makes of its kinds.

    The weights for a query with a description differ a little from those for a name alone.
    """

    def __init__(self, kinds: Sequence[str], weights: Mapping[str, ArrayLike]) -> None:
        """Any of the `weights` may be left out, but for the `prior`."""
        super().__init__()
        self.kinds, size = tuple(kinds), len(kinds)
        units = len(np.asarray(weights.get("hidden", ())))
        start = {
            "centre": np.zeros(size),
            "spread": np.ones(size),
            "trust": np.zeros(size),
            "kernel": np.zeros((2, size)),
            "hidden": np.zeros((0, size)),
            "biases": np.zeros((2, units)),
            "readout": np.zeros(units),
            "gate": np.zeros((2, 5)),
        }
        self.weights = {
            name: tf.Variable(np.array(x, np.float32), trainable=name not in _FIXED)
            for name, x in (start | dict(weights)).items()
        }

    def logits(self, evidence: Tensor, described: Tensor) -> Tensor:
        """`[queries, nodes]`, from `[kinds, nodes, queries]`."""
        w, context = self.weights, _context(described)
        hidden = w["hidden"] / w["spread"]
        linear = w["prior"] * tf.exp(w["trust"]) + tf.matmul(context, w["kernel"]) / w["spread"]
        biases = tf.matmul(context, w["biases"]) - tf.linalg.matvec(hidden, w["centre"])
        units = tf.nn.relu(tf.tensordot(hidden, evidence, 1) + tf.transpose(biases)[:, None])
        logits = tf.reduce_sum(evidence * tf.transpose(linear)[:, None], axis=0)
        return tf.transpose(logits + tf.tensordot(w["readout"], units, 1))

    def outside(self, nearest: Tensor, described: Tensor) -> Tensor:
        """What the `nearest` known texts add to the log-odds that a query is an outsider."""
        nearness = tf.pad(nearest - 0.5, [(0, 0), (0, 1)], constant_values=0.5)
        gate = tf.matmul(_context(described), self.weights["gate"])
        return _GATE_SCALE * tf.reduce_sum(gate * nearness, axis=1)


def _context(described: Tensor) -> Tensor:
    return tf.stack([tf.ones_like(described), described - 0.5], axis=1)
