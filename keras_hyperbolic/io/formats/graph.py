"""What every reader returns."""

from collections.abc import Iterable
from dataclasses import dataclass, field

MAX_KEY = 100_000
MAX_WEIGHT = 1e38
"""Weights are kept as float32, which ends just above this, and just below its inverse."""


@dataclass
class Graph:
    """What a file says, before any checking."""

    pairs: list[tuple[str, str]] = field(default_factory=list)
    """Each `(child, parent)`."""
    weights: list[float] | None = None
    nodes: list[str] = field(default_factory=list)
    """Nodes that may have no edge."""
    names: dict[str, list[str]] = field(default_factory=dict)
    """The names of some nodes: the main one, its synonyms, and then other ids."""
    descriptions: dict[str, str] = field(default_factory=dict)
    items: dict[str, list[str]] = field(default_factory=dict)
    """What some nodes are said to include."""
    ends: tuple[str, str] | None = None
    """If nothing says which end of an edge is the parent, `--columns` as read and turned round."""
    guessed: bool = False
    """Whether nothing but the look of the text says that it is laid out as it was read."""
    format: str = "table"
    notes: list[str] = field(default_factory=list)
    """What to tell the user, if this reading is the one that is kept."""

    def name_of(self, key: str) -> str:
        return self.names.get(key, [key])[0]

    def describe(
        self, key: str, names: Iterable[str] = (), description: str = "", items: Iterable[str] = ()
    ) -> None:
        """Adds to what is known of a node. Its first name and its first description stay so."""
        for name in names:
            if name:
                self.names.setdefault(key, []).append(name)
        if description:
            self.descriptions.setdefault(key, description)
        for item in items:
            if item:
                self.items.setdefault(key, []).append(item)

    @staticmethod
    def union(graphs: list["Graph"]) -> "Graph":
        """The first graph, with the others added to it and no name or item twice."""
        whole, *others = graphs
        for graph in others:
            weights = whole.weights or [1.0] * len(whole.pairs)
            whole.weights = weights + (graph.weights or [1.0] * len(graph.pairs))
            whole.pairs, whole.nodes = whole.pairs + graph.pairs, whole.nodes + graph.nodes
            for key in graph.names.keys() | graph.descriptions.keys() | graph.items.keys():
                names, items = graph.names.get(key, ()), graph.items.get(key, ())
                whole.describe(key, names, graph.descriptions.get(key, ""), items)
        for lists in (whole.names, whole.items):
            lists |= {key: list(dict.fromkeys(x)) for key, x in lists.items() if len(x) > 1}
        return whole
