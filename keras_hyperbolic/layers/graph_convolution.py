"""A convolution over the edges of a graph."""

import math
from collections.abc import Sequence

import keras
from keras import ops

from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils.typing import Point, Shape, Tensor
from keras_hyperbolic.layers import _points
from keras_hyperbolic.layers.poincare_dense import PoincareDense
from keras_hyperbolic.manifolds.base import map_point


@keras.saving.register_keras_serializable(PACKAGE)
class GraphConvolution(PoincareDense):
    """A `PoincareDense`, after which each node moves to the mean of itself and its neighbours.

    The mean is taken in the node's own tangent space, and the activation comes last. It takes the
    arguments of `PoincareDense`. Time and memory grow with the number of edges.

    Call it on `[points, edges]`. An edge `(i, j)` sends from node `i` to node `j`, so list an
    undirected one both ways. A repeated edge counts again. A node counts itself once, whether or
    not it has a loop. Edges with an end of -1 are padding, and a masked node sends nothing.

    Input shape: points `(..., n, d)` or a polar pair, and integers `(..., e, 2)`. Edges without the
    leading axes serve every graph of a batch.

    Output shape: `(..., n, units)`, or a polar pair.

    Example:

    >>> import keras_hyperbolic as kh
    >>> features, edges = keras.Input((None, 32)), keras.Input((None, 2), dtype="int32")
    >>> GraphConvolution(16, "relu")([kh.layers.ExpMap()(features), edges]).shape
    (None, None, 16)

    Reference: [Chami et al., 2019](https://arxiv.org/abs/1910.12933)
    """

    def build(self, input_shape: Shape) -> None:
        if not (
            _points.is_pair_shape(input_shape)
            and len(input_shape) == 2
            and len(_points.vector_shape(self.manifold, input_shape[0])) >= len(input_shape[1]) >= 2
            and input_shape[1][-1] == 2
        ):
            raise ValueError(
                f"Expected `[points [..., n, d], edges [..., e, 2]]`. Received: {input_shape}"
            )
        super().build(input_shape[0])

    def call(self, inputs: Sequence[Point], mask: Point = None) -> Point:
        space, points = self.manifold, self._affine(inputs[0])
        *batch, size, _ = ops.shape(_points.first(points))
        nodes, graphs = _points.flattened(points), math.prod(batch)
        edges = ops.cast(inputs[1], "int32")
        valid = ops.logical_and(edges >= -1, edges < size)
        self._checks.require(valid, "Expected edges between the graph's nodes, or -1 for padding.")
        # The graphs of a batch are numbered on, as the parts of one.
        offsets = ops.reshape(ops.arange(graphs, dtype="int32") * size, (*batch, 1, 1))
        real = ops.all(ops.logical_and(valid, edges >= 0), axis=-1, keepdims=True)
        edges = ops.reshape(ops.where(real, edges, 0) + offsets, (-1, 2))  # Padding becomes a loop.
        sources, targets = edges[:, 0], edges[:, 1]
        weights = ops.cast(sources != targets, self.compute_dtype)
        if (mask := _points.first(mask)) is not None:
            weights = weights * ops.take(ops.cast(ops.reshape(mask, (-1,)), weights.dtype), sources)
        seen = space.relative(_rows(nodes, targets), _rows(nodes, sources))
        steps = space.to_tangent(seen) * weights[:, None]
        segments = graphs * size + 1  # PyTorch cannot have none.
        total, count = (ops.segment_sum(x, targets, segments)[:-1] for x in (steps, weights))
        mean = ops.where(ops.all(valid), total / (1 + count[:, None]), math.nan)
        return self._activated(
            _points.shaped_as(space.add(nodes, space.from_tangent(mean)), points)
        )

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return super().compute_output_shape(input_shape[0])

    def compute_mask(self, inputs: Sequence[Point], mask: Point = None) -> Point:
        return super().compute_mask(inputs[0], mask)


def _rows(points: Point, ids: Tensor) -> Point:
    return map_point(lambda x: ops.take(x, ids, axis=0), points)
