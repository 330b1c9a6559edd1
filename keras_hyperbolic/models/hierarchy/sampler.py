"""The tf.data pipeline of the hierarchy model."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Config, Shape
from keras_hyperbolic.data import ragged
from keras_hyperbolic.data.drawing import Shuffle, UnigramTable, uniform_integers
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.data.sampler import Arrays, Draw, RankingSampler, Sampler, batch_for
from keras_hyperbolic.models.hierarchy.settings import HierarchySettings

if TYPE_CHECKING:
    import tensorflow as tf


def hierarchy_dataset(
    hierarchy: Hierarchy,
    *,
    seed: int = HierarchySettings.seed,
    batch_size: int | None = HierarchySettings.batch_size,
    positives: int = HierarchySettings.positives,
    negatives: int | None = HierarchySettings.negatives,
    near_share: float | None = HierarchySettings.near_share,
    size_power: float | None = HierarchySettings.size_power,
    min_steps: int = HierarchySettings.min_steps,
    transitive: bool = True,
) -> "tf.data.Dataset":
    """Creates the seeded dataset that the model of `build_hierarchy_model` is fitted on.

    An example is a node, some of its ancestors, and some nodes that are neither. An epoch has an
    example for each edge, and each iteration over the dataset gives a new epoch.

    Args:
        hierarchy: The `kh.data.Hierarchy` to embed.
        seed: The seed which, together with the step, fixes every batch.
        batch_size: The number of examples in a step, over all replicas. By default it grows with
            the graph.
        positives: The number of ancestors in an example. Each is ranked against its negatives.
        negatives: The number of negatives in an example. By default 6, and 48 for a hyperbolic
            model of up to three dimensions.
        near_share: The share of negatives that are drawn from the branches that leave the node's
            own line of ancestors. By default 0.5, and 0 for a flat model of under 50 dimensions.
        size_power: The power of its subtree's size by which a negative is drawn. By default 0.65,
            and 0 for a flat model of under 50 dimensions.
        min_steps: The fewest steps in an epoch. A small graph is repeated to fill them.
        transitive: Whether an ancestor's ancestor is never a negative, even if no edge leads to
            it. If false, a hierarchy that is not closed has its negatives drawn uniformly.

    Returns:
        A `tf.data.Dataset`, or a `keras.utils.PyDataset` under another back end, of
        `(inputs, targets, weights)`. The inputs are the ids `anchors`, `(batch, 1)`, `positives`
        and `negatives`. A node that has no possible negative gets the weight 0.
    """
    checks.one_of("transitive", transitive, (False, True))
    return _Adapting(hierarchy, dict(locals())).dataset()


class HierarchySampler(RankingSampler):
    def __init__(self, hierarchy: Hierarchy, s: HierarchySettings, transitive: bool = True) -> None:
        self.positives, self.negatives = s.positives, s.negatives
        implied = transitive and hierarchy.directed and not hierarchy.closed
        self.near = round(s.near_share * s.negatives) if hierarchy.closed or implied else 0
        # Either would favour the ancestors that such a hierarchy does not list.
        size_power = 0 if hierarchy.directed and not (hierarchy.closed or implied) else s.size_power
        examples = len(hierarchy.edges)
        rows = s.batch_size or batch_for(examples, 100, 64, 1024)
        steps = max(math.ceil(examples / rows), s.min_steps)
        super().__init__(s.seed, rows, steps, chunk_steps=32768 // rows)
        self._shuffle = Shuffle(s.seed, examples)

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


class _Adapting(HierarchySampler):
    """The sampler of `hierarchy_dataset`, which learns the space only when a model is fitted."""

    def __init__(self, hierarchy: Hierarchy, arguments: Config) -> None:
        self._hierarchy, self._arguments = hierarchy, arguments
        super().__init__(hierarchy, HierarchySettings.of(arguments), arguments["transitive"])

    def suited_to(self, model: Any) -> Sampler:
        space = {"geometry": model.encoder.manifold, "dim": model.points(1).shape[1]}
        arguments = self._arguments | space | {"undirected": not self._hierarchy.directed}
        given, suited = (HierarchySettings.of(each) for each in (self._arguments, arguments))
        names = "negatives", "near_share", "size_power"
        if all(getattr(given, name) == getattr(suited, name) for name in names):
            return self
        return _Adapting(self._hierarchy, arguments)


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
