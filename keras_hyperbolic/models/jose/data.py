"""What a JoSE run holds."""

import dataclasses
import functools
from collections.abc import Iterable
from typing import Any

import numpy as np

from keras_hyperbolic.data import labels as label_files
from keras_hyperbolic.data.corpus import Corpus
from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.models.jose import composition
from keras_hyperbolic.runs.data import TextData
from keras_hyperbolic.topics import clusters, naming
from keras_hyperbolic.vectors.table import Vectors


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class JoseData(TextData):
    contributions: np.ndarray | None = None
    """For each word, what a token adds to its document, if the documents were composed."""
    telling: np.ndarray | None = None
    """The ids of each document's most telling words. Runs of formats 1 and 2 have none."""
    pair_neighbours: np.ndarray | None = None
    """`Namer.neighbours`, if the text is in a script without spaces."""

    @functools.cached_property
    def token_vectors(self) -> np.ndarray:
        """For each word, what a token adds to a new document."""
        if self.contributions is not None:
            return self.contributions.astype(float)
        centres = self.tables["centres"].vectors
        return composition.pulls(centres, self.counts, self.settings["subsample"])

    @property
    def keyword_vectors(self) -> np.ndarray:
        """What words name a cluster by. Rare ones point most surely at it, but say little."""
        if self.contributions is not None:
            return self.token_vectors * self.counts[:, None] ** 0.5
        return self.tables["centres"].vectors[: max(len(self.counts) // 10, 200)]

    def composed(self, corpus: Corpus) -> np.ndarray:
        return sphere.normalize(corpus.sums(self.token_vectors))

    def vectors_of(self, corpus: Corpus) -> Vectors:
        known = corpus.known_lengths() > 0
        return Vectors(corpus.keys, self.composed(corpus) * known[:, None], "sphere", known=known)

    def embed(self, texts: Any, **reading: Any) -> Vectors:
        return self.vectors_of(self.read(texts, **reading))

    @functools.cached_property
    def namer(self) -> naming.Namer:
        return naming.Namer(self.vocabulary, self.keyword_vectors, self.pair_neighbours)

    def telling_in(self, corpus: Corpus, documents: np.ndarray) -> np.ndarray:
        keywords = self.token_vectors * self.counts[:, None] ** 0.25
        return naming.telling_words(corpus, documents, keywords, self.namer.worth)

    def words_of(self, rows: Iterable[int]) -> list[list[str]]:
        """The documents' telling words, or if those were not kept, the words nearest to each."""
        if self.telling is not None:
            return [self.namer.spell(self.telling[row]) for row in rows]
        table = self.tables["documents"]
        return [self.namer.name(table.vectors[row]) if table.known[row] else [] for row in rows]

    def topics(self, k: int | None, seed: int = 0, seeds: Any = None) -> clusters.Clusters:
        return clusters.find(self.tables["documents"], self.namer, self.embed, k, seed, seeds)

    def labels(self, path: PathLike | None, **reading: Any) -> label_files.Labels:
        keys = self.tables["documents"].keys
        return (
            label_files.from_file(path, keys, **reading) if path else label_files.from_folders(keys)
        )

    def without_training_text(self) -> "JoseData":
        """A word stands in for the documents, as the signatures need one to search among."""
        one = Vectors(self.vectors.keys[:1], self.vectors.vectors[:1], "sphere")
        return dataclasses.replace(self, tables=self.tables | {"documents": one}, telling=None)
