"""Several spaces side by side."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Self

import numpy as np

from keras_hyperbolic._keras import sharing
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Config, Tensor
from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.geometry._arrays import namespace, norm, safe_sqrt
from keras_hyperbolic.manifolds.base import Manifold, get_manifold, restore_manifold

if TYPE_CHECKING:
    import keras


class Product(Manifold):
    """The product of several spaces, whose squared distances add.

    A point is its factors' coordinates side by side. A graph with both trees and cycles often fits
    a product better than it fits any one space.

    Args:
        factors: `(manifold, dim)` pairs, where `dim` is the factor's number of coordinates. A layer
            on the product needs their sum as its `output_dim` or `units`.

    Example:

    >>> import keras_hyperbolic as kh
    >>> space = Product([(kh.manifolds.PoincareBall(), 4), (kh.manifolds.Sphere(), 3)])
    >>> table = kh.layers.ManifoldEmbedding(100, space.dim, manifold=space)
    >>> tuple(table(np.array([1, 2])).shape)
    (2, 7)

    Reference: [Gu et al., 2019](https://openreview.net/forum?id=HJxeWnCcF7)
    """

    name = "product"

    def __init__(self, factors: Iterable[tuple[Manifold | str, int]] = ()) -> None:
        factors = list(factors) if isinstance(factors, Iterable) else []
        pairs = [x for x in factors if isinstance(x, Sequence) and len(x) == 2]
        if (
            not pairs
            or pairs != factors
            or not all(isinstance(m, Manifold | str) for m, _ in pairs)
        ):
            example = "`kh.manifolds.Product([(PoincareBall(), 5), (Sphere(), 5)])`"
            raise checks.invalid("factors", f"(manifold, dim) pairs, as in {example}", factors)
        self._spaces = [get_manifold(space, "factors") for space, _ in pairs]
        self.factors = tuple(
            (space, checks.integer("dim", dim, 1 + space.extra_coordinates))
            for space, (_, dim) in zip(self._spaces, pairs, strict=True)
        )
        self._axes = [dim - space.extra_coordinates for space, dim in self.factors]
        self.dim = sum(dim for _, dim in self.factors)
        self.extra_features = sum(space.extra_features for space in self._spaces)
        self.extra_coordinates = self.dim - sum(self._axes)
        self.learnable = any(space.learnable for space in self._spaces)
        self._shares = [sharing.Share(space) for space in self._spaces]

    def split(self, x: Tensor) -> list[Tensor]:
        """Returns each factor's part of a point or a tangent vector."""
        self._check_dim(x.shape[-1])
        return _split(x, [dim for _, dim in self.factors])

    def _split_axes(self, directions: Tensor) -> list[Tensor]:
        return _split(directions, self._axes)

    def _check_dim(self, dim: int) -> None:
        if dim != self.dim:
            raise checks.invalid("dim", f"the {self.dim} coordinates of {self}", dim)

    def _each(self, operation: str, *xs: Tensor, **options: object) -> Iterator[Tensor]:
        for space, *parts in zip(self._spaces, *map(self.split, xs), strict=True):
            yield getattr(space, operation)(*parts, **options)

    def distance(self, x: Tensor, y: Tensor) -> Tensor:
        return _hypotenuse(self._each("distance", x, y))

    def pairwise_distance(self, x: Tensor, y: Tensor, *, exact: bool = True) -> Tensor:
        return _hypotenuse(self._each("pairwise_distance", x, y, exact=exact))

    def project(self, x: Tensor) -> Tensor:
        return _joined(self._each("project", x))

    def project_tangent(self, x: Tensor, v: Tensor) -> Tensor:
        return _joined(self._each("project_tangent", x, v))

    def inner(self, x: Tensor, u: Tensor, v: Tensor) -> Tensor:
        return sum(self._each("inner", x, u, v))

    def expmap(self, x: Tensor, v: Tensor) -> Tensor:
        return _joined(self._each("expmap", x, v))

    def logmap(self, x: Tensor, y: Tensor) -> Tensor:
        return _joined(self._each("logmap", x, y))

    def transport(self, x: Tensor, y: Tensor, v: Tensor) -> Tensor:
        return _joined(self._each("transport", x, y, v))

    def riemannian_gradient(self, x: Tensor, gradient: Tensor) -> Tensor:
        return _joined(self._each("riemannian_gradient", x, gradient))

    def retract_transport(self, x: Tensor, v: Tensor, w: Tensor) -> tuple[Tensor, Tensor]:
        points, carried = zip(*self._each("retract_transport", x, v, w), strict=True)
        return _joined(points), _joined(carried)

    def origin(self, like: Tensor) -> Tensor:
        return _joined(self._each("origin", like))

    def radius(self, x: Tensor) -> Tensor:
        return _hypotenuse(self._each("radius", x))

    def to_tangent(self, x: Tensor) -> Tensor:
        return _joined(self._each("to_tangent", x))

    def from_tangent(self, v: Tensor) -> Tensor:
        return _joined(self._each("from_tangent", v))

    def add(self, x: Tensor, y: Tensor) -> Tensor:
        return _joined(self._each("add", x, y))

    def relative(self, x: Tensor, y: Tensor) -> Tensor:
        return _joined(self._each("relative", x, y))

    def midpoint(self, points: Tensor, shares: Tensor) -> Tensor:
        return _joined(self._each("midpoint", points, shares=shares))

    def midpoints(self, points: Tensor, shares: Tensor) -> Tensor:
        return _joined(self._each("midpoints", points, shares=shares))

    def log_volume(self, v: Tensor) -> Tensor:
        return sum(self._each("log_volume", v))

    def distance_to_planes(self, x: Tensor, normals: Tensor, offsets: Tensor) -> Tensor:
        """The factors' distances, weighted by their shares of the normal, as flat ones add up."""
        xp, total = namespace(x, normals), 0
        rows = self._split_axes(xp.transpose(normals))
        for space, part, normal in zip(self._spaces, self.split(x), rows, strict=True):
            share, unit = norm(normal)[:, 0], xp.transpose(sphere.normalize(normal))
            total = total + share * space.distance_to_planes(part, unit, share * offsets)
        return total

    def outside(self, x: np.ndarray) -> np.ndarray:
        return np.any(list(self._each("outside", x)), axis=0)

    def from_features(self, features: Tensor) -> Tensor:
        """The features are every factor's direction, and then every factor's extra features."""
        self._check_dim(features.shape[-1] - self.extra_features + self.extra_coordinates)
        parts = _split(features, self._axes + [space.extra_features for space in self._spaces])
        return _joined(
            space.to_coordinates(space.from_features(_joined(parts[i :: len(self._spaces)])))
            for i, space in enumerate(self._spaces)
        )

    def to_features(self, x: Tensor) -> Tensor:
        return self._arranged(self._each("to_features", x))

    def _arranged(self, features: Iterable[Tensor]) -> Tensor:
        parts = list(zip(features, self._axes, strict=True))
        return _joined([x[..., :n] for x, n in parts] + [x[..., n:] for x, n in parts])

    @functools.cached_property
    def weights_layer(self) -> "keras.Layer | None":
        """The layer that holds the learnable curvatures. A layer trains them by holding it."""
        if not self.learnable:
            return None
        from keras_hyperbolic.manifolds._curvature import Curvatures

        return Curvatures([space.weights_layer for space in self._spaces if space.learnable])  # type: ignore[attr-defined]

    def get_config(self) -> Config:
        factors = [
            [
                share.get_config()
                if space.learnable
                else {"name": space.name} | space.get_config(),
                dim,
            ]
            for (space, dim), share in zip(self.factors, self._shares, strict=True)
        ]
        return {"factors": factors}

    @classmethod
    def from_config(cls, config: Config) -> Self:
        return cls(
            (get_manifold(factor) if "name" in factor else restore_manifold(factor), dim)
            for factor, dim in config.get("factors", ())
        )

    def __repr__(self) -> str:
        return f"Product({list(self.factors)})"


def _split(x: Tensor, sizes: Sequence[int]) -> list[Tensor]:
    return [x[..., a:b] for a, b in itertools.pairwise([0, *itertools.accumulate(sizes)])]


def _joined(parts: Iterable[Tensor]) -> Tensor:
    parts = [x for x in parts if x.shape[-1]]
    return namespace(*parts).concatenate(parts, axis=-1)


def _hypotenuse(lengths: Iterable[Tensor]) -> Tensor:
    return safe_sqrt(sum(length * length for length in lengths))
