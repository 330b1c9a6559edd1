"""Trained Poincaré word vectors."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from keras_hyperbolic._typing import History
from keras_hyperbolic.data.vocabulary import Vocabulary
from keras_hyperbolic.models.words.tasks import TASKS
from keras_hyperbolic.plots import figures
from keras_hyperbolic.plots.explorer import scenes
from keras_hyperbolic.runs.text import TextRun
from keras_hyperbolic.vectors.table import Vectors

if TYPE_CHECKING:
    import tensorflow as tf
    from matplotlib.figure import Figure

    from keras_hyperbolic.models.ranking import RankingModel


class WordRun(TextRun):
    """The table `words`, whose neighbours are by cosine unless asked otherwise."""

    kind = "words"
    pictures = ("radius", "disk", "curves")
    _tasks = TASKS

    @classmethod
    def _of(
        cls,
        model: "RankingModel",
        vocabulary: Vocabulary,
        settings: Mapping[str, Any],
        history: History,
    ) -> "WordRun":
        points = model.points(len(vocabulary))
        words = Vectors(vocabulary.words, points, settings["geometry"], metric="cosine")
        return cls(settings, {"words": words}, history, model, {"counts": vocabulary.counts})

    def embed(self, texts: Any, **reading: Any) -> Vectors:
        """The vector of each text that is one known word."""
        corpus = self._corpus(texts, **reading)
        single = np.diff(corpus.offsets) == 1
        ids = np.full(len(corpus), self.vocabulary.unknown)
        ids[single] = corpus.ids(corpus.offsets[:-1][single])
        known = ids < self.vocabulary.unknown
        points = self.vectors.vectors.take(ids, axis=0, mode="clip") * known[:, None]
        return Vectors(corpus.keys, points, self.vectors.geometry, metric="cosine", known=known)

    @property
    def _counts(self) -> dict[str, int]:
        return dict(zip(self.vocabulary.words, self.vocabulary.counts.tolist(), strict=True))

    def _plot_radius(self) -> "Figure":
        return figures.radius(self.vectors, self.vocabulary.counts, "count in the corpus", log=True)

    def _plot_disk(self) -> "Figure":
        return figures.disk(self.vectors, self.vocabulary.counts)

    def _scene(self) -> scenes.Scene:
        return scenes.of_words(self.vectors, self.vocabulary.counts)

    def _signatures(self) -> "tf.Module":
        from keras_hyperbolic.models.words.serving import signatures

        return signatures(self)
