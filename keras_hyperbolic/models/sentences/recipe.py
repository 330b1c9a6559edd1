"""From prose to a sentence encoder."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from keras_hyperbolic import data, evaluation
from keras_hyperbolic._utils import atomic, checks
from keras_hyperbolic._utils.typing import Config
from keras_hyperbolic.data.sampler import Arrays
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.manifolds.learning import frozen
from keras_hyperbolic.models.sentences.data import SentenceData
from keras_hyperbolic.models.sentences.pretrained import Memo, StoredEncoder
from keras_hyperbolic.models.sentences.run import SentenceRun
from keras_hyperbolic.models.sentences.sampler import (
    SentenceSampler,
    held_out_examples,
)
from keras_hyperbolic.models.sentences.settings import SentenceSettings
from keras_hyperbolic.runs.data import StoredModel
from keras_hyperbolic.training.documenting import documented
from keras_hyperbolic.training.recipe import Recipe, SearchSpace, digest
from keras_hyperbolic.training.text import Texts, as_tokenized, fingerprint
from keras_hyperbolic.training.train import train
from keras_hyperbolic.vectors.table import Vectors

if TYPE_CHECKING:
    from keras_hyperbolic.models.sentences.model import SentenceModel

_SAMPLE = 20_000  # How many of the training sentences a run keeps, to search among.


class SentenceRecipe(Recipe[SentenceSettings, SentenceRun]):
    """a hyperbolic sentence encoder, from running text"""

    run_type = SentenceRun
    settings_type = SentenceSettings
    objective = ("val_perplexity", "min")

    def __init__(self, source: Texts | data.Sentences, settings: SentenceSettings) -> None:
        if isinstance(source, data.Sentences):
            whole, self.settings = source, as_tokenized(settings, source.corpus)
        else:
            whole = data.Sentences.read(source, layout=settings.layout, **settings.reading)
            self.settings = settings
        self.sentences, self._held_out = whole, None
        if settings.holdout:
            self.sentences, self._held_out = whole.split(settings.holdout, settings.seed)
        self.memo = None
        if settings.encoder is not None:
            from keras_hyperbolic.text.encoders import loading

            texts = [whole.text(row) for row in _evenly(whole, 2000)]
            self.memo = Memo(loading.able_to_read(settings.encoder, texts))
            if settings.dim > (width := self.memo.encoder.width):
                raise checks.invalid("dim", f"at most the encoder's width, {width}", settings.dim)

    @functools.cached_property
    def held_out(self) -> Arrays:
        return held_out_examples(self._held_out, self.memo) if self._held_out else {}

    def build(self) -> "SentenceModel":
        from keras_hyperbolic.models.sentences.model import build_on_features, build_sentence_model

        if self.memo is None:
            return self.settings.call(build_sentence_model, self.sentences)
        sample = self.memo([self.sentences.text(row) for row in _evenly(self.sentences)])
        return build_on_features(self.sentences, self.settings, sample)

    def sampler(self) -> SentenceSampler:
        if self.memo:  # Encoding takes longer than training, so it too survives an interruption.
            self.memo.journal_in(self.folder and self.folder / f"{atomic.PARTIAL}features")
        return SentenceSampler(self.sentences, self.settings, self.memo)

    def fingerprint(self) -> Config:
        split = digest(self.sentences.starts, self.sentences.documents)
        facts = {"the input": self.sentences.summary(), "the sentences' hash": split}
        if self.memo:
            facts["the encoder's hash"] = self.memo.encoder.identity
        return fingerprint(self.sentences.corpus) | facts

    def collect(self, model: "SentenceModel") -> SentenceData:
        sentences, words, manifold = (
            self.sentences,
            self.sentences.vocabulary,
            frozen(model.encoder.manifold),
        )
        model.whiten(sentences)
        sample = {sentences.text(i): i for i in _evenly(sentences)}
        points = model.points_in(sentences, sample.values(), self.memo)
        return SentenceData(
            settings=self.settings.as_config(),
            tables={
                "sentences": Vectors(list(sample), points, manifold, metric="cosine"),
                "words": Vectors(words.words, model.word_points(), manifold, metric="cosine"),
            },
            model=StoredModel(model),
            counts=words.counts,
            training_counts=sentences.counts(),
            held_out=self.held_out,
            encoder=StoredEncoder(self.memo.encoder if self.memo else None),
        )

    def search_space(self) -> SearchSpace:
        return {
            "learning_rate": (3e-4, 0.02),
            "span_share": [0.0, 0.25, 0.5],
            "word_dim": [50, 100, 200],
        }

    def scorer(self, validation: PathLike | None) -> Callable[["SentenceModel"], float]:
        if validation is not None or not len(self.held_out.get("weights", ())):
            raise checks.invalid("validation", "None, and a `holdout` that leaves some", validation)
        return lambda model: evaluation.perplexity(model.word_losses(self.held_out))


def _evenly(sentences: data.Sentences, most: int = _SAMPLE) -> range:
    return range(0, len(sentences), 1 + len(sentences) // most)


@documented(SentenceRecipe)
def train_sentences(
    source: Texts | data.Sentences,
    output: PathLike | None = None,
    **settings: Any,
) -> SentenceRun:
    """Trains an encoder from sentences to points, by predicting each sentence's neighbours.

    Args:
        source: Running text: a path, a list of `Path`s, a list of documents or a
            `kh.data.Sentences`.
        output: A folder for the run and its checkpoints. Without one, nothing is saved.
        **settings: Any field of `SentenceSettings`, and the options of `training.train`.

    Returns:
        A `kh.runs.SentenceRun`, whose `embed` encodes new sentences.
    """
    return train(SentenceRecipe, source, output, **settings)
