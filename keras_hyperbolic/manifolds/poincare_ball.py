"""The Poincaré ball, of any curvature."""

import functools
import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from keras_hyperbolic import _checks
from keras_hyperbolic._typing import Config, Point, Tensor
from keras_hyperbolic.geometry import poincare, sphere
from keras_hyperbolic.geometry._arrays import clip, dot, namespace
from keras_hyperbolic.manifolds import search
from keras_hyperbolic.manifolds.base import Manifold

if TYPE_CHECKING:
    from keras_hyperbolic.manifolds._curvature import Curvature

MARGIN = 1e-5
"""The share of the radius by which an optimizer keeps coordinates inside the boundary."""


class PoincareBall(Manifold):
    """Hyperbolic space of curvature `-curvature`, as the ball of radius `1 / √curvature`.

    That is the unit ball with every length divided by `√curvature`. The working form is the pair
    `(direction, radius)`; the distances take ball coordinates too.

    Args:
        curvature: A positive number; if `learnable`, the one to start from.
        learnable: Whether the curvature is a weight, shared by the layers given this object.
            Training keeps it within a factor of 100 of its start.

    >>> round(float(PoincareBall(4.0).distance(np.zeros(2), np.array([0.25, 0.0]))), 4)
    0.5493
    """

    name = "poincare"
    extra_features = 1
    hyperbolic = True

    def __init__(self, curvature: float = 1.0, learnable: bool = False) -> None:
        self._initial = _checks.number("curvature", curvature, 1e-12, 1e12)
        self.learnable = _checks.one_of("learnable", learnable, (False, True))

    @property
    def curvature(self) -> float:
        """The present value, which training changes if it is `learnable`."""
        return self._initial if self.weights_layer is None else self.weights_layer.value

    @functools.cached_property
    def weights_layer(self) -> "Curvature | None":
        if not self.learnable:
            return None
        from keras_hyperbolic.manifolds._curvature import Curvature

        return Curvature(self._initial)

    def from_features(self, features: Tensor) -> Point:
        """A direction, and last the logit of the norm's share of the ball's radius."""
        direction, logit = namespace(features).split(features, [features.shape[-1] - 1], axis=-1)
        return sphere.normalize(direction), self._from_unit(poincare.logit_to_radius(logit[..., 0]))

    def features_at(self, directions: np.ndarray, radii: np.ndarray) -> np.ndarray:
        """The directions keep their lengths, as a longer one turns more slowly in training."""
        logits = poincare.radius_to_logit(self._to_unit(radii))
        return np.concatenate([directions, logits[..., None]], axis=-1)

    def distance(self, u: Point, v: Point) -> Tensor:
        measure = poincare.polar_distance if poincare.is_polar(u) else poincare.distance
        return self._from_unit(measure(self._to_unit(u), self._to_unit(v)))

    def pairwise_distance(self, u: Point, v: Point, *, exact: bool = True) -> Tensor:
        u, v = self._to_unit(u), self._to_unit(v)
        if not poincare.is_polar(u):
            if exact:
                return self._from_unit(poincare.pairwise_distance(u, v))
            u, v = poincare.to_polar(u), poincare.to_polar(v)
        return self._from_unit(poincare.pairwise_polar_distance(u, v, exact=exact))

    def wide_distance(self, u: Point, v: Point) -> Tensor:
        return self._from_unit(poincare.wide_distance(self._to_unit(u), self._to_unit(v)))

    def radius(self, coordinates: Tensor) -> Tensor:
        return self._from_unit(poincare.radius(self._to_unit(coordinates)))

    def project(self, coordinates: Tensor) -> Tensor:
        inside = poincare.project(unit := self._to_unit(coordinates))
        # Scaling there and back would round a point that has not moved.
        return namespace(inside).where(inside == unit, coordinates, self._from_unit(inside))

    def step(
        self, coordinates: Tensor, gradient: Tensor, rate: Tensor, *, margin: float = MARGIN
    ) -> Tensor:
        """Nickel and Kiela's (2017) step, which stays a share `margin` inside the boundary."""
        unit = self._to_unit(coordinates)
        inverse_metric = (1 - dot(unit, unit)[..., None]) ** 2 / 4
        moved = self._to_unit(coordinates - rate * inverse_metric * gradient)
        return self._from_unit(poincare.project(moved, 1 - margin))

    def riemannian_gradient(self, coordinates: Tensor, gradient: Tensor) -> Tensor:
        unit = self._to_unit(self.project(coordinates))
        return gradient * (1 - dot(unit, unit)[..., None]) / 2

    def follow(self, coordinates: Tensor, step: Tensor, carried: Tensor) -> tuple[Tensor, Tensor]:
        """The exponential map, and parallel transport."""
        x, shift = self._to_unit(coordinates), poincare.expmap0(self._to_unit(step) / 2)
        moved = poincare.project(poincare.mobius_add(x, shift), 1 - MARGIN)
        return self._from_unit(moved), poincare.gyration(x, shift, carried)

    def to_tangent(self, coordinates: Tensor) -> Tensor:
        return self._from_unit(poincare.logmap0(self._to_unit(coordinates)))

    def from_tangent(self, vector: Tensor) -> Tensor:
        return self._from_unit(poincare.expmap0(self._to_unit(vector)))

    def translate(self, coordinates: Tensor, vector: Tensor) -> Tensor:
        shift = poincare.expmap0(self._to_unit(vector))
        return self._from_unit(poincare.mobius_add(self._to_unit(coordinates), shift))

    def midpoint(self, points: Point, shares: Tensor) -> Point:
        return self._from_unit(poincare.midpoint(self._to_unit(points), shares))

    def cone_energy(self, child: Tensor, parent: Tensor, aperture: float) -> Tensor:
        child, parent = (poincare.to_polar(self._to_unit(x)) for x in (child, parent))
        return poincare.cone_energy(child, parent, aperture)

    def to_features(self, coordinates: Tensor) -> Tensor:
        direction, radius = poincare.to_polar(self._to_unit(coordinates))
        logit = poincare.radius_to_logit(clip(radius, low=1e-7))  # The origin's would be infinite.
        return namespace(direction).concatenate([direction, logit[..., None]], axis=-1)

    def to_coordinates(self, point: Point) -> Tensor:
        return self._from_unit(poincare.to_ball(self._to_unit(point)))

    def from_coordinates(self, coordinates: Tensor) -> Point:
        return self._from_unit(poincare.to_polar(self._to_unit(coordinates)))

    def to_stored(self, point: Point) -> Tensor:
        return self.to_coordinates((sphere.normalize(point[0]), point[1]))

    def to_unit_ball(self, coordinates: np.ndarray) -> np.ndarray:
        return self._to_unit(coordinates)

    def checked(self, vectors: ArrayLike) -> np.ndarray:
        matrix = super().checked(vectors)
        if (outside := np.linalg.norm(self._to_unit(matrix), axis=1) >= 1).any():
            ball = "unit ball" if self.curvature == 1 else f"ball of {self}"
            raise ValueError(f"Expected points in the {ball}, but row {np.argmax(outside)} is not.")
        return matrix

    def imported(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # Float32 may have rounded a point onto the edge. One well beyond it is left to be refused.
        rounded = np.linalg.norm(self._to_unit(vectors), axis=1).max() < 1 + 1e-6
        return super().imported(self.project(vectors) if rounded else vectors)

    def index(self, vectors: ArrayLike) -> search.Index:
        return search.BallIndex(self.checked(vectors), self.stored_distance, self.curvature**0.5)

    def get_config(self) -> Config:
        return {"curvature": self._initial, "learnable": self.learnable}

    def _to_unit(self, x: Point) -> Point:
        return self._scaled(x, 0.5)

    def _from_unit(self, x: Point) -> Point:
        return self._scaled(x, -0.5)

    def _scaled(self, x: Point, power: float) -> Point:
        """Lengths, coordinates or a polar point, times a power of the curvature."""
        if poincare.is_polar(x):
            return x[0], self._scaled(x[1], power)
        if self.weights_layer is not None and namespace(x) is not np:
            return x * self.weights_layer.power(power, x.dtype)
        return x if self.curvature == 1 else x * math.pow(self.curvature, power)


def or_unit_ball(manifold: Manifold | None) -> Manifold:
    """What the `manifold` argument of a layer or a loss stands for."""
    if not isinstance(manifold, Manifold | None):
        raise _checks.invalid("manifold", "one such as `kh.manifolds.PoincareBall()`", manifold)
    return manifold or PoincareBall()
