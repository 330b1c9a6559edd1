"""What is read of a node or of a query: a name, and perhaps a description."""

import dataclasses
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from keras_hyperbolic.data.hierarchy import Hierarchy

NO_CLASS = ""
"""The key of a labelled text whose class is not in the taxonomy."""

SEPARATOR = ": "
SYNSET = re.compile(r"(.+)\.[nv]\.\d\d")
"""A key of WordNet's, such as `dog.n.01`."""

_SYNONYMS = 5
_IDENTIFIER = re.compile(r"[\W\d_]+|\S*[:/_]\S*\d")  # Such as 0471 or SO:0000704.


class Text(NamedTuple):
    name: str
    description: str = ""

    @property
    def whole(self) -> str:
        return f"{self.name}{SEPARATOR}{self.description}" if self.description else self.name


@dataclasses.dataclass(frozen=True)
class Examples:
    """Labelled records: each text, and the key of its class."""

    texts: tuple[Text, ...] = ()
    keys: tuple[str, ...] = ()
    chosen: frozenset[Text] = dataclasses.field(default=frozenset(), repr=False)
    """The texts that were chosen for what they would teach, and so are no fair sample."""

    def __len__(self) -> int:
        return len(self.texts)

    @classmethod
    def of(cls, pairs: Iterable[tuple[Text, str]], chosen: Iterable[Text] = ()) -> "Examples":
        """Repeats are dropped."""
        texts, keys = list(zip(*dict.fromkeys(pairs), strict=True)) or [(), ()]
        return cls(texts, keys, frozenset(chosen).intersection(texts))

    def by_text(self) -> dict[Text, list[str]]:
        """Each distinct text's classes, in the order in which the texts first come."""
        found: dict[Text, list[str]] = {}
        for text, key in zip(self.texts, self.keys, strict=True):
            found.setdefault(text, []).append(key)
        return found

    def with_labels(self, new: "Examples") -> "Examples":
        """These examples and then the `new` ones, sorted, which replace those of the same text."""
        merged = self.by_text() | dict(sorted(new.by_text().items()))
        pairs = ((text, key) for text, keys in merged.items() for key in keys)
        return self.of(pairs, self.chosen | new.chosen)

    def within(self, hierarchy: Hierarchy, renamed: Mapping[str, str]) -> "Examples":
        """The examples whose classes a changed hierarchy still has, under their new keys."""
        keys, labels = set(hierarchy.keys), (renamed.get(key, key) for key in self.keys)
        pairs = zip(self.texts, labels, strict=True)
        return self.of((pair for pair in pairs if pair[1] in keys), self.chosen)


def main_name(hierarchy: Hierarchy, key: str) -> str:
    if names := hierarchy.names.get(key):
        return names[0]
    return synset[1] if (synset := SYNSET.fullmatch(key)) else key


def node_texts(hierarchy: Hierarchy) -> list[Text]:
    """Each node's main name, described by its first synonyms and its description."""

    def text(key: str) -> Text:
        name, *others = hierarchy.names.get(key) or [main_name(hierarchy, key)]
        spaced = name.replace("_", " ")
        others = [other for other in others if other != spaced and not _IDENTIFIER.fullmatch(other)]
        parts = [", ".join(others[:_SYNONYMS]), hierarchy.descriptions.get(key, "")]
        return Text(name, "; ".join(filter(None, parts)))

    return [text(key) for key in hierarchy.keys]


def node_items(hierarchy: Hierarchy) -> list[list[str]]:
    """What each node is said to hold: its main name, its synonyms and its listed items."""

    def items(key: str) -> list[str]:
        others = (*hierarchy.names.get(key, ())[1:], *hierarchy.items.get(key, ()))
        worded = (other for other in others if other and not _IDENTIFIER.fullmatch(other))
        return list(dict.fromkeys([main_name(hierarchy, key), *worded]))

    return [items(key) for key in hierarchy.keys]


def own_texts(hierarchy: Hierarchy, examples: Examples) -> list[Text]:
    """All that a run compares new texts with."""
    items = (Text(item) for items in node_items(hierarchy) for item in items)
    return list(dict.fromkeys([*node_texts(hierarchy), *items, *examples.texts]))
