"""The settings of `train_words`."""

import dataclasses
from typing import ClassVar

from keras_hyperbolic.data.stop_words import StopWords
from keras_hyperbolic.training.settings import MAX_STEPS, choice, count, number, space, switch, text
from keras_hyperbolic.training.text import TextOptions, TextSettings

_PAPER = {
    "epochs": 3,
    "window": 5,
    "start": "paper",
    "optimizer": "adam",
    "sharpness": 1.0,
    "count_power": 0.25,
    "negative_power": 0.0,
    "negatives": 50,
    "exclude_neighbors": True,
    "batch_size": 512,
    "min_steps": 1,
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class WordSettings(TextSettings):
    """`build_word_model`, `word_dataset` and `Cooccurrences` say more of each."""

    presets: ClassVar = {"paper": _PAPER}
    _legacy_defaults: ClassVar = {"exclude_neighbors": False}

    dim: int = count(100, "the dimension", minimum=2)
    epochs: int = count(1, "passes over the graph; 0 keeps the initial layout", minimum=0)
    geometry: str = space()
    window: int = count(3, "how far apart two words of a pair may be", maximum=10_000)
    stop_words: str | None = text("english", "english, none, or a file of words")
    count_power: float = number(0.5, "a pair is drawn by its count to this power", 1, "[]")
    negative_power: float = number(0.4, "a negative is drawn by its count to this power", 1, "[]")
    negatives: int = count(32, "negatives for each group of pairs")
    exclude_neighbors: bool = switch(False, "a word's neighbours are not its negatives")
    start: str = choice("spectral", "where the points start", "spectral", "random", "paper")
    optimizer: str = choice("lazy-adam", "the optimizer", "lazy-adam", "adam")
    learning_rate: float | None = number(None, "by default, one that suits the optimizer")
    sharpness: float = number(4.0, "the loss's inverse temperature")
    batch_size: int | None = count(None, "pairs a step; by default it grows with the graph")
    min_steps: int = count(100, "the fewest steps in an epoch", maximum=MAX_STEPS)

    def _step_floats(self) -> tuple[int, tuple[str, ...]]:
        pairs = self.batch_size or 64
        floats = (2 * pairs + 8 * self.negatives) * self.dim + pairs * self.negatives
        return floats, ("batch_size", "negatives", "dim")


class WordOptions(TextOptions, total=False):
    dim: int
    epochs: int
    geometry: str
    window: int
    stop_words: StopWords
    count_power: float
    negative_power: float
    negatives: int
    exclude_neighbors: bool
    start: str
    optimizer: str
    learning_rate: float | None
    sharpness: float
    batch_size: int | None
    min_steps: int
