"""What a space provides, and the table of spaces by name."""

import abc
from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Config, Point, Tensor
from keras_hyperbolic.geometry import sphere

if TYPE_CHECKING:
    import keras

MANIFOLDS: dict[str, type["Manifold"]] = {}


class Manifold(abc.ABC):
    """The base class of spaces, with the operations of Riemannian geometry.

    Points and tangent vectors are tensors or NumPy arrays with their coordinates along the last
    axis, and every operation broadcasts over the other axes.

    A subclass needs a `name`, `from_features` and `distance`, which are enough to train with an
    ordinary optimizer. Any other operation raises `NotImplementedError` until it is written.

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

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            MANIFOLDS[cls.name] = cls

    # The textbook's operations.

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

    def midpoint(self, points: Point, shares: Tensor) -> Point:
        """Returns the centre of `[..., n]` points in working form, whose `shares` add up to 1."""
        raise self._lacks("midpoint")

    def distance_to_planes(self, x: Point, normals: Tensor, offsets: Tensor) -> Tensor:
        """Returns the signed distances `[..., k]` of `x` from `k` hyperplanes.

        A plane crosses its column of `normals`, a unit direction, `offsets` from the origin.
        """
        raise self._lacks("distance_to_planes")

    def outside(self, x: np.ndarray) -> np.ndarray:
        """Returns which rows of `x` stand for no point."""
        return ~np.isfinite(x).all(axis=-1)

    # How layers make points. Features are any numbers, which any optimizer may move. They give a
    # point in working form, which is its coordinates unless the space has a more accurate form.

    @abc.abstractmethod
    def from_features(self, features: Tensor) -> Point:
        """Returns the point of any `[..., direction_size + extra_features]` numbers."""

    def to_features(self, x: Tensor) -> Tensor:
        """Returns features that give the point `x`."""
        return self.from_coordinates(x)

    def features_at(self, directions: np.ndarray, radii: np.ndarray) -> np.ndarray:
        """Returns initial features in `directions`, at `radii` if the space has room for that."""
        return sphere.normalize(directions) * radii[..., None]

    def direction_size(self, dim: int) -> int:
        """Returns how many features give the direction of a point with `dim` coordinates."""
        return checks.integer("dim", dim, 1 + self.extra_coordinates) - self.extra_coordinates

    def to_coordinates(self, point: Point) -> Tensor:
        """Returns a point in either form as one vector."""
        return point

    def from_coordinates(self, x: Point) -> Point:
        """Returns a point in either form in working form."""
        return x

    # A space whose curvature is learned.

    @property
    def weights_layer(self) -> "keras.Layer | None":
        """The layer that holds the space's own weights, if it has any."""
        return None

    def frozen(self, initial: bool = False) -> "Manifold":
        """Returns this space with its curvature fixed at the present or the `initial` value."""
        return self

    def rescale(self, x: Tensor) -> Tensor:
        """Returns coordinates of `frozen(initial=True)`, scaled to the present curvature."""
        return x

    def get_config(self) -> Config:
        return {}

    @classmethod
    def from_config(cls, config: Config) -> Self:
        return cls(**config)

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.get_config().items())
        return f"{type(self).__name__}({arguments})"

    def _lacks(self, operation: str) -> NotImplementedError:
        return NotImplementedError(f"{type(self).__name__} does not define `{operation}`.")


Geometry = str | Manifold | Config
"""A manifold, its name, or what `describe` gives."""


def get_manifold(geometry: Geometry) -> Manifold:
    if isinstance(geometry, Manifold):
        return geometry
    config = dict(geometry) if isinstance(geometry, dict) else {"name": geometry}
    kind = MANIFOLDS[checks.one_of("geometry", config.pop("name", None), MANIFOLDS)]
    return kind.from_config(config)


def describe(manifold: Manifold) -> Config:
    """The space with its present curvature, as JSON that `get_manifold` reads without Keras."""
    return {"name": manifold.name} | manifold.frozen().get_config()


def map_point(function: Callable[[Tensor], Tensor], point: Point) -> Point:
    """Applies `function` to each tensor of a point in its working form."""
    return tuple(map(function, point)) if isinstance(point, list | tuple) else function(point)
