"""What the recipes over text share."""

import dataclasses
from typing import Any

from keras_hyperbolic import data
from keras_hyperbolic.data import tokenizer
from keras_hyperbolic.io import documents
from keras_hyperbolic.training.recipe import digest
from keras_hyperbolic.training.settings import Settings, choice, count, text


@dataclasses.dataclass(frozen=True, kw_only=True)
class TextSettings(Settings):
    """How text is read. `Corpus` says more of each."""

    format: str | None = choice(None, "what a document is, if misread", *documents.FORMATS)
    columns: str | None = text(None, "the TEXT,ID columns of a table or JSON Lines")
    tokenizer: str = choice("words", "whitespace is for prepared text", *tokenizer.MODES)
    min_count: int = count(5, "rarer words get no vector")
    max_size: int | None = count(None, "the most words that get a vector")


def read_corpus(source: Any, settings: Any) -> tuple[Any, Any]:
    """The corpus, and the settings as they hold for it."""
    if isinstance(source, data.Corpus):
        return source, as_tokenized(settings, source)
    names = ("format", "columns", "encoding", "tokenizer", "min_count", "max_size")
    return data.Corpus.read(source, **{name: getattr(settings, name) for name in names}), settings


def as_tokenized(settings: Any, corpus: Any) -> Any:
    limits = {name: getattr(type(settings), name) for name in ("min_count", "max_size")}
    return settings._as_read(tokenizer=corpus.tokenizer, **limits)


def fingerprint(corpus: Any) -> dict[str, Any]:
    """What tells this corpus from any other."""
    parts = (digest(ids) for ids, _ in corpus.chunks())
    whole = digest(corpus.vocabulary.words, corpus.offsets, *parts)
    return {"the input": corpus.summary(), "the input's hash": whole}
