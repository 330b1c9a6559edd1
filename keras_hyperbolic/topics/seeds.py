"""Topics that the user names, with a few words for each."""

import logging
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from keras_hyperbolic._utils import checks
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.io import files, records, tables
from keras_hyperbolic.io.formats import titles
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
        source = from_file(files.as_paths(source))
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


def from_file(paths: list[Any]) -> dict[str, Any] | Hierarchy:
    """Topics with their words, in JSON or in a table. A file whose links meet is a taxonomy."""
    if len(paths) == 1 and (listed := _from_json(paths[0])):
        return listed
    try:
        table = _SCHEMA.whole(paths, tables.Reading())
    except ValueError:
        return Hierarchy.from_file(paths)
    has_parents = any(titles.is_parent(tables.simplify(title)) for title in table.header or [])
    if has_parents or table.find(_WORDS) is None:
        try:
            taxonomy = Hierarchy.from_file(paths)
            if has_parents or len(table.free()) < 2 or np.bincount(taxonomy.links[:, 1]).max() > 1:
                return taxonomy
        except ValueError as error:
            if has_parents or (table.header and len(table.free()) > 2):
                raise ValueError(
                    f"{table.name} has no columns `topic` and `words`, and is no taxonomy. {error}"
                ) from None
    roles = _SCHEMA.titled(table, {})
    free = table.free(column for columns in roles.values() for column in columns)
    # A topic's name has fewer words than its seeds.
    shortest = sorted(free, key=lambda column: len(" ".join(table.column(column)).split()))
    roles.setdefault("topic", tuple(shortest[:1] if len(free) == 2 else free[:1]))
    roles.setdefault("words", tuple(column for column in free if column not in roles["topic"]))
    seeds: dict[str, str] = {}
    for line, (topic, words) in _SCHEMA.records(table, _SCHEMA.settle(table, found=roles)):
        if not topic:
            raise table.error(line, f"the words {words[:80]!r} have no topic.")
        seeds[topic] = f"{seeds.get(topic, '')} {words}".strip()
    return seeds


def _from_json(path: Any) -> dict[str, str]:
    """An object of topics and words, unless it has fields, or its words are topics too."""
    try:
        text = "\n".join(files.read_lines(path))
    except ValueError:  # A workbook, or a folder.
        return {}
    found = records.parse(text, str(path)) if records.is_json(text) else None
    if not isinstance(found, dict) or all(_SCHEMA.knows(x) or titles.known(x) for x in found):
        return {}
    lists = {topic: x if isinstance(x, list) else [x] for topic, x in found.items()}
    words = ((topic, word) for topic, some in lists.items() for word in some)
    if not all(isinstance(x, str) and (x == topic or x not in found) for topic, x in words):
        return {}
    return {records.cell(topic): " ".join(map(records.cell, x)) for topic, x in lists.items()}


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
