"""Compares texts by their spelling: TF-IDF over hashed words and character n-grams."""

from typing import NamedTuple

import tensorflow as tf

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.placement.sparse_matrix import Sparse
from keras_hyperbolic.text.encoders.base import as_words, start_of
from keras_hyperbolic.text.lookup import Tokenizer, constant
from keras_hyperbolic.text.subwords import subwords

_BUCKETS = 1 << 15
_CHARACTERS = 1000
_DECAY = 0.95  # For each word of a description, which most often names the genus early on.


class Likeness(NamedTuple):
    """Each is `[known names, queries]`."""

    name: Tensor
    """The cosine of the two names; and next, of their first and of their last words."""
    first_word: Tensor
    last_word: Tensor
    in_name: Tensor
    """The share of the known name that is found in the query's; and next, in its description."""
    in_description: Tensor


class _Bag(NamedTuple):
    """Each distinct subword of each text."""

    cells: Tensor
    """`[n, 2]`: the text and the bucket."""
    position: Tensor
    """That of the first word that has the subword."""
    in_last_word: Tensor

    @classmethod
    def of(cls, texts: Tensor, tokenize: Tokenizer) -> "_Bag":
        words = tokenize(as_words(start_of(texts, _CHARACTERS)))
        starts = tf.range(tf.size(words.values, tf.int64) + 1)
        pieces = subwords(tf.RaggedTensor.from_row_splits(words.values, starts, validate=False))
        word = pieces.value_rowids()
        text = tf.gather(words.value_rowids(), word)
        position = tf.cast(word - tf.gather(words.row_starts(), text), tf.float32)
        is_last = tf.cast(word + 1 == tf.gather(words.row_limits(), text), tf.float32)
        codes, repeats = tf.unique(text * _BUCKETS + tf.cast(pieces.values % _BUCKETS, tf.int64))
        return cls(
            tf.cast(tf.stack([codes // _BUCKETS, codes % _BUCKETS], axis=1), tf.int32),
            tf.math.unsorted_segment_min(position, repeats, tf.size(codes)),
            tf.math.unsorted_segment_max(is_last, repeats, tf.size(codes)),
        )

    def parts(self) -> list[Tensor]:
        """Which cells are in the whole text, in its first word, and in its last."""
        in_first_word = tf.cast(self.position == 0, tf.float32)
        return [tf.ones_like(self.position), in_first_word, self.in_last_word]


class Spelling(tf.Module):
    """Compares queries with known `names`."""

    def __init__(self, names: Tensor) -> None:
        super().__init__()
        self.tokenize = Tokenizer("characters")
        bag, size = _Bag.of(names, self.tokenize), len(names)
        counts = tf.math.bincount(bag.cells[:, 1], minlength=_BUCKETS, dtype=tf.float32)
        self.idf = constant(tf.math.log((size + 1.0) / (counts + 1)) + 1)

        def matrix(part: Tensor, norm: int) -> Sparse:
            weights = self._tf_idf(bag, part, size, norm)
            return Sparse(bag.cells[part > 0], weights[part > 0], (size, _BUCKETS))

        self.parts = [matrix(part, norm=2) for part in bag.parts()]
        self.shares = matrix(bag.parts()[0], norm=1)

    def __call__(self, names: Tensor, descriptions: Tensor) -> Likeness:
        bag, size = _Bag.of(tf.concat([names, descriptions], 0), self.tokenize), 2 * tf.size(names)

        def columns(values: Tensor) -> list[Tensor]:
            """A column for each name, and apart from them, one for each description."""
            half, text = tf.size(names), bag.cells[:, 0]
            cells = tf.stack([text // half, bag.cells[:, 1], text % half], axis=1)
            return tf.unstack(tf.scatter_nd(cells, values, [2, _BUCKETS, half]), 2)

        cosines = [
            known @ columns(self._tf_idf(bag, part, size, norm=2))[0]
            for known, part in zip(self.parts, bag.parts(), strict=True)
        ]
        found = tf.where(bag.cells[:, 0] < tf.size(names), 1.0, _DECAY**bag.position)
        return Likeness(*cosines, *(self.shares @ texts for texts in columns(found)))

    def _tf_idf(self, bag: _Bag, part: Tensor, size: Tensor, norm: int) -> Tensor:
        texts, weights = bag.cells[:, 0], part * tf.gather(self.idf, bag.cells[:, 1])
        sums = tf.math.unsorted_segment_sum(weights**norm, texts, size)
        return weights / tf.gather(sums, texts) ** (1 / norm)
