"""What a space provides, and the table of spaces by name."""

import abc
from collections.abc import Callable
from typing import ClassVar, Self

import numpy as np

from keras_hyperbolic._keras import sharing
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Config, Point, Tensor
from keras_hyperbolic.geometry._arrays import namespace

MANIFOLDS: dict[str, type["Manifold"]] = {}
_MEAN_STEPS = 4


class MissingOperationError(NotImplementedError, ValueError):
    """A space was given a job for which it lacks an operation."""


class Manifold(abc.ABC):
    """The base class of spaces, with the operations of Riemannian geometry.

    Points and tangent vectors are tensors or NumPy arrays with their coordinates along the last
    axis, and every operation broadcasts over the other axes.

    A subclass needs a `name`, `distance`, and `project` or `from_features`. Those are enough to
    train with an ordinary optimizer. With `origin`, `inner`, `expmap`, `logmap`, `transport` and
    `project_tangent`, most other operations follow. One that is lacking raises an error that names
    it, which is a `NotImplementedError`.

    Example:

    >>> import keras_hyperbolic as kh
    >>> ball, x, y = kh.manifolds.PoincareBall(), np.array([0.1, 0.2]), np.array([-0.5, 0.3])
    >>> halfway = ball.expmap(x, ball.logmap(x, y) / 2)
    >>> round(float(ball.distance(x, halfway) / ball.distance(x, y)), 6)
    0.5
    """

    name: ClassVar[str]
    """What `geometry=` and stored runs call the space."""
    extra_features: int = 0
    """How many features follow a point's direction, such as the logit of its norm."""
    extra_coordinates: int = 0
    """How many coordinates follow from the others, as the hyperboloid's time does."""
    hyperbolic: ClassVar[bool] = False
    """Whether room grows exponentially with the radius. The models choose defaults by this."""
    linear: ClassVar[bool] = False
    """Whether any features are a point as they stand. The models choose defaults by this."""
    learnable: bool = False
    """Whether training changes its curvature."""

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            # Stored runs name their space, so one of ours is never replaced.
            if MANIFOLDS.get(cls.name, object).__module__.startswith("keras_hyperbolic."):
                raise ValueError(f"A built-in space is named {cls.name!r}. Choose another `name`.")
            MANIFOLDS[cls.name] = cls

    @abc.abstractmethod
    def distance(self, x: Point, y: Point) -> Tensor:
        """Returns the length of the shortest path between `x` and `y`, without the last axis."""

    def pairwise_distance(self, x: Point, y: Point, *, exact: bool = True) -> Tensor:
        """Returns all `[..., n, m]` distances between `[..., n, d]` and `[..., m, d]`.

        With `exact=False`, a space may use a faster formula that is less accurate for near points.
        """
        return self.distance(x[..., :, None, :], y[..., None, :, :])

    def project(self, x: Tensor) -> Tensor:
        """Returns `x`, moved back onto the manifold where it has left it."""
        raise self._lacks("project")

    def project_tangent(self, x: Tensor, v: Tensor) -> Tensor:
        """Returns any vector `v` as one that is tangent at `x`."""
        raise self._lacks("project_tangent")

    def inner(self, x: Tensor, u: Tensor, v: Tensor) -> Tensor:
        """Returns the inner product of the tangent vectors at `x`, without the last axis."""
        raise self._lacks("inner")

    def expmap(self, x: Tensor, v: Tensor) -> Tensor:
        """Returns the end of the geodesic that leaves `x` with the velocity `v`."""
        raise self._lacks("expmap")

    def logmap(self, x: Tensor, y: Tensor) -> Tensor:
        """Returns the tangent vector at `x` that `expmap` takes to `y`."""
        raise self._lacks("logmap")

    def transport(self, x: Tensor, y: Tensor, v: Tensor) -> Tensor:
        """Returns the parallel transport of the tangent vector `v` from `x` to `y`."""
        raise self._lacks("transport")

    def riemannian_gradient(self, x: Tensor, gradient: Tensor) -> Tensor:
        """Returns the tangent vector of steepest ascent at `x`, given the ordinary gradient."""
        raise self._lacks("riemannian_gradient")

    def retract_transport(self, x: Tensor, v: Tensor, w: Tensor) -> tuple[Tensor, Tensor]:
        """Returns where an optimizer's step `v` leads from `x`, and what `w` becomes there."""
        y = self.expmap(x, v)
        return y, self.transport(x, y, w)

    def origin(self, like: Tensor) -> Tensor:
        """Returns the point that radii and `to_tangent` start from, in the shape of `like`."""
        raise self._lacks("origin")

    def radius(self, x: Point) -> Tensor:
        """Returns the distance of `x` from the origin."""
        return self.distance(self.origin(x), x)

    def to_tangent(self, x: Point) -> Tensor:
        """Returns `logmap` at the origin, which is a vector that linear layers apply to."""
        return self.logmap(self.origin(x), x)

    def from_tangent(self, v: Tensor) -> Tensor:
        """Returns `expmap` at the origin: the inverse of `to_tangent`."""
        origin = self.origin(v)
        return self.expmap(origin, self.project_tangent(origin, v))

    def add(self, x: Point, y: Point) -> Point:
        """Returns where `y` lands when the origin is moved to `x`: in the ball, `x ⊕ y`."""
        return self.expmap(x, self.transport(self.origin(x), x, self.to_tangent(y)))

    def relative(self, x: Point, y: Point) -> Point:
        """Returns where `y` lands when `x` is moved to the origin. `add(x, ·)` undoes this."""
        return self.from_tangent(self.transport(x, self.origin(x), self.logmap(x, y)))

    def midpoint(self, points: Point, shares: Tensor) -> Point:
        """Returns the centre of `[..., m]` points, whose `shares` add up to 1.

        Where all shares are 0, that is the origin. A space with no closed form takes a few steps
        toward the Fréchet mean, from the point with the largest share.
        """
        xp, shares = namespace(points, shares), shares[..., None]
        first = xp.argmax(shares, axis=-2)[..., None]
        mean = xp.take_along_axis(points + 0 * shares, first, axis=-2)
        for _ in range(_MEAN_STEPS):
            mean = self.expmap(mean, xp.sum(shares * self.logmap(mean, points), -2, keepdims=True))
        return xp.where(xp.sum(shares, axis=-2) > 0, mean[..., 0, :], self.origin(mean[..., 0, :]))

    def midpoints(self, points: Point, shares: Tensor) -> Point:
        """Returns `n` midpoints of the same `[..., m]` points, for shares `[..., n, m]`."""
        return self.midpoint(points[..., None, :, :], shares)

    def log_volume(self, v: Tensor) -> Tensor:
        """Returns the logarithm of the factor by which `from_tangent` stretches volume at `v`."""
        raise self._lacks("log_volume")

    def distance_to_planes(self, x: Point, normals: Tensor, offsets: Tensor) -> Tensor:
        """Returns the signed distances `[..., k]` of `x` from `k` hyperplanes.

        A plane crosses its column of `normals`, a unit direction, `offsets` from the origin.
        """
        raise self._lacks("distance_to_planes")

    def outside(self, x: np.ndarray) -> np.ndarray:
        """Returns which rows of `x` stand for no point."""
        return ~np.isfinite(x).all(axis=-1)

    def from_features(self, features: Tensor) -> Point:
        """Returns the point of any numbers, so that any optimizer may move those."""
        return self.project(features)

    def to_features(self, x: Tensor) -> Tensor:
        """Returns features that give the point `x`."""
        return self.from_coordinates(x)

    def to_coordinates(self, point: Point) -> Tensor:
        """Returns a point in either form as one vector."""
        return point

    def from_coordinates(self, x: Point) -> Point:
        """Returns a point in the space's most accurate form: in a hyperbolic one, a polar pair."""
        return x

    def get_config(self) -> Config:
        return {}

    @classmethod
    def from_config(cls, config: Config) -> Self:
        return cls(**config)

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.get_config().items())
        return f"{type(self).__name__}({arguments})"

    def _lacks(self, operation: str) -> MissingOperationError:
        return MissingOperationError(f"{type(self).__name__} does not define `{operation}`.")


Geometry = str | Manifold | Config
"""A manifold, its name, or what `describe` gives."""


def get_manifold(geometry: Geometry, argument: str = "geometry") -> Manifold:
    if isinstance(geometry, Manifold):
        return geometry
    config = dict(geometry) if isinstance(geometry, dict) else {"name": geometry}
    if (name := config.pop("name", None)) not in tuple(MANIFOLDS):
        known = f"an object such as `kh.manifolds.Sphere()`, or one of {tuple(MANIFOLDS)}"
        raise checks.invalid(argument, f"{known}; for a space of your own, import its class", name)
    return MANIFOLDS[name].from_config(config)


def restore_manifold(config: Config | None) -> Manifold:
    """The space in a layer's config. A user's own needs no registration with Keras."""
    return sharing.restore(config, {kind.__name__: kind for kind in MANIFOLDS.values()})


def map_point(function: Callable[[Tensor], Tensor], point: Point) -> Point:
    """Applies `function` to each tensor of a point in either form."""
    return tuple(map(function, point)) if isinstance(point, list | tuple) else function(point)
