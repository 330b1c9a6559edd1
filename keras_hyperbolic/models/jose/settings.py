"""The settings of `train_jose`."""

import dataclasses
from typing import ClassVar

from keras_hyperbolic._utils import checks
from keras_hyperbolic.training.settings import MAX_STEPS, choice, count, number, text
from keras_hyperbolic.training.text import TextSettings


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

    dim: int = count(100, "the dimension of the space", minimum=2)
    epochs: int = count(20, "the number of passes over the corpus", minimum=0)
    stop_words: str | None = text(None, "words to leave out: english, or a file of them")
    documents: str = choice(
        "composed",
        "whether a document's vector is composed mostly from its words, or kept as trained",
        "composed",
        "trained",
    )
    window: int = count(10, "the largest distance from a word to its context", maximum=10_000)
    negatives: int = count(2, "the number of negatives for each pair", maximum=1000)
    margin: float = number(0.15, "the margin of the loss", ends="[)")
    learning_rate: float = number(0.04, "the initial learning rate")
    max_gradient: float | None = number(
        10.0, "the longest step of a row, as a multiple of the learning rate"
    )
    subsample: float = number(1e-3, "word2vec's threshold for frequent words; 0 keeps all", 1, "[]")
    start: str = choice("random", "how the word vectors are initialized", "random", "spectral")
    initial_vectors: str | None = text(None, "a word2vec file to initialize the words from")
    block: int = count(32, "the number of tokens in a block, a multiple of 8")
    block_negatives: int = count(16, "the number of negatives that a block shares")
    batch_size: int | None = count(
        None, "the number of blocks in a step; by default it grows with the corpus"
    )
    min_steps: int = count(
        20, "the fewest steps in an epoch; a small input is repeated", maximum=MAX_STEPS
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.block % 8:
            raise checks.invalid("block", "a multiple of 8", self.block)

    def _step_floats(self) -> tuple[int, tuple[str, ...]]:
        rows = 2 * self.block + self.block_negatives
        block = rows * self.dim + self.block * (self.block * self.negatives + self.block_negatives)
        names = ("batch_size", "block", "block_negatives", "negatives", "dim")
        return (self.batch_size or 8) * block, names
