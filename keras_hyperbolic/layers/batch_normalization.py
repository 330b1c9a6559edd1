"""Batch normalization of points."""

from typing import Any

import keras
from keras import ops

from keras_hyperbolic._keras.backend import Policy
from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Point, Shape, Tensor
from keras_hyperbolic.geometry.poincare import is_polar
from keras_hyperbolic.layers import _points
from keras_hyperbolic.manifolds import Manifold


@keras.saving.register_keras_serializable(PACKAGE)
class ManifoldBatchNormalization(_points.PointMap):
    """Moves a batch's midpoint to a learned point, and scales its spread to a learned one.

    The spread is one number, the root of the mean squared distance from the midpoint. It starts at
    1, and the learned point at the origin. Masked points are left out of both. Outside training,
    and while the layer is frozen, moving averages stand in for the batch's own. Under a strategy,
    each replica normalizes its own part of the batch.

    Args:
        momentum: The share of the moving averages that a step keeps. The first steps are averaged
            evenly, so the averages are right however short the training.
        epsilon: Added to the squared spread.
        coordinates: The form of the outputs, `"ball"` or `"polar"`. Defaults to that of the inputs.
        manifold: The space. Defaults to `kh.manifolds.PoincareBall()`.
        dtype: The dtype policy. The layer computes and returns at least float32.

    Input and output shape: `(..., d)`, or a polar pair. All axes but the last count as the batch.

    Example:

    >>> layer = ManifoldBatchNormalization(epsilon=1e-9)
    >>> points = layer(ops.array([[0.2, 0.0], [0.7, 0.0]]), training=True)
    >>> [round(float(radius), 3) for radius in layer.manifold.radius(points)]
    [1.0, 1.0]

    References: [Lou et al., 2020](https://arxiv.org/abs/2003.00335);
    [van Spengler et al., 2023](https://arxiv.org/abs/2303.14027)
    """

    def __init__(
        self,
        momentum: float = 0.99,
        epsilon: float = 1e-3,
        coordinates: str | None = None,
        *,
        manifold: Manifold | None = None,
        dtype: Policy = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(coordinates, manifold=manifold, dtype=dtype, **kwargs)
        self.momentum = checks.number("momentum", momentum, 0, 1, ends="[]")
        self.epsilon = checks.number("epsilon", epsilon)

    def build(self, input_shape: Shape) -> None:
        # Both points are held as tangent vectors, which suit any optimizer and any curvature.
        dim = _points.vector_shape(self.manifold, input_shape)[-1]
        self.gamma = self.add_weight((), "ones", name="gamma")
        self.beta = self.add_weight((dim,), "zeros", name="beta")
        moving = {"trainable": False, "aggregation": "mean"}
        self.moving_mean = self.add_weight((dim,), "zeros", name="moving_mean", **moving)
        self.moving_variance = self.add_weight((), "ones", name="moving_variance", **moving)
        self.steps = self.add_weight((), "zeros", name="steps", **moving)

    def call(self, inputs: Point, mask: Point = None, training: bool | None = None) -> Point:
        space, x, polar = self.manifold, _points.flattened(inputs), is_polar(inputs)
        mean = self._from_tangent(self.moving_mean[None], polar)
        if learning := training and self.trainable:
            mask = _points.first(mask)
            shares = _points.shares_of(x, None if mask is None else ops.reshape(mask, (-1,)))
            running, mean = mean, space.midpoints(x, shares[None])
        v = space.to_tangent(space.relative(mean, x))
        variance = ops.convert_to_tensor(self.moving_variance)
        if learning:
            squares = ops.sum(ops.square(v * _points.axis_lengths(space, v)), axis=-1)
            variance = ops.sum(shares * squares)
            self._follow(running, mean, variance, ops.sum(ops.cast(shares > 0, v.dtype)))
        x = self._from_tangent(v * (self.gamma * ops.rsqrt(variance + self.epsilon)), polar)
        return _points.shaped_as(space.add(space.from_tangent(self.beta[None]), x), inputs)

    def _follow(self, running: Point, mean: Point, variance: Tensor, count: Tensor) -> None:
        """Moves the averages toward a batch's, and the mean along the geodesic."""
        space, counts = self.manifold, ops.cast(count > 1, count.dtype)  # One point has no spread.
        rate = counts * ops.maximum(1 - self.momentum, 1 / (1 + self.steps))
        step = space.from_tangent(rate * space.to_tangent(space.relative(running, mean)))
        self.moving_mean.assign(ops.stop_gradient(space.to_tangent(space.add(running, step))[0]))
        variance = ops.stop_gradient(variance)
        self.moving_variance.assign(self.moving_variance + rate * (variance - self.moving_variance))
        self.steps.assign(self.steps + counts)
