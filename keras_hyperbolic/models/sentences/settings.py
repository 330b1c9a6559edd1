"""The settings of `train_sentences`."""

import dataclasses
from typing import ClassVar

from keras_hyperbolic._checks import MAX_INT64
from keras_hyperbolic.data import sentence_splitter, tokenizer
from keras_hyperbolic.training.settings import MAX_STEPS, choice, count, number, space, switch
from keras_hyperbolic.training.text import TextOptions, TextSettings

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

    tokenizer: str = choice("punctuation", "whitespace is for prepared text", *tokenizer.MODES)
    min_count: int = count(1, "rarer words are unknown")
    max_size: int | None = count(20_000, "the most words that are known", maximum=MAX_INT64)
    layout: str = choice("auto", "running prose, or a sentence a line", *sentence_splitter.LAYOUTS)
    dim: int = count(100, "the dimension", minimum=2)
    word_dim: int = count(100, "the width of the word tables")
    epochs: int = count(1, "passes over the sentences", minimum=0)
    geometry: str = space()
    holdout: float = number(0.05, "the share of documents kept for perplexity", 1, "[)")
    span_share: float = number(0.25, "the share of triples that are any spans of words", 1, "[)")
    negatives: int = count(256, "the words sampled for the softmax")
    full_softmax: bool = switch(False, "train on all words, which is far slower")
    learning_rate: float | None = number(None, "by default, one that suits the geometry")
    half_life: int | None = count(None, "steps in which the rate halves; by default it ends at 0")
    start: str = choice("frequency", "where the words start", "frequency", "paper")
    word_bias: bool = switch(True, "give each word's logit a bias")
    pooling: bool = switch(True, "add the mean of the words' rows to the GRU's states")
    whitening: bool = switch(True, "after training, spread the sentences' directions evenly")
    batch_size: int = count(64, "triples a step")
    min_steps: int = count(50, "the fewest steps in an epoch", maximum=MAX_STEPS)

    def _step_floats(self) -> tuple[int, tuple[str, ...]]:
        # A triple has some 30 words, and the encoder's kernels are square.
        floats = (30 * self.batch_size + self.dim // 4) * (self.dim + self.word_dim)
        return floats, ("batch_size", "dim", "word_dim")


class SentenceOptions(TextOptions, total=False):
    layout: str
    dim: int
    word_dim: int
    epochs: int
    geometry: str
    holdout: float
    span_share: float
    negatives: int
    full_softmax: bool
    learning_rate: float | None
    half_life: int | None
    start: str
    word_bias: bool
    pooling: bool
    whitening: bool
    batch_size: int
    min_steps: int
