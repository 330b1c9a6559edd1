"""From text to Poincaré word vectors."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from keras_hyperbolic import _checks, data, evaluation, models, runs
from keras_hyperbolic.data.stop_words import resolve
from keras_hyperbolic.io import files
from keras_hyperbolic.training.recipe import Recipe
from keras_hyperbolic.training.settings import choice, count, number, text
from keras_hyperbolic.training.text import TextSettings, fingerprint, read_corpus

_PAPER = {
    "window": 5,
    "start": "paper",
    "optimizer": "adam",
    "sharpness": 1.0,
    "count_power": 0.25,
    "negative_power": 0.0,
    "negatives": 50,
    "batch_size": 512,
    "min_steps": 1,
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class WordSettings(TextSettings):
    """`build_word_model`, `word_dataset` and `Cooccurrences` say more of each."""

    presets: ClassVar = {"paper": _PAPER}

    dim: int = count(100, "the dimension", minimum=2)
    epochs: int = count(1, "passes over the graph; 0 keeps the start", minimum=0)
    geometry: str = choice("poincare", "the space", "poincare", "euclidean")
    window: int = count(3, "how far apart two words of a pair may be")
    stop_words: str | None = text("english", "english, none, or a file of words")
    count_power: float = number(0.5, "a pair is drawn by its count to this power", 1, "[]")
    negative_power: float = number(0.4, "a negative is drawn by its count to this power", 1, "[]")
    negatives: int = count(32, "negatives for each group of pairs")
    start: str = choice("spectral", "where the points start", "spectral", "random", "paper")
    optimizer: str = choice("lazy-adam", "the optimizer", "lazy-adam", "adam")
    learning_rate: float | None = number(None, "by default, one that suits the optimizer")
    sharpness: float = number(4.0, "the loss's inverse temperature")
    batch_size: int | None = count(None, "pairs a step; by default it grows with the graph")
    min_steps: int = count(100, "the fewest steps in an epoch")


class WordRecipe(Recipe):
    """Poincaré word vectors, from co-occurrence"""

    kind = "words"
    settings_type = WordSettings
    objective = ("val_spearman", "max")
    search_space: ClassVar = {
        "learning_rate": (0.002, 0.05),
        "sharpness": (2.0, 10.0),
        "count_power": (0.25, 1.0),
        "negative_power": (0.2, 0.75),
    }

    def __init__(self, source: Any, settings: WordSettings) -> None:
        stop_words = resolve(settings.stop_words)
        corpus, self.settings = read_corpus(source, settings)
        self.graph = data.Cooccurrences(corpus, settings.window, stop_words)

    def build(self) -> Any:
        return models.build_word_model(
            self.graph, **self.settings.arguments_for(models.build_word_model)
        )

    def dataset(self) -> Any:
        return data.word_dataset(self.graph, **self.settings.arguments_for(data.word_dataset))

    def fingerprint(self) -> dict[str, Any]:
        return fingerprint(self.graph.corpus)

    def collect(self, model: Any, history: Mapping[str, list[float]]) -> Any:
        return runs.WordRun._of(
            model, self.graph.vocabulary, dataclasses.asdict(self.settings), history
        )

    def scorer(self, validation: Any) -> Callable[[Any], float]:
        if validation is None:
            raise _checks.invalid("validation", "a file of rated word pairs", validation)
        rated = data.read_word_pairs(validation)

        def score(model: Any) -> float:
            rho = evaluation.word_similarity(self.collect(model, {}).vectors, rated)["spearman"]
            if rho is None:
                raise ValueError(f"The vocabulary covers too few pairs of {validation}.")
            return rho

        return score


def train_words(source: Any, output: files.PathLike | None = None, **options: Any) -> Any:
    """Embeds the graph of words that occur together, and returns a `WordRun`.

    Args:
        source: A path, a list of `Path`s, a list of texts or a `Corpus`.
        output: A folder for the run and its checkpoints.
        **options: Any of `WordSettings`, and the options that `train_hierarchy` lists.
    """
    return WordRecipe.train(source, output, **options)
