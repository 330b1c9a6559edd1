"""What differs between two versions of a hierarchy."""

import itertools
import warnings
from typing import NamedTuple

import numpy as np

from keras_hyperbolic.data.hierarchy import Hierarchy


class Changes(NamedTuple):
    """The keys that an update found to differ."""

    added: tuple[str, ...]
    moved: tuple[str, ...]
    """Those with other parents; in an undirected graph, other links to the nodes that stayed."""
    removed: tuple[str, ...]

    def __str__(self) -> str:
        return ", ".join(f"{len(keys):,} {name}" for name, keys in self._asdict().items())


class Revision:
    """An `old` hierarchy and a `new` one. The masks are over the new one's nodes.

    Attributes:
        old_ids: Each new node's id in the old hierarchy, or -1.
        new_ids: Each old node's id in the new hierarchy, or -1.
    """

    def __init__(self, old: Hierarchy, new: Hierarchy) -> None:
        self.old, self.new = old, new
        ids = {key: i for i, key in enumerate(old.keys)}
        self.old_ids = np.array([ids.get(key, -1) for key in new.keys])
        self.added = self.old_ids < 0
        self.new_ids = np.full(len(old), -1)
        self.new_ids[self.old_ids[~self.added]] = np.flatnonzero(~self.added)
        self.moved = self._relinked() & ~self.added

    def changes(self) -> Changes:
        return Changes(
            tuple(itertools.compress(self.new.keys, self.added)),
            tuple(itertools.compress(self.new.keys, self.moved)),
            tuple(itertools.compress(self.old.keys, self.new_ids < 0)),
        )

    def displaced(self) -> np.ndarray:
        """The nodes that need a new point: the added, the moved, and their descendants."""
        found = self.added | self.moved
        child, parent = self.new.links.T
        while self.new.directed and (reached := found[parent] & ~found[child]).any():
            found[child[reached]] = True
        return found

    def renamed(self) -> np.ndarray:
        old, new = self.old.names, self.new.names
        return np.array([list(old.get(k, ())) != list(new.get(k, ())) for k in self.new.keys])

    def carried_over(self, edges: np.ndarray) -> np.ndarray:
        """Old edges under the new ids, less those of the removed nodes."""
        edges = self.new_ids[edges]
        return edges[(edges >= 0).all(axis=1)]

    def warn_of_new_roots(self) -> None:
        """A mistyped parent reads as a new root, and nothing else would show it."""
        new, were_several = self.new, np.count_nonzero(self.old.depths == 0) > 1
        for root in np.flatnonzero(self.added & (new.depths == 0) & (new.sizes > 1))[:5]:
            hint = self.old._index.suggestion(new.keys[root]) if new.directed else ""
            if hint or (new.directed and not were_several):
                message = f"{new.keys[root]!r} was no node, and is added as a new root.{hint}"
                warnings.warn(message, stacklevel=4)

    def _relinked(self) -> np.ndarray:
        """The nodes that have gained or lost a link that places them."""
        before, after = self.new_ids[self.old.links], self.new.links.astype(np.int64)
        if not self.new.directed:
            before = self.carried_over(self.old.edges)
            after = self.new.edges[~self.added[self.new.edges].any(axis=1)]
        base = np.array([len(self.new) + 1, 1])  # A removed parent has a code of its own.
        codes = ((links[links[:, 0] >= 0] @ base) + 1 for links in (before, after))
        return np.isin(np.arange(len(self.new)), np.setxor1d(*codes) // base[0])
