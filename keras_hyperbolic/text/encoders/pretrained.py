"""A `TextEncoder` with what a run asks of it: batches, coverage, an identity and a file."""

import functools
import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Self

import numpy as np
import tensorflow as tf

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.text.characters import CharacterMap
from keras_hyperbolic.text.encoders import base
from keras_hyperbolic.text.encoders.contents import Contents
from keras_hyperbolic.text.encoders.layer import TextEncoder
from keras_hyperbolic.text.encoders.tokenizers import lowered
from keras_hyperbolic.text.encoders.transformer import WORDS
from keras_hyperbolic.text.lookup import constant

_TOKENS = 1024  # Encoded at once. More would fall out of the processor's cache.


class Pretrained(base.Encoder):
    file = "encoder.npz"

    def __init__(self, contents: Contents) -> None:
        super().__init__()
        layer = TextEncoder(contents, trainable=True)
        self.tokens, self.transformer = layer._tokens, layer._transformer()
        self.about = about = contents.about
        self.width, self.from_0_2 = layer.width, about.from_0_2
        is_cased = not (about.from_0_2 or (about.word_piece or {}).get("lowercase"))
        self.lower = CharacterMap(lowered) if is_cased else tf.identity
        self.wordy = constant(np.array([any(map(str.isalpha, p)) for p in about.vocabulary]))

    @property
    def identity(self) -> str:  # type: ignore[override]
        state = hashlib.sha256(repr(self.about).encode() + self.tokens.sentencepiece)
        for name, weight in sorted(self.transformer.weights.items()):
            state.update(weight[:: 100 if name == WORDS else 1].numpy().tobytes())
        return state.hexdigest()

    def __call__(self, texts: Tensor, training: bool = False) -> Tensor:
        return self.transformer(self.tokens(texts), training)

    def uncased(self, texts: Tensor) -> Tensor:
        return self.lower(texts)

    def coverage(self, texts: Tensor) -> base.Coverage:
        ids = self.tokens.pieces(texts)
        prompt = tf.size(self.tokens.pieces(tf.constant([self.about.prompt])).values, tf.int64)
        # Digits and punctuation are known in every language, and say little alone.
        words = tf.reduce_sum(tf.cast(tf.gather(self.wordy, ids), tf.float32), axis=1)
        unknown = tf.reduce_sum(tf.cast(tf.equal(ids, self.about.unknown), tf.float32), axis=1)
        read = 1 - unknown / tf.maximum(tf.maximum(words, unknown), 1)
        return base.Coverage(read, prompt + ids.row_lengths() > self.about.length - 2)

    def words(self) -> list[str]:
        pieces = self.about.vocabulary
        if self.about.word_piece is None:
            pieces = [piece[1:] for piece in pieces if piece.startswith("▁")]
        return [piece for piece in pieces if piece.isalpha()]

    def save(self, path: Path) -> None:
        contents = Contents(self.about, self.transformer.weights, self.tokens.sentencepiece)
        np.savez(path, **contents.arrays())  # type: ignore[arg-type]

    @classmethod
    def of_arrays(cls, arrays: dict[str, np.ndarray]) -> Self:
        return cls(Contents.of_arrays(arrays))

    def lengths(self, texts: list[str]) -> list[int]:
        """How many tokens the transformer takes of each text."""
        chunks = (base.strings(chunk) for chunk in super()._grouped(texts))
        return [length for chunk in chunks for length in self._lengths(chunk).numpy().tolist()]

    def _grouped(self, texts: list[str]) -> Iterator[list[str]]:
        """Texts of like length go together."""
        batch: list[str] = []
        for length, text in sorted(zip(self.lengths(texts), texts, strict=True)):
            batch.append(text)
            if length * len(batch) >= _TOKENS:
                yield batch
                batch = []
        if batch:
            yield batch

    @functools.cached_property
    def _lengths(self) -> Callable[[Tensor], Tensor]:
        return base.traced(lambda texts: self.tokens(texts).row_lengths())
