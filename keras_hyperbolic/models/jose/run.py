"""A trained JoSE model."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, overload

from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Ranked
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
        return self._data.embed(texts, **reading)

    def telling_words(self, key: str) -> list[str]:
        """Returns the words that tell most of what a document is about.

        Args:
            key: The document's id.

        Returns:
            A list of up to eight of the document's words, the most telling first.
        """
        return self._data.words_of([self.tables["documents"].key_index[key]])[0]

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
        k, queries = checks.integer("k", k), self.embed(text)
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
        self,
        k: int | None = None,
        output: PathLike | None = None,
        seed: int = 0,
        *,
        seeds: Any = None,
        assign: Any = None,
        tree: PathLike | None = None,
        **reading: Any,
    ) -> Clusters:
        """Sorts the documents into topics by spherical k-means, and names each by its words.

        Args:
            k: The number of topics, including those of the seeds. By default it is the number of
                seeds, or without seeds the number up to 60 that separates the documents best.
                There are fewer only if there are too few distinct documents.
            output: A CSV file to write, with the columns `document`, `cluster`, `words` and
                `document_words`.
            seed: The random seed of the initial centres.
            seeds: Topics that you name. This is a mapping from each topic to a few words, a list
                of names, a `Hierarchy` whose leaves are the topics, or a file that holds a table
                of `topic` and `words` or a taxonomy. Every document goes to a seed, unless `k`
                asks for further topics, which those far from every seed then form.
            assign: New texts, or a `Path` to them, whose rows `output` gets in place of the
                training documents'.
            tree: A CSV file to write the tree of topics to. `train_hierarchy` reads it.
            **reading: The `format`, `columns`, `encoding` and `sheet` of the file `assign`.

        Returns:
            The `Clusters`, with each document's `labels`, each topic's `words` and `names`, the
            `hierarchy` of topics, and a method to `assign` new texts.

        Example:

            topics = run.cluster(seeds={"billing": "invoice refund", "access": "login password"})
            print(topics.names[topics.assign("I was charged twice")[0]])
        """
        data = self._data
        if assign is not None and output is None:
            raise checks.invalid("output", "a file for the rows of `assign`", output)
        if reading and assign is None:
            raise ValueError(f"Only a file to assign is read with {', '.join(reading)}.")
        if (
            output is not None
            and tree is not None
            and Path(output).resolve() == Path(tree).resolve()
        ):
            raise checks.invalid("tree", "another file than `output`", tree)
        for path, kind in ((output, topics.KIND), (tree, topics.TREE_KIND)):
            if path is not None:
                data.check_output(path, kind, seeds, assign)
        corpus = None if assign is None else data.read(assign, **reading)
        clusters = data.topics(k, seed, seeds)
        if output is not None and corpus is not None:
            new = data.vectors_of(corpus)
            telling = map(data.namer.spell, data.telling_in(corpus, new.vectors))
            topics.write(output, new, list(telling), clusters)
        elif output is not None:
            table = self.tables["documents"]
            topics.write(output, table, data.words_of(range(len(table))), clusters)
        if tree is not None:
            topics.write_tree(tree, clusters)
        return clusters

    def _signatures(self) -> "tf.Module":
        from keras_hyperbolic.models.jose.serving import Documents

        return Documents(self._data)
