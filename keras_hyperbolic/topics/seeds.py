"""Topics that the user names, with a few words for each."""

import logging
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from keras_hyperbolic._utils import checks
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.io import files, records, tables
from keras_hyperbolic.io.formats.steps import SEPARATOR
from keras_hyperbolic.io.schema import Role, Schema
from keras_hyperbolic.vectors.table import Vectors

log = logging.getLogger(__name__)

_WORDS = ("words", "seeds", "seedwords", "keywords", "seed", "word", "terms")
_TOPICS = ("topic", "name", "label", "class", "category", "cluster")
_SCHEMA = Schema(Role("topic", _TOPICS, needed=True), Role("words", _WORDS))
_PARENT_SHARE = 0.3


class Seeds(NamedTuple):
    names: list[str]
    directions: np.ndarray
    taxonomy: Hierarchy | None
    """The hierarchy whose leaves the topics are, if they came from one."""


def read(source: Any, embed: Callable[[list[str]], Vectors]) -> Seeds:
    """Takes a mapping from topics to words, a list of names, a `Hierarchy`, or a file of one."""
    if files.is_paths(source):
        source = _from_file(files.as_paths(source))
    if isinstance(source, Hierarchy):
        return _from_taxonomy(source, embed)
    if not isinstance(source, Iterable) or not (names := [records.cell(x) for x in source]):
        raise checks.invalid("seeds", "a mapping from topics to their words", source)
    given = source.values() if isinstance(source, Mapping) else names
    texts = [records.cell(words) or name for name, words in zip(names, given, strict=True)]
    if len(set(names)) < len(names) or not all(names):
        raise checks.invalid("seeds", "topics with distinct names", names)
    found = embed(texts)
    if not found.known.all():
        row = int(np.argmin(found.known))
        raise ValueError(
            f"No word of {texts[row][:80]!r}, the seed of {names[row]!r}, has a vector. Give that "
            "topic words that the documents use often."
        )
    return Seeds(names, found.vectors, None)


def _from_file(paths: list[Any]) -> dict[str, str] | Hierarchy:
    """A table of topics and words, or of topics alone. Anything else is a taxonomy."""
    try:
        table = _SCHEMA.whole(paths, tables.Reading())
    except ValueError:
        return Hierarchy.from_file(paths)
    titles = [tables.simplify(title) for title in table.header or []]
    has_words = table.find(_WORDS) is not None and not any("parent" in title for title in titles)
    if not has_words:
        try:
            return Hierarchy.from_file(paths)
        except ValueError as error:
            if len(table.free()) > 1:
                raise ValueError(
                    f"{table.name} has no columns `topic` and `words`, and is no taxonomy. {error}"
                ) from None
    seeds: dict[str, str] = {}
    for line, (topic, words) in _SCHEMA.records(table, _SCHEMA.settle(table)):
        if not topic:
            raise table.error(line, f"the words {words[:80]!r} have no topic.")
        seeds[topic] = f"{seeds.get(topic, '')} {words}".strip()
    return seeds


def _from_taxonomy(taxonomy: Hierarchy, embed: Callable[[list[str]], Vectors]) -> Seeds:
    """A leaf's seed is its own text, with a little of its parents' names."""

    def text(key: str) -> str:
        names = taxonomy.names.get(key) or [key.rpartition(SEPARATOR)[2]]
        return " ".join([*names, *taxonomy.items.get(key, ()), taxonomy.descriptions.get(key, "")])

    own = embed([text(key) for key in taxonomy.keys])
    directions, (child, parent) = own.vectors.copy(), taxonomy.links.T
    np.add.at(directions, child, _PARENT_SHARE * own.vectors[parent])
    leaves = np.setdiff1d(np.arange(len(taxonomy)), parent)
    if not own.known[leaves].any():
        raise ValueError("No leaf of the taxonomy has a name that the documents use.")
    if unknown := [taxonomy.keys[row] for row in leaves if not own.known[row]]:
        log.info(
            "%d leaves, such as %r, have no word that the documents use, and so get no topic",
            len(unknown),
            unknown[0],
        )
    leaves = leaves[own.known[leaves]]
    names = [taxonomy.keys[row] for row in leaves]
    return Seeds(names, sphere.normalize(directions[leaves]), taxonomy)
