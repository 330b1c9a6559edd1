"""What speaks for each node as a record's class: its own texts, its subtree's, and its examples."""

import numpy as np
import tensorflow as tf
from scipy import sparse

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.placement.classes import Tree
from keras_hyperbolic.placement.coding.grams import Grams
from keras_hyperbolic.placement.coding.ridge import Ridge, kernel, rescaled
from keras_hyperbolic.placement.features import Encoded, Features, wholes
from keras_hyperbolic.placement.scorer import Findings
from keras_hyperbolic.placement.sparse_matrix import Sparse
from keras_hyperbolic.placement.texts import Examples, Text, node_items, node_texts
from keras_hyperbolic.text.encoders.base import traced
from keras_hyperbolic.text.lookup import constant

FROM_ITEMS = (
    *("described", "best item", "mean item", "best item for the name", "parents' mean item"),
    *("described by spelling", "best item by spelling", "best item for the name by spelling"),
)
FROM_EXAMPLES = (
    *("ridge", "root of ridge", "best example", "examples", "has examples"),
    *("ancestors' ridge", "centre of examples", "mean example", "best example by meaning"),
)


class Evidence(tf.Module):
    """Compares records with every node. A node's items are those of its whole subtree.

    Attributes:
        labels: The nodes that have examples, which are the columns of the `ridge`'s targets.
        classes: A mask of the nodes that a run answers with, unless it is asked for a depth.
    """

    def __init__(self, tree: Tree, examples: Examples, features: Features, fitted: int) -> None:
        """Only the first `fitted` examples count toward the weights of subwords."""
        super().__init__()
        own, labelled = node_items(tree.hierarchy), examples.by_text()
        texts = [*(Text(item) for items in own for item in items), *node_texts(tree.hierarchy)]
        known = features.read([*texts, *labelled])
        ends = np.cumsum([sum(map(len, own)), len(own), len(labelled)])
        items, nodes, records = map(slice, [0, *ends[:2]], ends)
        spelled = [*wholes(*known[:2]).numpy(), *known.names[records]]
        self.grams = Grams(spelled, np.arange(ends[1] + fitted))
        self.records = lambda: known.take(records)  # Hidden from a SavedModel's tracking.

        subtrees = tree.lineages.T.tocsr()[:, np.repeat(np.arange(len(own)), list(map(len, own)))]
        meanings = known.whole_features[items]
        self.typical = min(float(np.square(meanings.mean(axis=0)).sum()), 0.95)
        self.items, self.described = constant(meanings), constant(known.whole_features[nodes])
        self.means = constant(sphere.normalize(subtrees @ meanings).astype(np.float32))
        self.spelled_items, self.spelled_nodes = (
            Sparse.of(self.grams.known[x]) for x in (items, nodes)
        )
        parents = tree.parents + sparse.diags_array(tree.hierarchy.depths == 0, dtype=np.float32)
        self.subtrees, self.parents = map(Sparse.of, (subtrees, parents / parents.sum(1)[:, None]))

        rows = {text: row for row, text in enumerate(labelled)}
        self.labels, columns = np.unique(tree.nodes(examples.keys), return_inverse=True)
        cells = (np.array([rows[text] for text in examples.texts], int), columns)
        targets = sparse.csr_array(
            (np.ones(len(columns), np.float32), cells), (len(rows), len(self.labels))
        )
        spellings = [self.grams.known[ends[2] :], self.grams.known[records]]
        ridge = Ridge(spellings, list(known.take(records)[2:]), self.typical, targets)
        self.ridge, self.classes = lambda: ridge, tree.classes(self.labels)
        self.kinds = FROM_ITEMS + FROM_EXAMPLES * bool(labelled)
        if labelled:
            placed = sparse.eye_array(len(own), dtype=np.float32, format="csr")[:, self.labels]
            self.placed, self.members = Sparse.of(placed), Sparse.of(placed @ targets.T)
            above = np.maximum(tree.ancestors.sum(axis=1), 1)[:, None]
            self.branches, self.ancestors = map(
                Sparse.of, (tree.lineages.T, tree.ancestors / above)
            )
            self.spellings = list(map(Sparse.of, spellings))
            self.meanings = list(map(constant, ridge.meanings))
        self.block = int(np.clip((1 << 19) // len(own), 1, 64))
        specs = (
            Encoded.spec(features.encoder.width),
            tf.TensorSpec(targets.shape),
            tf.TensorSpec([len(rows)]),
        )
        self.graph = traced(self.find, *specs)

    def find(self, queries: Encoded, coefficients: Tensor, visible: Tensor) -> Findings:
        """`visible` has 0 for each example that is held out, as the `coefficients` have."""
        name, whole = self.grams(queries.names), self.grams(wholes(*queries[:2]))
        items = self._cosines(self.items, queries.whole_features)
        means = self._cosines(self.means, queries.whole_features)
        spelled = self.spelled_items @ whole
        pairs = [
            self._cosines(self.described, queries.whole_features),
            _best(self.subtrees, items, 20),
            means,
            _best(self.subtrees, self._cosines(self.items, queries.name_features), 20),
            self.parents @ means,
            self.spelled_nodes @ whole,
            _best(self.subtrees, spelled, 60),
            _best(self.subtrees, self.spelled_items @ name, 60),
        ]
        nearest = [items, spelled, items, spelled]
        if len(self.labels):
            meanings = list(map(self._cosines, self.meanings, queries[2:]))
            spellings = [self.spellings[0] @ name, self.spellings[1] @ whole]
            alike = kernel(spellings, meanings) * visible[:, None]
            ridge = self.placed @ tf.matmul(coefficients, alike, transpose_a=True)
            count = (self.members @ visible[:, None]) + tf.zeros_like(ridge)
            best = _best(self.members, alike, 40) * tf.sign(count)
            pairs += [ridge, tf.sqrt(tf.nn.relu(ridge)), best, tf.math.log1p(count), tf.sign(count)]
            # One word may tell the branch and another the class in it, which no sum of them shows.
            branches = tf.sqrt(tf.nn.relu(self.branches @ ridge))
            centres = tf.math.l2_normalize(self.members @ (self.meanings[1] * visible[:, None]), 1)
            pairs += [
                self.ancestors @ branches,
                self._cosines(centres, queries.whole_features) * tf.sign(count),
                (self.members @ (meanings[1] * visible[:, None])) / tf.maximum(count, 1),
                _best(self.members, meanings[1] - 9 * (1 - visible[:, None]), 20) * tf.sign(count),
            ]
            nearest[2:] = alike, meanings[1] * visible[:, None]
        pairs = tf.stack(list(map(tf.transpose, pairs)), axis=1)
        return Findings(pairs, tf.stack([tf.reduce_max(x, axis=0) for x in nearest], axis=1))

    def _cosines(self, known: Tensor, queries: Tensor) -> Tensor:
        return rescaled(tf.matmul(known, queries, transpose_b=True), self.typical)


def _best(groups: Sparse, similarities: Tensor, sharpness: float) -> Tensor:
    """A soft maximum over each group, which a second near member raises a little."""
    return 1 + tf.math.log(groups @ tf.exp(sharpness * (similarities - 1)) + 1e-30) / sharpness
