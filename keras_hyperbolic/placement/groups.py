"""Sums over groups of rows, inside a graph."""

import numpy as np
import tensorflow as tf
from scipy import sparse

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.text.lookup import constant


class Groups(tf.Module):
    """A sparse matrix of ones, in which each row lists the members of a group."""

    def __init__(self, matrix: sparse.sparray) -> None:
        super().__init__()
        matrix = matrix.tocsr()
        self.count, sizes = matrix.shape[0], np.diff(matrix.indptr)
        self.members = constant(matrix.indices.astype(np.int32))
        self.groups = constant(np.repeat(np.arange(self.count, dtype=np.int32), sizes))
        self.sizes = constant(np.maximum(sizes, 1).astype(np.float32)[:, None])

    def sum(self, rows: Tensor, places: Tensor | None = None) -> Tensor:
        """`[groups, queries]`. Member `i` has row `i`, or else row `places[i]`."""
        members = self.members if places is None else tf.gather(places, self.members)
        return tf.sparse.segment_sum(rows, members, self.groups, num_segments=self.count)

    def mean(self, rows: Tensor) -> Tensor:
        return self.sum(rows) / self.sizes

    def best(self, similarities: Tensor, sharpness: float) -> Tensor:
        """A soft maximum, which a second near member raises a little."""
        sums = self.sum(tf.exp(sharpness * (similarities - 1)))
        return 1 + tf.math.log(sums + 1e-30) / sharpness
