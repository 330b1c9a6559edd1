"""The settings of `train_words`."""

import dataclasses
from typing import ClassVar

from keras_hyperbolic._utils.typing import Config
from keras_hyperbolic.training.settings import MAX_STEPS, choice, count, number, space, switch, text
from keras_hyperbolic.training.text import TextSettings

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

    dim: int = count(100, "the dimension of the space", minimum=2)
    epochs: int = count(1, "the number of passes over the pairs of words", minimum=0)
    geometry: str | Config = space()
    window: int = count(3, "the largest distance between the words of a pair", maximum=10_000)
    stop_words: str | None = text("english", "words to leave out: english, none, or a file of them")
    count_power: float = number(0.5, "the power of its count by which a pair is drawn", 1, "[]")
    negative_power: float = number(
        0.4, "the power of its count by which a negative is drawn", 1, "[]"
    )
    negatives: int = count(32, "the number of negatives that a group of pairs shares")
    exclude_neighbors: bool = switch(
        False, "whether to keep a word's neighbours out of its negatives"
    )
    start: str = choice("spectral", "how the points are initialized", "spectral", "random", "paper")
    optimizer: str = choice("lazy-adam", "the optimizer", "lazy-adam", "adam")
    learning_rate: float | None = number(
        None, "the initial learning rate; by default it suits the optimizer"
    )
    sharpness: float = number(4.0, "the inverse temperature of the loss")
    batch_size: int | None = count(
        None, "the number of pairs in a step; by default it grows with the graph"
    )
    min_steps: int = count(
        100, "the fewest steps in an epoch; a small input is repeated", maximum=MAX_STEPS
    )

    def _step_floats(self) -> tuple[int, tuple[str, ...]]:
        pairs = self.batch_size or 64
        floats = (2 * pairs + 8 * self.negatives) * self.dim + pairs * self.negatives
        return floats, ("batch_size", "negatives", "dim")
