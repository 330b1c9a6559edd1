"""What one worker changed in a variable, and how all workers' changes move it."""

import functools
from collections.abc import Callable

import keras
import tensorflow as tf

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.constraints import OnManifold

Sum = Callable[[list[Tensor], tf.DType], list[Tensor]]
"""Each tensor's sum over the workers, sent and returned in the given dtype."""

_BLOCK = 1 << 18  # Numbers moved at once. In the cache, that takes a third of the time.


class Table:
    """A variable as rows, and what they held at the last merge.

    The workers' changes add up if it is `trained`, and are averaged if not.
    """

    def __init__(self, variable: keras.Variable, trained: bool) -> None:
        self._variable, self._trained = variable, trained
        # A rounded change is as good a step, but could take a variance below zero.
        self.sent_as = tf.bfloat16 if trained else tf.float32
        self._shape = (variable.shape[0] if variable.ndim > 1 else 1, -1)
        self._base = tf.Variable(self._rows())
        self._by_rows = variable.ndim == 2 and isinstance(variable.constraint, OnManifold | None)

        graph = functools.partial(tf.function, autograph=False)
        ids, sums = tf.TensorSpec([None], tf.int64), tf.TensorSpec([None, None], self.sent_as)
        self.changes = graph(self._changes)
        self.deltas = graph(self._deltas, input_signature=[ids])
        self.move = graph(self._move, input_signature=[ids, sums, tf.TensorSpec([None, 2])])

    def _rows(self) -> Tensor:
        value = self._variable.value  # Reshaping a table would copy it for each block.
        return value if self._variable.ndim == 2 else tf.reshape(value, self._shape)

    def _changes(self) -> Tensor:
        """For each row, its squared change, and 1 if it changed at all."""
        rows = self._rows()
        squares = tf.reduce_sum(tf.math.squared_difference(rows, self._base), 1)
        changed = tf.reduce_any(tf.not_equal(rows, self._base), 1)
        return tf.stack([squares, tf.cast(changed, squares.dtype)], 1)

    def blocks(self, changes: Tensor) -> list[Tensor]:
        """The ids of the rows that any worker changed, a block at a time."""
        ids, rows = tf.where(changes[:, 1] > 0)[:, 0], max(_BLOCK // self._base.shape[1], 1)
        return [ids[start : start + rows] for start in range(0, len(ids), rows)]

    def _deltas(self, ids: Tensor) -> Tensor:
        return tf.cast(tf.gather(self._rows(), ids) - tf.gather(self._base, ids), self.sent_as)

    def _move(self, ids: Tensor, sums: Tensor, changes: Tensor) -> None:
        sums = tf.cast(sums, self._base.dtype)
        squares, counts = tf.unstack(tf.cast(tf.gather(changes, ids), sums.dtype), axis=1)
        factors = 1 / counts
        if self._trained:
            agreed = tf.math.divide_no_nan(squares, tf.reduce_sum(sums * sums, 1))
            factors = tf.clip_by_value(agreed, factors, 1)
        rows = tf.gather(self._base, ids) + sums * factors[:, None]
        if self._by_rows:
            rows = self._constrained(rows)
            self._variable.value.scatter_update(tf.IndexedSlices(rows, ids))
        self._base.scatter_update(tf.IndexedSlices(rows, ids))

    def settle(self) -> None:
        """Writes a variable whose shape or constraint kept `move` from writing its rows."""
        if not self._by_rows:
            self._variable.assign(self._constrained(tf.reshape(self._base, self._variable.shape)))
            self._base.assign(self._rows())

    def _constrained(self, values: Tensor) -> Tensor:
        constraint = self._variable.constraint
        return constraint(values) if constraint else values


def merge(tables: list[Table], total: Sum) -> None:
    """Leaves the tables alike on every worker, by sending the rows that changed."""
    changes = total([table.changes() for table in tables], tf.float32)
    blocks = [
        (table, ids, changed)
        for table, changed in zip(tables, changes, strict=True)
        for ids in table.blocks(changed)
    ]
    for dtype in tf.bfloat16, tf.float32:
        alike = [block for block in blocks if block[0].sent_as == dtype]
        sums = total([table.deltas(ids) for table, ids, _ in alike], dtype)
        for (table, ids, changed), summed in zip(alike, sums, strict=True):
            table.move(ids, summed, changed)
    for table in tables:
        table.settle()
