"""The nodes that a text may be placed at, and the texts that are known to belong at each."""

import dataclasses
import functools

import numpy as np
from scipy import sparse

from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.placement.texts import Examples, Text, node_texts


@dataclasses.dataclass(frozen=True)
class Candidates:
    """A candidate's *members* are its children, and each matrix has a column for each of `texts`.

    In 0.2.0's runs with `examples`, the candidates are classes, and their members are the records.
    """

    hierarchy: Hierarchy
    examples: Examples = dataclasses.field(default_factory=Examples)

    def __len__(self) -> int:
        return len(self.nodes)

    @functools.cached_property
    def texts(self) -> list[Text]:
        """The nodes' texts, and then the examples'."""
        return [*node_texts(self.hierarchy), *self.examples.texts]

    @functools.cached_property
    def nodes(self) -> np.ndarray:
        """Any node may be a parent. A class is a labelled node, or a leaf that is under none."""
        if not self.examples:
            return np.arange(len(self.hierarchy))
        labelled = np.isin(np.arange(len(self.texts)), self._labels)
        free = (self.hierarchy.sizes == 1) & (self._closure @ labelled == 0)[: len(self.hierarchy)]
        return np.union1d(self._labels, np.flatnonzero(free))

    @functools.cached_property
    def keys(self) -> list[str]:
        return [self.hierarchy.keys[node] for node in self.nodes]

    @functools.cached_property
    def links(self) -> sparse.csr_array:
        """Each node's parents."""
        return self._matrix(self.hierarchy.links)

    @functools.cached_property
    def members(self) -> sparse.csr_array:
        if not self.examples:
            return self.links.T.tocsr()[self.nodes]
        rows = np.arange(len(self.hierarchy), len(self.texts))
        return self._matrix(np.column_stack([self._labels, rows]))[self.nodes]

    @functools.cached_property
    def ancestors(self) -> sparse.csr_array:
        return self._closure[self.nodes]

    @functools.cached_property
    def descendants(self) -> sparse.csr_array:
        return self._descendants[self.nodes]

    @functools.cached_property
    def namesakes(self) -> sparse.csr_array:
        """The members whose names hold their candidate's, as "green tea" holds "tea"."""
        names, found = [text.name.casefold() for text in self.texts], self.members.tocoo(copy=True)
        found.data *= [names[self.nodes[c]] in names[m] for c, m in zip(*found.coords, strict=True)]
        return found.tocsr()

    @functools.cached_property
    def filled(self) -> np.ndarray:
        """The candidates that have members."""
        return np.flatnonzero(np.diff(self.members.indptr))

    @functools.cached_property
    def placed(self) -> np.ndarray:
        """The texts that are some candidate's member: those to learn from."""
        return np.unique(self.members.indices)

    def with_parents(self) -> list[tuple[Text, list[str]]]:
        """Each of the `placed` texts, with the keys of its candidates."""
        parents = np.split(self._memberships.indices, self._memberships.indptr[1:-1])
        return [(self.texts[row], [self.keys[c] for c in parents[row]]) for row in self.placed]

    def answers(self, rows: np.ndarray) -> np.ndarray:
        """`[rows, candidates]`: where each of these texts belongs."""
        return self._memberships[rows].toarray() > 0

    def hidden_with(self, rows: np.ndarray) -> np.ndarray:
        """`[rows, texts]`: what would be missing if each text were new. That is its subtree."""
        hidden = self._descendants[rows].toarray() > 0
        hidden[np.arange(len(rows)), rows] = True
        return hidden

    @functools.cached_property
    def _labels(self) -> np.ndarray:
        return np.array([self.hierarchy.index(key) for key in self.examples.keys], int)

    @functools.cached_property
    def _closure(self) -> sparse.csr_array:
        return self._matrix(self.hierarchy._closure)

    @functools.cached_property
    def _descendants(self) -> sparse.csr_array:
        return self._closure.T.tocsr()

    @functools.cached_property
    def _memberships(self) -> sparse.csr_array:
        return self.members.T.tocsr()

    def _matrix(self, pairs: np.ndarray) -> sparse.csr_array:
        ones = np.ones(len(pairs), np.float32)
        return sparse.csr_array((ones, tuple(pairs.T)), shape=(len(self.texts),) * 2)
