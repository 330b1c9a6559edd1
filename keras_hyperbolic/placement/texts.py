"""What is read of a node or of a query: a name, and perhaps a description."""

import dataclasses
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from keras_hyperbolic.data.hierarchy import Hierarchy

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

    def __len__(self) -> int:
        return len(self.texts)

    @classmethod
    def of(cls, pairs: Iterable[tuple[Text, str]]) -> "Examples":
        """Repeats are dropped, as a copy would give a held-out record's class away."""
        return cls(*zip(*dict.fromkeys(pairs), strict=True))

    def within(self, hierarchy: Hierarchy, renamed: Mapping[str, str]) -> "Examples":
        """The examples whose classes a changed hierarchy still has, under their new keys."""
        keys, labels = set(hierarchy.keys), (renamed.get(key, key) for key in self.keys)
        return self.of(pair for pair in zip(self.texts, labels, strict=True) if pair[1] in keys)


def spelled_out(texts: Sequence[Text]) -> list[str]:
    """What the encoder reads: each name, and then each whole text."""
    return [text.name for text in texts] + [text.whole for text in texts]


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
