"""What a space provides, and the table of spaces by name."""

import abc
from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from keras_hyperbolic import _checks
from keras_hyperbolic._typing import Config, Point, Tensor
from keras_hyperbolic.geometry import euclidean, sphere
from keras_hyperbolic.geometry._arrays import namespace
from keras_hyperbolic.manifolds import search

if TYPE_CHECKING:
    import keras

MANIFOLDS: dict[str, type["Manifold"]] = {}


class Manifold(abc.ABC):
    """A space. A new one needs a `name`, `from_features` and `distance`; the rest have defaults.

    A point has three forms. *Features* are any numbers, which any optimizer may move. The
    *working form* is what `distance` is most accurate in. *Coordinates* are one vector, as it is
    stored and exchanged.
    """

    name: ClassVar[str]
    """What `geometry=` and stored runs call it."""
    extra_features: ClassVar[int] = 0
    """How many more features than dimensions a point takes."""
    min_dim: ClassVar[int] = 2
    metric: ClassVar[str] = "distance"
    """What neighbours are ranked by, unless asked otherwise."""
    hyperbolic: ClassVar[bool] = False
    """Whether room grows exponentially with the radius, which then tells general from specific."""
    linear: ClassVar[bool] = False
    """Whether any features are a point as they stand, and compare by their inner product."""

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            MANIFOLDS[cls.name] = cls

    @abc.abstractmethod
    def from_features(self, features: Tensor) -> Point:
        """The point of any `[..., dim + extra_features]` numbers."""

    def features_at(self, directions: np.ndarray, radii: np.ndarray) -> np.ndarray:
        """Features for points that lie `radii` from the origin, in `directions`."""
        return sphere.normalize(directions) * radii[..., None]

    @abc.abstractmethod
    def distance(self, u: Point, v: Point) -> Tensor:
        """The distance between points. Broadcasts, and drops the last axis."""

    def pairwise_distance(self, u: Point, v: Point, *, exact: bool = True) -> Tensor:
        """All `[..., n, m]` distances. If not `exact`, near points may be traded for speed."""
        return self.distance(u[..., :, None, :], v[..., None, :, :])

    def wide_distance(self, u: Point, v: Point) -> Tensor:
        """All `[..., n, m]` distances for a wide head: fast with no XLA, and right when near.

        Either side may be coordinates or in working form. A table is cheaper in working form.
        """
        return self.pairwise_distance(u, v)

    def radius(self, coordinates: Tensor) -> Tensor:
        """The distance from the origin."""
        return euclidean.distance(coordinates, coordinates * 0)

    def project(self, coordinates: Tensor) -> Tensor:
        """Puts back coordinates that have left the space."""
        return coordinates

    def step(self, coordinates: Tensor, gradient: Tensor, rate: Tensor) -> Tensor:
        """One step of Riemannian SGD, given the ordinary gradient."""
        return self.project(coordinates - rate * gradient)

    def riemannian_gradient(self, coordinates: Tensor, gradient: Tensor) -> Tensor:
        """The ordinary gradient as a tangent vector, in a frame where its norm is its length."""
        return gradient

    def follow(self, coordinates: Tensor, step: Tensor, carried: Tensor) -> tuple[Tensor, Tensor]:
        """Where the tangent `step` leads, and what the tangent vector `carried` becomes there."""
        moved = self.project(coordinates + step)
        return moved, self.riemannian_gradient(moved, carried)

    def to_tangent(self, coordinates: Tensor) -> Tensor:
        """The point as a vector that linear maps apply to."""
        return coordinates

    def from_tangent(self, vector: Tensor) -> Tensor:
        """The inverse of `to_tangent`."""
        return self.project(vector)

    def translate(self, coordinates: Tensor, vector: Tensor) -> Tensor:
        """Adds a bias."""
        return self.project(coordinates + vector)

    def midpoint(self, points: Point, shares: Tensor) -> Point:
        """The centre of `[..., n]` points in working form, whose `shares` add up to 1."""
        return self.project(namespace(points).sum(shares[..., None] * points, axis=-2))

    def cone_energy(self, child: Tensor, parent: Tensor, aperture: float) -> Tensor:
        """The angle by which `child` lies outside the entailment cone of `parent`."""
        raise _checks.invalid("manifold", "one with cones, such as `PoincareBall()`", self)

    def to_features(self, coordinates: Tensor) -> Tensor:
        """Features whose point has these coordinates."""
        return self.project(coordinates)

    def to_coordinates(self, point: Point) -> Tensor:
        """A point in working form as one vector."""
        return point

    def from_coordinates(self, coordinates: Tensor) -> Point:
        """The working form of a point."""
        return coordinates

    def to_stored(self, point: Point) -> Tensor:
        """The coordinates of a point that was cast up to float64, valid to that precision."""
        return self.project(self.to_coordinates(point))

    def stored_distance(self, u: Tensor, v: Tensor) -> Tensor:
        """The distance between points given as coordinates."""
        return self.distance(self.from_coordinates(u), self.from_coordinates(v))

    def to_unit_ball(self, coordinates: np.ndarray) -> np.ndarray:
        """A hyperbolic space's points in the Poincaré ball of curvature -1."""
        raise _checks.invalid("geometry", "a hyperbolic one, such as 'poincare'", self.name)

    def checked(self, vectors: ArrayLike) -> np.ndarray:
        """`vectors` as a float64 matrix of valid coordinates."""
        matrix = np.asarray(vectors, float)
        if matrix.ndim != 2 or not matrix.shape[1]:
            raise _checks.invalid("vectors", "a shape of [rows, dimension]", matrix.shape)
        if not (finite := np.isfinite(matrix).all(axis=1)).all():
            raise ValueError(f"Expected finite vectors, but row {np.argmin(finite)} is not.")
        return matrix

    def imported(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Another tool's rounded vectors as coordinates, and which of the rows hold a point."""
        return vectors, np.ones(len(vectors), bool)

    def index(self, vectors: ArrayLike) -> search.Index:
        """Stored points, ready for exact search. By default every one of them is measured."""
        return search.Index(self.checked(vectors), self.stored_distance)

    @property
    def weights_layer(self) -> "keras.Layer | None":
        """What holds the space's own weights, if it has any. Each layer on it keeps this."""
        return None

    def get_config(self) -> Config:
        return {}

    @classmethod
    def from_config(cls, config: Config) -> Self:
        return cls(**config)

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.get_config().items())
        return f"{type(self).__name__}({arguments})"


Geometry = str | Manifold
"""A manifold, or its name."""


def get_manifold(geometry: Geometry) -> Manifold:
    if isinstance(geometry, Manifold):
        return geometry
    return MANIFOLDS[_checks.one_of("geometry", geometry, MANIFOLDS)]()


def map_point(function: Callable[[Tensor], Tensor], point: Point) -> Point:
    """Applies `function` to each tensor of a point in its working form."""
    return tuple(map(function, point)) if isinstance(point, list | tuple) else function(point)
