"""A tree for the formats that give nodes no ids, where a node's key is its whole path."""

from collections.abc import Iterable

from keras_hyperbolic.io.formats.graph import Graph
from keras_hyperbolic.io.formats.source import Source

SEPARATOR = " > "


class PathTree:
    def __init__(self, source: Source, *, guessed: bool = False) -> None:
        self.graph, self._source = Graph(guessed=guessed), source
        self._keys: dict[tuple[str, str], str] = {}

    def add_step(self, parent: str, name: str) -> str:
        """The key of the node called `name` under `parent`, which is empty for a root."""
        name = " ".join(name.split()) if "\n" in name else name  # A sheet's cell may be wrapped.
        if (key := self._keys.get((parent, name))) is None:
            key = self._source.count_key(parent + SEPARATOR + name if parent else name)
            self._keys[parent, name] = key
            self.graph.nodes.append(key)
            self.graph.names[key] = [name]
            if parent:
                self.graph.pairs.append((key, parent))
        return key

    def add_path(self, steps: Iterable[str]) -> str:
        key = ""
        for name in steps:
            key = self._keys.get((key, name)) or self.add_step(key, name)
        return key
