"""What differs between two versions of a hierarchy."""

import difflib
import itertools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.data.keys import fold
from keras_hyperbolic.models.hierarchy.renaming import Renaming, label


class Changes(NamedTuple):
    """What an update found to differ between a run's taxonomy and the new one.

    Attributes:
        added: The keys of the new nodes.
        moved: The keys of the nodes that have other parents now. In an undirected graph, these are
            the nodes whose links to the remaining nodes changed.
        removed: The keys of the nodes that are gone.
        renamed: An `(old key, new key)` pair for each node that has stayed under another key.
    """

    added: tuple[str, ...] = ()
    moved: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    renamed: tuple[tuple[str, str], ...] = ()

    def __str__(self) -> str:
        return ", ".join(f"{len(keys):,} {name}" for name, keys in self._asdict().items())


class Revision:
    """An `old` hierarchy and a `new` one. The masks are over the new one's nodes.

    Attributes:
        renaming: The nodes that have stayed under another key, of which some are `renamed` by hand.
        old_ids: Each new node's id in the old hierarchy, or -1.
        new_ids: Each old node's id in the new hierarchy, or -1.
    """

    def __init__(
        self, old: Hierarchy, new: Hierarchy, renamed: Mapping[str, str] | None = None
    ) -> None:
        self.old, self.new, self.renaming = old, new, Renaming(old, new, renamed or {})
        ids = {self.renaming.keys.get(key, key): i for i, key in enumerate(old.keys)}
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
            tuple(sorted(self.renaming.keys.items())),
        )

    def displaced(self) -> np.ndarray:
        """The nodes that need a new point: the added, the moved, and their descendants."""
        found = self.added | self.moved
        child, parent = self.new.links.T
        while self.new.directed and (reached := found[parent] & ~found[child]).any():
            found[child[reached]] = True
        return found

    def carried_over(self, edges: np.ndarray) -> np.ndarray:
        """Old edges under the new ids, less those of the removed nodes."""
        edges = self.new_ids[edges]
        return edges[(edges >= 0).all(axis=1)]

    def mistyped(self) -> tuple[str, str] | None:
        """A new parent that has nothing but a key, and the old node that is spelled much like it.

        A mistyped parent reads as a new root, or in a path as a new sibling of the right one.
        """
        new = self.new
        if not new.directed:
            return None
        above = dict(new.links.tolist())
        for node in np.flatnonzero(self.added & (new.sizes > 1)).tolist():
            key, name, is_root = new.keys[node], label(new, new.keys[node]), node not in above
            if not key.endswith(name) or (key == name and not is_root):
                continue
            others = np.flatnonzero(~self.added).tolist()
            others = [other for other in others if is_root or above.get(other) == above[node]]
            names = {fold(label(new, new.keys[other])): new.keys[other] for other in others}
            for near in difflib.get_close_matches(fold(name), names, cutoff=0.75):
                if abs(len(near) - len(name)) <= 1 + is_root:
                    return key, names[near]
        return None

    def _relinked(self) -> np.ndarray:
        """The nodes that have gained or lost a link that places them."""
        before, after = self.new_ids[self.old.links], self.new.links.astype(np.int64)
        if not self.new.directed:
            before = self.carried_over(self.old.edges)
            after = self.new.edges[~self.added[self.new.edges].any(axis=1)]
        base = np.array([len(self.new) + 1, 1])  # A removed parent has a code of its own.
        codes = ((links[links[:, 0] >= 0] @ base) + 1 for links in (before, after))
        return np.isin(np.arange(len(self.new)), np.setxor1d(*codes) // base[0])
