"""From encoded records to the likeliest classes, in ops that Python and a server share."""

import dataclasses

import numpy as np
import tensorflow as tf

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.placement.classes import USUAL, Tree
from keras_hyperbolic.placement.coding.evidence import Evidence
from keras_hyperbolic.placement.features import Encoded, wholes
from keras_hyperbolic.placement.scorer import EXCLUDED, Findings, Scorer, scorer_inputs
from keras_hyperbolic.placement.scores import HeldOut
from keras_hyperbolic.placement.sparse_matrix import Sparse
from keras_hyperbolic.text.lookup import constant

_TRUST = 0.999  # In the label of a text that is an example itself.


@dataclasses.dataclass(frozen=True)
class Fit:
    """What the examples have taught. With none, the scorer has its prior weights."""

    scorer: Scorer
    coefficients: np.ndarray
    """The ridge's, `[examples, labels]`."""
    fitted: int = 0
    """How many examples there were at the last whole fit. Corrections come after them."""
    held_out: dict[int, HeldOut] = dataclasses.field(default_factory=dict)
    """For each depth that the labels reach, how the held-out examples were answered."""


class Coder(tf.Module):
    """The evidence and the scorer together."""

    def __init__(self, tree: Tree, evidence: Evidence, fit: Fit) -> None:
        super().__init__()
        self.evidence, self.coefficients = evidence, constant(fit.coefficients)
        self._scorer = lambda: (
            fit.scorer
        )  # Hidden from a SavedModel, which needs its weights alone.
        cuts = [evidence.classes if depth == USUAL else tree.cut(depth) for depth in tree.depths]
        self.cuts, self.leaves = constant(np.array(cuts)), constant(cuts[-1])
        self.ancestors, self.descendants = Sparse.of(tree.ancestors), Sparse.of(tree.ancestors.T)
        self.hashes = constant(_hashes(evidence.records()))

    def probabilities(
        self, queries: Encoded, belief: Tensor, inner: Tensor, depth: Tensor
    ) -> Tensor:
        """`[queries, nodes]`. A text that is an example gets that example's classes."""
        visible = tf.ones_like(self.hashes, tf.float32)
        found = self.evidence.find(queries, self.coefficients, visible)
        given = None
        if len(self.evidence.labels):
            same = tf.cast(self.hashes[:, None] == _hashes(queries), tf.float32)
            given = tf.transpose(self.evidence.members @ same)
        return self.weighed(found, queries, depth, inner, belief, given)

    def weighed(
        self,
        found: Findings,
        queries: Encoded,
        depth: Tensor,
        inner: Tensor,
        belief: Tensor,
        given: Tensor | None = None,
    ) -> Tensor:
        """The probabilities of the classes at each query's `depth`, times its `belief`."""
        barred = inner[:, None] & self.leaves
        asked = tf.gather(self.cuts, depth % self.cuts.shape[0]) & ~barred
        at_depth = self._scored(found, queries, asked)
        if not len(self.evidence.labels):
            return tf.exp(at_depth) * belief[:, None]
        usual = tf.exp(self._scored(found, queries, self.cuts[USUAL] & ~barred)) * belief[:, None]
        if given is not None:
            total = tf.reduce_sum(given, axis=1, keepdims=True)
            usual = tf.where(total > 0, _TRUST * given / total + (1 - _TRUST) * usual, usual)
        # Above the labels' depth the classes add up. Below it they are shared out by their items.
        shares = tf.transpose(tf.where(asked, tf.exp(tf.maximum(at_depth, -70)), 0.0))
        held = tf.transpose(usual)
        spread = self.ancestors @ tf.math.divide_no_nan(held, self.descendants @ shares)
        moved = tf.minimum(tf.transpose(held + self.descendants @ held + shares * spread), 1)
        return tf.where(asked, tf.where((depth == USUAL)[:, None], usual, moved), 0.0)

    def _scored(self, found: Findings, queries: Encoded, allowed: Tensor) -> Tensor:
        offsets = tf.where(allowed, 0.0, EXCLUDED)
        return self._scorer()(scorer_inputs(found, queries.descriptions, offsets))[:, :-1]


def _hashes(texts: Encoded) -> Tensor:
    return tf.strings.to_hash_bucket_fast(wholes(*texts[:2]), 2**63 - 1)
