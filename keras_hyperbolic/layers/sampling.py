"""The latent layer of a variational autoencoder."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from keras_hyperbolic._keras.backend import Policy
from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Point, Shape, Tensor
from keras_hyperbolic.geometry.poincare import is_polar
from keras_hyperbolic.layers import _points
from keras_hyperbolic.layers._distributions import PowerSpherical, WrappedNormal
from keras_hyperbolic.manifolds import Manifold, Product, Sphere


@keras.saving.register_keras_serializable(PACKAGE)
class ManifoldSampling(_points.PointMap):
    """Turns `[mean, log_scale]` into a random point in training, and into `mean` otherwise.

    The distribution is a wrapped normal, or on a sphere a power spherical one. The layer adds one
    loss: the KL divergence from the prior, averaged over the points that are not masked. The prior
    is the unit wrapped normal at the origin, or on a sphere the uniform distribution. In a
    hyperbolic space that loss is estimated from the sample. A product's factors are independent.

    The scale is the standard deviation along an axis, as a distance. `log_scale` has a value for
    each axis, or one for all. A sphere, also in a product, takes only one.

    Args:
        kl_weight: What the loss is multiplied by. At 1, a model whose own loss is an example's
            whole negative log-likelihood minimizes the negative evidence lower bound.
        coordinates: The form of the outputs, `"ball"` or `"polar"`. Defaults to that of the inputs.
        manifold: The space. Defaults to `kh.manifolds.PoincareBall()`.
        seed: Seed for the samples.
        dtype: The dtype policy. The layer computes and returns at least float32.

    Input shape: points `(..., d)` or a polar pair, and `(..., d)` or `(..., 1)`.

    Output shape: that of `mean`.

    Example:

    >>> import keras_hyperbolic as kh
    >>> hidden = keras.Input((32,))
    >>> mean, log_scale = kh.layers.PoincareReparam(2)(hidden), keras.layers.Dense(2)(hidden)
    >>> ManifoldSampling()([mean, log_scale]).shape
    (None, 2)

    References: [Nagano et al., 2019](https://arxiv.org/abs/1902.02992);
    [Mathieu et al., 2019](https://arxiv.org/abs/1901.06033);
    [De Cao and Aziz, 2020](https://arxiv.org/abs/2006.04437)
    """

    def __init__(
        self,
        kl_weight: float = 1.0,
        coordinates: str | None = None,
        *,
        manifold: Manifold | None = None,
        seed: int | None = None,
        dtype: Policy = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(coordinates, manifold=manifold, dtype=dtype, **kwargs)
        self.kl_weight = checks.number("kl_weight", kl_weight, ends="[)")
        self.seed, self.seed_generator = seed, keras.random.SeedGenerator(seed)

    def build(self, input_shape: Shape) -> None:
        if not (_points.is_pair_shape(input_shape) and len(input_shape) == 2):
            raise ValueError(f"Expected `[mean, log_scale]`. Received shapes: {input_shape}")

    def call(
        self, inputs: Sequence[Point], mask: Point = None, training: bool | None = None
    ) -> Point:
        parts = self._parts(*inputs)
        points, divergences = zip(*(x.sample(self.seed_generator) for x in parts), strict=True)
        kl, mask = ops.reshape(sum(divergences), (-1, 1)), _points.first(mask)
        shares = _points.shares_of(kl, None if mask is None else ops.reshape(mask, (-1,)))
        self.add_loss(self.kl_weight * ops.sum(shares * kl[:, 0]))
        point = points[0]
        if isinstance(self.manifold, Product):
            each = zip(parts, points, strict=True)
            point = ops.concatenate([part.space.to_coordinates(x) for part, x in each], axis=-1)
        return self._in_form(point if training else inputs[0], is_polar(inputs[0]))

    def log_prob(self, points: Point, mean: Point, log_scale: Tensor) -> Tensor:
        """Returns the log-density of `points` under the distribution of `[mean, log_scale]`."""
        each = zip(self._parts(mean, log_scale), self._split(points), strict=True)
        return sum(part.log_prob(x) for part, x in each)

    def log_prior(self, points: Point) -> Tensor:
        """Returns the log-density of `points` under the prior, as importance sampling needs."""
        parts = self._parts(points, ops.zeros_like(_points.first(points)[..., :1]))
        return sum(part.log_prior(part.mean) for part in parts)

    def _split(self, points: Point) -> list[Point]:
        points = keras.tree.map_structure(lambda x: ops.cast(x, self.compute_dtype), points)
        return self.manifold.split(points) if isinstance(self.manifold, Product) else [points]

    def _parts(self, mean: Point, log_scale: Tensor) -> list[PowerSpherical | WrappedNormal]:
        """A distribution for each factor."""
        space, log_scale = self.manifold, ops.cast(log_scale, self.compute_dtype)
        if len(log_scale.shape) != len(_points.first(mean).shape):
            raise checks.invalid("log_scale", "as many axes as the mean has", log_scale.shape)
        factors = [x for x, _ in space.factors] if isinstance(space, Product) else [space]
        scales = [log_scale] * len(factors) if log_scale.shape[-1] == 1 else self._split(log_scale)
        return [
            (PowerSpherical if isinstance(factor, Sphere) else WrappedNormal)(factor, *parts)
            for factor, *parts in zip(factors, self._split(mean), scales, strict=True)
        ]

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return self._shape_like(input_shape[0])

    def compute_mask(self, inputs: Sequence[Point], mask: Point = None) -> Point:
        return super().compute_mask(inputs[0], mask)
