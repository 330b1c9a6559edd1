"""From encoded texts to the probabilities of nodes, in ops that Python and a server share."""

import dataclasses

import numpy as np
import tensorflow as tf

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.placement.classes import USUAL, Tree
from keras_hyperbolic.placement.evidence import Evidence, Findings, Members
from keras_hyperbolic.placement.features import Encoded, wholes
from keras_hyperbolic.placement.groups import Groups
from keras_hyperbolic.placement.precision import HeldOut
from keras_hyperbolic.placement.scorer import EXCLUDED, FROM_ITEMS, OUTSIDE, Scorer
from keras_hyperbolic.text.encoders.base import strings, traced
from keras_hyperbolic.text.lookup import constant

_TRUST = 0.999  # In the label of a text that is an example itself.


@dataclasses.dataclass(frozen=True)
class Fit:
    """What the members have taught. With none, the scorer has its prior weights."""

    scorer: Scorer = dataclasses.field(
        default_factory=lambda: Scorer(list(FROM_ITEMS), {"prior": list(FROM_ITEMS.values())})
    )
    coefficients: np.ndarray | None = None
    """The ridge's, `[members, labels]`, if it has one."""
    fitted: int = 0
    """How many members there were at the last whole fit. Corrections come after them."""
    held_out: dict[int, HeldOut] = dataclasses.field(default_factory=dict)
    """For each depth that the labels reach, how the held-out examples were answered."""


class Engine(tf.Module):
    """The evidence and the scorer together."""

    def __init__(self, tree: Tree, members: Members, evidence: Evidence, fit: Fit) -> None:
        super().__init__()
        self.evidence, self.scorer, self.size = evidence, fit.scorer, len(members.texts)
        self.coefficients = None if fit.coefficients is None else constant(fit.coefficients)
        cuts = [tree.cut(x) if x != USUAL else answers(tree, members) for x in tree.depths]
        self.cuts, self.leaves = constant(np.array(cuts)), constant(cuts[-1])
        self.labelled = bool(members.texts) and not members.are_nodes
        if self.labelled:
            self.ancestors, self.descendants = Groups(tree.ancestors), Groups(tree.ancestors.T)
            self.hashes = constant(_hashes(strings([text.whole for text in members.texts])))
        asked = (tf.TensorSpec([None], dtype) for dtype in (tf.float32, tf.bool, tf.int32))
        self.graph = traced(self.__call__, evidence.spec, *asked)

    def __call__(
        self, queries: Encoded, belief: Tensor, inner: Tensor, depth: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The `[queries, nodes]` probabilities, and each query's similarity to its nearest member.

        A text that is an example gets that example's classes.
        """
        visible, given = tf.ones((self.size, tf.size(queries.names))), None
        found = self.evidence(queries, visible, self.coefficients, solved=False)
        if self.labelled and self.evidence.members is not None:
            same = tf.cast(self.hashes[:, None] == _hashes(wholes(*queries[:2])), tf.float32)
            given = tf.transpose(self.evidence.members.of_nodes.sum(same))
        logits, inside = self.scored(found)
        return self.shared_out(logits, belief * inside, inner, depth, given), found.nearest[:, -1]

    def scored(self, found: Findings) -> tuple[Tensor, Tensor]:
        """The nodes' logits, and the probability that each query belongs in the taxonomy."""
        evidence = tf.stack([found.kinds[kind] for kind in self.scorer.kinds])
        outside = self.scorer.outside(found.nearest, found.described) + OUTSIDE
        return self.scorer.logits(evidence, found.described), tf.sigmoid(-outside)

    def shared_out(
        self, logits: Tensor, total: Tensor, inner: Tensor, depth: Tensor, given: Tensor = None
    ) -> Tensor:
        """Each query's `total` probability, over the nodes at its `depth`."""
        barred = inner[:, None] & self.leaves
        asked = tf.gather(self.cuts, depth % self.cuts.shape[0]) & ~barred
        at_depth = tf.nn.softmax(tf.where(asked, logits, EXCLUDED))
        if not self.labelled:
            return at_depth * total[:, None]
        usual = tf.nn.softmax(tf.where(self.cuts[USUAL] & ~barred, logits, EXCLUDED))
        usual *= total[:, None]
        if given is not None:
            count = tf.reduce_sum(given, axis=1, keepdims=True)
            usual = tf.where(count > 0, _TRUST * given / count + (1 - _TRUST) * usual, usual)
        # Above the labels' depth the classes add up. Below it they are shared out by their items.
        shares = tf.transpose(tf.where(asked, tf.maximum(at_depth, 1e-30), 0.0))
        held = tf.transpose(usual)
        spread = self.ancestors.sum(tf.math.divide_no_nan(held, self.descendants.sum(shares)))
        moved = tf.minimum(tf.transpose(held + self.descendants.sum(held) + shares * spread), 1)
        return tf.where(asked, tf.where((depth == USUAL)[:, None], usual, moved), 0.0)


def answers(tree: Tree, members: Members) -> np.ndarray:
    """A mask of the nodes that a run answers with, unless it is asked for a depth."""
    return np.ones(len(tree.hierarchy), bool) if members.are_nodes else tree.classes(members.labels)


def _hashes(texts: Tensor) -> Tensor:
    return tf.strings.to_hash_bucket_fast(texts, 2**63 - 1)
