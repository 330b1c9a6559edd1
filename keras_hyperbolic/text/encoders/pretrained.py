"""A pretrained sentence encoder: its tokenizer, its prompt, its length and its transformer."""

import dataclasses
import functools
import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Self

import numpy as np
import tensorflow as tf

from keras_hyperbolic._utils.typing import Config, Tensor
from keras_hyperbolic.text.characters import CharacterMap
from keras_hyperbolic.text.encoders import base
from keras_hyperbolic.text.encoders.tokenizers import SentencePiece, WordPiece, lowered
from keras_hyperbolic.text.encoders.transformer import WORDS, Transformer
from keras_hyperbolic.text.lookup import constant

_TOKENS = 1024  # Encoded at once. More would fall out of the processor's cache.
_CHARACTERS_A_TOKEN = 40  # A bound on the tokenizer's work, which no prose comes near.


@dataclasses.dataclass(frozen=True)
class Description:
    """All of an encoder but its weights."""

    vocabulary: list[str]
    unknown: int
    """The id of the unknown token; and next, of those before and after a text."""
    start: int
    end: int
    length: int
    """The most tokens that are read, with those two."""
    transformer: Config
    word_piece: Config | None
    """The options of WordPiece, or `None` for SentencePiece."""
    prompt: str = ""
    from_0_2: bool = False
    """Whether it reads as 0.2.0 did: 1,000 characters, with `CamelCase` as words."""


class Pretrained(base.Encoder):
    file = "encoder.npz"

    def __init__(
        self, about: Description, weights: Mapping[str, np.ndarray], sentencepiece: bytes = b""
    ) -> None:
        super().__init__()
        self._stored = lambda: (about, sentencepiece)  # Hidden from a SavedModel's tracking.
        self.transformer = Transformer(weights, **about.transformer)
        self.width, self.from_0_2 = self.transformer.width, about.from_0_2
        self.tokenize = (
            SentencePiece(about.vocabulary, about.unknown, sentencepiece)
            if about.word_piece is None
            else WordPiece(about.vocabulary, about.unknown, **about.word_piece)
        )
        is_cased = not (about.from_0_2 or (about.word_piece or {}).get("lowercase"))
        self.lower = CharacterMap(lowered) if is_cased else tf.identity
        self.wordy = constant(np.array([any(map(str.isalpha, p)) for p in about.vocabulary]))

    @property
    def about(self) -> Description:
        return self._stored()[0]

    @property
    def identity(self) -> str:  # type: ignore[override]
        state = hashlib.sha256(repr(self._stored()).encode())
        for name, weight in sorted(self.transformer.weights.items()):
            state.update(weight[:: 100 if name == WORDS else 1].numpy().tobytes())
        return state.hexdigest()

    def tokens(self, texts: Tensor) -> tf.RaggedTensor:
        """Each text's ids as the transformer takes them: prompted, cut and framed."""
        about, column = self.about, tf.ones_like(texts, tf.int32)[:, None]
        ids = self._pieces(about.prompt + texts)[:, : about.length - 2]
        return tf.concat([about.start * column, ids, about.end * column], axis=1)

    def __call__(self, texts: Tensor, training: bool = False) -> Tensor:
        return tf.math.l2_normalize(self.transformer(self.tokens(texts), training), axis=1)

    def uncased(self, texts: Tensor) -> Tensor:
        return self.lower(texts)

    def coverage(self, texts: Tensor) -> base.Coverage:
        ids = self._pieces(texts)
        prompt = tf.size(self._pieces(tf.constant([self.about.prompt])).values, tf.int64)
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
        about, sentencepiece = self._stored()
        texts = {"json": json.dumps(vars(about)).encode(), "sentencepiece": sentencepiece}
        arrays = {name: np.frombuffer(text, np.uint8) for name, text in texts.items()}
        np.savez(path, **arrays, **self.transformer.weights)  # type: ignore[arg-type]

    @classmethod
    def of_arrays(cls, arrays: dict[str, np.ndarray]) -> Self:
        about = Description(**json.loads(arrays.pop("json").tobytes()))
        sentencepiece = arrays.pop("sentencepiece").tobytes()
        return cls(about, arrays, sentencepiece)

    def _pieces(self, texts: Tensor) -> tf.RaggedTensor:
        if self.about.from_0_2:
            return self.tokenize(base.as_words(base.start_of(texts, 1000)))
        return self.tokenize(base.start_of(texts, _CHARACTERS_A_TOKEN * self.about.length))

    def _grouped(self, texts: list[str]) -> Iterator[list[str]]:
        """Texts of like length go together."""
        chunks = (base.strings(chunk) for chunk in super()._grouped(texts))
        lengths = [length for chunk in chunks for length in self._lengths(chunk).numpy().tolist()]
        batch: list[str] = []
        for length, text in sorted(zip(lengths, texts, strict=True)):
            batch.append(text)
            if length * len(batch) >= _TOKENS:
                yield batch
                batch = []
        if batch:
            yield batch

    @functools.cached_property
    def _lengths(self) -> Callable[[Tensor], Tensor]:
        return base.traced(lambda texts: self.tokens(texts).row_lengths())
