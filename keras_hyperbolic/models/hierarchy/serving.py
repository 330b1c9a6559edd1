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
    distance_between,
    outputs,
)
from keras_hyperbolic.vectors import coordinates
from keras_hyperbolic.vectors.table import Vectors

_MOST_PARENTS = 20


class Nodes(Table):
    """A table with each node's `parents`, and whatever the run has to place new texts with."""

    def __init__(
        self,
        nodes: Vectors,
        placing: Placing | None = None,
        new: Any = None,
        names: Vectors | None = None,
    ) -> None:
        """What is `new` gives other texts their `points`, among the `names` if there are any."""
        super().__init__(nodes)
        self.placing, self.new = placing, new
        self.embedded = Table(nodes if names is None else names) if new is not None else None
        has_parents = nodes.unit_ball is not None or len(nodes.links)
        self.listed = constant(_parents(nodes)) if has_parents else None

    @classmethod
    def of(cls, run: HierarchyData) -> "Nodes":
        if "names" in run.tables:
            return cls(run.vectors, run.placing, run.placing, run.embedded)
        return cls(run.vectors, run.placing, run.old_names if run.takes_new_texts else None)

    def signatures(self) -> Signatures:
        found = super().signatures() | (self.placing.signatures() if self.placing else {})
        if self.listed is not None or self.new is not None:
            found["parents"] = self.parents, {"text": TEXT, "k": K}
        return found

    def embed(self, text: Tensor) -> Outputs:
        if self.embedded is None:
            return super().embed(text)
        node, (points, known) = self.embedded.embed(text), self.new.points(text)
        points = tf.where(node["known"][:, None], node["embedding"], points)
        return outputs(points, node["known"] | known, self.embedded.manifold)

    def distance(self, a: Tensor, b: Tensor) -> Outputs:
        return distance_between(self.embed(a), self.embed(b), (self.embedded or self).manifold)

    def neighbors(self, text: Tensor, k: Tensor) -> Outputs:
        node, rows = super().embed(text), self.find(text)
        found = self.nearest(node["embedding"], node["known"], rows, k)
        if self.embedded is None:
            return found
        points, known = self.new.points(text)
        return _merged(found, self.embedded.nearest(points, known, rows, k))

    def parents(self, text: Tensor, k: Tensor) -> Outputs:
        k, width = clipped(k, min(self.keys.shape[0] - 1, _MOST_PARENTS))

        def ranked(table: Table, points: Tensor, known: Tensor, rows: Tensor) -> Outputs:
            asked, rows = known[:, None] & (tf.range(width) < k) & (rows >= 0), tf.maximum(rows, 0)
            ends = points[:, None], tf.gather(table.vectors, rows)
            distances = coordinates.distance(table.manifold, *ends)
            return self.ranked(rows, asked, known, distances=distances)

        nodes, rows = self.find(text), tf.fill([tf.size(text), width], -1)
        if self.listed is not None:
            rows = tf.gather(self.listed, tf.maximum(nodes, 0))[:, :width]
        found = ranked(self, tf.gather(self.vectors, tf.maximum(nodes, 0)), nodes >= 0, rows)
        if self.embedded is None:
            return found
        (points, known), rows = (
            self.new.points(text),
            (self.placing or self.new).parents(text, width),
        )
        return _merged(found, ranked(self.embedded, points, known, rows))


def _merged(of_nodes: Outputs, of_others: Outputs) -> Outputs:
    known = of_nodes.pop("known")
    merged = {name: tf.where(known[:, None], x, of_others[name]) for name, x in of_nodes.items()}
    return merged | {"known": known | of_others["known"]}


def _parents(nodes: Vectors) -> np.ndarray:
    """What Python answers for every node, as rows filled up with -1."""
    rows = np.full((len(nodes), _MOST_PARENTS), -1, np.int32)
    for row, ranked in zip(rows, nodes.parents(list(nodes.keys), _MOST_PARENTS), strict=True):
        row[: len(ranked)] = [nodes.key_index.rows[key] for key, _ in ranked]
    return rows
