"""The settings of `train_sentences`."""

import dataclasses
from typing import ClassVar

from keras_hyperbolic._utils.checks import MAX_INT64
from keras_hyperbolic._utils.typing import Config
from keras_hyperbolic.text import sentence_splitter
from keras_hyperbolic.training.settings import (
    MAX_STEPS,
    choice,
    count,
    number,
    space,
    switch,
    text,
    tokens,
)
from keras_hyperbolic.training.text import TOKENIZER, TextSettings

_PAPER = {
    "dim": 1000,
    "word_dim": 620,
    "start": "paper",
    "pooling": False,
    "whitening": False,
    "learning_rate": 0.0008,
    "half_life": 100_000,
    "span_share": 0.5,
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class SentenceSettings(TextSettings):
    """`build_sentence_model`, `sentence_dataset` and `Sentences.read` say more of each."""

    presets: ClassVar = {"paper": _PAPER}
    _legacy_defaults: ClassVar = {"word_bias": False, "pooling": False, "whitening": False}

    tokenizer: str = tokens("punctuation", TOKENIZER)
    min_count: int = count(1, "the fewest occurrences for which a word gets a vector")
    max_size: int | None = count(20_000, "the largest size of the vocabulary", maximum=MAX_INT64)
    layout: str = choice(
        "auto",
        "whether the input is running prose, or has a sentence on each line",
        *sentence_splitter.LAYOUTS,
    )
    encoder: str | None = text(
        None,
        "a pretrained model to build on, frozen, in place of the GRU: hf://OWNER/NAME, a folder or "
        "a keras-hub preset",
    )
    dim: int = count(100, "the dimension of the space", minimum=2)
    word_dim: int = count(100, "the width of the word tables")
    epochs: int = count(1, "the number of passes over the sentences", minimum=0)
    geometry: str | Config = space()
    holdout: float = number(0.05, "the share of documents kept for perplexity", 1, "[)")
    span_share: float = number(0.25, "the share of triples that are any spans of words", 1, "[)")
    negatives: int = count(256, "the number of words that are sampled for the softmax")
    full_softmax: bool = switch(
        False, "whether to train with the full softmax, which is far slower"
    )
    learning_rate: float | None = number(
        None, "the initial learning rate; by default it suits the geometry"
    )
    half_life: int | None = count(
        None, "the steps in which the learning rate halves; by default it falls to zero"
    )
    start: str = choice("frequency", "how the word vectors are initialized", "frequency", "paper")
    word_bias: bool = switch(True, "whether to give each word's logit a bias")
    pooling: bool = switch(True, "whether to add the mean of the word vectors to the GRU's states")
    whitening: bool = switch(True, "whether to whiten the sentences' directions after training")
    batch_size: int = count(64, "the number of triples of sentences in a step")
    min_steps: int = count(
        50, "the fewest steps in an epoch; a small input is repeated", maximum=MAX_STEPS
    )

    def _step_floats(self) -> tuple[int, tuple[str, ...]]:
        # A triple has some 30 words, and the encoder's kernels are square.
        floats = (30 * self.batch_size + self.dim // 4) * (self.dim + self.word_dim)
        return floats, ("batch_size", "dim", "word_dim")
