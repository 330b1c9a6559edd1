"""Sparse matrices inside a graph."""

import numpy as np
import tensorflow as tf
from scipy import sparse

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.text.lookup import constant


class Sparse(tf.Module):
    """A constant sparse matrix that a SavedModel holds in variables."""

    def __init__(self, indices: Tensor, values: Tensor, shape: tuple[int, int]) -> None:
        super().__init__()
        self.indices = constant(tf.cast(indices, tf.int64))
        self.values, self.shape = constant(tf.cast(values, tf.float32)), shape

    @classmethod
    def of(cls, matrix: sparse.sparray) -> "Sparse":
        cells = matrix.tocoo()
        return cls(np.column_stack(cells.coords), cells.data, cells.shape)

    def __matmul__(self, dense: Tensor) -> Tensor:
        return tf.sparse.sparse_dense_matmul(
            tf.SparseTensor(self.indices, self.values, self.shape), dense
        )
