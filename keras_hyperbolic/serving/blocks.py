"""Works through a request a few rows at a time, so that memory does not grow with the batch."""

from collections.abc import Callable

import tensorflow as tf

from keras_hyperbolic._utils.typing import Tensor


def in_blocks(
    function: Callable[[slice], list[Tensor]], rows: Tensor, size: Tensor
) -> list[Tensor]:
    """`function`'s results for each slice of `size` rows, joined along the first axis."""
    firsts = function(slice(0, size))

    def step(i: Tensor, *parts: tf.TensorArray) -> tuple[Tensor, ...]:
        found = function(slice(i * size, (i + 1) * size))
        return i + 1, *(part.write(i, x) for part, x in zip(parts, found, strict=True))

    count = tf.maximum(-(-rows // size), 1)
    parts = (tf.TensorArray(x.dtype, count, infer_shape=False).write(0, x) for x in firsts)
    _, *done = tf.while_loop(lambda i, *_: i < count, step, (1, *parts), parallel_iterations=1)
    return [
        tf.ensure_shape(part.concat(), (None, *x.shape[1:]))
        for part, x in zip(done, firsts, strict=True)
    ]
