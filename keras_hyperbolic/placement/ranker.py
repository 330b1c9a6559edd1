"""From encoded queries to the likeliest candidates, in ops that Python and a server share."""

import math
from collections.abc import Callable

import numpy as np
import tensorflow as tf

from keras_hyperbolic._typing import Tensor
from keras_hyperbolic.placement.candidates import Candidates
from keras_hyperbolic.placement.evidence import Evidence
from keras_hyperbolic.placement.head import FLOOR, Head
from keras_hyperbolic.placement.scorer import Scorer
from keras_hyperbolic.placement.text_encoder import Encoded
from keras_hyperbolic.serving.table import constant

EXCLUDED = -1e4
"""A logit that leaves no probability."""

_OUTSIDE = 0.05  # The share of queries that are expected not to belong in the taxonomy.


def scorer_inputs(
    evidence: Evidence, queries: Encoded, visible: Tensor, from_head: Tensor
) -> dict[str, Tensor]:
    """What a `Scorer` takes. The log-probabilities `from_head` are the last kind of evidence."""
    pairs, nearest = evidence.find(queries, visible)
    return {
        "pairs": tf.concat([pairs, tf.maximum(from_head, FLOOR)[:, None]], axis=1),
        "offsets": EXCLUDED * (1 - tf.transpose(tf.gather(visible, evidence.nodes))),
        "nearest": nearest,
        "odds": tf.fill([tf.size(queries.names)], math.log(_OUTSIDE / (1 - _OUTSIDE))),
        "described": tf.cast(tf.not_equal(queries.descriptions, ""), tf.float32),
    }


def head_columns(candidates: Candidates, head_keys: list[str]) -> np.ndarray:
    """Each candidate's column in the head's output, or the one after the last."""
    columns = {key: column for column, key in enumerate(head_keys)}
    return np.array([columns.get(key, len(columns)) for key in candidates.keys])


def head_scores(log_probabilities: Tensor, columns: Tensor) -> Tensor:
    """The head's log-probabilities for all candidates, with its floor for those it lacks."""
    padded = tf.pad(log_probabilities, [(0, 0), (0, 1)], constant_values=FLOOR)
    return tf.gather(padded, columns, axis=1)


class Ranker(tf.Module):
    """The evidence, the head and the scorer together."""

    def __init__(
        self, candidates: Candidates, evidence: Evidence, head: Head, scorer: Scorer
    ) -> None:
        super().__init__()
        self.evidence, self.texts = evidence, len(candidates.texts)
        self.columns = constant(head_columns(candidates, head.keys))
        self.leaves = constant(candidates.hierarchy.sizes[candidates.nodes] == 1)
        # The models are hidden from a SavedModel's tracking, which needs only their weights.
        self._models: Callable[[], tuple[Head, Scorer]] = lambda: (head, scorer)

    def best(self, queries: Encoded, inner: Tensor, k: Tensor) -> tuple[Tensor, Tensor]:
        """Each query's `k` likeliest candidates and their probabilities; if `inner`, no leaf."""
        queries = Encoded(*map(tf.convert_to_tensor, queries))
        head, scorer = self._models()
        visible = tf.ones((self.texts, tf.size(queries.names)))
        from_head = head_scores(head(queries.whole_features), self.columns)
        inputs = scorer_inputs(self.evidence, queries, visible, from_head)
        barred = tf.logical_and(inner[:, None], self.leaves)
        inputs["offsets"] = tf.where(barred, EXCLUDED, 0.0)
        found = scorer(inputs)[:, :-1]
        found = tf.math.top_k(tf.where(barred | (queries.names == "")[:, None], EXCLUDED, found), k)
        return found.indices, tf.exp(found.values)
