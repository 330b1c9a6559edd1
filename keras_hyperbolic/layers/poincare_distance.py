"""The hyperbolic distance between points."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from keras_hyperbolic import _checks
from keras_hyperbolic._backend import Policy, geometry_dtype
from keras_hyperbolic._registration import PACKAGE
from keras_hyperbolic._typing import Config, Point, Tensor
from keras_hyperbolic.layers import _points
from keras_hyperbolic.manifolds import Manifold


@keras.saving.register_keras_serializable(PACKAGE)
class PoincareDistance(_points.PointLayer):
    """The distance between two points, called on `[u, v]`. Broadcasts, and drops the last axis.

    A ball point on or outside the boundary counts as the deepest point in its direction. A
    distance is masked where either point is. The layer computes in at least float32.

    Args:
        all_pairs: Whether to turn `[..., n, d]` and `[..., m, d]` into all `[..., n, m]` distances.
            To train two towers on them, use `kh.losses.InBatchContrastiveLoss`.
        coordinates: `"ball"`, or `"polar"` for points that are `(direction, radius)` pairs.
        manifold: The space: by default `kh.manifolds.PoincareBall()`.

    >>> u, v = keras.ops.zeros((3, 2)), keras.ops.full((5, 2), 0.1)
    >>> PoincareDistance(all_pairs=True)([u, v]).shape == (3, 5)
    True
    """

    def __init__(
        self,
        all_pairs: bool = False,
        coordinates: str = "ball",
        *,
        manifold: Manifold | None = None,
        dtype: Policy = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(dtype=geometry_dtype(dtype), **kwargs)
        self.all_pairs = _checks.one_of("all_pairs", all_pairs, (False, True))
        self._set_space(manifold, coordinates)
        self.supports_masking = True

    def call(self, inputs: Sequence[Point]) -> Tensor:
        self._check(inputs)
        u, v = keras.tree.map_structure(lambda x: ops.cast(x, self.compute_dtype), inputs)
        measure = self.manifold.wide_distance if self.all_pairs else self.manifold.distance
        return measure(u, v)

    def compute_output_spec(self, inputs: Sequence[Point]) -> keras.KerasTensor:
        self._check(inputs)  # Here the error reaches the user without a trace wrapped around it.
        return super().compute_output_spec(inputs)

    def compute_mask(self, inputs: Sequence[Point], mask: Point = None) -> Tensor:
        if all(m is None for m in keras.tree.flatten(mask)):
            return None
        u, v = (self._mask_of(point, m) for point, m in zip(inputs, mask, strict=True))
        if self.all_pairs:
            u, v = ops.expand_dims(u, -1), ops.expand_dims(v, -2)
        return ops.logical_and(u, v)

    def _mask_of(self, point: Point, mask: Point) -> Tensor:
        mask = keras.tree.flatten(mask)[0]
        if mask is None:
            return ops.ones_like(keras.tree.flatten(point)[0][..., 0], dtype="bool")
        return mask

    def _check(self, inputs: Sequence[Point]) -> None:
        polar = self._in_pairs
        if _is_pair(inputs) and all(_is_point(point, polar) for point in inputs):
            u, v = (keras.tree.flatten(point)[0].shape for point in inputs)
            if min(len(u), len(v)) > self.all_pairs and u[-1] == v[-1]:
                return
        form = "a `(direction, radius)` pair" if polar else "one tensor"
        shapes = keras.tree.map_structure(lambda x: str(getattr(x, "shape", x)), inputs)
        raise ValueError(
            f"Expected `[u, v]`, two points of one dimension. With coordinates="
            f"{self.coordinates!r} each is {form}. Received shapes: {shapes}"
        )

    def get_config(self) -> Config:
        return super().get_config() | {"all_pairs": self.all_pairs}


def _is_pair(x: Point) -> bool:
    return isinstance(x, list | tuple) and len(x) == 2


def _is_point(x: Point, polar: bool) -> bool:
    if not polar:
        return hasattr(x, "shape")
    return (
        _is_pair(x)
        and all(hasattr(part, "shape") for part in x)
        and len(x[0].shape) == len(x[1].shape) + 1
    )
