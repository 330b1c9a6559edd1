"""What the recipes over text share."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from keras_hyperbolic._utils.checks import MAX_INT64
from keras_hyperbolic._utils.typing import Config
from keras_hyperbolic.data.corpus import Corpus
from keras_hyperbolic.data.workers import ALONE, Workers
from keras_hyperbolic.io import documents
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.training.recipe import digest
from keras_hyperbolic.training.settings import Settings, choice, count, text, tokens

Texts = PathLike | Sequence[PathLike] | Iterable[str] | Mapping[Any, str]
"""Files, or texts in memory: a list of strings holds texts, and a list of `Path`s names files."""

TOKENIZER = "how to split words; use whitespace for text that is tokenized already"


@dataclasses.dataclass(frozen=True, kw_only=True)
class TextSettings(Settings):
    """How text is read. `Corpus` says more of each."""

    format: str | None = choice(None, "the input's format, if it is misread", *documents.FORMATS)
    columns: str | None = text(None, "the TEXT,ID columns of a table or JSON Lines")
    tokenizer: str = tokens("words", TOKENIZER)
    min_count: int = count(5, "the fewest occurrences for which a word gets a vector")
    max_size: int | None = count(None, "the largest size of the vocabulary", maximum=MAX_INT64)

    @property
    def reading(self) -> Config:
        """The settings that `Corpus.read` takes."""
        names = (field.name for field in dataclasses.fields(TextSettings))
        return {name: getattr(self, name) for name in names if name != "seed"}


T = TypeVar("T", bound=TextSettings)


def read_corpus(source: Texts | Corpus, settings: T, workers: Workers = ALONE) -> tuple[Corpus, T]:
    """The corpus, and the settings as they hold for it."""
    if isinstance(source, Corpus):
        return source, as_tokenized(settings, source)
    return Corpus.read(source, **settings.reading, _workers=workers), settings


def as_tokenized(settings: T, corpus: Corpus) -> T:
    usual = type(settings)()
    return settings._as_read(
        tokenizer=corpus.tokenizer, min_count=usual.min_count, max_size=usual.max_size
    )


def fingerprint(corpus: Corpus) -> Config:
    """What tells this corpus from any other."""
    parts = (digest(ids) for ids, _ in corpus.chunks())
    whole = digest(corpus.vocabulary.words, corpus.offsets, *parts)
    return {"the input": corpus.summary(), "the input's hash": whole}
