"""From documents to a JoSE run."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from keras_hyperbolic import data, models, runs, vectors
from keras_hyperbolic.io import files, labels
from keras_hyperbolic.training.recipe import Recipe
from keras_hyperbolic.training.settings import choice, count, number, text
from keras_hyperbolic.training.text import TextSettings, fingerprint, read_corpus


@dataclasses.dataclass(frozen=True, kw_only=True)
class JoseSettings(TextSettings):
    """`build_jose_model` and `jose_dataset` say more. The paper's settings are the defaults."""

    presets: ClassVar = {
        "paper": {},
        # For word vectors, at the documents' cost.
        "words": {
            "start": "spectral",
            "epochs": 5,
            "window": 3,
            "margin": 0.25,
            "learning_rate": 0.02,
        },
    }

    dim: int = count(100, "the dimension", minimum=2)
    epochs: int = count(20, "passes over the corpus", minimum=0)
    window: int = count(10, "the longest reach of a context")
    negatives: int = count(2, "negatives a pair")
    margin: float = number(0.15, "the loss's margin", ends="[)")
    learning_rate: float = number(0.04, "the rate at the start")
    max_gradient: float | None = number(10.0, "caps a row's step at this times the rate")
    subsample: float = number(1e-3, "word2vec's threshold for frequent words; 0 keeps all", 1, "[]")
    start: str = choice("random", "where the words start", "random", "spectral")
    initial_vectors: str | None = text(None, "a word2vec file to start from")
    block: int = count(32, "tokens a block")
    block_negatives: int = count(16, "negatives a block")
    batch_size: int | None = count(None, "blocks a step; by default it grows with the corpus")
    min_steps: int = count(20, "the fewest steps in an epoch")


class JoseRecipe(Recipe):
    """spherical vectors for words and documents"""

    kind = "jose"
    settings_type = JoseSettings
    objective = ("val_nmi", "max")
    search_space: ClassVar = {
        "learning_rate": (0.01, 0.1),
        "margin": (0.05, 0.4),
        "subsample": (1e-5, 1e-2),
        "window": [3, 5, 10, 15],
    }

    def __init__(self, source: Any, settings: JoseSettings) -> None:
        self.start = settings.initial_vectors and vectors.load_word2vec(settings.initial_vectors)
        self.corpus, self.settings = read_corpus(source, settings)

    def build(self) -> Any:
        arguments = self.settings.arguments_for(models.build_jose_model)
        return models.build_jose_model(self.corpus, **arguments | {"initial_vectors": self.start})

    def dataset(self) -> Any:
        return data.jose_dataset(self.corpus, **self.settings.arguments_for(data.jose_dataset))

    def fingerprint(self) -> dict[str, Any]:
        return fingerprint(self.corpus)

    def collect(self, model: Any, history: Mapping[str, list[float]]) -> Any:
        return runs.JoseRun._of(model, self.corpus, dataclasses.asdict(self.settings), history)

    def scorer(self, validation: Any) -> Callable[[Any], float]:
        from keras_hyperbolic.evaluation.documents import nmi

        keys = self.corpus.keys
        known = labels.from_file(validation, keys) if validation else labels.from_folders(keys)
        if known.test is not None:  # What is marked for testing is left for the final test.
            kept = [label for label, test in zip(known.labels, known.test, strict=True) if not test]
            known = labels.Labels(known.rows[~known.test], kept, None)

        def score(model: Any) -> float:
            return nmi(model.documents.embeddings.numpy()[known.rows], known.labels)

        return score


def train_jose(source: Any, output: files.PathLike | None = None, **options: Any) -> Any:
    """Embeds words and documents on the sphere, and returns a `JoseRun`.

    Args:
        source: A path, a list of `Path`s, a list of texts, a mapping of ids to texts or a `Corpus`.
        output: A folder for the run and its checkpoints.
        **options: Any of `JoseSettings`, and the options that `train_hierarchy` lists.
    """
    return JoseRecipe.train(source, output, **options)
