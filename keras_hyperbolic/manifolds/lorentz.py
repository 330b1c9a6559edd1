"""The hyperboloid, of any curvature."""

import numpy as np

from keras_hyperbolic._utils.typing import Point, Tensor
from keras_hyperbolic.geometry import lorentz, poincare
from keras_hyperbolic.geometry._arrays import first_axis, with_zero_first
from keras_hyperbolic.manifolds.hyperbolic import Hyperbolic


class Lorentz(Hyperbolic):
    """Hyperbolic space of curvature `-curvature`, as the hyperboloid `t² - |s|² = 1 / curvature`.

    A point is `(t, s)`, with the time coordinate first. So `d` coordinates, as from a layer with
    `output_dim=d`, describe the space of `d - 1` dimensions. The hyperboloid has no boundary that
    float32 could round a deep point onto. Its polar form is that of `PoincareBall`.

    Args:
        curvature: A positive number, or a tensor with a value for each point.
        learnable: Whether the curvature is a trainable weight, as in `PoincareBall`.

    Example:

    >>> origin, x = np.array([1.0, 0.0]), np.array([np.cosh(2.0), np.sinh(2.0)])
    >>> round(float(Lorentz().distance(origin, x)), 6)
    2.0

    Reference: [Nickel and Kiela, 2018](https://arxiv.org/abs/1806.03417)
    """

    name = "lorentz"
    extra_coordinates = 1

    def project(self, x: Tensor) -> Tensor:
        return self._at(lorentz.project, x)

    def project_tangent(self, x: Tensor, v: Tensor) -> Tensor:
        return self._at(lorentz.tangent, x, v)

    def inner(self, x: Tensor, u: Tensor, v: Tensor) -> Tensor:
        return self._length(lorentz.inner, self.to_coordinates(x), u, v, power=2)

    def expmap(self, x: Tensor, v: Tensor) -> Tensor:
        return self._at(lorentz.expmap, x, v)

    def logmap(self, x: Tensor, y: Tensor) -> Tensor:
        return self._at(lorentz.logmap, x, y)

    def transport(self, x: Tensor, y: Tensor, v: Tensor) -> Tensor:
        return self._at(lorentz.transport, x, y, v)

    def riemannian_gradient(self, x: Tensor, gradient: Tensor) -> Tensor:
        return self._at(lorentz.riemannian_gradient, x, gradient)

    def origin(self, like: Tensor) -> Tensor:
        return self._at(first_axis, like)

    def to_tangent(self, x: Point) -> Tensor:
        if poincare.is_polar(x):
            return with_zero_first(x[0] * x[1][..., None])
        return self._map(lorentz.logmap0, x)

    def from_tangent(self, v: Tensor) -> Tensor:
        return self._map(lorentz.expmap0, v)

    def _velocity(self, v: Tensor) -> Tensor:
        return v[..., 1:]

    def outside(self, x: np.ndarray) -> np.ndarray:
        return ~np.isclose(x[..., 0], self.project(x)[..., 0], rtol=1e-3, atol=0)

    _to_polar = staticmethod(lorentz.to_polar)
    _from_polar = staticmethod(poincare.to_hyperboloid)
    _with_gap = staticmethod(lorentz.with_gap)
    _from_gapped = staticmethod(lorentz.from_gapped)
