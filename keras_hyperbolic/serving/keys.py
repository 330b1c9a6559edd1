"""Finds a row by a key or a name in another letter case, inside a SavedModel."""

import tensorflow as tf

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.data.keys import KeyIndex, fold
from keras_hyperbolic.text import lookup as strings
from keras_hyperbolic.text.characters import CharacterMap


class FoldedKeys(tf.Module):
    """Gives each text's row, or -1. It folds by a table of Python's own `fold`."""

    def __init__(self, index: KeyIndex) -> None:
        super().__init__()
        spellings = index.folded_spellings()
        self.rows = strings.hash_table({"": -1} | spellings)
        self.max_bytes = 4 * max(map(len, spellings), default=0)  # Folding shortens no text.
        self.fold = CharacterMap(_folded)

    def __call__(self, text: Tensor) -> Tensor:
        return self.rows.lookup(self.fold(strings.valid_text(text, self.max_bytes)))


def _folded(characters: list[str]) -> list[str]:
    return list(map(fold, characters))
