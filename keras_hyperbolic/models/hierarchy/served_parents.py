"""`Vectors.parents`, inside a SavedModel."""

import numpy as np
import tensorflow as tf

from keras_hyperbolic._typing import Tensor
from keras_hyperbolic.data import ragged
from keras_hyperbolic.geometry import poincare
from keras_hyperbolic.serving.blocks import in_blocks
from keras_hyperbolic.serving.table import TEXT, K, Outputs, Signatures, Table, clipped, constant
from keras_hyperbolic.vectors import coordinates, entailment
from keras_hyperbolic.vectors.table import Vectors

_NONE = -1  # Fills up a list of rows.


class Nodes(Table):
    """A table whose `parents` are a node's stated ones, and then those that its point suggests."""

    def __init__(self, nodes: Vectors) -> None:
        super().__init__(nodes)
        starts, parents = ragged.group(nodes.links[:, 0], nodes.links[:, 1], len(nodes))
        self.starts, self.stated = constant(starts), constant(parents.astype(np.int32))
        self.most_stated = int(np.diff(starts).max())
        self.guesses = nodes.unit_ball is not None
        if self.guesses:
            self.radii = constant(poincare.radius(nodes.unit_ball))

    def signatures(self) -> Signatures:
        if not (self.guesses or self.most_stated):
            return super().signatures()
        return super().signatures() | {"parents": (self.parents, {"text": TEXT, "k": K})}

    def parents(self, text: Tensor, k: Tensor) -> Outputs:
        found = self.find(text)
        k, width = clipped(k, self.keys.shape[0] - 1)

        def search(block: slice) -> list[Tensor]:
            nodes = tf.maximum(found[block], 0)
            guessed = self._guessed(nodes, width) if self.guesses else []
            rows = _first_distinct(tf.concat([self._stated(nodes), *guessed], axis=1), width)
            return [rows, self._distances(nodes, rows)]

        at_once = self.block_size(width + entailment.NEAREST + self.most_stated)
        rows, distances = in_blocks(search, tf.size(found), at_once)
        known = found >= 0
        asked = known[:, None] & (tf.range(width) < k) & (rows != _NONE)
        return self.ranked(tf.maximum(rows, 0), asked, known, distances=distances)

    def _stated(self, nodes: Tensor) -> Tensor:
        places = tf.ragged.range(tf.gather(self.starts, nodes), tf.gather(self.starts, nodes + 1))
        rows = places.with_values(tf.gather(self.stated, places.values)).to_tensor(_NONE)
        return _ordered(rows, self._distances(nodes, rows))

    def _guessed(self, nodes: Tensor, width: Tensor) -> list[Tensor]:
        """As `entailment.parents`: the likeliest of the nearest, and then any shallower rows."""
        points, radius = tf.gather(self.vectors, nodes), tf.gather(self.radii, nodes)
        count = min(entailment.NEAREST, self.keys.shape[0])
        near, distances = (tf.ensure_shape(x, (None, count)) for x in self.search(points, count))
        costs = entailment.parent_costs(distances, tf.gather(self.radii, near), radius)
        shallower = self.search(points, width, self.radii < radius[:, None])
        return [_ordered(near, costs), _ordered(*shallower)]

    def _distances(self, nodes: Tensor, rows: Tensor) -> Tensor:
        points = tf.gather(self.vectors, nodes)[:, None]
        return coordinates.distance(
            self.manifold, points, tf.gather(self.vectors, tf.maximum(rows, 0))
        )


def either(first: Outputs, second: Outputs) -> Outputs:
    """For each text the `first` ranking if that knows it, and else the `second`, filled up."""
    width = tf.shape(first["keys"])[1]

    def choose(ours: Tensor, theirs: Tensor) -> Tensor:
        padding = [[0, 0], [0, width - tf.shape(theirs)[1]]]
        theirs = tf.pad(theirs, padding, constant_values=tf.zeros((), theirs.dtype))
        return tf.where(first["known"][:, None], ours, theirs)

    chosen = {name: choose(first[name], second[name]) for name in first if name != "known"}
    return chosen | {"known": first["known"] | second["known"]}


def _ordered(rows: Tensor, costs: Tensor) -> Tensor:
    """Each list of rows by rising cost, without those of infinite cost."""
    return _sorted_by(tf.where(costs < np.inf, rows, _NONE), costs)


def _first_distinct(rows: Tensor, width: Tensor) -> Tensor:
    """The first `width` distinct rows of each list."""
    rows = tf.pad(rows, [[0, 0], [0, width + 1]], constant_values=_NONE)
    places = tf.argsort(rows, stable=True)
    alike = tf.gather(rows, places, batch_dims=1)
    previous = tf.pad(alike[:, :-1], [[0, 0], [1, 0]], constant_values=_NONE)
    fresh = alike != previous
    last = tf.shape(rows)[1]
    return _sorted_by(tf.where(fresh, alike, _NONE), tf.where(fresh, places, last))[:, :width]


def _sorted_by(rows: Tensor, values: Tensor) -> Tensor:
    return tf.gather(rows, tf.argsort(values, stable=True), batch_dims=1)
