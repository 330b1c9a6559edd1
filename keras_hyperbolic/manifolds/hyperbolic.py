"""What the models of hyperbolic space share: the curvature, and points in polar form."""

import abc
import functools
import numbers
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Config, Point, Tensor
from keras_hyperbolic.geometry import poincare, sphere
from keras_hyperbolic.geometry._arrays import clip, namespace, norm, over, sinh
from keras_hyperbolic.geometry.poincare import is_polar
from keras_hyperbolic.manifolds.base import Manifold

if TYPE_CHECKING:
    from keras_hyperbolic.manifolds._curvature import Curvature


class Hyperbolic(Manifold):
    """The space of curvature -1, with every length divided by `√curvature`.

    Every operation also takes a point as the polar pair `(direction, radius)`, which float32 holds
    at any depth. `add`, `relative` and `midpoint` return a pair if they are given one.
    """

    extra_features = 1
    hyperbolic = True

    def __init__(self, curvature: float | Tensor = 1.0, learnable: bool = False) -> None:
        self.learnable = checks.one_of("learnable", learnable, (False, True))
        if isinstance(curvature, numbers.Real) or not hasattr(curvature, "shape") or learnable:
            curvature = checks.number("curvature", curvature, 1e-12, 1e12)
        elif isinstance(curvature, np.ndarray) and not (curvature > 0).all():
            raise checks.invalid("curvature", "positive numbers", curvature)
        self._initial = curvature

    @property
    def curvature(self) -> float | Tensor:
        """The present value, which training changes if it is `learnable`."""
        return self._weights.value if self.learnable else self._initial

    @abc.abstractmethod
    def _to_polar(self, x: Tensor) -> poincare.Polar:
        """Coordinates to polar form, at a curvature of -1."""

    @abc.abstractmethod
    def _from_polar(self, point: poincare.Polar) -> Tensor:
        """Polar form to coordinates, at a curvature of -1."""

    @abc.abstractmethod
    def _with_gap(self, point: Tensor) -> poincare.Gapped:
        """Coordinates to those of the ball, at a curvature of -1."""

    @abc.abstractmethod
    def _from_gapped(self, point: poincare.Gapped) -> Tensor:
        """The inverse of `_with_gap`."""

    @abc.abstractmethod
    def _velocity(self, v: Tensor) -> Tensor:
        """A tangent vector at the origin as its direction times its length."""

    def distance(self, x: Point, y: Point) -> Tensor:
        if is_polar(x) and is_polar(y):
            return self._length(poincare.polar_distance, x, y)
        return self._length(lambda *xs: poincare.gapped_distance(*map(self._gapped, xs)), x, y)

    def pairwise_distance(self, x: Point, y: Point, *, exact: bool = True) -> Tensor:
        if len(getattr(self._initial, "shape", ())):  # Each point of `x` has its own curvature.
            rows = type(self)(self._root(x)[..., None, :] ** 2)
            return rows.distance(_with_axis(x, -2), _with_axis(y, -3))

        def measure(*xs: Point) -> Tensor:
            if exact and not all(map(is_polar, xs)):
                return poincare.pairwise_gapped_distance(*map(self._gapped, xs))
            return poincare.pairwise_polar_distance(*map(self._polar, xs), exact=exact)

        return self._length(measure, x, y)

    def radius(self, x: Point) -> Tensor:
        return x[1] if is_polar(x) else self.from_coordinates(x)[1]

    def add(self, x: Point, y: Point) -> Point:
        return self._in_ball(poincare.gapped_add, x, y)

    def relative(self, x: Point, y: Point) -> Point:
        return self._in_ball(lambda u, v: poincare.gapped_add((-u[0], u[1]), v), x, y)

    def midpoint(self, points: Point, shares: Tensor) -> Point:
        found = self.midpoints(points, shares[..., None, :])
        return (found[0][..., 0, :], found[1][..., 0]) if is_polar(found) else found[..., 0, :]

    def midpoints(self, points: Point, shares: Tensor) -> Point:
        found = self._map(lambda x: poincare.midpoints(self._polar(x), shares), points)
        return found if is_polar(points) else self.to_coordinates(found)

    def log_volume(self, v: Tensor) -> Tensor:
        velocity = self._velocity(v * self._root(v))
        length = norm(velocity)[..., 0]
        near = clip(length, high=poincare.MAX_RADIUS)  # Beyond it, sinh is the exponential.
        stretch = namespace(v).log(over(sinh, near) / clip(length / poincare.MAX_RADIUS, low=1))
        stretch = stretch + (length - near)
        return (velocity.shape[-1] - 1) * stretch

    def distance_to_planes(self, x: Point, normals: Tensor, offsets: Tensor) -> Tensor:
        root = self._root(x)
        unit = self._gapped(_scaled(x, root))
        return poincare.distance_to_planes(unit, normals, clip(offsets * root, -16, 16)) / root

    def from_tangent_polar(self, v: Tensor) -> Point:
        """Returns `from_tangent(v)` in polar form."""

        def point(v: Tensor) -> Point:
            return sphere.normalize(v), clip(norm(v)[..., 0], high=poincare.MAX_RADIUS)

        return self._map(point, self._velocity(v))

    def to_unit_polar(self, x: Point) -> poincare.Polar:
        """Returns a point in either form as a polar one of the space of curvature -1."""
        return self._polar(_scaled(x, self._root(x)))

    def to_unit_ball(self, x: Point) -> Tensor:
        """Returns a point in either form in the Poincaré ball of curvature -1."""
        return self._gapped(_scaled(x, self._root(x)))[0]

    def from_features(self, features: Tensor) -> Point:
        """The features are a direction, and last the logit of the norm in the unit ball."""
        direction, logit = namespace(features).split(features, [features.shape[-1] - 1], axis=-1)
        point = sphere.normalize(direction), poincare.logit_to_radius(logit[..., 0])
        return _scaled(point, 1 / self._root(point))

    def to_features(self, x: Tensor) -> Tensor:
        direction, radius = self.to_unit_polar(x)
        logit = poincare.radius_to_logit(clip(radius, low=1e-7))  # The origin's would be infinite.
        return namespace(direction).concatenate([direction, logit[..., None]], axis=-1)

    def to_coordinates(self, point: Point) -> Tensor:
        return self._map(self._from_polar, point) if is_polar(point) else point

    def from_coordinates(self, x: Point) -> Point:
        return tuple(x) if is_polar(x) else self._map(self._to_polar, x)

    @property
    def weights_layer(self) -> "Curvature | None":
        """The layer that holds a learnable curvature. A layer trains it by holding that one."""
        if not self.learnable:
            return None
        self._weights.is_held = True
        return self._weights

    @functools.cached_property
    def _weights(self) -> "Curvature":
        from keras_hyperbolic.manifolds._curvature import Curvature

        return Curvature(self._initial)

    def get_config(self) -> Config:
        if not isinstance(self._initial, float):
            raise ValueError(
                "A manifold whose curvature is a tensor cannot be saved. Make it inside your "
                "layer's `call`, from that layer's weights."
            )
        return {"curvature": self._initial, "learnable": self.learnable}

    def __repr__(self) -> str:
        return f"{type(self).__name__}(curvature={self._initial!r}, learnable={self.learnable})"

    def _polar(self, x: Point) -> poincare.Polar:
        return x if is_polar(x) else self._to_polar(x)

    def _gapped(self, x: Point) -> poincare.Gapped:
        return poincare.with_gap(x) if is_polar(x) else self._with_gap(x)

    def _summand(self, x: Point) -> poincare.Gapped:
        """`_gapped`, for a sum, whose result need not tell points at the boundary apart."""
        return self._gapped(x)

    def _in_ball(self, function: Callable[..., poincare.Gapped], *points: Point) -> Point:
        """Applies a `function` of points of the unit ball. The result is polar if any point is."""
        form = poincare.gapped_to_polar if any(map(is_polar, points)) else self._from_gapped
        return self._map(lambda *xs: form(function(*map(self._summand, xs))), *points)

    def _at(self, function: Callable[..., Tensor], *points: Point) -> Tensor:
        """`_map` for a `function` of coordinates."""
        return self._map(function, *map(self.to_coordinates, points))

    def _map(self, function: Callable[..., Point], *points: Point) -> Point:
        """Applies a `function` of points and vectors that is written for a curvature of -1."""
        root = self._root(*points)
        return _scaled(function(*(_scaled(x, root) for x in points)), 1 / root)

    def _length(self, function: Callable[..., Tensor], *points: Point, power: int = 1) -> Tensor:
        """Like `_map`, for a result that has no axis of coordinates."""
        root = self._root(*points)
        return _times(function(*(_scaled(x, root) for x in points)), _per_point(root) ** -power)

    def _root(self, *points: Point) -> Tensor:
        """`√curvature`: a number, a scalar tensor, or `[..., 1]` to broadcast over coordinates."""
        vectors = [x[0] if is_polar(x) else x for x in points]
        xp, dtype = namespace(*vectors), vectors[0].dtype
        if self.learnable and xp is not np:
            return self._weights.root(dtype)
        if isinstance(curvature := self.curvature, float):
            return curvature**0.5
        xp = namespace(curvature, *vectors)
        root = xp.sqrt(curvature if xp is np else xp.cast(curvature, dtype))
        rank = max(len(x.shape) for x in vectors)
        return root if len(root.shape) >= rank and root.shape[-1] == 1 else root[..., None]


def _scaled(x: Point, factor: float | Tensor) -> Point:
    return (x[0], _times(x[1], _per_point(factor))) if is_polar(x) else _times(x, factor)


def _times(x: Tensor, factor: float | Tensor) -> Tensor:
    if isinstance(factor, float):
        return x if factor == 1 else x * factor
    return namespace(x, factor).multiply(x, factor)


def _per_point(factor: Tensor) -> Tensor:
    return factor[..., 0] if len(getattr(factor, "shape", ())) else factor


def _with_axis(x: Point, axis: int) -> Point:
    """Adds an axis at the place that `axis` counts to in the coordinates."""
    if is_polar(x):
        return _with_axis(x[0], axis), _with_axis(x[1], axis + 1)
    return namespace(x).expand_dims(x, axis)
