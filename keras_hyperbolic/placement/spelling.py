"""TF-IDF over hashed words and character n-grams."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from scipy import sparse

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.placement.groups import Groups
from keras_hyperbolic.text.encoders.base import as_words, start_of, strings
from keras_hyperbolic.text.lookup import Tokenizer, constant
from keras_hyperbolic.text.subwords import subwords

BUCKETS = 1 << 17

_CHARACTERS = 400  # More of a long description adds time, and no accuracy.
_CHUNK = 4096


def grams_of(texts: Sequence[str]) -> sparse.csr_array:
    """`[texts, BUCKETS]`: which subwords each text has."""
    tokenize, parts = Tokenizer("characters"), []
    for at in range(0, max(len(texts), 1), _CHUNK):
        chunk = strings(texts[at : at + _CHUNK])
        cells = tuple(x.numpy() for x in _cells(chunk, tokenize))
        parts.append(sparse.csr_array((np.ones(len(cells[0]), bool), cells), (len(chunk), BUCKETS)))
    return sparse.vstack(parts, "csr")


class Spelled(NamedTuple):
    """Some queries, with a row for each subword that one of them has, and a row of zeros."""

    weights: Tensor
    """`[rows, queries]`: the subword's squared weight, where the query has it."""
    places: Tensor
    """Each bucket's row."""
    norms: Tensor


class Spelling(tf.Module):
    """Weighs each subword by how few of some texts have it."""

    def __init__(self, grams: sparse.csr_array) -> None:
        super().__init__()
        self.tokenize = Tokenizer("characters")
        counts = np.bincount(grams.indices, minlength=BUCKETS)
        idf = 1 + np.log((1 + grams.shape[0]) / (1 + counts))
        self.squares = constant(np.square(idf, dtype=np.float32))

    def __call__(self, texts: Tensor, decay: float = 1.0) -> Spelled:
        """Each further subword of a text counts less by the factor `decay`."""
        text, bucket = _cells(texts, self.tokenize)
        weights, size = tf.gather(self.squares, bucket), tf.size(texts)
        if decay < 1:
            earlier = tf.range(tf.size(text)) - tf.searchsorted(text, text)
            weights *= decay ** tf.cast(earlier, tf.float32)
        buckets, row = tf.unique(bucket)
        return Spelled(
            tf.scatter_nd(tf.stack([row + 1, text], 1), weights, [tf.size(buckets) + 1, size]),
            tf.scatter_nd(buckets[:, None], tf.range(tf.size(buckets)) + 1, [BUCKETS]),
            tf.sqrt(tf.maximum(tf.math.unsorted_segment_sum(weights, text, size), 1)),
        )


class Spellings(tf.Module):
    """Known texts, to compare queries with. Each result is `[texts, queries]`."""

    def __init__(self, grams: sparse.csr_array, spelling: Spelling) -> None:
        super().__init__()
        self.grams = Groups(grams)
        self.norms = constant(tf.sqrt(tf.maximum(self.grams.sum(spelling.squares), 1))[:, None])

    def cosines(self, queries: Spelled) -> Tensor:
        return self.grams.sum(queries.weights / queries.norms, queries.places) / self.norms

    def shares(self, queries: Spelled) -> Tensor:
        """How much of each text is found in each query."""
        return self.grams.sum(queries.weights, queries.places) / tf.square(self.norms)


def _cells(texts: Tensor, tokenize: Tokenizer) -> tuple[Tensor, Tensor]:
    """The text and the bucket of each distinct subword, in the order of reading."""
    hashes = subwords(tokenize(as_words(start_of(texts, _CHARACTERS))))
    buckets = tf.cast(hashes.values % BUCKETS, tf.int64)
    codes = tf.unique(hashes.value_rowids() * BUCKETS + buckets).y
    return tf.cast(codes // BUCKETS, tf.int32), tf.cast(codes % BUCKETS, tf.int32)
