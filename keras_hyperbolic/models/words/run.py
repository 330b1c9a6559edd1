"""Trained Poincaré word vectors."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from keras_hyperbolic import evaluation, serving, vectors
from keras_hyperbolic.data.vocabulary import Vocabulary
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.io.word_pairs import read_word_pairs
from keras_hyperbolic.runs.text import TextRun, by_name
from keras_hyperbolic.vectors.table import Vectors


class WordRun(TextRun):
    """The table `words`, whose neighbours are by cosine unless asked otherwise."""

    kind = "words"
    pictures = ("radius", "disk", "curves")

    @classmethod
    def _of(
        cls,
        model: Any,
        vocabulary: Vocabulary,
        settings: Mapping[str, Any],
        history: Mapping[str, list[float]],
    ) -> "WordRun":
        points = model.points(len(vocabulary))
        words = Vectors(vocabulary.words, points, settings["geometry"], metric="cosine")
        return cls(settings, {"words": words}, history, model, {"counts": vocabulary.counts})

    def embed(self, texts: Any, **reading: Any) -> Vectors:
        """The vector of each text that is one known word."""
        corpus = self._read(texts, **reading)
        single = np.diff(corpus.offsets) == 1
        ids = np.full(len(corpus), self.vocabulary.unknown)
        ids[single] = corpus.ids(corpus.offsets[:-1][single])
        known = ids < self.vocabulary.unknown
        points = self.vectors.vectors.take(ids, axis=0, mode="clip") * known[:, None]
        return Vectors(corpus.keys, points, self.vectors.geometry, metric="cosine", known=known)

    @property
    def _counts(self) -> dict[str, int]:
        return dict(zip(self.vocabulary.words, self.vocabulary.counts.tolist(), strict=True))

    def _evaluate_hyperlex(
        self, pairs: PathLike, *more: PathLike, **reading: Any
    ) -> dict[str, Any]:
        """Give files of pairs rated for entailment, such as HyperLex."""
        results = {}
        for name, path in by_name(pairs, *more).items():
            rated = read_word_pairs(path, **reading)
            scores = {
                s: evaluation.entailment(self.vectors, rated, s) for s in ("paper", "radius-cosine")
            }
            results[name] = scores | {
                "frequency-ratio": evaluation.frequency_ratio(self._counts, rated)
            }
        return results

    def _evaluate_radius_frequency(self) -> dict[str, Any]:
        """It takes no files."""
        return evaluation.radius_frequency(self.vectors, self._counts)

    def _plot_radius(self) -> Any:
        return vectors.plots.radius(
            self.vectors, self.vocabulary.counts, "count in the corpus", log=True
        )

    def _plot_disk(self) -> Any:
        return vectors.plots.disk(self.vectors, self.vocabulary.counts)

    def _signatures(self) -> Any:
        return serving.Table(self.vectors, self.settings["tokenizer"])
