"""TF-IDF over hashed words and character n-grams, for known texts and inside a graph."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf
from scipy import sparse

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.text.encoders.base import as_words, start_of
from keras_hyperbolic.text.lookup import Tokenizer, constant
from keras_hyperbolic.text.subwords import subwords

_BUCKETS = 1 << 17
_CHARACTERS = 400  # More of a long description adds time, and no accuracy.
_CHUNK = 4096


class Grams(tf.Module):
    """Weighs each subword by how few of the `known` texts have it.

    Attributes:
        known: The unit TF-IDF row of each known text.
    """

    def __init__(self, known: Sequence[bytes], counted: np.ndarray) -> None:
        """Only the texts at `counted` set the weights, so that later examples change none."""
        super().__init__()
        self.tokenize = Tokenizer("characters")
        distinct, rows = np.unique(np.array(known, object), return_inverse=True)
        chunks = np.split(distinct, range(_CHUNK, len(distinct), _CHUNK))
        present = sparse.vstack(list(map(self._present, chunks)), "csr")
        documents = np.unique(rows[counted])
        idf = 1 + np.log((1 + len(documents)) / (1 + present[documents].sum(axis=0)))
        weighted = present * idf.astype(np.float32)
        norms = np.sqrt(weighted.power(2).sum(axis=1))
        self.known = sparse.csr_array(weighted * (1 / np.maximum(norms, 1))[:, None])[rows]
        self.idf = constant(idf.astype(np.float32))

    def __call__(self, texts: Tensor) -> Tensor:
        """`[buckets, texts]`: a unit column for each text."""
        text, bucket = self._cells(texts)
        weights, size = tf.gather(self.idf, bucket), tf.size(texts, tf.int64)
        norms = tf.sqrt(tf.math.unsorted_segment_sum(weights * weights, text, size))
        cells = tf.stack([bucket, text], axis=1)
        return tf.scatter_nd(cells, weights / tf.gather(norms, text), [_BUCKETS, size])

    def _present(self, texts: np.ndarray) -> sparse.csr_array:
        cells = tuple(x.numpy().astype(np.int32) for x in self._cells(tf.constant(texts)))
        return sparse.csr_array((np.ones(len(cells[0]), np.float32), cells), (len(texts), _BUCKETS))

    def _cells(self, texts: Tensor) -> tuple[Tensor, Tensor]:
        """The text and the bucket of each distinct subword."""
        hashes = subwords(self.tokenize(as_words(start_of(texts, _CHARACTERS))))
        buckets = tf.cast(hashes.values % _BUCKETS, tf.int64)
        codes = tf.unique(hashes.value_rowids() * _BUCKETS + buckets).y
        return codes // _BUCKETS, codes % _BUCKETS
