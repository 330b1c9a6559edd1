"""Changes case and strips accents by a table, as TF Serving 2.20 has no ICU data to do so by."""

import functools
from collections.abc import Callable

import numpy as np
import tensorflow as tf

from keras_hyperbolic._utils.typing import Tensor

# The planes that Unicode has assigned characters in, less the surrogates and private use.
_CODES = (range(0xD800), range(0xF900, 0x30000), range(0xE0000, 0xE1000))
_UNCHANGED = b"\xff"  # No text is this, as it is not UTF-8.

Rule = Callable[[list[str]], list[str]]
"""From texts to what each becomes, character by character."""


def split(texts: Tensor) -> tuple[Tensor, Tensor]:
    """All the texts' characters, and each one's text.

    Ragged tensors would add hundreds of checks to a graph, and seconds to its first request.
    """
    splits, codes = tf.raw_ops.UnicodeDecode(input=texts, input_encoding="UTF-8", Tsplits=tf.int32)
    places = tf.range(tf.size(codes) + 1)
    each = tf.raw_ops.UnicodeEncode(
        input_values=codes, input_splits=places, output_encoding="UTF-8"
    )
    return each, tf.searchsorted(splits[1:], places[:-1], side="right")


class CharacterMap(tf.Module):
    """Replaces each character of a text by what a `rule` makes of it."""

    def __init__(self, rule: Rule) -> None:
        super().__init__()
        with tf.init_scope():
            changes = tf.lookup.KeyValueTensorInitializer(*_changes(rule))
            self.table = tf.lookup.StaticHashTable(changes, _UNCHANGED)

    def __call__(self, texts: Tensor) -> Tensor:
        characters, text = split(texts)
        mapped = self.table.lookup(characters)
        mapped = tf.where(mapped == _UNCHANGED, characters, mapped)
        return tf.strings.unsorted_segment_join(mapped, text, tf.size(texts))


class CaseFold(CharacterMap):
    """Unicode's NFKC_Casefold: each character is mapped, and the result is composed."""

    def __init__(self) -> None:
        super().__init__(_case_folded)

    def __call__(self, texts: Tensor) -> Tensor:
        import tensorflow_text

        return tensorflow_text.normalize_utf8(super().__call__(texts), "NFC")


def _case_folded(characters: list[str]) -> list[str]:
    import tensorflow_text

    return [folded.decode() for folded in tensorflow_text.case_fold_utf8(characters).numpy()]


@functools.cache
def _changes(rule: Rule) -> tuple[Tensor, Tensor]:
    # Most of Unicode is blocks in which nothing changes, and one look at a whole block shows that.
    codes = np.concatenate([np.arange(x.start, x.stop, dtype="<u4") for x in _CODES])
    blocks = [block.tobytes().decode("utf-32-le") for block in codes.reshape(-1, 128)]
    characters = [x for a, b in zip(blocks, rule(blocks), strict=True) if a != b for x in a]
    changed = {a: b for a, b in zip(characters, rule(characters), strict=True) if a != b}
    return tf.constant(list(changed)), tf.constant(list(changed.values()))
