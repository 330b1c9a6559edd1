"""The Poincaré ball, of any curvature."""

import numpy as np

from keras_hyperbolic._utils.typing import Point, Tensor
from keras_hyperbolic.geometry import poincare
from keras_hyperbolic.geometry._arrays import dot, namespace
from keras_hyperbolic.manifolds.base import Manifold, get_manifold
from keras_hyperbolic.manifolds.hyperbolic import Hyperbolic, _scaled

MARGIN = 1e-5
"""The share of the radius by which an optimizer keeps coordinates inside the boundary."""


class PoincareBall(Hyperbolic):
    """Hyperbolic space of curvature `-curvature`, as the open ball of radius `1 / √curvature`.

    The metric is the flat one times `(2 / (1 - curvature |x|²))²`. The operations also take points
    in polar form, as `(direction, radius)` pairs.

    Args:
        curvature: A positive number. It may also be a tensor with a value for each point, of shape
            `[...]` or `[..., 1]`, such as a curvature for each relation of a knowledge graph.
        learnable: Whether the curvature is a trainable weight, which all layers that are given
            this object share. Training keeps it within a factor of 100 of its initial value.

    Example:

    >>> round(float(PoincareBall(4.0).distance(np.zeros(2), np.array([0.25, 0.0]))), 4)
    0.5493

    Reference: [Ganea et al., 2018](https://arxiv.org/abs/1805.09112)
    """

    name = "poincare"

    def project(self, x: Tensor, margin: float | None = None) -> Tensor:
        """Returns `x` inside the ball, by a share `margin` of its radius if that is given."""
        root = self._root(x := self.to_coordinates(x))
        inside = poincare.project(unit := x * root, None if margin is None else 1 - margin)
        if isinstance(root, float) and root == 1:
            return inside
        # Scaling there and back would round a point that has not moved.
        return namespace(inside).where(inside == unit, x, inside / root)

    def project_tangent(self, x: Tensor, v: Tensor) -> Tensor:
        return v

    def inner(self, x: Tensor, u: Tensor, v: Tensor) -> Tensor:
        def at_unit(x: Tensor, u: Tensor, v: Tensor) -> Tensor:
            return dot(u, v) * (2 / poincare.with_gap(x)[1]) ** 2

        return self._length(at_unit, x, u, v, power=2)

    def expmap(self, x: Tensor, v: Tensor) -> Tensor:
        return self._at(poincare.expmap, x, v)

    def logmap(self, x: Tensor, y: Tensor) -> Tensor:
        return self._at(poincare.logmap, x, y)

    def transport(self, x: Tensor, y: Tensor, v: Tensor) -> Tensor:
        return self._at(poincare.transport, x, y, v)

    def mobius_add(self, x: Tensor, y: Tensor) -> Tensor:
        """Returns the Möbius sum `x ⊕ y`: where `y` lands when the origin is moved to `x`."""
        return self.add(x, y)

    def riemannian_gradient(self, x: Tensor, gradient: Tensor) -> Tensor:
        return gradient * (self._gapped(_scaled(x, self._root(x)))[1][..., None] / 2) ** 2

    def retract_transport(self, x: Tensor, v: Tensor, w: Tensor) -> tuple[Tensor, Tensor]:
        y = self.project(self.expmap(x, v), MARGIN)
        return y, self.transport(x, y, w)

    def origin(self, like: Tensor) -> Tensor:
        return namespace(like := self.to_coordinates(like)).zeros_like(like)

    def to_tangent(self, x: Point) -> Tensor:
        return (
            x[0] * x[1][..., None] / 2 if poincare.is_polar(x) else self._map(poincare.logmap0, x)
        )

    def from_tangent(self, v: Tensor) -> Tensor:
        return self._map(poincare.expmap0, v)

    def _velocity(self, v: Tensor) -> Tensor:
        return 2 * v

    def outside(self, x: np.ndarray) -> np.ndarray:
        return ~(np.linalg.norm(x * self._root(x), axis=-1) < 1)

    _to_polar = staticmethod(poincare.to_polar)
    _from_polar = staticmethod(poincare.to_ball)
    _with_gap = staticmethod(poincare.with_gap)

    def _from_gapped(self, point: poincare.Gapped) -> Tensor:
        return poincare.inside(point[0])[0]

    def _summand(self, x: Point) -> poincare.Gapped:
        return self._gapped(x) if poincare.is_polar(x) else poincare.inside(x)


def or_unit_ball(manifold: Manifold | str | None) -> Manifold:
    """What the `manifold` argument of a layer or a loss stands for."""
    return PoincareBall() if manifold is None else get_manifold(manifold, "manifold")


def is_unit_ball(manifold: Manifold) -> bool:
    if type(manifold) is not PoincareBall or manifold.learnable:
        return False
    return isinstance(manifold.curvature, float) and manifold.curvature == 1
