"""The settings of `train_jose`."""

import dataclasses
from typing import ClassVar

from keras_hyperbolic.data.stop_words import StopWords
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.training.settings import MAX_STEPS, choice, count, number, text
from keras_hyperbolic.training.text import TextOptions, TextSettings


@dataclasses.dataclass(frozen=True, kw_only=True)
class JoseSettings(TextSettings):
    """`build_jose_model` and `jose_dataset` say more. Training is the paper's by default."""

    presets: ClassVar = {
        "paper": {"documents": "trained"},
        # For word vectors, at the documents' cost.
        "words": {
            "start": "spectral",
            "epochs": 5,
            "window": 3,
            "margin": 0.25,
            "learning_rate": 0.02,
        },
    }
    _legacy_defaults: ClassVar = {"documents": "trained", "stop_words": None}

    dim: int = count(100, "the dimension", minimum=2)
    epochs: int = count(20, "passes over the corpus", minimum=0)
    stop_words: str | None = text(None, "english, or a file of words to leave out")
    documents: str = choice(
        "composed",
        "a document's vector: mostly from its words, or as trained",
        "composed",
        "trained",
    )
    window: int = count(10, "the longest reach of a context", maximum=10_000)
    negatives: int = count(2, "negatives a pair", maximum=1000)
    margin: float = number(0.15, "the loss's margin", ends="[)")
    learning_rate: float = number(0.04, "the rate at the start")
    max_gradient: float | None = number(10.0, "caps a row's step at this times the rate")
    subsample: float = number(1e-3, "word2vec's threshold for frequent words; 0 keeps all", 1, "[]")
    start: str = choice("random", "where the words start", "random", "spectral")
    initial_vectors: str | None = text(None, "a word2vec file to start from")
    block: int = count(32, "tokens a block")
    block_negatives: int = count(16, "negatives a block")
    batch_size: int | None = count(None, "blocks a step; by default it grows with the corpus")
    min_steps: int = count(20, "the fewest steps in an epoch", maximum=MAX_STEPS)

    def _step_floats(self) -> tuple[int, tuple[str, ...]]:
        rows = 2 * self.block + self.block_negatives
        block = rows * self.dim + self.block * (self.block * self.negatives + self.block_negatives)
        names = ("batch_size", "block", "block_negatives", "negatives", "dim")
        return (self.batch_size or 8) * block, names


class JoseOptions(TextOptions, total=False):
    dim: int
    epochs: int
    stop_words: StopWords
    documents: str
    window: int
    negatives: int
    margin: float
    learning_rate: float
    max_gradient: float | None
    subsample: float
    start: str
    initial_vectors: PathLike | None
    block: int
    block_negatives: int
    batch_size: int | None
    min_steps: int
