"""A hierarchy, or an undirected graph, ready to embed."""

import contextlib
import functools
import gc
import itertools
import logging
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Config
from keras_hyperbolic.data.closure import close
from keras_hyperbolic.data.keys import KeyIndex
from keras_hyperbolic.data.pairs import to_graph
from keras_hyperbolic.io import files
from keras_hyperbolic.io.formats.graph import MAX_KEY, MAX_WEIGHT, Graph
from keras_hyperbolic.io.formats.reading import read_graph
from keras_hyperbolic.io.formats.source import Options
from keras_hyperbolic.io.tables import Columns

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False, repr=False)
class Hierarchy:
    """Nodes and the edges to their ancestors. Make one with `from_pairs` or `from_file`.

    Attributes:
        keys: The nodes' keys, sorted, so that ids do not depend on a file's format or order.
        edges: The `[n, 2]` ids `(node, ancestor)` to train on, sorted. An undirected graph has
            each edge both ways.
        weights: How often each edge is drawn, relative to the others.
        links: The edges that no others imply: `(child, parent)`. Undirected, each edge once.
        depths: The length of each node's longest path to a root. Undirected, zero.
        directed: Whether the edges point at ancestors.
        closed: Whether `edges` is transitively closed.
        names: The names of some keys, the main name first and then its synonyms.
        descriptions: The definitions of some keys.
        items: What some keys are said to include, from a column such as `includes` or `examples`.
        shortcuts: The `[n, 2]` links that were stated although a longer route implies them.

    >>> Hierarchy.from_pairs([("dog", "mammal"), ("cat", "mammal"), ("mammal", "animal")])
    <Hierarchy: 4 nodes, 3 links, 5 edges, 1 root, depth 3 levels>
    """

    keys: tuple[str, ...]
    edges: np.ndarray
    weights: np.ndarray
    links: np.ndarray
    depths: np.ndarray
    directed: bool = True
    closed: bool = True
    names: Mapping[str, Sequence[str]] = field(default_factory=dict)
    descriptions: Mapping[str, str] = field(default_factory=dict)
    items: Mapping[str, Sequence[str]] = field(default_factory=dict)
    shortcuts: np.ndarray = field(default_factory=lambda: np.zeros((0, 2), np.int32))

    @classmethod
    def from_pairs(
        cls,
        pairs: Iterable[object],
        weights: Iterable[float] | None = None,
        *,
        undirected: bool = False,
        closure: bool = True,
    ) -> "Hierarchy":
        """Builds a hierarchy from `(child, parent)` pairs.

        Self-loops and repeats are dropped. A repeated edge keeps its largest weight.

        Args:
            pairs: The pairs, a mapping from child to parent, a data frame or a list of records. A
                parent of `None` or NaN marks a root.
            weights: A positive number for each pair, which says how often it is drawn in training.
            undirected: Whether the pairs are a graph, in which no end of an edge is the parent.
            closure: Whether to add an edge from each node to every ancestor. These edges get the
                mean weight of the pairs.

        Returns:
            A `Hierarchy`.
        """
        return _build(Graph.union([to_graph(pairs, weights)]), "The pairs", not undirected, closure)

    @classmethod
    def from_file(
        cls,
        path: files.PathLike | Sequence[files.PathLike],
        *,
        format: str | None = None,
        columns: Columns = None,
        encoding: str | None = None,
        pos: str | None = None,
        root: str | None = None,
        undirected: bool = False,
        closure: bool = True,
        header: bool | None = None,
        sheet: str | None = None,
        language: str | None = None,
    ) -> "Hierarchy":
        """Reads a hierarchy from a file, or the union of those in several files.

        The format, the encoding and the columns are found from the content. Where two readings
        remain, the error names the argument that settles them.

        Args:
            path: A file in any of the formats of docs/inputs.md, WordNet's folder or archive, or a
                list of these.
            format: The format, if the content misleads. It is one of `"table"`, `"levels"`,
                `"codes"`, `"paths"`, `"outline"`, `"xlsx"`, `"json"`, `"obo"`, `"rdf"`,
                `"graphml"`, `"newick"` and `"wordnet"`.
            columns: A table's child, parent, weight, name, description, synonyms and items
                columns, by name or by number from 1. For other layouts, these are the columns of
                the codes, of the paths or of the levels, where `"code+name"` is one level.
            encoding: The text encoding. By default it is detected.
            pos: WordNet's part of speech, which is `"noun"` (the default) or `"verb"`.
            root: If given, only this node and its descendants are kept.
            undirected: Whether the file is a graph, in which no end of an edge is the parent.
            closure: Whether to add an edge from each node to every ancestor.
            header: Whether a table's first row names its columns. By default this is detected.
            sheet: The sheet of a workbook to read, or several with commas between them.
            language: The language of an RDF file's names, such as `"de"`. By default it is
                English, or the commonest language if few names are English.

        Returns:
            A `Hierarchy`.
        """
        options = Options(columns, encoding, sheet, header, format, language, pos, undirected)
        paths = files.as_paths(path)
        name = ", ".join(map(str, paths))
        with _without_collection():
            graph = Graph.union([read_graph(one, options) for one in paths])
            hierarchy = _build(graph, name, not undirected, closure)
        hierarchy = hierarchy if root is None else hierarchy.subtree(root)
        log.info("%s: %s", name, hierarchy.summary())
        return hierarchy

    def __len__(self) -> int:
        return len(self.keys)

    def __repr__(self) -> str:
        return f"<Hierarchy: {self.summary()}>"

    def summary(self) -> str:
        """Returns the numbers of nodes, links, edges, roots and levels, in one line."""
        if not self.directed:
            return f"{len(self):,} nodes, {len(self.links):,} undirected edges"
        roots = int(np.sum(self.depths == 0))
        return (
            f"{len(self):,} nodes, {len(self.links):,} links, {len(self.edges):,} edges, "
            f"{roots:,} root{'s' * (roots != 1)}, depth {self.depths.max() + 1} levels"
        )

    @functools.cached_property
    def _index(self) -> KeyIndex:
        return KeyIndex(self.keys, self.names)

    def index(self, key: str) -> int:
        """Returns the id of a node, which is its position in `keys`.

        Args:
            key: The node's key, or a name that no other node has, in any letter case.
        """
        return self._index[key]

    @functools.cached_property
    def stated_links(self) -> np.ndarray:
        """The `[n, 2]` ids `(child, parent)` of the links and the shortcuts, sorted."""
        both = np.concatenate([self.links, self.shortcuts])
        return both[np.argsort(_codes(both, len(self)))]

    @functools.cached_property
    def sizes(self) -> np.ndarray:
        """An integer array with each node's number of descendants in `edges`, plus one."""
        return 1 + np.bincount(self.edges[:, 1], minlength=len(self))

    @functools.cached_property
    def _closure(self) -> np.ndarray:
        """Every `(node, ancestor)` of a directed hierarchy, be it listed or only implied."""
        return self.edges if self.closed else close(self.links, self.keys).edges

    def _implies(self, pairs: np.ndarray) -> np.ndarray:
        """Which `(node, ancestor)` pairs follow from the edges by transitivity."""
        return np.isin(_codes(pairs, len(self)), _codes(self._closure, len(self)))

    def subtree(self, root: str) -> "Hierarchy":
        """Returns the hierarchy of one node and its descendants.

        Args:
            root: The key or the name of that node.
        """
        if not self.directed:
            raise checks.invalid("root", "None for an undirected graph", root)
        edges, inside = self._closure, np.zeros(len(self), bool)
        inside[edges[edges[:, 1] == self.index(root), 0]] = inside[self.index(root)] = True
        return self._keeping(inside)

    def without(self, keys: Iterable[str]) -> "Hierarchy":
        """Returns the hierarchy without some nodes, such as leaves that are held out.

        Args:
            keys: The keys or the names of the nodes to remove.
        """
        kept = np.ones(len(self), bool)
        kept[[self.index(key) for key in ([keys] if isinstance(keys, str) else keys)]] = False
        return self._keeping(kept)

    def with_links(self, pairs: Iterable[object]) -> "Hierarchy":
        """Returns the hierarchy with more links, which may bring new nodes.

        Args:
            pairs: The new `(child, parent)` links, in any form that `from_pairs` takes.
        """
        graph, new = Graph(self._keyed(self.edges), self.weights.tolist()), to_graph(pairs)
        graph.nodes = list(self.keys)
        for key in self.keys:
            names, items = self.names.get(key, ()), self.items.get(key, ())
            graph.describe(key, names, self.descriptions.get(key, ""), items)
        grown = _build(Graph.union([graph, new]), "The pairs", self.directed, self.closed)
        return grown._stating(self._keyed(self.stated_links) + new.pairs)

    def split(self, fraction: float = 0.05, seed: int = 0) -> tuple["Hierarchy", np.ndarray]:
        """Holds out edges for link prediction.

        Only edges that touch neither a root nor a leaf are held out. The remaining hierarchy is not
        closed again, so its links and depths come from its own edges alone.

        Args:
            fraction: The share of those edges to hold out.
            seed: The random seed.

        Returns:
            The remaining `Hierarchy`, and an integer array of shape `(n, 2)` with the ids of the
            held-out edges.
        """
        checks.number("fraction", fraction, 0, 1)
        child, parent = self.edges.T
        if self.directed:
            eligible = (self.sizes[child] > 1) & (self.depths[parent] > 0)
        else:
            eligible = (child < parent) & (self.sizes[child] > 2) & (self.sizes[parent] > 2)
        if not eligible.any():
            raise ValueError("No edge can be held out: each touches a root or a leaf.")
        rng = np.random.default_rng(checks.integer("seed", seed, 0))
        count = max(1, round(fraction * eligible.sum()))
        held = self.edges[rng.choice(np.flatnonzero(eligible), count, replace=False)]
        held = held if self.directed else np.concatenate([held, held[:, ::-1]])
        return self._holding_out(held)

    def _holding_out(self, held: np.ndarray) -> tuple["Hierarchy", np.ndarray]:
        """The rest, and those of `held` that are edges."""
        gone = np.isin(_codes(self.edges, len(self)), _codes(held, len(self)))
        rest = _assemble(self.keys, self.edges[~gone], self.weights[~gone], self.directed, False)
        return replace(rest, closed=False)._described_by(self), self.edges[gone]

    def _joined(self, held: np.ndarray) -> "Hierarchy":
        """Undoes `split`. The held-out edges get the mean weight."""
        weights = np.append(self.weights, np.full(len(held), self.weights.mean(dtype=float)))
        whole = _assemble(self.keys, np.vstack([self.edges, held]), weights, self.directed, False)
        return whole._described_by(self)

    def _keeping(self, nodes: np.ndarray) -> "Hierarchy":
        kept = nodes[self.edges].all(axis=1)
        if not kept.any():
            raise ValueError("No edges are left among the chosen nodes.")
        keys = tuple(key for key, keep in zip(self.keys, nodes, strict=True) if keep)
        edges = (np.cumsum(nodes) - 1)[self.edges[kept]]
        rest = _assemble(keys, edges, self.weights[kept], self.directed, False)
        return rest._described_by(self)

    def _described_by(self, source: "Hierarchy | Graph") -> "Hierarchy":
        """This hierarchy with the texts, and the shortcuts, that `source` has for its keys."""
        texts = {name: getattr(source, name) for name in ("names", "descriptions", "items")}
        kept: Config = {n: {k: x[k] for k in self.keys if k in x} for n, x in texts.items() if x}
        described = replace(self, **kept)
        if isinstance(source, Hierarchy) and len(source.shortcuts):
            return described._stating(source._keyed(source.shortcuts))
        return described

    def _keyed(self, pairs: np.ndarray) -> list[tuple[str, str]]:
        return [(self.keys[a], self.keys[b]) for a, b in pairs.tolist()]

    def _stating(self, pairs: list[tuple[str, str]] | np.ndarray) -> "Hierarchy":
        """This hierarchy with those of `pairs` as its shortcuts that are edges, but no links."""
        if isinstance(pairs, list):
            ids = self._index.rows
            known = [(ids[a], ids[b]) for a, b in pairs if a in ids and b in ids]
            pairs = np.array(known, np.int32).reshape(-1, 2)
        stated, edges, links = (_codes(x, len(self)) for x in (pairs, self.edges, self.links))
        chosen = np.isin(edges, stated) & ~np.isin(edges, links) & self.directed
        return replace(self, shortcuts=self.edges[chosen])


@contextlib.contextmanager
def _without_collection() -> Iterator[None]:
    """Rows hold no cycles, and looking for some among them would take a third of the time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _build(graph: Graph, name: str, directed: bool, closure: bool) -> Hierarchy:
    ends = list(itertools.chain.from_iterable(graph.pairs))
    keys = tuple(sorted({*graph.nodes, *ends}))
    if keys and max(map(len, keys)) > MAX_KEY:
        raise ValueError(f"{name}: a key is over the limit of {MAX_KEY:,} characters.")
    warn_of_near_duplicates(keys, name)
    ids = {key: i for i, key in enumerate(keys)}
    edges = np.fromiter(map(ids.__getitem__, ends), np.int32).reshape(-1, 2)
    weights = np.ones(len(edges)) if graph.weights is None else _weights(graph, name)
    loops = edges[:, 0] == edges[:, 1]
    if loops.all():
        raise ValueError(f"{name}: found no edge between two nodes.")
    edges, weights = edges[~loops], weights[~loops]
    distinct = len(np.unique(_codes(edges if directed else np.sort(edges), len(keys))))
    dropped = f"{loops.sum():,} self-loops and {len(edges) - distinct:,} repeats"
    log.info("%s: read %s edges, and dropped %s", name, f"{len(loops):,}", dropped)
    if not directed:
        edges, weights = np.concatenate([edges, edges[:, ::-1]]), np.tile(weights, 2)
    try:
        hierarchy = _assemble(keys, edges, weights, directed, closure)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    # A file that lists its whole closure says nothing of any one edge.
    lists_closure = (
        hierarchy.closed and len(hierarchy.edges) == distinct > len(hierarchy.links) + 10
    )
    if distinct > len(hierarchy.links) and not lists_closure:
        hierarchy = hierarchy._stating(edges)
    return hierarchy._described_by(graph)


def _weights(graph: Graph, name: str) -> np.ndarray:
    expected = f"a positive number for each pair, from {1 / MAX_WEIGHT:g} to {MAX_WEIGHT:g}"
    try:
        weights = np.array(graph.weights, float).reshape(len(graph.pairs))
    except (OverflowError, TypeError, ValueError):
        raise checks.invalid("weights", expected, (graph.weights or [])[:5]) from None
    if len(bad := np.flatnonzero(~((weights >= 1 / MAX_WEIGHT) & (weights <= MAX_WEIGHT)))):
        raise ValueError(
            f"{name}: `weights` must be {expected}, but {graph.pairs[bad[0]]} has "
            f"{weights[bad[0]]:g}."
        )
    return weights


def warn_of_near_duplicates(keys: Iterable[str], name: str, what: str = "nodes") -> None:
    """A typo splits a node or a class in two, and nothing else would show it."""
    seen: dict[str, str] = {}
    for key in keys:
        plain = key if key.isascii() else unicodedata.normalize("NFKC", key)
        first = seen.setdefault(plain.casefold().rstrip("."), key)
        if first != key:
            warnings.warn(f"{name}: {first!r} and {key!r} are read as two {what}.", stacklevel=4)
            return


def _assemble(
    keys: tuple[str, ...], edges: np.ndarray, weights: np.ndarray, directed: bool, closure: bool
) -> Hierarchy:
    order = np.lexsort((-weights, _codes(edges, len(keys))))
    codes, first = np.unique(_codes(edges[order], len(keys)), return_index=True)
    edges, weights = edges[order[first]].astype(np.int32), weights[order[first]].astype(np.float32)
    if not directed:
        links = edges[edges[:, 0] < edges[:, 1]]
        return Hierarchy(keys, edges, weights, links, np.zeros(len(keys), np.int32), False, False)
    full = close(edges, keys)
    if closure:
        given, weights = weights, np.full(len(full.edges), weights.mean(dtype=float), np.float32)
        weights[np.searchsorted(_codes(full.edges, len(keys)), codes)] = given
        edges = full.edges
    return Hierarchy(
        keys, edges, weights, full.links, full.depths, True, len(edges) == len(full.edges)
    )


def _codes(edges: np.ndarray, size: int) -> np.ndarray:
    return edges[:, 0].astype(np.int64) * size + edges[:, 1]
