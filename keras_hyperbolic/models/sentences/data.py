"""What a sentence run holds."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from keras_hyperbolic.data.sentences import Sentences
from keras_hyperbolic.io import documents
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.models.sentences.pretrained import Memo, StoredEncoder
from keras_hyperbolic.runs.data import TextData
from keras_hyperbolic.vectors.table import Vectors


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SentenceData(TextData):
    training_counts: np.ndarray
    """Each word's count without the held-out documents, and last the unknown word's."""
    held_out: dict[str, np.ndarray] = dataclasses.field(default_factory=dict)
    """The model's inputs for the held-out documents."""
    encoder: StoredEncoder = dataclasses.field(default_factory=StoredEncoder)

    def embed(self, texts: Any, **reading: Any) -> Vectors:
        if memo := self.memo():
            keys, wholes = documents.read_whole(texts, **reading)
            known, points = memo.knows(wholes), self.model.get().points_of(memo(wholes))
        else:
            corpus = self.read(texts, **reading)
            keys, sentences = corpus.keys, [corpus.document(i) for i in range(len(corpus))]
            known = np.array([(ids < self.vocabulary.unknown).any() for ids in sentences], bool)
            points = self.model.get().points(sentences)
        manifold = self.vectors.manifold
        return Vectors(keys, points * known[:, None], manifold, metric="cosine", known=known)

    def memo(self) -> Memo | None:
        encoder = self.encoder.get()
        return None if encoder is None else Memo(encoder)

    def table_of(self, sentences: Sequence[str]) -> Vectors:
        return self.embed({sentence: sentence for sentence in sentences})

    def read_sentences(self, paths: Sequence[PathLike], **reading: Any) -> Sentences:
        same = {name: self.settings[name] for name in ("layout", "tokenizer")}
        return Sentences.read(list(map(Path, paths)), vocabulary=self.vocabulary, **same, **reading)

    def without_training_text(self) -> "SentenceData":
        none = Vectors([], self.vectors.vectors[:0], self.vectors.manifold, metric="cosine")
        return dataclasses.replace(self, tables=self.tables | {"sentences": none}, held_out={})
