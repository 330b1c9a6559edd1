"""From encoded queries to the likeliest candidates, in ops that Python and a server share."""

from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.placement.candidates import Candidates
from keras_hyperbolic.placement.evidence import Evidence
from keras_hyperbolic.placement.features import Encoded
from keras_hyperbolic.placement.head import FLOOR, Head
from keras_hyperbolic.placement.scorer import EXCLUDED, Scorer, scorer_inputs
from keras_hyperbolic.text.lookup import constant


def inputs(
    evidence: Evidence, queries: Encoded, visible: Tensor, from_head: Tensor
) -> dict[str, Tensor]:
    """What a `Scorer` takes. The log-probabilities `from_head` are the last kind of evidence."""
    found = evidence.find(queries, visible)
    pairs = tf.concat([found.pairs, tf.maximum(from_head, FLOOR)[:, None]], axis=1)
    offsets = EXCLUDED * (1 - tf.transpose(tf.gather(visible, evidence.nodes)))
    return scorer_inputs(found._replace(pairs=pairs), queries.descriptions, offsets)


def head_columns(candidates: Candidates, head_keys: list[str]) -> np.ndarray:
    """Each candidate's column in the head's output, or the one after the last."""
    return _places(candidates.keys, head_keys)


def _places(keys: Sequence[str], among: Sequence[str]) -> np.ndarray:
    places = {key: place for place, key in enumerate(among)}
    return np.array([places.get(key, len(places)) for key in keys])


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
        self.places = constant(_places(candidates.hierarchy.keys, candidates.keys))
        self.leaves = constant(candidates.hierarchy.sizes[candidates.nodes] == 1)
        # The models are hidden from a SavedModel's tracking, which needs only their weights.
        self._models: Callable[[], tuple[Head, Scorer]] = lambda: (head, scorer)

    def probabilities(
        self, queries: Encoded, belief: Tensor, inner: Tensor, depth: Tensor
    ) -> Tensor:
        """`[queries, nodes]`, times each query's `belief`. Where `inner`, no leaf has any.

        Only a coder, which has the same signature, reads `depth`.
        """
        head, scorer = self._models()
        visible = tf.ones((self.texts, tf.size(queries.names)))
        from_head = head_scores(head(queries.whole_features, training=False), self.columns)
        offsets = tf.where(inner[:, None] & self.leaves, EXCLUDED, 0.0)
        found = scorer(inputs(self.evidence, queries, visible, from_head) | {"offsets": offsets})
        found = tf.pad(tf.exp(found[:, :-1]) * belief[:, None], [(0, 0), (0, 1)])
        return tf.gather(found, self.places, axis=1)
