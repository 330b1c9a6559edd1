"""The midpoint of a sequence of points."""

import keras
from keras import ops

from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils.typing import Point, Shape, Tensor
from keras_hyperbolic.geometry.poincare import is_polar
from keras_hyperbolic.layers import _points


@keras.saving.register_keras_serializable(PACKAGE)
class PoincarePooling(_points.PointMap):
    """Pools a sequence of points into their Einstein midpoint.

    Masked steps are left out, and a sequence with none left gives the origin. In a space that is
    not hyperbolic, the midpoint is the mean, projected onto the manifold.

    Args:
        coordinates: The form of the outputs, `"ball"` or `"polar"`. Defaults to that of the inputs.
        manifold: The space. Defaults to `kh.manifolds.PoincareBall()`.
        dtype: The dtype policy. The layer computes and returns at least float32.

    Call arguments:
        inputs: Points `(..., steps, d)`, or a polar pair.
        weights: Optional numbers of at least 0, `(..., steps)`, such as those of attention.

    Output shape: `(..., d)`, or a polar pair.

    Example:

    >>> import keras_hyperbolic as kh
    >>> table = kh.layers.PoincareEmbedding(1000, 8, mask_zero=True)
    >>> words = keras.Input((None,), dtype="int32")
    >>> keras.Sequential([words, table, PoincarePooling()]).output_shape
    (None, 8)

    Reference: [Gulcehre et al., 2019](https://arxiv.org/abs/1805.09786)
    """

    def build(self, inputs_shape: Shape) -> None:
        if len(_points.vector_shape(self.manifold, inputs_shape)) < 2:
            raise ValueError(f"Expected `[..., steps, d]`. Received: input_shape={inputs_shape}")

    def call(
        self, inputs: Point, weights: Tensor = None, mask: Point = None, inputs_mask: Point = None
    ) -> Point:
        # Keras passes the mask as `inputs_mask` when there are weights too.
        shares = _points.shares_of(inputs, weights, mask, inputs_mask)
        midpoint = self.manifold.midpoint(inputs, shares)
        return self._in_form(midpoint, is_polar(inputs))

    def compute_output_shape(self, inputs_shape: Shape) -> Shape:
        *batch, _, dim = _points.vector_shape(self.manifold, inputs_shape)
        return self._point_shape(tuple(batch), dim, _points.is_pair_shape(inputs_shape))

    def compute_mask(self, inputs: Point, mask: Point = None) -> Point:
        """Of sequences of sequences, those that are all padding stay masked."""
        mask = keras.tree.flatten(mask)[0]
        nested = mask is not None and len(mask.shape) > 2
        return self._point_mask(ops.any(mask, axis=-1) if nested else None, is_polar(inputs))
