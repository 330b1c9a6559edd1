"""A trained sentence encoder."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from keras_hyperbolic import plots
from keras_hyperbolic.data import trees
from keras_hyperbolic.models.sentences.data import SentenceData
from keras_hyperbolic.models.sentences.tasks import TASKS
from keras_hyperbolic.plots.explorer import scenes
from keras_hyperbolic.runs.text import TextRun
from keras_hyperbolic.vectors.table import Vectors

if TYPE_CHECKING:
    import tensorflow as tf
    from matplotlib.figure import Figure


def _radius_by_length(data: SentenceData) -> "Figure":
    lengths = np.array([key.count(" ") + 1 for key in data.vectors.keys])
    return plots.figures.radius(data.vectors, lengths, "tokens in the sentence")


class SentenceRun(TextRun[SentenceData]):
    """What `train_sentences` returns: an encoder from sentences to points.

    Its tables are `sentences`, an even sample of up to 20,000 training sentences that are keyed
    by their text, and `words`. A notebook shows only the tables' sizes, so that sharing the
    notebook does not share that text. A run that was trained with `encoder=` holds that encoder.
    """

    kind = "sentences"
    _data_type, _tasks = SentenceData, TASKS
    _pictures: ClassVar = {"radius": _radius_by_length}
    _scene = staticmethod(lambda data: scenes.of_table(data.vectors, "sentences"))

    def embed(self, texts: Any, **reading: Any) -> Vectors:
        """Encodes each text that has a known word, as one sentence. See `Run.embed`."""
        return self._data.embed(texts, **reading)

    def table_of(self, sentences: Sequence[str]) -> Vectors:
        """Encodes your own sentences, to search among them with `most_similar` or `chain`.

        Args:
            sentences: A list of strings.

        Returns:
            A `Vectors` whose keys are the sentences.
        """
        return self._data.table_of(sentences)

    def parse(self, tree: str) -> str:
        """Shows the radius of each phrase of a parse tree, as Figure 3 of the paper does.

        Args:
            tree: A tree in the Penn Treebank's bracketed form.

        Returns:
            An indented line for each phrase, with its radius, its label and its words.
        """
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

    def _repr_html_(self) -> None:
        return None

    def _signatures(self) -> "tf.Module":
        from keras_hyperbolic.models.sentences.serving import Sentences

        return Sentences(self._data)
