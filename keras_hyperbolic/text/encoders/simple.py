"""The encoders that have no weights of ours: hashed subwords, and a user's function."""

from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.text.encoders import base
from keras_hyperbolic.text.lookup import Tokenizer, hash_table
from keras_hyperbolic.text.subwords import subwords

_CHARACTERS = 10_000

Function = Callable[[list[str]], object]


class Subwords(base.Encoder):
    """Sums a text's words and character n-grams, each with a sign and at a place that it hashes to.

    A text counts as read if it shares one of them with the `known` texts.
    """

    width = 512

    def __init__(self, known: Sequence[str], hashes: ArrayLike = ()) -> None:
        """The `hashes` are those of another such encoder, whose texts are known too."""
        super().__init__()
        self.tokenize = Tokenizer("characters")
        self.hashes = np.union1d(
            self._subwords(base.strings(known)).values, np.array(hashes, np.int32)
        )
        self.known = hash_table(dict.fromkeys(self.hashes.tolist() or [-1], 1), 0)

    def __call__(self, texts: Tensor) -> Tensor:
        hashes = self._subwords(texts)
        cells = tf.stack([hashes.value_rowids(), tf.cast(hashes.values % self.width, tf.int64)], 1)
        signs = tf.cast(hashes.values // self.width % 2 * 2 - 1, tf.float32)
        return tf.math.l2_normalize(tf.scatter_nd(cells, signs, [hashes.nrows(), self.width]), 1)

    def coverage(self, texts: Tensor) -> base.Coverage:
        shared = tf.ragged.map_flat_values(self.known.lookup, self._subwords(texts))
        cut = tf.strings.length(texts, "UTF8_CHAR") > _CHARACTERS
        return base.Coverage(tf.cast(tf.reduce_sum(shared, axis=1) > 0, tf.float32), cut)

    def _subwords(self, texts: Tensor) -> tf.RaggedTensor:
        return subwords(self.tokenize(base.start_of(texts, _CHARACTERS)))


class Custom(base.Encoder):
    """A Python function from a list of texts to an array. No run or export can hold it."""

    def __init__(self, function: Function | None, width: int = 0) -> None:
        super().__init__()
        self.function, self.width = function, width
        if function is not None:
            probe = self._encode(["tea", "a cup of green tea"])
            self.width, self.identity = probe.shape[1], repr(probe.round(4).tolist())

    def _encode(self, texts: list[str]) -> np.ndarray:
        if self.function is None:
            raise ValueError(
                "This run's encoder was a Python function, which is not saved with it. Load the "
                "run in Python, and call `run.use_encoder(function)`."
            )
        features = np.asarray(self.function(texts), np.float32)
        if features.ndim != 2 or features.shape != (len(texts), self.width or features.shape[1]):
            raise ValueError(
                f"Expected the encoder to return an array [{len(texts)}, {self.width or 'width'}] "
                f"for {len(texts)} texts. Received the shape {features.shape}."
            )
        if not np.isfinite(features).all():
            raise ValueError("The encoder returned features that are NaN or infinite.")
        return features / np.maximum(np.linalg.norm(features, axis=1, keepdims=True), 1e-12)
