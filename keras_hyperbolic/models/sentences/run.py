"""A trained sentence encoder."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from keras_hyperbolic._typing import History
from keras_hyperbolic.data.sentences import Sentences
from keras_hyperbolic.io import trees
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.models.sentences.tasks import TASKS
from keras_hyperbolic.plots import figures
from keras_hyperbolic.plots.explorer import scenes
from keras_hyperbolic.runs.text import TextRun
from keras_hyperbolic.vectors.table import Vectors

if TYPE_CHECKING:
    import tensorflow as tf
    from matplotlib.figure import Figure

    from keras_hyperbolic.models.sentences.model import SentenceModel

SAMPLE = 20_000
"""How many of the training sentences a run keeps, to search among."""


class SentenceRun(TextRun):
    """The tables `sentences`, an even sample of those trained on, and `words`."""

    kind = "sentences"
    pictures = ("radius", "curves")
    _tasks = TASKS

    @classmethod
    def _of(
        cls,
        model: "SentenceModel",
        sentences: Sentences,
        held_out: Mapping[str, np.ndarray],
        settings: Mapping[str, Any],
        history: History,
    ) -> "SentenceRun":
        words, geometry = sentences.vocabulary, settings["geometry"]
        sample = {
            sentences.text(i): i for i in range(0, len(sentences), 1 + len(sentences) // SAMPLE)
        }
        points = model.points([sentences.ids(i) for i in sample.values()])
        tables = {
            "sentences": Vectors(list(sample), points, geometry, metric="cosine"),
            "words": Vectors(words.words, model.word_points(), geometry, metric="cosine"),
        }
        stored = {f"held_out.{name}": array for name, array in held_out.items()}
        stored |= {"counts": words.counts, "training_counts": sentences.counts()}
        return cls(settings, tables, history, model, stored)

    def embed(self, texts: Any, **reading: Any) -> Vectors:
        """A vector for each text, whatever its batch. One with no known word is unknown."""
        corpus = self._corpus(texts, **reading)
        sentences = [corpus.document(i) for i in range(len(corpus))]
        known = np.array([(ids < self.vocabulary.unknown).any() for ids in sentences], bool)
        points = self.model.points(sentences) * known[:, None]
        return Vectors(corpus.keys, points, self.vectors.geometry, metric="cosine", known=known)

    def table_of(self, sentences: Sequence[str]) -> Vectors:
        """Your own sentences keyed by themselves, for `most_similar` and `chain`."""
        return self.embed({sentence: sentence for sentence in sentences})

    def parse(self, tree: str) -> str:
        """A bracketed tree laid out with each phrase's radius, as in the paper's Figure 3."""
        nodes = trees.parse([tree], "The tree")
        radii = self.vectors.radius(self.embed([node.text for node in nodes]).vectors)
        lines = (
            f"{'  ' * n.depth}{r:.2f} {n.label}: {n.text}"
            for n, r in zip(nodes, radii, strict=True)
        )
        return "\n".join(lines)

    def _query(self, key: str, table: Vectors) -> str | np.ndarray:
        if key in table or table is self.tables["words"]:
            return super()._query(key, table)
        if not (embedded := self.embed([key])).known[0]:
            raise ValueError(f"{key!r} has no known word.")
        return embedded.vectors[0]

    def _sentences(self, paths: Sequence[PathLike], **reading: Any) -> Sentences:
        same = {name: self.settings[name] for name in ("layout", "tokenizer")}
        return Sentences.read(list(map(Path, paths)), vocabulary=self.vocabulary, **same, **reading)

    def _plot_radius(self) -> "Figure":
        lengths = np.array([key.count(" ") + 1 for key in self.vectors.keys])
        return figures.radius(self.vectors, lengths, "tokens in the sentence")

    def _scene(self) -> scenes.Scene:
        return scenes.of_table(self.vectors, "sentences")

    def _signatures(self) -> "tf.Module":
        from keras_hyperbolic.models.sentences.serving import signatures

        return signatures(self)
