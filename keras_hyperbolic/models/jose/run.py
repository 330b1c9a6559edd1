"""A trained JoSE model."""

import contextlib
import functools
import logging
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from keras_hyperbolic import _atomic, _checks
from keras_hyperbolic._typing import History, Ranked
from keras_hyperbolic.data.corpus import Corpus
from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.io import labels as label_files
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.models.jose import composition
from keras_hyperbolic.models.jose.tasks import TASKS
from keras_hyperbolic.plots import figures
from keras_hyperbolic.plots.explorer import scenes
from keras_hyperbolic.runs.text import TextRun
from keras_hyperbolic.topics import clusters as topics
from keras_hyperbolic.topics.clusters import Clusters
from keras_hyperbolic.vectors.table import Vectors

if TYPE_CHECKING:
    import keras
    import tensorflow as tf
    from matplotlib.figure import Figure

    from keras_hyperbolic.models.jose.model import JoseModel

log = logging.getLogger(__name__)


class JoseRun(TextRun):
    """The tables `words` and `documents`, and the `centres` and `contexts` that `words` joins."""

    kind = "jose"
    pictures = ("map", "curves")
    _tasks = TASKS

    @classmethod
    def _of(
        cls,
        model: "JoseModel",
        corpus: Corpus,
        settings: Mapping[str, Any],
        history: History,
    ) -> "JoseRun":
        words = corpus.vocabulary

        def rows(layer: "keras.Layer") -> np.ndarray:
            return sphere.normalize(np.asarray(layer.embeddings.numpy(), float))

        tables = {
            "words": Vectors(words.words, model.word_vectors(), "sphere"),
            "centres": Vectors(words.words, rows(model.centres), "sphere"),
            "contexts": Vectors(words.words, rows(model.contexts), "sphere"),
        }
        run = cls(settings, tables, history, model, {"counts": words.counts})
        lengths, points = corpus.known_lengths(), rows(model.documents)
        known = lengths > 0
        if settings["documents"] == "composed":
            both = tables["centres"].vectors + tables["contexts"].vectors
            own = composition.pulls(both, words.counts, settings["subsample"])
            run._data["contributions"] = composition.topical(own, corpus, known).astype(np.float32)
            points = composition.blended(run._composed(corpus), points, lengths)
        elif (lone := lengths == 1).any():  # It has no context, so training never moved it.
            points[lone] = run._composed(corpus)[lone]
        run.tables["documents"] = Vectors(
            corpus.keys, points * known[:, None], "sphere", known=known
        )
        return run

    def embed(self, texts: Any, **reading: Any) -> Vectors:
        """Vectors for new documents, from the frozen words. One with no known word is unknown."""
        corpus = self._corpus(texts, **reading)
        known = corpus.known_lengths() > 0
        return Vectors(corpus.keys, self._composed(corpus) * known[:, None], "sphere", known=known)

    def _composed(self, corpus: Corpus) -> np.ndarray:
        return sphere.normalize(corpus.sums(self._contributions))

    @overload
    def search(self, text: str, k: int = 10) -> Ranked: ...  # type: ignore[overload-overlap]
    @overload
    def search(self, text: Iterable[str], k: int = 10) -> list[Ranked]: ...
    def search(self, text: str | Iterable[str], k: int = 10) -> Ranked | list[Ranked]:
        """`(key, cosine)` of the `k` documents nearest to a new text, or to each of several.

        A text with no known word is an error, but in a list it gets an empty answer.
        """
        k, queries = _checks.integer("k", k), self.embed(text)
        if isinstance(text, str) and not queries.known[0]:
            raise ValueError(
                f"No word of {text[:80]!r} has a vector: the run keeps those that occur "
                f"{self.settings['min_count']} times or more, and are no stop words."
            )
        found = iter(self.tables["documents"].most_similar(queries.vectors[queries.known], k))
        answers: list[Ranked] = [next(found) if known else [] for known in queries.known]
        return answers[0] if isinstance(text, str) else answers

    def _table_for(self, key: str) -> Vectors:
        if key not in self.tables["documents"]:
            return self.vectors
        if key not in self.vectors:
            return self.tables["documents"]
        log.info("%r is taken as a word. For the document of that id, add --table documents", key)
        return self.vectors

    def cluster(
        self, k: int | None = None, output: PathLike | None = None, seed: int = 0
    ) -> Clusters:
        """Spherical k-means over the documents.

        Args:
            k: How many clusters. By default, the number up to 60 that parts the documents best.
                There are fewer only if there are fewer distinct vectors.
            output: A file for a CSV of `document,cluster,words`.
            seed: Seeds the initial centres.
        """
        if output is not None:
            _atomic.check_file(output)
        table = self.tables["documents"]
        clusters = topics.find(table, self.vocabulary.words, self._keyword_vectors(), k, seed)
        if output is not None:
            topics.write(output, table.keys, clusters)
        return clusters

    def _keyword_vectors(self) -> np.ndarray:
        """What words name a cluster by. Rare ones point most surely at it, but say little."""
        if "contributions" in self._data:
            return self._contributions * self.vocabulary.counts[:, None] ** 0.5
        return self.tables["centres"].vectors[: max(len(self.vocabulary) // 10, 200)]

    @functools.cached_property
    def _contributions(self) -> np.ndarray:
        """For each word, what a token adds to its document."""
        if "contributions" in self._data:
            return self._data["contributions"].astype(float)
        counts, subsample = self.vocabulary.counts, self.settings["subsample"]
        return composition.pulls(self.tables["centres"].vectors, counts, subsample)

    def _labels(self, path: PathLike | None, **reading: Any) -> label_files.Labels:
        keys = self.tables["documents"].keys
        return (
            label_files.from_file(path, keys, **reading) if path else label_files.from_folders(keys)
        )

    def _plot_map(self, labels: PathLike | None = None, k: int | None = None) -> "Figure":
        groups = None
        if labels is None and k is None:
            with contextlib.suppress(ValueError):  # Unless the documents are in folders by class.
                groups = self._groups_by(self._labels(None))
        table, groups = self.tables["documents"], groups or self._groups(labels, k)
        names = np.array([" ".join(words[:3]) for words in groups.words])
        shown = table.known & (groups.labels >= 0)
        return figures.document_map(table.vectors[shown], names[groups.labels[shown]])

    def _scene(self, labels: PathLike | None = None, k: int | None = None) -> scenes.Scene:
        return scenes.of_documents(self.tables["documents"], *self._groups(labels, k))

    def _groups(self, labels: PathLike | None, k: int | None) -> Clusters:
        if labels is None:
            return self.cluster(k)
        if k is not None:
            raise _checks.invalid("k", "None, as `labels` gives the groups", k)
        return self._groups_by(self._labels(labels))

    def _groups_by(self, known: label_files.Labels) -> Clusters:
        groups = np.full(len(self.tables["documents"]), -1)
        names, groups[known.rows] = np.unique(known.labels, return_inverse=True)
        return Clusters(groups, [[name] for name in names.tolist()])

    def _signatures(self) -> "tf.Module":
        from keras_hyperbolic.models.jose.serving import signatures

        return signatures(self)
