"""A trained JoSE model."""

import logging
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar, overload

from keras_hyperbolic import _checks
from keras_hyperbolic._typing import Ranked
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.models.jose import pictures
from keras_hyperbolic.models.jose.data import JoseData
from keras_hyperbolic.models.jose.tasks import TASKS
from keras_hyperbolic.runs.text import TextRun
from keras_hyperbolic.topics import clusters as topics
from keras_hyperbolic.topics.clusters import Clusters
from keras_hyperbolic.vectors.table import Vectors

if TYPE_CHECKING:
    import tensorflow as tf


log = logging.getLogger(__name__)


class JoseRun(TextRun[JoseData]):
    """What `train_jose` returns: unit vectors for words and documents.

    Its tables are `words`, `documents`, and the two that training keeps for each word, `centres`
    and `contexts`, which `words` combines.
    """

    kind = "jose"
    _data_type, _tasks = JoseData, TASKS
    _pictures: ClassVar = {"map": pictures.document_map}
    _scene = staticmethod(pictures.scene)

    def embed(self, texts: Any, **reading: Any) -> Vectors:
        """Composes a vector for each new document that has a known word. See `Run.embed`."""
        corpus = self._data.read(texts, **reading)
        known = corpus.known_lengths() > 0
        points = self._data.composed(corpus) * known[:, None]
        return Vectors(corpus.keys, points, "sphere", known=known)

    @overload
    def search(self, text: str, k: int = 10) -> Ranked: ...  # type: ignore[overload-overlap]
    @overload
    def search(self, text: Iterable[str], k: int = 10) -> list[Ranked]: ...
    def search(self, text: str | Iterable[str], k: int = 10) -> Ranked | list[Ranked]:
        """Finds the documents that are nearest to a new text.

        Args:
            text: A string, or a list of them.
            k: The number of results for each text.

        Returns:
            A list of `(id, cosine)` pairs, best first, or one such list for each text. A string
            with no known word raises a `ValueError`, but in a list it gets an empty answer.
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
            self._data.check_output(output, topics.KIND)
        table = self.tables["documents"]
        clusters = topics.find(table, self.vocabulary.words, self._data.keyword_vectors, k, seed)
        if output is not None:
            topics.write(output, table.keys, clusters)
        return clusters

    def _signatures(self) -> "tf.Module":
        from keras_hyperbolic.models.jose.serving import Documents

        return Documents(self._data)
