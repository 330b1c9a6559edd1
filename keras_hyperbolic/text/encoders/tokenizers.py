"""WordPiece and SentencePiece as Hugging Face runs them, in ops that TF Serving has."""

import unicodedata

import numpy as np
import tensorflow as tf
import tensorflow_text

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.text.characters import CaseFold, CharacterMap
from keras_hyperbolic.text.encoders.base import as_words, start_of
from keras_hyperbolic.text.encoders.contents import Description
from keras_hyperbolic.text.lookup import constant

_CJK = (
    r"[\x{4E00}-\x{9FFF}\x{3400}-\x{4DBF}\x{20000}-\x{2A6DF}\x{2A700}-\x{2B81F}"
    r"\x{2B920}-\x{2CEAF}\x{F900}-\x{FAFF}\x{2F800}-\x{2FA1F}]"
)
_PUNCTUATION = r"[[:punct:]\p{P}]"
_LONGEST_WORD = 100
_CHARACTERS_A_TOKEN = 40  # A bound on the tokenizer's work, which no prose comes near.


class Tokens(tf.Module):
    """From `[n]` strings to ragged ids as the transformer takes them: prompted, cut and framed."""

    def __init__(self, about: Description, sentencepiece: bytes) -> None:
        super().__init__()
        self.about, self.sentencepiece = about, sentencepiece
        self.tokenize = (
            SentencePiece(about.vocabulary, about.unknown, sentencepiece)
            if about.word_piece is None
            else WordPiece(about.vocabulary, about.unknown, **about.word_piece)
        )

    def __call__(self, texts: Tensor) -> tf.RaggedTensor:
        about, column = self.about, tf.ones_like(texts, tf.int32)[:, None]
        ids = self.pieces(about.prompt + texts)[:, : about.length - 2]
        return tf.concat([about.start * column, ids, about.end * column], axis=1)

    def pieces(self, texts: Tensor) -> tf.RaggedTensor:
        if self.about.from_0_2:
            return self.tokenize(as_words(start_of(texts, 1000)))
        return self.tokenize(start_of(texts, _CHARACTERS_A_TOKEN * self.about.length))


class WordPiece(tf.Module):
    """BERT's tokenizer: from `[n]` strings to ragged ids, with no special tokens.

    With `keras_hub` it is that library's, which folds case in full and splits at any control code.
    """

    def __init__(
        self,
        vocabulary: list[str],
        unknown: int,
        lowercase: bool,
        strip_accents: bool,
        keras_hub: bool = False,
    ) -> None:
        super().__init__()
        self.keras_hub, self.unknown_token = keras_hub, vocabulary[unknown]
        self.strip = CharacterMap(_unaccented) if strip_accents else tf.identity
        self.lower = tf.identity
        if lowercase:
            self.lower = CaseFold() if keras_hub else CharacterMap(lowered)
        ids = {piece: i for i, piece in enumerate(vocabulary)}
        rows = tf.lookup.KeyValueTensorInitializer(list(ids), np.array(list(ids.values()), "int64"))
        self.ids = tf.lookup.StaticHashTable(rows, -1)

    def __call__(self, texts: Tensor) -> tf.RaggedTensor:
        replace = tf.strings.regex_replace
        if self.keras_hub:
            texts = replace(texts, r"[\p{Cc}\p{Cf}]", " ")
        else:
            texts = replace(texts, r"[\t\n\r\p{Z}]", " ")
            texts = replace(texts, r"[\p{Cc}\p{Cf}\p{Co}\x{FFFD}]", "")
        words = tf.strings.split(replace(self.strip(texts), f"{_PUNCTUATION}|{_CJK}", r" \0 "))
        spelled = self.lower(words.values)
        lengths = tf.strings.length(spelled, unit="BYTE" if self.keras_hub else "UTF8_CHAR")
        longest = 4 * _LONGEST_WORD
        pieces = tensorflow_text.WordpieceTokenizer(
            self.ids, max_bytes_per_word=longest, unknown_token=self.unknown_token
        )
        ids = pieces.tokenize(tf.where(lengths > _LONGEST_WORD, "?" * (longest + 1), spelled))
        splits = tf.gather(ids.row_splits, words.row_splits)
        return tf.RaggedTensor.from_row_splits(
            tf.cast(ids.values, tf.int32), splits, validate=False
        )


class SentencePiece(tf.Module):
    """XLM-R's tokenizer. The transformer may number the pieces otherwise than the `model` does."""

    def __init__(self, vocabulary: list[str], unknown: int, model: bytes) -> None:
        super().__init__()
        self.pieces = tensorflow_text.SentencepieceTokenizer(model)
        ids = {piece.encode(): i for i, piece in enumerate(vocabulary)}
        pieces = self.pieces.id_to_string(tf.range(self.pieces.vocab_size())).numpy()
        self.ids = constant(np.array([ids.get(piece, unknown) for piece in pieces], np.int32))

    def __call__(self, texts: Tensor) -> tf.RaggedTensor:
        spaced = tf.strings.regex_replace(texts, r"[\t\n\r\f\p{Z}]", " ")
        return tf.gather(self.ids, self.pieces.tokenize(spaced))


def lowered(characters: list[str]) -> list[str]:
    return [character.lower() for character in characters]


def _unaccented(characters: list[str]) -> list[str]:
    decomposed = (unicodedata.normalize("NFD", character) for character in characters)
    return ["".join(c for c in parts if unicodedata.category(c) != "Mn") for parts in decomposed]
