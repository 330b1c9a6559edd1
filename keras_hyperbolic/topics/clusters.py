"""Documents in topics, and the files that are written of them."""

import dataclasses
import functools
import logging
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from keras_hyperbolic._utils import checks, outputs
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.io.csv_writer import write_csv
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.topics import kmeans, steering, tree
from keras_hyperbolic.topics import seeds as seed_files
from keras_hyperbolic.topics.naming import Namer
from keras_hyperbolic.vectors.table import Vectors

log = logging.getLogger(__name__)

_COLUMNS = ("document", "cluster", "words", "document_words")
_TREE_COLUMNS = ("id", "parent", "name", "description", "documents")
KIND = outputs.table("a table from `cluster`", *_COLUMNS)
TREE_KIND = outputs.Kind(
    "a tree from `cluster`",
    lambda path: outputs.head(path).startswith(",".join(_TREE_COLUMNS).encode()),
)

Rule = Callable[[np.ndarray], np.ndarray]
_BLOCK = 1 << 14
_APART = 0.7  # Halves of a topic with a smaller cosine than this each give words to its name.


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Clusters:
    """The topics of a run's documents, as `JoseRun.cluster` returns them.

    Topics are numbered from 0. Those of the seeds come first, in their order, and the others follow
    from the largest down. Only a seed's topic can be empty.

    Attributes:
        labels: An integer array with each document's topic, or -1 if it has no known word.
        words: A list of the most telling words of each topic.
        names: The name of each topic, which is its seed's, or else its number.
    """

    labels: np.ndarray
    words: list[list[str]]
    names: list[str]
    _sums: np.ndarray
    _rule: Rule
    _embed: Callable[..., Vectors]
    _namer: Namer
    _taxonomy: Hierarchy | None

    def __repr__(self) -> str:
        return f"<Clusters: {len(self.labels):,} documents in {len(self.names):,} topics>"

    @property
    def sizes(self) -> np.ndarray:
        """The number of documents in each topic."""
        return np.bincount(self.labels[self.labels >= 0], minlength=len(self.names))

    def assign(self, texts: Any, **reading: Any) -> np.ndarray:
        """Puts new texts into these topics.

        Args:
            texts: A string, a list of strings, a data frame or a `Path`, as for `Run.embed`.
            **reading: The `format`, `columns`, `encoding` and `sheet` of a file.

        Returns:
            An integer array with each text's topic, or -1 if it has no known word.
        """
        return _labels(self._embed(texts, **reading), self._rule)

    @functools.cached_property
    def hierarchy(self) -> Hierarchy:
        """The topics as the leaves of a tree, whose keys are their `names`.

        Similar topics stand under broader ones, which are named by their words too. If the seeds
        were a taxonomy, this is that taxonomy, with any further topics as roots.
        """
        return Hierarchy.from_pairs(
            [dict(zip(_TREE_COLUMNS, x, strict=True)) for x in self._rows()]
        )

    def _rows(self) -> Iterable[tuple[str, str, str, str, int]]:
        given, sizes = self._taxonomy, self.sizes
        if given is None:
            nodes = tree.above(self.names, self._sums, sizes, self.words, self._namer)
            own = {name for number, name in enumerate(self.names) if name != str(number)}
            for key, parent, words, size in nodes:
                yield key, parent, key if key in own else " ".join(words[:3]), " ".join(words), size
            return
        topics = dict(zip(self.names, zip(self.words, sizes.tolist(), strict=True), strict=True))
        counts = np.array([topics.get(key, ((), 0))[1] for key in given.keys])
        np.add.at(counts, given._closure[:, 1], counts[given._closure[:, 0]])
        roots = [(row, -1) for row in np.flatnonzero(given.depths == 0)]
        for row, above in [*roots, *given.stated_links.tolist()]:
            key, parent = given.keys[row], given.keys[above] if above >= 0 else ""
            text = " ".join(topics[key][0]) if key in topics else given.descriptions.get(key, "")
            yield key, parent, given.names.get(key, [key])[0], text, int(counts[row])
        known = set(given.keys)
        for key, (words, size) in topics.items():
            if key not in known:
                yield key, "", " ".join(words[:3]), " ".join(words), size


def find(
    documents: Vectors,
    namer: Namer,
    embed: Callable[..., Vectors],
    k: int | None = None,
    seed: int = 0,
    seeds: Any = None,
) -> Clusters:
    """Finds the topics, with or without seeds. `JoseRun.cluster` describes the arguments."""
    points = documents.vectors[documents.known]
    given = None if seeds is None else seed_files.read(seeds, embed)
    names = list(given.names) if given else []
    if k is not None and not len(names) <= checks.integer("k", k) <= max(len(points), len(names)):
        expected = f"at least the {len(names)} seeds, and " * bool(names)
        raise checks.invalid("k", f"{expected}at most the {len(points)} documents", k)
    rule: Rule
    if given is None:
        centres = kmeans.centres(points, k, seed)
        rule = functools.partial(_nearest, centres if k else kmeans.with_copies(points, centres))
    else:
        rule = steering.steer(points, given.directions, k - len(names) if k else 0, seed).labels
    rule = _by_size(rule, _labels(documents, rule), len(names))
    labels = _labels(documents, rule)
    count = max(labels.max() + 1, len(names))
    if count < (k or 0):
        log.warning("The documents have too few distinct vectors for more than %d clusters", count)
    taken = {*names, *(given.taxonomy.keys if given and given.taxonomy else ())}
    names += [str(n) if str(n) not in taken else f"topic {n}" for n in range(len(names), count)]
    parts = [documents.vectors[labels == topic] for topic in range(count)]
    for topic, direction in enumerate(given.directions if given else ()):
        parts[topic] = parts[topic] if len(parts[topic]) else direction[None]
    words = [namer.name(_directions(part)) for part in parts]
    sums = np.array([part.sum(axis=0) for part in parts])
    return Clusters(labels, words, names, sums, rule, embed, namer, given and given.taxonomy)


def write(path: PathLike, documents: Vectors, telling: list[list[str]], found: Clusters) -> None:
    names, words = [*found.names, ""], [*map(" ".join, found.words), ""]
    rows = zip(documents.keys, _labels(documents, found._rule).tolist(), telling, strict=True)
    write_csv(path, _COLUMNS, ([key, names[i], words[i], " ".join(own)] for key, i, own in rows))
    unknown = np.count_nonzero(~documents.known)
    log.info("Wrote %d documents to %s; %d have no known word", len(documents), path, unknown)


def write_tree(path: PathLike, found: Clusters) -> None:
    write_csv(path, _TREE_COLUMNS, found._rows())


def _nearest(centres: np.ndarray, points: np.ndarray) -> np.ndarray:
    return (points @ centres.T).argmax(axis=1)


def _labels(documents: Vectors, rule: Rule) -> np.ndarray:
    labels, known = np.full(len(documents), -1), np.flatnonzero(documents.known)
    for start in range(0, len(known), _BLOCK):
        rows = known[start : start + _BLOCK]
        labels[rows] = rule(documents.vectors[rows])
    return labels


def _by_size(rule: Rule, labels: np.ndarray, fixed: int) -> Rule:
    """The rule with the topics after the first `fixed` numbered by size, less the empty ones."""
    sizes = np.bincount(labels[labels >= 0], minlength=fixed)[fixed:]
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    numbers = np.r_[np.arange(fixed), np.full(len(sizes) + 1, -1)]
    numbers[fixed + order] = fixed + np.arange(len(order))
    return lambda points: numbers.take(rule(points), mode="clip")


def _directions(points: np.ndarray) -> np.ndarray:
    """A topic's direction, or those of its halves if it holds two subjects, the larger first."""
    whole = sphere.normalize(points.sum(axis=0))
    if len(points) < 50:
        return whole
    sample = points[:: 1 + len(points) // 1000]
    halves = kmeans.centres(sample, 2, 0, restarts=2)
    sizes = np.bincount(_nearest(halves, sample), minlength=2)
    if sizes.min() < len(sample) / 4 or halves[0] @ halves[1] > _APART:
        return whole
    return halves[np.argsort(-sizes)]
