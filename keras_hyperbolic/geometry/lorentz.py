"""The hyperboloid of curvature -1: points `(t, s)` with `t² - |s|² = 1` and `t > 0`.

`t² - |s|²` cancels far from the origin, so every formula here reads the spatial part `s` of a
point or a tangent vector, and derives the time from it.
"""

import math

from keras_hyperbolic.geometry import poincare
from keras_hyperbolic.geometry._arrays import (
    Array,
    arcsinh,
    clip,
    cosh,
    dot,
    namespace,
    norm,
    over,
    safe_sqrt,
    sinh,
)
from keras_hyperbolic.geometry.sphere import normalize

_FARTHEST = math.sinh(poincare.MAX_RADIUS)


def project(x: Array) -> Array:
    """The point with the spatial part of `x`."""
    return _lifted(x[..., 1:])


def tangent(x: Array, v: Array) -> Array:
    """The tangent vector at `x` with the spatial part of `v`."""
    return _lifted_tangent(x[..., 1:], v[..., 1:])


def to_polar(x: Array) -> poincare.Polar:
    s = _capped(x[..., 1:])
    return normalize(s), arcsinh(norm(s))[..., 0]


def with_gap(point: Array) -> poincare.Gapped:
    """The point in the Poincaré ball."""
    s = _capped(point[..., 1:])
    return s / (1 + _time(s)), 2 / (1 + _time(s)[..., 0])


def inner(x: Array, u: Array, v: Array) -> Array:
    """The Minkowski product of tangent vectors at `x`, taken after carrying both to the origin."""
    return dot(_at_origin(x[..., 1:], u[..., 1:]), _at_origin(x[..., 1:], v[..., 1:]))


def riemannian_gradient(x: Array, gradient: Array) -> Array:
    s = x[..., 1:]
    outward = _time(s) * gradient[..., :1] + dot(s, gradient[..., 1:])[..., None]
    return _lifted_tangent(s, gradient[..., 1:] + outward * s)


def expmap(x: Array, v: Array) -> Array:
    length = safe_sqrt(inner(x, v, v))[..., None]
    v = v * (poincare.MAX_RADIUS / clip(length, low=poincare.MAX_RADIUS))
    length = clip(length, high=poincare.MAX_RADIUS)
    return _lifted(cosh(length) * x[..., 1:] + over(sinh, length) * v[..., 1:])


def logmap(x: Array, y: Array) -> Array:
    toward, distance = _toward(x, y)
    return _lifted_tangent(x[..., 1:], toward / over(sinh, distance))


def transport(x: Array, y: Array, v: Array) -> Array:
    """`v + <y, v> / (1 + cosh d) (x + y)`."""
    (toward, distance), s, v = _toward(x, y), x[..., 1:], v[..., 1:]
    along = dot(_at_origin(s, toward), _at_origin(s, v))[..., None]
    share = along / (1 + cosh(distance))
    return _lifted_tangent(y[..., 1:], v + share * (s + y[..., 1:]))


def _toward(x: Array, y: Array) -> tuple[Array, Array]:
    """The spatial part of `y - x cosh d`, which is tangent at `x`, and the distance `d`."""
    distance = poincare.gapped_distance(with_gap(x), with_gap(y))[..., None]
    excess = 2 * sinh(distance / 2) ** 2
    return y[..., 1:] - x[..., 1:] - excess * x[..., 1:], distance


def _at_origin(s: Array, v: Array) -> Array:
    t = _time(s)
    return v - (s / (1 + t)) * dot(s / t, v)[..., None]


def _time(s: Array) -> Array:
    return namespace(s).sqrt(1 + dot(s, s))[..., None]


def _capped(s: Array) -> Array:
    s = clip(s, -1e16, 1e16)  # Beyond the cap either way, and the squares stay finite.
    return s * (_FARTHEST / clip(norm(s), low=_FARTHEST))


def _lifted(s: Array) -> Array:
    s = _capped(s)
    return namespace(s).concatenate([_time(s), s], axis=-1)


def _lifted_tangent(s: Array, v: Array) -> Array:
    time = dot(s / _time(s), v)[..., None]
    return namespace(s, v).concatenate([time, v + 0 * time], axis=-1)
