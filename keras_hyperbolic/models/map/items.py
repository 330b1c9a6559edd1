"""The four kinds of input, as items and the distances between them. None builds all of those."""

import abc
import functools
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

import numpy as np

if TYPE_CHECKING:
    from sklearn.neighbors import NearestNeighbors

Near = tuple[np.ndarray, np.ndarray]
"""Each item's nearest others `[n, k]`, nearest first, and their distances. NaN is unknown."""

_LANDMARKS = 400
_SOURCES = 4096
_SOURCE_FLOATS = 10**8


class Items(abc.ABC):
    """Keys, and the input's own distances between them.

    Attributes:
        columns: Text that the input has for each item, by the title of its column.
        titles: Those of the vectors' columns.
        arrays: All that the distances come from.
    """

    format: ClassVar[str]
    usually_kept: ClassVar[str] = "distances"

    def __init__(
        self,
        keys: Sequence[str],
        columns: Mapping[str, list[str]] | None = None,
        **arrays: np.ndarray,
    ) -> None:
        self.keys, self.columns, self.arrays = list(keys), dict(columns or {}), arrays
        self.titles: list[str] = []
        self._near: dict[int, Near] = {}

    def __len__(self) -> int:
        return len(self.keys)

    @functools.cached_property
    def sources(self) -> np.ndarray:
        """The items from which `between` can measure, in a random order."""
        return np.random.default_rng(0).permutation(len(self))

    @abc.abstractmethod
    def between(self, sources: np.ndarray, others: np.ndarray) -> np.ndarray:
        """The distances `[..., n, m]` from `[..., n]` of `sources` to any `[..., m]` items."""

    @abc.abstractmethod
    def _nearest(self, k: int) -> Near: ...

    def nearest(self, k: int) -> Near:
        """Each item's `k` nearest, or half of the others if that is fewer."""
        if k not in self._near:
            self._near[k] = self._nearest(min(k, len(self) // 2))
        return self._near[k]

    @functools.cached_property
    def landmarks(self) -> tuple[np.ndarray, np.ndarray, float]:
        """Some sources, their distances to all, and the unit of those, which is their mean.

        An unknown distance is taken as that mean.
        """
        rows = self.sources[:_LANDMARKS]
        distances = self.between(rows, np.arange(len(self))).astype(float, copy=False)
        if not (unit := float(np.nanmean(distances))) > 0:
            raise ValueError("All distances between the items are 0, so there is nothing to map.")
        distances /= unit
        return rows, np.nan_to_num(distances, copy=False, nan=1), unit


class Matrix(Items):
    """A symmetric matrix of `distances`."""

    format = "distances"

    def between(self, sources: np.ndarray, others: np.ndarray) -> np.ndarray:
        return self.arrays["distances"][sources[..., :, None], others[..., None, :]]

    def _nearest(self, k: int) -> Near:
        found = np.empty((len(self), k), int)
        for row, distances in enumerate(self.arrays["distances"]):
            order = np.argsort(distances, kind="stable")[: k + 1]
            found[row] = order[order != row][:k]
        return found, np.take_along_axis(self.arrays["distances"], found, 1)


class Points(Items):
    """`vectors`, at their Euclidean distances."""

    format, usually_kept = "vectors", "neighbors"

    @functools.cached_property
    def _mean(self) -> np.ndarray:
        return self.arrays["vectors"].mean(axis=0, dtype=float)

    @functools.cached_property
    def _centred(self) -> np.ndarray:
        return self.arrays["vectors"] - self._mean

    @functools.cached_property
    def _search(self) -> "NearestNeighbors":
        from sklearn.neighbors import NearestNeighbors

        return NearestNeighbors().fit(self._centred)

    def between(self, sources: np.ndarray, others: np.ndarray) -> np.ndarray:
        return _apart(self._centred[sources], self._centred[others])

    def _nearest(self, k: int) -> Near:
        return self._search.kneighbors(None, k)[::-1]

    def around(self, vectors: np.ndarray, k: int, others: np.ndarray) -> Near:
        """The `k` items nearest each of some new `vectors`, and then the `others`."""
        lengths, rows = self._search.kneighbors(vectors - self._mean, min(k, len(self) // 2))
        far = _apart(vectors - self._mean, self._centred[others])
        return np.hstack([rows, np.broadcast_to(others, far.shape)]), np.hstack([lengths, far])


def _apart(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    squares = (
        np.einsum("...i,...i", x, x)[..., :, None] + np.einsum("...i,...i", y, y)[..., None, :]
    )
    gaps = squares - 2 * x @ y.swapaxes(-1, -2)
    gaps[gaps < 1e-13 * squares] = 0  # Copies stay at exactly zero.
    return np.sqrt(gaps, out=gaps)


class Graph(Items):
    """Nodes at the lengths of their shortest paths, along `edges` `[e, 2]` of `lengths`."""

    format = "edges"

    @functools.cached_property
    def _links(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Both directions of each edge, as the lengths, ends and offsets of a CSR matrix."""
        edges, lengths = self.arrays["edges"], np.tile(self.arrays["lengths"], 2)
        starts, ends = np.concatenate([edges, edges[:, ::-1]]).T
        order = np.argsort(starts, kind="stable")
        return lengths[order], ends[order], np.append(0, np.bincount(starts).cumsum())

    @functools.cached_property
    def sources(self) -> np.ndarray:
        count = min(_SOURCES, max(_SOURCE_FLOATS // len(self), 128))
        return np.random.default_rng(0).permutation(len(self))[:count]

    @functools.cached_property
    def _paths(self) -> tuple[np.ndarray, np.ndarray]:
        """Each source's row, in a table of its distances to all."""
        from scipy.sparse import csgraph, csr_array

        links, rows = csr_array(self._links), np.full(len(self), len(self.sources))
        rows[self.sources] = np.arange(len(self.sources))
        table = np.empty((len(self.sources), len(self)), np.float32)
        for part in np.array_split(self.sources, 1 + len(self.sources) // 64):
            table[rows[part]] = csgraph.dijkstra(links, indices=part)
        return rows, table

    def between(self, sources: np.ndarray, others: np.ndarray) -> np.ndarray:
        rows, table = self._paths
        return table[rows[sources][..., :, None], others[..., None, :]]

    def _nearest(self, k: int) -> Near:
        from keras_hyperbolic.models.map.paths import nearest_items

        return nearest_items(*self._links, len(self), k)


class Tree(Graph):
    """A graph whose edges are `(child, parent)`, with the children in preorder.

    The nodes that are no items, as they have no name, are numbered after those that are.
    """

    format = "newick"

    @functools.cached_property
    def sources(self) -> np.ndarray:
        return np.random.default_rng(0).permutation(len(self))

    @functools.cached_property
    def _index(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each node's place in preorder, its depth, and the least depths of runs of parents."""
        edges = self.arrays["edges"]
        places, depths = np.zeros(len(edges) + 1, np.int32), np.zeros(len(edges) + 1)
        places[edges[:, 0]] = np.arange(1, len(edges) + 1)
        for (child, parent), length in zip(edges.tolist(), self.arrays["lengths"], strict=True):
            depths[child] = depths[parent] + length
        least = [np.append(depths[edges[:, 1]], 0)]
        while 2 ** len(least) <= len(edges):
            least.append(np.minimum(least[-1], np.roll(least[-1], -(2 ** (len(least) - 1)))))
        return places, depths, np.array(least)

    def between(self, sources: np.ndarray, others: np.ndarray) -> np.ndarray:
        """The shallowest parent of the nodes between two, in preorder, is their common ancestor."""
        places, depths, least = self._index
        a, b = sources[..., :, None], others[..., None, :]
        low, high = np.minimum(places[a], places[b]), np.maximum(places[a], places[b])
        level = np.frexp(np.maximum(high - low, 1).astype(np.float32))[1] - 1
        offset = level * least.shape[1]
        shared = np.minimum(least.take(offset + low), least.take(offset + high - (1 << level)))
        return (depths[a] + depths[b] - 2 * shared) * (low < high)
