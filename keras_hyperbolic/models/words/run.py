"""Trained Poincaré word vectors."""

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from keras_hyperbolic import plots
from keras_hyperbolic.models.words.tasks import TASKS
from keras_hyperbolic.plots.explorer import scenes
from keras_hyperbolic.runs.data import TextData
from keras_hyperbolic.runs.text import TextRun
from keras_hyperbolic.vectors.table import Vectors

if TYPE_CHECKING:
    import tensorflow as tf


class WordRun(TextRun[TextData]):
    """What `train_words` returns: Poincaré word vectors.

    Its one table is `words`, in which neighbours are ranked by cosine unless you ask for distance.
    A word's radius tells how specific it is.
    """

    kind = "words"
    _data_type, _tasks = TextData, TASKS
    _pictures: ClassVar = {
        "radius": lambda d: plots.figures.radius(
            d.vectors, d.counts, "count in the corpus", log=True
        ),
        "disk": lambda d: plots.figures.disk(d.vectors, d.counts),
    }
    _scene = staticmethod(lambda d: scenes.of_words(d.vectors, d.counts))

    def embed(self, texts: Any, **reading: Any) -> Vectors:
        """Looks up the vector of each text that consists of one known word. See `Run.embed`."""
        corpus = self._data.read(texts, **reading)
        single = np.diff(corpus.offsets) == 1
        ids = np.full(len(corpus), self.vocabulary.unknown)
        ids[single] = corpus.ids(corpus.offsets[:-1][single])
        known = ids < self.vocabulary.unknown
        points = self.vectors.vectors.take(ids, axis=0, mode="clip") * known[:, None]
        return Vectors(corpus.keys, points, self.vectors.manifold, metric="cosine", known=known)

    def _signatures(self) -> "tf.Module":
        from keras_hyperbolic.serving.table import Table
        from keras_hyperbolic.text.lookup import Tokenizer

        return Table(self.vectors, Tokenizer(self.settings["tokenizer"]))
