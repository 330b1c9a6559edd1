"""Hashes words and their character n-grams."""

import tensorflow as tf

from keras_hyperbolic.text import characters

_SIZES = (3, 4, 5)


def subwords(words: tf.RaggedTensor) -> tf.RaggedTensor:
    """Hashes each text's words, and their character 3- to 5-grams, to ragged int32."""
    marked = tf.strings.join(["<", words.values, ">"])
    letters, word = characters.split(marked)
    pieces, owners = [marked], [tf.range(tf.size(marked))]
    padded, later = tf.concat([letters, [""] * 4], 0), tf.concat([word, [-1] * 4], 0)
    for size in _SIZES:
        grams = tf.strings.join([padded[i:][: tf.size(word)] for i in range(size)])
        inside = tf.where(later[size - 1 :][: tf.size(word)] == word)
        pieces.append(tf.gather_nd(grams, inside))
        owners.append(tf.gather_nd(word, inside))
    owner = tf.concat(owners, 0)
    order = tf.argsort(owner, stable=True)
    hashes = tf.strings.to_hash_bucket_fast(tf.gather(tf.concat(pieces, 0), order), 2**31 - 1)
    splits = tf.searchsorted(
        tf.gather(owner, order), tf.cast(words.row_splits, tf.int32), out_type=tf.int64
    )
    return tf.RaggedTensor.from_row_splits(tf.cast(hashes, tf.int32), splits, validate=False)
