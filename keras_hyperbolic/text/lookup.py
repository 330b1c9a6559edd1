"""Strings to rows, inside a SavedModel."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.text.characters import CaseFold
from keras_hyperbolic.text.tokenizer import tokenize

MAX_BYTES = 1_000_000
"""A longer text is answered as unknown. An error would fail every request in its batch."""


def constant(array: np.ndarray) -> tf.Variable:
    """A variable, as a constant would count against the graph's limit of 2 GB."""
    return tf.Variable(array, trainable=False)


def hash_table(rows: Mapping[Any, int], missing: int = -1) -> tf.lookup.StaticHashTable:
    keys, values = tf.constant(list(rows)), np.fromiter(rows.values(), np.int32)
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, values), missing)


def valid_text(text: Tensor, max_bytes: int = MAX_BYTES) -> Tensor:
    """Empties a text that is too long, and replaces bytes that are not UTF-8."""
    text = tf.where(tf.strings.length(text) <= max_bytes, text, "")
    return tf.strings.unicode_transcode(text, "UTF-8", "UTF-8")


def cleaned(text: Tensor) -> Tensor:
    """`decoding.clean` in ops. Without tensorflow-text, as on Windows, accents stay as sent."""
    text = valid_text(text)
    try:
        import tensorflow_text
    except ImportError:
        pass
    else:
        text = tensorflow_text.normalize_utf8(text, "NFC")
    return tf.strings.strip(tf.strings.regex_replace(text, "[\u00a0\u2007\u202f]", " "))


class Tokenizer(tf.Module):
    """`tokenize`, with case folded by a table: some servers lack the data for `CaseFoldUTF8`."""

    def __init__(self, mode: str, max_bytes: int = MAX_BYTES) -> None:
        super().__init__()
        self.mode, self.max_bytes = mode, max_bytes
        self.fold = CaseFold()

    def ids(self, text: Tensor, table: tf.lookup.StaticHashTable) -> tf.RaggedTensor:
        """Each text's tokens as a ragged row of what `table` has for them."""
        return tf.ragged.map_flat_values(table.lookup, self(text))

    def __call__(self, text: Tensor) -> tf.RaggedTensor:
        return tokenize(valid_text(text, self.max_bytes), self.mode, self.fold)
