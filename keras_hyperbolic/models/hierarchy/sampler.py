"""The tf.data pipeline of the hierarchy model."""

import math
from typing import TYPE_CHECKING

import numpy as np

from keras_hyperbolic import _checks
from keras_hyperbolic._typing import Shape
from keras_hyperbolic.data import ragged
from keras_hyperbolic.data.drawing import Shuffle, UnigramTable, uniform_integers
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.data.sampler import Arrays, Draw, RankingSampler, batch_for

if TYPE_CHECKING:
    import tensorflow as tf


def hierarchy_dataset(
    hierarchy: Hierarchy,
    *,
    seed: int = 0,
    batch_size: int | None = None,
    positives: int = 4,
    negatives: int = 6,
    near_share: float = 0.5,
    size_power: float = 0.65,
    min_steps: int = 200,
    transitive: bool = False,
) -> "tf.data.Dataset":
    """The seeded `tf.data.Dataset` that `build_hierarchy_model`'s `fit` takes.

    An example is a node, some of its ancestors, and nodes that are neither. An element is
    `({"anchors", "positives", "negatives"}, targets, weights)`. A node that has every other node
    as an ancestor stands in for its own negatives, at weight 0. An epoch has an example for
    each edge, and each iteration gives a new one.

    Args:
        hierarchy: What to embed.
        seed: With the step, this fixes every batch.
        batch_size: Examples a step, over all replicas. By default it grows with the graph.
        positives: Ancestors an example, each ranked against the example's negatives.
        negatives: Negatives an example.
        near_share: The share of negatives drawn among the branches that leave the node's own
            line of ancestors.
        size_power: Negatives are drawn by their number of descendants to this power. A hierarchy
            that is neither closed nor `transitive` ignores this and `near_share`, as both would
            favour the ancestors that it does not list.
        min_steps: An epoch of a small graph repeats it, to have at least this many steps.
        transitive: Whether an ancestor's ancestor is never a negative, even where no edge leads
            to it. That suits what `Hierarchy.split` leaves.
    """
    return HierarchySampler(
        hierarchy,
        seed,
        batch_size,
        positives,
        negatives,
        near_share,
        size_power,
        min_steps,
        transitive,
    ).dataset()


class HierarchySampler(RankingSampler):
    def __init__(
        self,
        hierarchy: Hierarchy,
        seed: int,
        batch_size: int | None,
        positives: int,
        negatives: int,
        near_share: float,
        size_power: float,
        min_steps: int,
        transitive: bool = False,
    ) -> None:
        self.positives = _checks.integer("positives", positives)
        self.negatives = _checks.integer("negatives", negatives)
        _checks.number("near_share", near_share, 0, 1, ends="[]")
        _checks.number("size_power", size_power, 0, 1, ends="[]")
        implied = transitive and hierarchy.directed and not hierarchy.closed
        self.near = round(near_share * negatives) if hierarchy.closed or implied else 0
        if hierarchy.directed and not (hierarchy.closed or implied):
            size_power = 0
        examples = len(hierarchy.edges)
        if batch_size is None:
            batch_size = batch_for(examples, 100, 64, 1024)
        _checks.integer("batch_size", batch_size)
        steps = max(math.ceil(examples / batch_size), _checks.integer("min_steps", min_steps))
        super().__init__(seed, batch_size, steps, chunk_steps=32768 // batch_size)
        self._shuffle = Shuffle(seed, examples)

        size = len(hierarchy)
        self._nodes, self._ancestors = np.ascontiguousarray(hierarchy.edges.T)
        self._counts = np.bincount(self._nodes, minlength=size)
        self._starts = ragged.offsets(self._counts)
        weighted = np.ptp(hierarchy.weights) > 0
        self._cumulative = (
            np.append(0, np.cumsum(hierarchy.weights, dtype=float)) if weighted else None
        )
        self._excluded = _Exclusions(hierarchy._closure if implied else hierarchy.edges, size)
        popularity = hierarchy.sizes**size_power
        self._anywhere = UnigramTable(popularity, slots_per_id=8)
        child, parent = np.repeat(
            hierarchy.links, np.rint(popularity[hierarchy.links[:, 0]]).astype(int), 0
        ).T
        self._child_starts, self._children = ragged.group(parent, child, size)
        self._child_counts = np.diff(self._child_starts)

    def shapes(self) -> dict[str, tuple[Shape, str]]:
        return {
            "anchors": ((1,), "int32"),
            "positives": ((self.positives,), "int32"),
            "negatives": ((self.negatives,), "int32"),
            "weights": ((self.positives,), "float32"),
        }

    def sample(self, draw: Draw) -> Arrays:
        edges = self._edges(draw)
        return self._examples(draw.rng, edges, self._negatives(draw.rng, self._nodes[edges[:, :1]]))

    def _negatives(self, rng: np.random.Generator, nodes: np.ndarray) -> np.ndarray:
        negatives = self._anywhere.draw(rng, (len(nodes), self.negatives))
        if self.near:
            negatives[:, : self.near] = self._nearby(rng, nodes, self.near)
        return negatives

    def _examples(
        self, rng: np.random.Generator, edges: np.ndarray, negatives: np.ndarray
    ) -> Arrays:
        nodes = self._nodes[edges[:, :1]]
        possible = self._excluded.redraw(rng, nodes[:, 0], negatives)
        return {
            "anchors": nodes,
            "positives": self._ancestors[edges],
            "negatives": negatives,
            "weights": np.broadcast_to(possible[:, None], edges.shape).astype(np.float32),
        }

    def _edges(self, draw: Draw) -> np.ndarray:
        """For each example, one edge of the graph, and then more of the same node's."""
        rng, others = draw.rng, (draw.size, self.positives - 1)
        if (weight := self._cumulative) is None:
            lead = self._shuffle.take(draw.epoch, draw.start, draw.start + draw.size)[:, None]
            return np.hstack([lead, self._edges_of(rng, self._nodes[lead], self.positives - 1)])
        lead = np.searchsorted(weight[:-1], rng.random((draw.size, 1)) * weight[-1], "right") - 1
        low, high = self._starts[self._nodes[lead]], self._starts[self._nodes[lead] + 1]
        more = np.searchsorted(weight, rng.uniform(weight[low], weight[high], others), "right") - 1
        return np.hstack([lead, np.clip(more, low, high - 1)])

    def _edges_of(self, rng: np.random.Generator, nodes: np.ndarray, count: int) -> np.ndarray:
        return self._starts[nodes] + uniform_integers(rng, self._counts[nodes], (len(nodes), count))

    def _nearby(self, rng: np.random.Generator, nodes: np.ndarray, count: int) -> np.ndarray:
        """Children of each node and of its ancestors; or, more often, their grandchildren."""
        counts = self._counts[nodes]
        picks = uniform_integers(rng, counts + (self._child_counts[nodes] > 0), (len(nodes), count))
        ancestors = self._ancestors.take(self._starts[nodes] + picks, mode="clip")
        found = self._child(rng, np.where(picks < counts, ancestors, nodes))
        deeper = (rng.random(found.shape, np.float32) < 0.7) & (self._child_counts[found] > 0)
        found[deeper] = self._child(rng, found[deeper])
        return found

    def _child(self, rng: np.random.Generator, parents: np.ndarray) -> np.ndarray:
        picks = uniform_integers(rng, self._child_counts[parents], parents.shape)
        return self._children[self._child_starts[parents] + picks]


class _Exclusions:
    """For each node, what cannot be its negative: itself, and the other ends of its edges."""

    def __init__(self, edges: np.ndarray, size: int) -> None:
        self._size = size
        node, other = edges.T
        self._codes = np.sort(
            np.append(node.astype(np.int64) * size + other, np.arange(size) * (size + 1))
        )
        counts = 1 + np.bincount(node, minlength=size)
        self._starts, self._free = ragged.offsets(counts), size - counts
        # A code less its place in the node's list counts the allowed nodes that come before it.
        self._allowed_before = self._codes - ragged.ranges(np.zeros(size, np.int64), counts)
        # 256 bits a node rule out most candidates at the price of one cache line.
        self._filter = np.zeros(size * 32, np.uint8)
        np.bitwise_or.at(self._filter, *self._slots(*np.divmod(self._codes, size)))

    @staticmethod
    def _slots(nodes: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return nodes * 32 + (others & 31), np.uint8(1) << ((others >> 5) & 7).astype(np.uint8)

    def redraw(self, rng: np.random.Generator, nodes: np.ndarray, drawn: np.ndarray) -> np.ndarray:
        """Redraws excluded entries of `drawn` in one try. Returns which nodes have any negative."""
        nodes = nodes.astype(np.int64)
        slots, bits = self._slots(nodes[:, None], drawn)
        rows, columns = np.nonzero(self._filter[slots] & bits)
        codes = nodes[rows] * self._size + drawn[rows, columns]
        wrong = self._codes.take(np.searchsorted(self._codes, codes), mode="clip") == codes
        rows, columns = rows[wrong], columns[wrong]
        node = nodes[rows]
        rank = uniform_integers(rng, self._free[node], node.shape)
        skipped = np.searchsorted(self._allowed_before, node * self._size + rank, "right")
        drawn[rows, columns] = np.where(self._free[node], rank + skipped - self._starts[node], node)
        return self._free[nodes] > 0
