"""The distance between points."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from keras_hyperbolic._keras import backend
from keras_hyperbolic._keras.backend import Policy, geometry_dtype
from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Point, Tensor
from keras_hyperbolic.layers import _points
from keras_hyperbolic.manifolds import Manifold


@keras.saving.register_keras_serializable(PACKAGE)
class ManifoldDistance(_points.PointLayer):
    """Computes the distance between points of a manifold.

    Call it on a list of two points, each of which is a tensor of coordinates or a polar
    `(direction, radius)` pair. A distance is masked where either point is.

    Args:
        all_pairs: Whether to measure every point of the first input against every point of the
            second. To train two towers on the result, use `kh.losses.InBatchContrastiveLoss`.
        coordinates: Has no effect, as the layer takes either form and returns no points.
        manifold: The space. Defaults to `kh.manifolds.PoincareBall()`.
        dtype: The dtype policy. The layer computes and returns at least float32.

    Input shape: two of `(..., d)`, which broadcast; with `all_pairs`, `(..., n, d)` and
    `(..., m, d)`.

    Output shape: `(...)`; with `all_pairs`, `(..., n, m)`.

    Example:

    >>> import keras_hyperbolic as kh
    >>> x, y = keras.Input((3,)), keras.Input((3,))
    >>> angle = ManifoldDistance(manifold=kh.manifolds.Sphere())([x, y])
    >>> keras.Model([x, y], angle).output_shape
    (None,)
    """

    _gives_points = False

    def __init__(
        self,
        all_pairs: bool = False,
        coordinates: str | None = None,
        *,
        manifold: Manifold | None = None,
        dtype: Policy = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(dtype=geometry_dtype(dtype), **kwargs)
        self.all_pairs = checks.one_of("all_pairs", all_pairs, (False, True))
        self._set_space(manifold, coordinates)
        self.supports_masking = True
        self._within_batch = False

    def call(self, inputs: Sequence[Point]) -> Tensor:
        self._check(inputs)
        x, y = keras.tree.map_structure(lambda x: ops.cast(x, self.compute_dtype), inputs)
        if not self.all_pairs:
            return self.manifold.distance(x, y)
        distances = self.manifold.pairwise_distance(x, y)
        return backend.tag(distances, "within_batch", self._within_batch)

    def compute_output_spec(self, inputs: Sequence[Point]) -> keras.KerasTensor:
        x, y = self._check(inputs)
        if self.all_pairs:
            shape = (*_points.broadcast(x[:-2], y[:-2]), x[-2], y[-2])
        else:
            shape = _points.broadcast(x[:-1], y[:-1])
        return keras.KerasTensor(shape, self.compute_dtype)

    def compute_mask(self, inputs: Sequence[Point], mask: Point = None) -> Tensor:
        if all(m is None for m in keras.tree.flatten(mask)):
            return None
        x, y = (_mask_of(point, m) for point, m in zip(inputs, mask, strict=True))
        if self.all_pairs:
            x, y = ops.expand_dims(x, -1), ops.expand_dims(y, -2)
        return ops.logical_and(x, y)

    def _check(self, inputs: Sequence[Point]) -> tuple[tuple, tuple]:
        """Returns the shapes of both points' coordinates."""
        shapes = keras.tree.map_structure(lambda x: getattr(x, "shape", ()), inputs)
        if isinstance(inputs, list | tuple) and len(inputs) == 2:
            x, y = (_points.vector_shape(self.manifold, shape) for shape in shapes)
            if min(len(x), len(y)) > self.all_pairs and x[-1] == y[-1]:
                self._within_batch |= x[:-1] == y[:-1] == (None,)
                return x, y
        raise ValueError(
            "Expected `[x, y]`, two points of one dimension, each of them one tensor or a "
            f"`(direction, radius)` pair. Received shapes: {shapes}"
        )


@keras.saving.register_keras_serializable(PACKAGE)
class PoincareDistance(ManifoldDistance):
    """Computes the hyperbolic distance, `arcosh(1 + 2 |x - y|² / ((1 - |x|²)(1 - |y|²)))`.

    This is `ManifoldDistance`, with the same arguments, under the name of its default space. A
    point on or outside the boundary counts as the deepest point in its direction.

    Example:

    >>> x, y = keras.ops.zeros((3, 2)), keras.ops.full((5, 2), 0.1)
    >>> tuple(PoincareDistance(all_pairs=True)([x, y]).shape)
    (3, 5)
    """


def _mask_of(point: Point, mask: Point) -> Tensor:
    mask = keras.tree.flatten(mask)[0]
    if mask is None:
        return ops.ones_like(keras.tree.flatten(point)[0][..., 0], dtype="bool")
    return mask
