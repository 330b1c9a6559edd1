"""A trained JoSE model."""

import functools
import logging
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from keras_hyperbolic import _atomic, evaluation, vectors
from keras_hyperbolic._typing import History
from keras_hyperbolic.data.corpus import Corpus
from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.io import labels as label_files
from keras_hyperbolic.io.csv_writer import write_csv
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.models.jose.composition import word_contributions
from keras_hyperbolic.models.jose.tasks import TASKS
from keras_hyperbolic.plots.explorer import scenes
from keras_hyperbolic.runs.text import TextRun
from keras_hyperbolic.vectors.table import Vectors

if TYPE_CHECKING:
    import keras
    import tensorflow as tf
    from matplotlib.figure import Figure

    from keras_hyperbolic.models.jose.model import JoseModel

log = logging.getLogger(__name__)


class Clusters(NamedTuple):
    labels: np.ndarray
    """Each document's cluster, from 0 for the largest; -1 for a document with no vector."""
    words: list[list[str]]
    """The words nearest each cluster's centre."""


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
        lengths = corpus.known_lengths()
        points = rows(model.documents)
        points[lengths == 0] = 0
        # A lone word has no context, so training never moved its document.
        if (lone := lengths == 1).any():
            ids = corpus.sums(np.arange(len(words)))[lone]
            points[lone] = sphere.normalize(run._contributions[ids])
        run.tables["documents"] = Vectors(corpus.keys, points, "sphere", known=lengths > 0)
        return run

    def embed(self, texts: Any, **reading: Any) -> Vectors:
        """Vectors for new documents, from the frozen words. One with no known word is unknown."""
        corpus = self._corpus(texts, **reading)
        known = corpus.known_lengths() > 0
        points = sphere.normalize(corpus.sums(self._contributions)) * known[:, None]
        return Vectors(corpus.keys, points, "sphere", known=known)

    def _table_for(self, key: str) -> Vectors:
        if key not in self.tables["documents"]:
            return self.vectors
        if key not in self.vectors:
            return self.tables["documents"]
        log.info("%r is taken as a word. For the document of that id, add --table documents", key)
        return self.vectors

    def cluster(self, k: int, output: PathLike | None = None, seed: int = 0) -> Clusters:
        """Spherical k-means over the documents. `output` gets a CSV of `document,cluster,words`."""
        if output is not None:
            _atomic.check_file(output)
        table = self.tables["documents"]
        found, centres = evaluation.spherical_kmeans(table.vectors[table.known], k, seed)
        order = np.argsort(-np.bincount(found, minlength=k), kind="stable")
        labels = np.full(len(table), -1)
        labels[table.known] = np.argsort(order)[found]
        clusters = Clusters(labels, self._words_near(centres[order]))
        if output is not None:
            names = [" ".join(words) for words in clusters.words]
            rows = (
                [key, label, names[label]] if label >= 0 else [key, "", ""]
                for key, label in zip(table.keys, labels.tolist(), strict=True)
            )
            write_csv(output, ["document", "cluster", "words"], rows)
        return clusters

    def _words_near(self, centres: np.ndarray) -> list[list[str]]:
        """Rare words lie nearest, but say little: only the commonest tenth may name a cluster."""
        words = self.tables["centres"]  # Documents are trained against these.
        common = max(len(words) // 10, 200)
        table = Vectors(words.keys[:common], words.vectors[:common], "sphere")
        return [[word for word, _ in near] for near in table.most_similar(centres, 8)]

    @functools.cached_property
    def _contributions(self) -> np.ndarray:
        counts, subsample = self.vocabulary.counts, self.settings["subsample"]
        return word_contributions(self.tables["centres"].vectors, counts, subsample)

    def _labels(self, path: PathLike | None, **reading: Any) -> label_files.Labels:
        keys = self.tables["documents"].keys
        return (
            label_files.from_file(path, keys, **reading) if path else label_files.from_folders(keys)
        )

    def _plot_map(self, labels: PathLike | None = None) -> "Figure":
        table = self.tables["documents"]
        try:
            known = self._labels(labels)
            rows, names = known.rows, np.array(known.labels)
        except ValueError:
            if labels is not None:
                raise
            clusters = self._some_clusters(12)
            rows = np.arange(len(table))
            names = np.array([" ".join(words[:3]) for words in clusters.words])[clusters.labels]
        shown = table.known[rows]
        return vectors.plots.document_map(table.vectors[rows[shown]], names[shown])

    def _scene(self, labels: PathLike | None = None) -> scenes.Scene:
        table = self.tables["documents"]
        if labels is None:
            return scenes.of_documents(table, *self._some_clusters(20))
        known, groups = self._labels(labels), np.full(len(table), -1)
        names, groups[known.rows] = np.unique(known.labels, return_inverse=True)
        return scenes.of_documents(table, groups, [[name] for name in names.tolist()])

    def _some_clusters(self, most: int) -> Clusters:
        count = self.tables["documents"].known.sum()
        return self.cluster(min(most, max(1, int(np.sqrt(count / 2)))))

    def _signatures(self) -> "tf.Module":
        from keras_hyperbolic.models.jose.serving import signatures

        return signatures(self)
