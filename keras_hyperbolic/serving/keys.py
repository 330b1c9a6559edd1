"""Finds a row by a key or a name in another letter case, inside a SavedModel."""

import functools
import sys

import tensorflow as tf

from keras_hyperbolic._typing import Tensor
from keras_hyperbolic.data.keys import KeyIndex, fold
from keras_hyperbolic.serving import text as strings


class FoldedKeys(tf.Module):
    """Gives each text's row, or -1. It folds by a table of Python's own `fold`."""

    def __init__(self, index: KeyIndex) -> None:
        super().__init__()
        spellings = index.folded_spellings()
        self.rows = strings.hash_table({"": -1} | spellings)
        self.max_bytes = 4 * max(map(len, spellings), default=0)  # Folding shortens no text.
        initializer = tf.lookup.KeyValueTensorInitializer(*map(tf.constant, _foldings()))
        self.foldings = tf.lookup.StaticHashTable(initializer, "")

    def __call__(self, text: Tensor) -> Tensor:
        characters = tf.strings.unicode_split(strings.valid_text(text, self.max_bytes), "UTF-8")
        folded = self.foldings.lookup(characters.values)
        folded = characters.with_values(tf.where(folded == "", characters.values, folded))
        return self.rows.lookup(tf.strings.reduce_join(folded, axis=1))


@functools.cache
def _foldings() -> tuple[list[str], list[str]]:
    """The characters that `fold` changes, and what each becomes."""
    changed = [c for c in map(chr, range(sys.maxunicode + 1)) if fold(c) != c]
    return changed, [fold(c) for c in changed]
