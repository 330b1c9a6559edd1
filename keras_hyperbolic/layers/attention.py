"""Attention among points."""

import math
from typing import Any

import keras
from keras import ops

from keras_hyperbolic._keras.backend import Policy
from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Point, Shape, Tensor
from keras_hyperbolic.geometry.poincare import is_polar
from keras_hyperbolic.layers import _points
from keras_hyperbolic.manifolds import Euclidean, Manifold, Product


@keras.saving.register_keras_serializable(PACKAGE)
class ManifoldAttention(_points.PointMap):
    """Multi-head attention, with weights from distances, and values joined by their midpoint.

    Each head's queries, keys and values are points, made by linear maps in the tangent space at the
    origin. A score is `(radius(k)² - distance(q, k)²) / (2 √key_dim)`. By the law of cosines, flat
    space then gives `keras.layers.MultiHeadAttention`, whose weights this layer's also match. A
    product has a fixed width, so its heads are flat.

    Args:
        num_heads: The number of heads.
        key_dim: The number of coordinates of a head's points.
        coordinates: The form of the outputs, `"ball"` or `"polar"`. Defaults to that of the inputs.
        manifold: The space. Defaults to `kh.manifolds.PoincareBall()`.
        kernel_regularizer: Regularizer for the four kernels.
        seed: Seed for the kernels' initializer.
        dtype: The dtype policy. The layer computes and returns at least float32.

    Call arguments:
        query: Points `(..., n, d)`, or a polar pair.
        value: The points `(..., m, d)` to attend to. Defaults to `query`. Masked ones are left out.
        attention_mask: Optional, `(..., n, m)`: true where a query may attend to a value. A query
            that is left with none gets the output's bias.
        use_causal_mask: Whether to hide the values that come after a query.

    Output shape: that of `query`.

    Example:

    >>> import keras_hyperbolic as kh
    >>> words = kh.layers.PoincareEmbedding(1000, 8, mask_zero=True)(keras.Input((None,)))
    >>> ManifoldAttention(2, 4)(words).shape
    (None, None, 8)

    References: [Gulcehre et al., 2019](https://arxiv.org/abs/1805.09786);
    [Chen et al., 2022](https://arxiv.org/abs/2105.14686)
    """

    def __init__(
        self,
        num_heads: int,
        key_dim: int,
        coordinates: str | None = None,
        *,
        manifold: Manifold | None = None,
        kernel_regularizer: _points.Regularizer = None,
        seed: int | None = None,
        dtype: Policy = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(coordinates, manifold=manifold, dtype=dtype, **kwargs)
        self._heads = Euclidean() if isinstance(self.manifold, Product) else self.manifold
        self.num_heads = checks.integer("num_heads", num_heads)
        self.key_dim = checks.integer("key_dim", key_dim, 1 + self._heads.extra_coordinates)
        self.kernel_regularizer, self.seed = keras.regularizers.get(kernel_regularizer), seed

    def build(self, query_shape: Shape, value_shape: Shape | None = None) -> None:
        shapes = [
            _points.vector_shape(self.manifold, x)
            for x in (query_shape, value_shape or query_shape)
        ]
        if min(map(len, shapes)) < 2:
            raise ValueError(f"Expected points `[..., steps, d]`. Received shapes: {shapes}")
        (dim,), (other,), head = shapes[0][-1:], shapes[1][-1:], (self.num_heads, self.key_dim)
        maps = {"query": ((dim,), head), "key": ((other,), head), "value": ((other,), head)}
        self.kernels, self.biases = [], []
        for i, (name, (given, made)) in enumerate((maps | {"output": (head, (dim,))}).items()):
            limit = math.sqrt(6 / (math.prod(given) + math.prod(made)))  # Glorot's.
            start = keras.initializers.RandomUniform(
                -limit, limit, None if self.seed is None else self.seed + i
            )
            options = {"regularizer": self.kernel_regularizer, "name": f"{name}_kernel"}
            self.kernels.append(self.add_weight((*given, *made), start, **options))
            self.biases.append(self.add_weight(made, "zeros", name=f"{name}_bias"))

    def call(
        self,
        query: Point,
        value: Point = None,
        attention_mask: Tensor = None,
        use_causal_mask: bool = False,
        mask: Point = None,
        query_mask: Point = None,
        value_mask: Point = None,
    ) -> Point:
        space, x = self._heads, self.manifold.to_tangent(query)
        y = x if value is None else self.manifold.to_tangent(value)
        if value is None:  # Keras passes `mask` for one tensor, and a mask of each for several.
            value_mask = query_mask if _points.first(mask) is None else mask
        q, k, v = (
            ops.einsum("...nd,dhk->...hnk", source, kernel) + bias[:, None]
            for source, kernel, bias in zip((x, y, y), self.kernels, self.biases, strict=False)
        )
        lengths = _points.axis_lengths(space, q)  # So that a head's features are distances.
        q, k, v = (space.from_tangent(ops.divide_no_nan(u, lengths)) for u in (q, k, v))
        scores = space.radius(k)[..., None, :] ** 2 - space.pairwise_distance(q, k) ** 2
        allowed = _allowed(x, y, _points.first(value_mask), attention_mask, use_causal_mask)
        scores = ops.where(allowed, scores / (2 * math.sqrt(self.key_dim)), -1e30)
        shares = ops.where(allowed, ops.softmax(scores), 0.0)
        joined = space.to_tangent(space.midpoints(v, shares)) * lengths
        outputs = ops.einsum("...hnk,hkd->...nd", joined, self.kernels[3]) + self.biases[3]
        return self._from_tangent(outputs, is_polar(query))

    def compute_output_shape(self, query_shape: Shape, value_shape: Shape | None = None) -> Shape:
        return self._shape_like(query_shape)


def _allowed(x: Tensor, y: Tensor, kept: Tensor, pairs: Tensor, causal: bool) -> Tensor:
    """Which of the values `y` each query `x` may attend to, with an axis for the heads."""
    rows, columns = (ops.arange(ops.shape(points)[-2]) for points in (x, y))
    allowed = rows[:, None] >= columns if causal else columns[None] >= 0
    if kept is not None:
        allowed = ops.logical_and(allowed, ops.cast(kept, "bool")[..., None, :])
    if pairs is not None:
        allowed = ops.logical_and(allowed, ops.cast(pairs, "bool"))
    return allowed[..., None, :, :]
