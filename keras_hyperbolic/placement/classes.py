"""Which nodes are the classes of records, and how the nodes stand to each other."""

import functools
from collections.abc import Iterable

import numpy as np
from scipy import sparse

from keras_hyperbolic._utils import checks
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.placement.texts import main_name

USUAL, LEAVES = 0, -1
"""The depths that stand for a run's own classes, and for the leaves. The roots are at depth 1."""


class Tree:
    """A hierarchy's relations as `[nodes, nodes]` matrices, and its cuts as masks."""

    def __init__(self, hierarchy: Hierarchy) -> None:
        self.hierarchy, self.deepest = hierarchy, int(hierarchy.depths.max()) + 1

    @functools.cached_property
    def parents(self) -> sparse.csr_array:
        return self._matrix(self.hierarchy.links)

    @functools.cached_property
    def ancestors(self) -> sparse.csr_array:
        return self._matrix(self.hierarchy._closure)

    @functools.cached_property
    def lineages(self) -> sparse.csr_array:
        """Each node's ancestors, and the node itself."""
        return self.ancestors + sparse.eye_array(
            len(self.hierarchy), dtype=np.float32, format="csr"
        )

    @functools.cached_property
    def labels(self) -> list[tuple[str, str, str]]:
        """Each node's key, name and path. Of several parents, a path goes through the deepest."""
        h, depths = self.hierarchy, self.hierarchy.depths.tolist()
        names = [main_name(h, key) for key in h.keys]
        parents = {c: p for c, p in h.links.tolist() if depths[p] == depths[c] - 1}
        paths = names.copy()
        for node in sorted(parents, key=depths.__getitem__):
            paths[node] = f"{paths[parents[node]]} > {names[node]}"
        return list(zip(h.keys, names, paths, strict=True))

    @property
    def depths(self) -> list[int]:
        """Each depth that can be asked for, at its own place in the list."""
        return [*range(self.deepest + 1), LEAVES]

    def asked(self, leaves: bool, depth: int | None) -> int:
        """The depth that a user's `leaves` and `depth` stand for."""
        if leaves and depth is not None:
            raise ValueError("Give --leaves or --depth, but not both.")
        if depth is None:
            return LEAVES if leaves else USUAL
        return checks.integer("depth", depth, maximum=self.deepest)

    def cut(self, depth: int) -> np.ndarray:
        """The nodes at a depth, and the leaves of the branches that end before it."""
        depths, leaves = self.hierarchy.depths + 1, self.hierarchy.sizes == 1
        return leaves if depth == LEAVES else (depths == depth) | (leaves & (depths < depth))

    def depth_of(self, labels: np.ndarray) -> int | None:
        """The cut that holds all these nodes, if one does."""
        depths = (LEAVES, int(self.hierarchy.depths[labels].max(initial=0)) + 1)
        return next((depth for depth in depths if self.cut(depth)[labels].all()), None)

    def classes(self, labels: np.ndarray) -> np.ndarray:
        """The labels' cut; or else the labelled nodes, and the leaves under none of them."""
        if (depth := self.depth_of(labels)) is not None:
            return self.cut(depth)
        labelled = np.isin(np.arange(len(self.hierarchy)), labels)
        return labelled | (self.cut(LEAVES) & (self.ancestors @ labelled == 0))

    def nodes(self, keys: Iterable[str]) -> np.ndarray:
        return np.array([self.hierarchy.index(key) for key in keys], int)

    def _matrix(self, pairs: np.ndarray) -> sparse.csr_array:
        ones = np.ones(len(pairs), np.float32)
        return sparse.csr_array((ones, tuple(pairs.T)), shape=(len(self.hierarchy),) * 2)
