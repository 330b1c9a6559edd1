"""From documents to a JoSE run."""

import dataclasses
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from keras_hyperbolic import data, vectors
from keras_hyperbolic._utils.typing import Config
from keras_hyperbolic.data import labels
from keras_hyperbolic.data.workers import ALONE, Workers
from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.models.jose import composition
from keras_hyperbolic.models.jose.data import JoseData
from keras_hyperbolic.models.jose.joining import joined
from keras_hyperbolic.models.jose.run import JoseRun
from keras_hyperbolic.models.jose.sampler import JoseSampler
from keras_hyperbolic.models.jose.settings import JoseSettings
from keras_hyperbolic.runs.data import StoredModel
from keras_hyperbolic.text.stop_words import resolve
from keras_hyperbolic.training.documenting import documented
from keras_hyperbolic.training.recipe import Recipe, SearchSpace
from keras_hyperbolic.training.text import Texts, fingerprint, read_corpus
from keras_hyperbolic.training.train import train
from keras_hyperbolic.vectors.table import Vectors

if TYPE_CHECKING:
    from keras_hyperbolic.models.jose.model import JoseModel


class JoseRecipe(Recipe[JoseSettings, JoseRun]):
    """spherical vectors for words and documents"""

    run_type = JoseRun
    settings_type = JoseSettings
    objective = ("val_nmi", "max")
    merge_steps = 2048  # Even 128 steps change most rows, so a merge pays only if it is rare.

    def __init__(
        self, source: Texts | data.Corpus, settings: JoseSettings, workers: Workers = ALONE
    ) -> None:
        self.workers = workers
        path = settings.initial_vectors
        self.initial_vectors = vectors.load_word2vec(path) if path else None
        stop_words = resolve(settings.stop_words)
        corpus, self.settings = read_corpus(source, settings, workers)
        self.corpus = corpus._without(stop_words) if stop_words else corpus

    @classmethod
    def for_worker(cls, source: Any, settings: JoseSettings, workers: Workers) -> Self:
        return cls(source, settings, ALONE if isinstance(source, data.Corpus) else workers)

    def own_weights(self, model: "JoseModel") -> list[Any]:
        return [model.documents.embeddings]

    def build(self) -> "JoseModel":
        from keras_hyperbolic.models.jose.model import build_jose_model

        return self.settings.call(
            build_jose_model, self.corpus, initial_vectors=self.initial_vectors
        )

    def sampler(self) -> JoseSampler:
        return JoseSampler(self.corpus, self.settings, self.workers)

    def fingerprint(self) -> Config:
        return fingerprint(self.corpus)

    def collect(self, model: "JoseModel") -> JoseData:
        own = self._of_own_documents(model)
        return own if self.workers is ALONE else joined(own, self.workers)

    def _of_own_documents(self, model: "JoseModel") -> JoseData:
        corpus, words, s = self.corpus, self.corpus.vocabulary, self.settings
        centres, contexts, points = (
            sphere.normalize(np.asarray(layer.embeddings.numpy()[:size], float))
            for layer, size in [
                (model.centres, len(words)),
                (model.contexts, len(words)),
                (model.documents, len(corpus)),
            ]
        )
        rows = {"words": model.word_vectors(), "centres": centres, "contexts": contexts}
        lengths, contributions = corpus.known_lengths(), None
        known = lengths > 0
        if s.documents == "composed":
            own = composition.pulls(centres + contexts, words.counts, s.subsample)
            contributions = composition.topical(own, corpus, known, self.workers).astype(np.float32)
        result = JoseData(
            settings=s.as_config(),
            tables={name: Vectors(words.words, x, "sphere") for name, x in rows.items()},
            model=StoredModel(model),
            counts=words.counts,
            contributions=contributions,
        )
        if s.documents == "composed":
            points = composition.blended(result.composed(corpus), points, lengths, self.workers)
        elif (lone := lengths == 1).any():  # It has no context, so training never moved it.
            points[lone] = result.composed(corpus)[lone]
        points *= known[:, None]
        result.tables["documents"] = Vectors(corpus.keys, points, "sphere", known=known)
        telling, neighbours = result.telling_in(corpus, points), result.namer.neighbours_in(corpus)
        return dataclasses.replace(result, telling=telling, pair_neighbours=neighbours)

    def search_space(self) -> SearchSpace:
        return {
            "learning_rate": (0.01, 0.1),
            "margin": (0.05, 0.4),
            "subsample": (1e-5, 1e-2),
            "window": [3, 5, 10, 15],
        }

    def scorer(self, validation: PathLike | None) -> Callable[["JoseModel"], float]:
        from keras_hyperbolic.evaluation.documents import nmi

        keys = self.corpus.keys
        known = labels.from_file(validation, keys) if validation else labels.from_folders(keys)
        if known.test is not None:  # What is marked for testing is left for the final test.
            kept = [label for label, test in zip(known.labels, known.test, strict=True) if not test]
            known = labels.Labels(known.rows[~known.test], kept, None)

        def score(model: "JoseModel") -> float:
            documents = self.collect(model).tables["documents"]
            return nmi(documents.vectors[known.rows], known.labels)

        return score


@documented(JoseRecipe)
def train_jose(
    source: Texts | data.Corpus, output: PathLike | None = None, **settings: Any
) -> JoseRun:
    """Trains JoSE (Meng et al. 2019): unit vectors for words and for documents.

    Args:
        source: The documents: a path, a list of `Path`s, a list of texts, a dict from ids to
            texts, or a `kh.data.Corpus`.
        output: A folder for the run and its checkpoints. Without one, nothing is saved.
        **settings: Any field of `JoseSettings`, and the options of `training.train`.

    Returns:
        A `kh.runs.JoseRun`, which can search and cluster the documents and embed new ones.
    """
    return train(JoseRecipe, source, output, **settings)
