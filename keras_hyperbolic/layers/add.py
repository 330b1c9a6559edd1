"""The residual connection."""

import functools
from collections.abc import Sequence

import keras
from keras import ops

from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils.typing import Point, Shape
from keras_hyperbolic.geometry.poincare import is_polar
from keras_hyperbolic.layers import _points


@keras.saving.register_keras_serializable(PACKAGE)
class ManifoldAdd(_points.PointMap):
    """Adds points: `[x, y]` gives where `y` lands when the origin is moved to `x`.

    In the ball this is Möbius addition, `x ⊕ y`. The order matters: in a residual block, put the
    block's input first. More than two points are added from the left. A sum is masked where any of
    its points is. Radii grow from block to block, so put a `ManifoldBatchNormalization` between the
    blocks of a deep network, or use polar pairs.

    Args:
        coordinates: The form of the outputs, `"ball"` or `"polar"`. Defaults to that of the inputs.
        manifold: The space. Defaults to `kh.manifolds.PoincareBall()`.
        dtype: The dtype policy. The layer computes and returns at least float32.

    Input shape: a list of `(..., d)` or of polar pairs, which broadcast.

    Output shape: `(..., d)`, or a polar pair if any input is one.

    Example:

    >>> x = ops.array([[0.5, 0.0]])
    >>> round(float(ManifoldAdd()([x, x])[0, 0]), 4)
    0.8

    Reference: [van Spengler et al., 2023](https://arxiv.org/abs/2303.14027)
    """

    def build(self, input_shape: Shape) -> None:
        self.compute_output_shape(input_shape)

    def call(self, inputs: Sequence[Point]) -> Point:
        total = functools.reduce(self.manifold.add, inputs)
        return self._in_form(total, is_polar(total))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        listed = _points.is_pair_shape(input_shape) and len(input_shape) > 1
        shapes = [_points.vector_shape(self.manifold, x) for x in input_shape] if listed else []
        if len({shape[-1] for shape in shapes}) != 1:
            raise ValueError(f"Expected `[x, y]`, of one width. Received shapes: {input_shape}")
        *batch, dim = functools.reduce(_points.broadcast, shapes)
        return self._point_shape(tuple(batch), dim, any(map(_points.is_pair_shape, input_shape)))

    def compute_mask(self, inputs: Sequence[Point], mask: Point = None) -> Point:
        masks = [m for m in keras.tree.flatten(mask) if m is not None]
        joint = functools.reduce(ops.logical_and, masks) if masks else None
        return self._point_mask(joint, any(map(is_polar, inputs)))
