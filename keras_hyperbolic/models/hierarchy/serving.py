"""A hierarchy run's signatures."""

from typing import Any

import numpy as np
import tensorflow as tf

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.models.hierarchy.data import HierarchyData
from keras_hyperbolic.placement.serving import Placing
from keras_hyperbolic.serving.table import (
    TEXT,
    K,
    Outputs,
    Signatures,
    Table,
    clipped,
    constant,
    outputs,
)
from keras_hyperbolic.vectors.table import Vectors

_MOST_PARENTS = 20


class Nodes(Table):
    """A table with each node's `parents`, and whatever the run has to place new texts with."""

    def __init__(self, nodes: Vectors, placing: Placing | None = None, new: Any = None) -> None:
        """What is `new` has the `points` of texts that are no node's."""
        super().__init__(nodes)
        self.placing, self.new = placing, new
        has_parents = nodes.unit_ball is not None or len(nodes.links)
        self.listed = constant(_parents(nodes)) if has_parents else None

    @classmethod
    def of(cls, run: HierarchyData) -> "Nodes":
        return cls(run.vectors, run.placing, run.old_names if run.takes_new_texts else None)

    def signatures(self) -> Signatures:
        found = super().signatures() | (self.placing.signatures() if self.placing else {})
        if self.listed is not None or self.new is not None:
            found["parents"] = self.parents, {"text": TEXT, "k": K}
        return found

    def embed(self, text: Tensor) -> Outputs:
        node = super().embed(text)
        if self.new is None:
            return node
        points, known = self.new.points(text)
        points = tf.where(node["known"][:, None], node["embedding"], points)
        return outputs(points, node["known"] | known, self.manifold)

    def parents(self, text: Tensor, k: Tensor) -> Outputs:
        k, width = clipped(k, min(self.keys.shape[0] - 1, _MOST_PARENTS))
        found = self.find(text)
        known, node = found >= 0, tf.maximum(found, 0)
        points, rows = tf.gather(self.vectors, node), tf.fill([tf.size(text), width], -1)
        if self.listed is not None:
            rows = tf.gather(self.listed, node)[:, :width]
        if self.new is not None:
            (others, read), likeliest = self.new.points(text), (self.placing or self.new).parents
            points = tf.where(known[:, None], points, others)
            rows, known = tf.where(known[:, None], rows, likeliest(text, width)), known | read
        asked, rows = known[:, None] & (tf.range(width) < k) & (rows >= 0), tf.maximum(rows, 0)
        distances = self.index.distance(points[:, None], tf.gather(self.vectors, rows))
        return self.ranked(rows, asked, known, distances=distances)


def _parents(nodes: Vectors) -> np.ndarray:
    """What Python answers for every node, as rows filled up with -1."""
    rows = np.full((len(nodes), _MOST_PARENTS), -1, np.int32)
    for row, ranked in zip(rows, nodes.parents(list(nodes.keys), _MOST_PARENTS), strict=True):
        row[: len(ranked)] = [nodes.key_index.rows[key] for key, _ in ranked]
    return rows
