"""The unit sphere. Points are unit vectors along the last axis."""

import numpy as np

from keras_hyperbolic.geometry._arrays import (
    Array,
    clip,
    dot,
    finfo,
    first_axis,
    namespace,
    norm,
    over,
    products,
    safe_sqrt,
    stop_gradient,
)
from keras_hyperbolic.geometry._wide import is_wide, squared_distances

__all__ = ["descend", "distance", "normalize", "pairwise_distance", "tangent"]


def normalize(x: Array) -> Array:
    """Scales `x` to unit length. Zero becomes the first axis, with a finite gradient.

    >>> normalize(np.array([[3e200, 4e200], [0.0, 0.0]])).round(2).tolist()
    [[0.6, 0.8], [1.0, 0.0]]
    """
    xp = namespace(x)
    largest = stop_gradient(xp.max(xp.abs(x), axis=-1, keepdims=True, initial=0))
    largest = clip(largest, high=0.1 / float(finfo(x).tiny))  # XLA multiplies by its reciprocal.
    zero = largest < float(finfo(x).tiny / finfo(x).eps)
    first = np.eye(1, x.shape[-1], dtype=finfo(x).dtype)[0]
    first = first if xp is np else xp.convert_to_tensor(first, x.dtype)
    # Dividing by the largest entry first keeps the squares from overflowing.
    one, nothing = xp.ones_like(largest), xp.zeros_like(largest)
    x = (x + xp.where(zero, one, nothing) * first) / xp.where(zero, one, largest)
    length = xp.sqrt(xp.sum(xp.square(x), axis=-1, keepdims=True))
    return x / length if xp is np else x * (1 / length)  # A product's gradient takes fewer passes.


def distance(a: Array, b: Array) -> Array:
    """The angle between unit vectors, accurate near 0 and π alike."""
    xp = namespace(a, b)
    return 2 * xp.arctan2(safe_sqrt(dot(a - b, a - b)), safe_sqrt(dot(a + b, a + b)))


def pairwise_distance(a: Array, b: Array, *, exact: bool = True) -> Array:
    """All angles between `[..., n, d]` and `[..., m, d]`, as `[..., n, m]`.

    With `exact=False` this is one matrix product, which is faster but cancels for near points.
    """
    if exact and not is_wide(a, b):
        return distance(a[..., :, None, :], b[..., None, :, :])
    chords = squared_distances(a, b) if exact else 2 - 2 * products(a, b)
    return 2 * namespace(a, b).arctan2(safe_sqrt(chords), safe_sqrt(4 - chords))


def tangent(x: Array, v: Array) -> Array:
    """The part of `v` that is tangent to the sphere at `x`: `v - (x·v) x`."""
    return v - dot(x, v)[..., None] * x


def expmap(x: Array, v: Array) -> Array:
    """The point that lies `|v|` along the great circle from `x` in the direction of `v`."""
    xp, length = namespace(x, v), norm(v)
    return normalize(xp.cos(length) * x + over(xp.sin, length) * v)


def logmap(x: Array, y: Array) -> Array:
    """The inverse of `expmap`. Every direction leads to the antipode, so there it picks one."""
    xp, angle = namespace(x, y), distance(x, y)[..., None]
    near = tangent(x, y - x) / over(xp.sin, clip(angle, high=np.pi / 2))
    return xp.where(angle > np.pi / 2, angle * normalize(tangent(x, _halfway(x, y))), near)


def transport(x: Array, y: Array, v: Array) -> Array:
    """Carries the tangent vector `v` from `x` to `y`, by a reflection that takes `x` to `-y`."""
    mirror = _halfway(x, y)
    return v - (2 * dot(mirror, v) / dot(mirror, mirror))[..., None] * mirror


def _halfway(x: Array, y: Array) -> Array:
    """`x + y`; or for antipodes, where that is mere rounding, a vector at a right angle to both."""
    xp, axis = namespace(x, y), first_axis(x)
    axis = xp.where(xp.abs(x[..., :1]) < 0.7, axis, xp.flip(axis, -1))
    return xp.where(norm(x + y) < 8 * float(finfo(x).eps), tangent(x, axis), x + y)


def descend(
    x: Array,
    gradient: Array,
    rate: Array,
    angular_multiplier: bool = True,
    max_step: Array = None,
) -> Array:
    """One step of JoSE's rule: `normalize(x - rate (1 + x·g / |g|) (g - (x·g) x))`.

    `max_step` caps the length of the tangent step.
    """
    xp = namespace(x, gradient)
    tiny = float(finfo(x).tiny)
    radial, squared = dot(x, gradient), dot(gradient, gradient)
    if angular_multiplier:
        rate = rate * (1 + radial / xp.sqrt(clip(squared, low=tiny)))
    rate = rate * xp.ones_like(radial)
    if max_step is not None:
        rate = xp.minimum(rate, max_step / xp.sqrt(clip(squared - radial * radial, low=tiny)))
    moved = x - rate[..., None] * (gradient - radial[..., None] * x)
    return moved / xp.sqrt(clip(dot(moved, moved), low=tiny))[..., None]
