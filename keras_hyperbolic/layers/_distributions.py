"""What `ManifoldSampling` draws from. The densities are per unit of the space's own volume."""

import math

import keras
from keras import ops

from keras_hyperbolic._utils.typing import Point, Tensor
from keras_hyperbolic.geometry._arrays import dot, norm
from keras_hyperbolic.layers._points import axis_lengths
from keras_hyperbolic.manifolds import Manifold
from keras_hyperbolic.manifolds.hyperbolic import Hyperbolic

_LOG_ROOT_2PI = math.log(2 * math.pi) / 2
_BOOST = 16


class WrappedNormal:
    """A normal distribution in the tangent space at the origin, carried to `mean`."""

    def __init__(self, space: Manifold, mean: Point, log_scale: Tensor) -> None:
        self.space, self.mean, self.like = space, mean, ops.zeros_like(space.to_tangent(mean))
        self.lengths, dim = axis_lengths(space, self.like), self.like.shape[-1]
        if log_scale.shape[-1] not in (1, dim, dim - space.extra_coordinates):
            raise ValueError(
                f"Expected a `log_scale` with one value, or one for each of the {dim} coordinates. "
                f"Received: log_scale.shape={log_scale.shape}"
            )
        if 1 < log_scale.shape[-1] < dim:  # The hyperboloid's time has no scale.
            log_scale = ops.concatenate([log_scale[..., :1], log_scale], axis=-1)
        self.log_scale, self.tangent = log_scale + self.like, ops.sign(self.lengths)

    def sample(self, seed: keras.random.SeedGenerator) -> tuple[Point, Tensor]:
        """A point, and an unbiased estimate of the KL divergence, which is exact in flat space."""
        space, scale = self.space, ops.exp(self.log_scale) * self.tangent
        step = scale * keras.random.normal(ops.shape(scale), dtype=scale.dtype, seed=seed)
        v = ops.divide_no_nan(step, self.lengths)
        # The opposite step, and the known mean of its square, take most of the estimate's noise.
        lift = space.from_tangent_polar if isinstance(space, Hyperbolic) else space.from_tangent
        point, opposite = (space.add(self.mean, lift(u)) for u in (v, -v))
        own = -dot(self.log_scale + _LOG_ROOT_2PI + 0.5, self.tangent) - space.log_volume(v)
        noise = (dot(step, step) - dot(scale, scale)) / 2
        return point, own - noise - (self.log_prior(point) + self.log_prior(opposite)) / 2

    def log_prob(self, x: Point) -> Tensor:
        return self._log_density(
            self.space.to_tangent(self.space.relative(self.mean, x)), self.log_scale
        )

    def log_prior(self, x: Point) -> Tensor:
        return self._log_density(v := self.space.to_tangent(x), ops.zeros_like(v))

    def _log_density(self, v: Tensor, log_scale: Tensor) -> Tensor:
        each = ops.square(v * self.lengths * ops.exp(-log_scale)) / 2 + log_scale + _LOG_ROOT_2PI
        return -dot(each, self.tangent) - self.space.log_volume(v)


class PowerSpherical:
    """The density `∝ (1 + mean · x)^κ`. With `κ = 2 / scale²`, a narrow one is a normal's."""

    def __init__(self, space: Manifold, mean: Tensor, log_scale: Tensor) -> None:
        if log_scale.shape[-1] != 1:
            raise ValueError(
                "A sphere takes one scale for all axes: give `log_scale` a last axis of 1. "
                f"Received: log_scale.shape={log_scale.shape}"
            )
        self.space, self.mean, self.half = space, space.project(mean), (mean.shape[-1] - 1) / 2
        self.power = 2 * ops.exp(-2 * ops.clip(log_scale[..., 0] + 0 * mean[..., 0], -12, 12))
        self.flat = math.lgamma(2 * self.half) - math.lgamma(self.half)

    def sample(self, seed: keras.random.SeedGenerator) -> tuple[Tensor, Tensor]:
        """A point, and the exact KL divergence. `tan²(angle / 2)` is a ratio of gamma variates."""
        noise = keras.random.normal(ops.shape(self.mean), dtype=self.mean.dtype, seed=seed)
        v, shape = self.space.project_tangent(self.mean, noise), self.half + self.power
        angle = 2 * ops.arctan2(norm(v), ops.sqrt(2 * _gamma(shape, seed))[..., None])
        logs, slope = _gamma_ratio(shape, self.half)
        point = self.space.expmap(self.mean, v * ops.divide_no_nan(angle, norm(v)))
        return point, logs - self.flat - self.power * slope

    def log_prob(self, x: Tensor) -> Tensor:
        closeness = ops.log1p(-ops.minimum(dot(x - self.mean, x - self.mean) / 4, 1 - 1e-7))
        peak = _gamma_ratio(self.half + self.power, self.half)[0] - self.flat
        return self.log_prior(x) + peak + self.power * closeness

    def log_prior(self, x: Tensor) -> Tensor:
        return ops.zeros_like(x[..., 0]) + (self.flat - self.half * math.log(4 * math.pi))


def _gamma(shape: Tensor, seed: keras.random.SeedGenerator) -> Tensor:
    """Gamma variates with a gradient, which not every back end's own have.

    The cube of a normal variate is one to within 0.2%, once the shape is raised by `_BOOST`
    (Marsaglia and Tsang 2000). Powers of uniform variates then lower the shape again.
    """
    size, raised = ops.shape(shape), shape + (_BOOST - 1 / 3)
    root = 1 + keras.random.normal(size, dtype=shape.dtype, seed=seed) * ops.rsqrt(9 * raised)
    uniform = keras.random.uniform((*size, _BOOST), 1e-7, 1, shape.dtype, seed)
    lowered = ops.sum(ops.log(uniform) / (shape[..., None] + _steps(_BOOST, shape)), axis=-1)
    return raised * root**3 * ops.exp(lowered)


def _gamma_ratio(a: Tensor, b: float) -> tuple[Tensor, Tensor]:
    """`log Γ(a + b) - log Γ(a)` and its slope in `a`, by Stirling's series at `a + 8`."""
    below, low, high = a[..., None] + _steps(8, a), a + 8, a + 8 + b
    growth, gap = ops.log1p(b / low), b / low / high
    logs = (low - 0.5) * growth + b * (ops.log(high) - 1) - gap / 12
    slope = growth + gap / 2 + gap * (1 / low + 1 / high) / 12
    return logs - ops.sum(ops.log1p(b / below), -1), slope + ops.sum(b / below / (below + b), -1)


def _steps(count: int, like: Tensor) -> Tensor:
    return ops.cast(ops.arange(count), like.dtype)
