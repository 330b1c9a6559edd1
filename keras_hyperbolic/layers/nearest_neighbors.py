"""Retrieval as a layer."""

import math
from typing import Any, Self

import keras
import numpy as np
from keras import ops

from keras_hyperbolic._keras import sharing
from keras_hyperbolic._keras.backend import Policy, geometry_dtype
from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Config, Point, Shape, Tensor
from keras_hyperbolic.layers import _points, _spaces
from keras_hyperbolic.layers.embedding import ManifoldEmbedding
from keras_hyperbolic.manifolds import Manifold
from keras_hyperbolic.vectors.table import Vectors


@keras.saving.register_keras_serializable(PACKAGE)
class NearestNeighbors(keras.layers.Layer):
    """Finds the `k` candidates that are nearest to each query, by exact search.

    Args:
        candidates: An embedding layer of this library, which is searched as it is at each call; or
            `Vectors` or an array of coordinates, which are copied.
        k: How many candidates to return.
        manifold: The space of an array's coordinates. Defaults to `kh.manifolds.PoincareBall()`.
        dtype: The dtype policy. The layer computes in at least float32.

    Call arguments:
        queries: Points `(..., d)`, or a polar pair.
        exclude: Optional ids not to return, `(..., n)`, padded with -1.

    Returns:
        `(ids, scores)`, each `(..., k)`, with the nearest first. A score is minus the distance.
        Where fewer than `k` are left, the rest have the id -1 and a score of minus infinity.

    Example:

    >>> search = NearestNeighbors([[0.0, 0.0], [0.5, 0.0], [0.0, 0.5]], k=2)
    >>> ids, scores = search(ops.array([[0.4, 0.0]]), exclude=ops.array([[0]]))
    >>> ops.convert_to_numpy(ids).tolist()
    [[1, 2]]
    """

    def __init__(
        self,
        candidates: ManifoldEmbedding | _points.Rows,
        k: int = 10,
        *,
        manifold: Manifold | None = None,
        dtype: Policy = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(dtype=geometry_dtype(dtype), **kwargs)
        self.k, self.supports_masking = checks.integer("k", k), True
        if not isinstance(candidates, ManifoldEmbedding):
            self.candidates = ManifoldEmbedding.from_vectors(
                candidates, manifold=manifold, coordinates="polar", trainable=False, dtype=dtype
            )
        elif manifold in (None, candidates.manifold):
            self.candidates = candidates
        else:
            raise checks.invalid("manifold", "None, as the table has its own", manifold)
        self._assumes_ball = manifold is None and not hasattr(candidates, "manifold")
        self.manifold, self._share = self.candidates.manifold, sharing.Share(self.candidates)
        size = self.candidates.input_dim
        known = candidates.known.copy() if isinstance(candidates, Vectors) else np.ones(size, bool)
        known[0] &= not self.candidates.mask_zero
        self.known = self.add_weight((size,), "ones", trainable=False, name="known")
        self.known.assign(known.astype(self.known.dtype))

    def build(self, queries_shape: Shape) -> None:
        shape = _points.vector_shape(self.manifold, queries_shape)
        if shape[-1] != (dim := self.candidates.output_dim):
            raise ValueError(f"Expected queries `[..., {dim}]`. Received: shape={queries_shape}")
        if not self.candidates.built:
            self.candidates.build((None,))

    def call(self, queries: Point, exclude: Tensor = None) -> tuple[Tensor, Tensor]:
        if self._assumes_ball:
            _spaces.refuse_other_spaces(self, queries)
        size = self.candidates.input_dim
        points = self.candidates(ops.arange(size), training=False)
        distances = _points.distances_to(self.manifold, queries, points)
        scores = ops.where(ops.convert_to_tensor(self.known) > 0, -distances, -np.inf)
        if exclude is not None:
            scores = ops.where(_marked(exclude, size), -np.inf, scores)
        if size < self.k:
            padding = [(0, 0)] * (len(scores.shape) - 1) + [(0, self.k - size)]
            scores = ops.pad(scores, padding, constant_values=-np.inf)
        scores, ids = ops.top_k(scores, self.k)
        return ops.where(scores > -np.inf, ids, -1), scores

    def compute_output_spec(
        self, queries: Point, exclude: Tensor = None
    ) -> tuple[keras.KerasTensor, keras.KerasTensor]:
        shape = (*keras.tree.flatten(queries)[0].shape[:-1], self.k)
        return keras.KerasTensor(shape, "int32"), keras.KerasTensor(shape, self.compute_dtype)

    def compute_mask(self, queries: Point, mask: Point = None) -> tuple[Tensor, Tensor]:
        mask = keras.tree.flatten(mask)[0]
        return mask, mask

    def get_config(self) -> Config:
        return super().get_config() | {"candidates": self._share.get_config(), "k": self.k}

    @classmethod
    def from_config(cls, config: Config) -> Self:
        candidates = sharing.restore(config["candidates"])
        return cls(**config | {"candidates": candidates})


def _marked(ids: Tensor, size: int) -> Tensor:
    """A mask `[..., size]` of the `[..., n]` ids. Those out of range mark nothing."""
    *batch, width = ops.shape(ids)
    count = math.prod(batch)
    ids = ops.reshape(ops.cast(ids, "int32"), (count, width))
    ids = ops.where(ops.logical_and(ids >= 0, ids < size), ids, size)  # A spare column takes them.
    rows = ops.zeros_like(ids) + ops.arange(count, dtype="int32")[:, None]
    cells = ops.reshape(ops.stack([rows, ids], axis=-1), (-1, 2))
    marks = ops.scatter(cells, ops.ones_like(cells[:, 0], "float32"), (count, size + 1))
    return ops.reshape(marks[:, :size] > 0, (*batch, size))
