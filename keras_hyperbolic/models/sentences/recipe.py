"""From prose to a sentence encoder."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from keras_hyperbolic import _checks, data, evaluation, models, runs
from keras_hyperbolic.data import sentence_splitter, tokenizer
from keras_hyperbolic.io import files
from keras_hyperbolic.models.sentences.sampler import held_out_examples
from keras_hyperbolic.training.recipe import Recipe, digest
from keras_hyperbolic.training.settings import choice, count, number, switch
from keras_hyperbolic.training.text import TextSettings, as_tokenized, fingerprint

_PAPER = {
    "dim": 1000,
    "word_dim": 620,
    "start": "paper",
    "learning_rate": 0.0008,
    "half_life": 100_000,
    "span_share": 0.5,
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class SentenceSettings(TextSettings):
    """`build_sentence_model`, `sentence_dataset` and `Sentences.read` say more of each."""

    presets: ClassVar = {"paper": _PAPER}

    tokenizer: str = choice("punctuation", "whitespace is for prepared text", *tokenizer.MODES)
    min_count: int = count(1, "rarer words are unknown")
    max_size: int | None = count(20_000, "the most words that are known")
    layout: str = choice("auto", "running prose, or a sentence a line", *sentence_splitter.LAYOUTS)
    dim: int = count(100, "the dimension", minimum=2)
    word_dim: int = count(100, "the width of the word tables")
    epochs: int = count(1, "passes over the sentences", minimum=0)
    geometry: str = choice("poincare", "the space", "poincare", "euclidean")
    holdout: float = number(0.05, "the share of documents kept for perplexity", 1, "[)")
    span_share: float = number(0.25, "the share of triples that are any spans of words", 1, "[)")
    negatives: int = count(256, "the words sampled for the softmax")
    full_softmax: bool = switch(False, "train on all words, which is far slower")
    learning_rate: float | None = number(None, "by default, one that suits the geometry")
    half_life: int | None = count(None, "steps in which the rate halves; by default it ends at 0")
    start: str = choice("frequency", "where the words start", "frequency", "paper")
    batch_size: int = count(64, "triples a step")
    min_steps: int = count(50, "the fewest steps in an epoch")


class SentenceRecipe(Recipe):
    """a hyperbolic sentence encoder, from running text"""

    kind = "sentences"
    settings_type = SentenceSettings
    objective = ("val_perplexity", "min")
    search_space: ClassVar = {
        "learning_rate": (3e-4, 0.02),
        "span_share": [0.0, 0.25, 0.5],
        "word_dim": [50, 100, 200],
    }

    def __init__(self, source: Any, settings: SentenceSettings) -> None:
        read = data.Sentences.read
        given = isinstance(source, data.Sentences)
        whole = source if given else read(source, **settings.arguments_for(read))
        self.settings = as_tokenized(settings, whole.corpus) if given else settings
        self.sentences, held_out = whole, None
        if settings.holdout:
            self.sentences, held_out = whole.split(settings.holdout, settings.seed)
        self.held_out = held_out_examples(held_out) if held_out else {}

    def build(self) -> Any:
        arguments = self.settings.arguments_for(models.build_sentence_model)
        return models.build_sentence_model(self.sentences, **arguments)

    def dataset(self) -> Any:
        arguments = self.settings.arguments_for(data.sentence_dataset)
        if self.settings.full_softmax:
            arguments["negatives"] = None
        return data.sentence_dataset(self.sentences, **arguments)

    def fingerprint(self) -> dict[str, Any]:
        split = digest(self.sentences.starts, self.sentences.documents)
        return fingerprint(self.sentences.corpus) | {
            "the input": self.sentences.summary(),
            "the sentences' hash": split,
        }

    def collect(self, model: Any, history: Mapping[str, list[float]]) -> Any:
        settings = dataclasses.asdict(self.settings)
        return runs.SentenceRun._of(model, self.sentences, self.held_out, settings, history)

    def scorer(self, validation: Any) -> Callable[[Any], float]:
        if validation is not None or not len(self.held_out.get("weights", ())):
            raise _checks.invalid(
                "validation", "None, and a `holdout` that leaves some", validation
            )
        return lambda model: evaluation.perplexity(model.word_losses(self.held_out))


def train_sentences(source: Any, output: files.PathLike | None = None, **options: Any) -> Any:
    """Trains a sentence encoder, and returns a `SentenceRun`.

    Args:
        source: A path, a list of `Path`s, a list of documents or a `Sentences`.
        output: A folder for the run and its checkpoints.
        **options: Any of `SentenceSettings`, and the options that `train_hierarchy` lists.
    """
    return SentenceRecipe.train(source, output, **options)
