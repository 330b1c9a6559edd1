"""The hyperboloid of curvature -1: points `(t, s)` with `t² - |s|² = 1` and `t > 0`.

`t² - |s|²` cancels far from the origin, so every formula here reads the spatial part `s` of a
point or a tangent vector, and derives the time from it.
"""

import math

from keras_hyperbolic.geometry import poincare
from keras_hyperbolic.geometry._arrays import (
    Array,
    arcsinh,
    dot,
    namespace,
    norm,
    sinh,
    stretched,
    with_zero_first,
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
    share = 1 / (1 + _time(s))
    return s * share, 2 * share[..., 0]


def from_gapped(point: poincare.Gapped) -> Array:
    return _lifted(point[0] * (2 / point[1])[..., None])


def inner(x: Array, u: Array, v: Array) -> Array:
    """The Minkowski product of tangent vectors at `x`, taken after carrying both to the origin."""
    return dot(_at_origin(x, u), _at_origin(x, v))


def riemannian_gradient(x: Array, gradient: Array) -> Array:
    s = x[..., 1:]
    outward = _time(s) * gradient[..., :1] + dot(s, gradient[..., 1:])[..., None]
    return _lifted_tangent(s, gradient[..., 1:] + outward * s)


def expmap0(v: Array) -> Array:
    xp = namespace(v)
    s = stretched(v[..., 1:], lambda length: sinh(xp.minimum(length, poincare.MAX_RADIUS)))
    return xp.concatenate([_time(s), s], axis=-1)


def logmap0(x: Array) -> Array:
    xp = namespace(x)
    return with_zero_first(stretched(x[..., 1:], lambda s: arcsinh(xp.minimum(s, _FARTHEST))))


def expmap(x: Array, v: Array) -> Array:
    """Taken in the ball, as the textbook's `x cosh |v| + v sinh |v| / |v|` cancels going inward."""
    step = poincare.gapped_expmap0(_at_origin(x, v) / 2)
    return from_gapped(poincare.gapped_add(with_gap(x), step))


def logmap(x: Array, y: Array) -> Array:
    return _from_origin(x, 2 * poincare.gapped_logmap(with_gap(x), with_gap(y)))


def transport(x: Array, y: Array, v: Array) -> Array:
    return _from_origin(y, poincare.gyrate(with_gap(x), with_gap(y), _at_origin(x, v)))


def _at_origin(x: Array, v: Array) -> Array:
    """The spatial part of the tangent vector `v`, carried from `x` to the origin."""
    s, v = x[..., 1:], v[..., 1:]
    t = _time(s)
    return v - s * (dot(s, v)[..., None] / (t * (1 + t)))


def _from_origin(x: Array, v: Array) -> Array:
    s = x[..., 1:]
    return _lifted_tangent(s, v + s * (dot(s, v)[..., None] / (1 + _time(s))))


def _time(s: Array) -> Array:
    return namespace(s).sqrt(1 + dot(s, s))[..., None]


def _capped(s: Array) -> Array:
    return stretched(s, lambda length: namespace(s).minimum(length, _FARTHEST))


def _lifted(s: Array) -> Array:
    s = _capped(s)
    return namespace(s).concatenate([_time(s), s], axis=-1)


def _lifted_tangent(s: Array, v: Array) -> Array:
    time = dot(s / _time(s), v)[..., None]
    return namespace(s, v).concatenate([time, v + 0 * time], axis=-1)
