"""The Poincaré ball of curvature -1.

A point comes in *ball* coordinates, a vector of norm under 1, or in *polar* coordinates, the pair
`(direction, radius)` of shapes `[..., d]` and `[...]`. The `radius` is the hyperbolic distance from
the origin, and the `norm` the Euclidean length. A ball point on or outside the boundary is treated
as its `project`ion.
"""

import math
from collections.abc import Callable

from keras_hyperbolic.geometry._arrays import (
    Array,
    arcsinh,
    clip,
    cosh,
    dot,
    finfo,
    is_single,
    namespace,
    over,
    products,
    safe_sqrt,
    sinh,
    softplus,
    stretched,
    with_own_gradient,
)
from keras_hyperbolic.geometry._wide import is_wide, squared_distances
from keras_hyperbolic.geometry.sphere import normalize

__all__ = [
    "MAX_RADIUS",
    "at_cap",
    "distance",
    "expmap0",
    "logit_to_radius",
    "logmap0",
    "mobius_add",
    "pairwise_distance",
    "pairwise_polar_distance",
    "polar_distance",
    "project",
    "radius",
    "radius_to_logit",
    "to_ball",
    "to_hyperboloid",
    "to_polar",
]

Polar = tuple[Array, Array]
Gapped = tuple[Array, Array]
"""Ball coordinates, and `1 - |x|²`, which the coordinates of a deep point no longer tell."""

MAX_RADIUS = 32.0
"""Radii stop here, safely short of 38, where even a float64 norm rounds to 1."""
_LEAST_GAP = math.cosh(MAX_RADIUS / 2) ** -2


def logit_to_radius(logit: Array) -> Array:
    """The radius of a point whose norm is `sigmoid(logit)`: `softplus(logit + ln 2)`, capped."""
    return clip(softplus(logit + math.log(2)), high=MAX_RADIUS)


def radius_to_logit(radius: Array) -> Array:
    """The inverse of `logit_to_radius`, for a positive radius."""
    xp = namespace(radius)
    return xp.log(xp.expm1(radius) / 2)


def project(x: Array, max_norm: float | None = None) -> Array:
    """Pulls points back to `max_norm`: by default the largest that is safely under 1."""
    limit = _max_norm(x) if max_norm is None else max_norm
    return namespace(x).where((dot(x, x) > limit**2)[..., None], normalize(x) * limit, x)


def at_cap(point: Array | Polar) -> Array:
    """Which points, in ball or polar form, are as deep as that form and its dtype allow.

    Such a point's radius has no gradient, and says nothing of its rank among the others there.

    >>> import numpy as np
    >>> at_cap(to_ball((np.eye(2, dtype="float32"), np.float32([10, 20])))).tolist()
    [False, True]
    """
    if is_polar(point):
        return point[1] >= MAX_RADIUS
    # A norm so near 1 takes only a few values, whose radii lie far apart.
    return radius(point) > 2 * math.atanh(_max_norm(point)) - 0.5


def radius(x: Array) -> Array:
    """The distance of ball points from the origin: `2 artanh |x|`."""
    return _radius_at(clip(_norm(x), high=_max_norm(x)))


def _radius_at(norm: Array) -> Array:
    return namespace(norm).log1p(2 * norm / (1 - norm))


def to_polar(x: Array) -> Polar:
    """Ball coordinates to polar. The origin's direction is the first axis."""
    return normalize(x), radius(x)


def to_ball(point: Polar) -> Array:
    """Polar coordinates to ball, with a norm strictly under 1 in the points' dtype."""
    return point[0] * _polar_norm(point)[..., None]


def to_hyperboloid(point: Polar) -> Array:
    """Polar coordinates to `(cosh r, direction * sinh r)`, on the hyperboloid."""
    direction, r = point
    xp = namespace(direction, r)
    return xp.concatenate([cosh(r)[..., None], direction * sinh(r)[..., None]], axis=-1)


def with_gap(point: Array | Polar) -> Gapped:
    """A point in either form as its ball coordinates and `1 - |x|²`."""
    if not is_polar(point):
        return (x := project(point)), clip(1 - dot(x, x), low=float(finfo(x).eps))
    direction, r = point
    xp = namespace(direction, r)
    return direction * xp.tanh(r / 2)[..., None], 2 / (1 + cosh(r))


def distance(u: Array, v: Array) -> Array:
    """The distance between ball points. Broadcasts, and drops the last axis.

    This is `arcosh(1 + 2z)` with `z = |u - v|² / ((1 - |u|²)(1 - |v|²))`, computed as
    `2 arsinh(√z)`, which stays accurate for near points.

    >>> import numpy as np
    >>> float(distance(np.zeros(2), np.array([0.5, 0.0])).round(4))
    1.0986
    """
    return gapped_distance(with_gap(u), with_gap(v))


def pairwise_distance(u: Array, v: Array) -> Array:
    """All distances between ball points `[..., n, d]` and `[..., m, d]`, as `[..., n, m]`."""
    return pairwise_gapped_distance(with_gap(u), with_gap(v))


def gapped_distance(u: Gapped, v: Gapped) -> Array:
    (x, x_gap), (y, y_gap) = u, v
    # The gradient squares the divisor, and the gaps' own product would then underflow.
    return 2 * arcsinh(safe_sqrt(dot(x - y, x - y)) / (x_gap**0.5 * y_gap**0.5))


def pairwise_gapped_distance(u: Gapped, v: Gapped) -> Array:
    (x, x_gap), (y, y_gap) = u, v
    if is_wide(x, y):
        return _arcosh1p(squared_distances(x, y, 2 / x_gap, 1 / y_gap))
    return gapped_distance(*_crossed(u, v))


def polar_distance(u: Polar, v: Polar) -> Array:
    """The distance between polar points, in a form where nothing cancels. Broadcasts.

    `sinh²(d/2) = sinh²((r1 - r2)/2) + sinh(r1) sinh(r2) |a - b|² / 4`
    """
    (a, r1), (b, r2) = u, v
    xp = namespace(a, r1, b, r2)
    radial = xp.square(sinh((r1 - r2) / 2))
    angular = sinh(r1) * sinh(r2) * (dot(a - b, a - b) / 4)
    return 2 * arcsinh(safe_sqrt(radial + angular))


def pairwise_polar_distance(u: Polar, v: Polar, *, exact: bool = True) -> Array:
    """All distances between `n` and `m` polar points, as `[..., n, m]`.

    With `exact=False` this is one matrix product, `cosh d = cosh r1 cosh r2 - sinh r1 sinh r2 a·b`.
    That is far faster but cancels, so in float32 it suits only radii up to about 7.
    """
    (a, r1), (b, r2) = u, v
    xp = namespace(a, r1, b, r2)
    if exact and not is_wide(a, b):
        return polar_distance(*_crossed(u, v))
    if exact:  # Twice the two terms of `polar_distance`.
        angular = squared_distances(a, b, sinh(r1) / 2, sinh(r2))
        return _arcosh1p(_radial_term(r1, r2) + angular)
    cosine = products(a, b)
    r1, r2 = r1[..., :, None], r2[..., None, :]
    z = clip(cosh(r1) * cosh(r2) - sinh(r1) * sinh(r2) * cosine, 1 + 1e-6, 1e18)
    return xp.log(z + xp.sqrt(z * z - 1))


def is_polar(x: Array | Polar) -> bool:
    return isinstance(x, list | tuple)


def expmap0(v: Array) -> Array:
    """The exponential map at the origin, `tanh(|v|) v / |v|`: a point of radius `2 |v|`."""
    xp = namespace(v)
    return stretched(v, lambda norm: xp.minimum(xp.tanh(norm), _max_norm(v)))


def logmap0(x: Array) -> Array:
    """The logarithmic map at the origin, `artanh(|x|) x / |x|`: the inverse of `expmap0`."""
    xp = namespace(x)
    return stretched(x, lambda norm: _radius_at(xp.minimum(norm, _max_norm(x))) / 2)


def mobius_add(u: Array, v: Array) -> Array:
    """Möbius addition `u ⊕ v`: where `v` lands when the origin is moved to `u`."""
    return inside(gapped_add(with_gap(u), with_gap(v))[0])[0]


def gapped_add(u: Gapped, v: Gapped) -> Gapped:
    """The textbook's sum, rearranged around `u + v` so that nothing cancels for `v` near `-u`."""
    (x, x_gap), (y, y_gap) = u, v
    xp, total, gaps = namespace(x, y), x + y, x_gap * y_gap
    squared = dot(total, total)
    share = 1 / xp.maximum(gaps + squared, 1e-18)  # Its gradient squares the divisor.
    of_total, of_x = (xp.expand_dims(factor * share, -1) for factor in (x_gap, squared))
    return of_total * total + of_x * x, xp.maximum(gaps * share, _LEAST_GAP)


def gapped_expmap0(v: Array) -> Gapped:
    xp = namespace(v)
    half = xp.sqrt(xp.clip(dot(v, v), 1e-30, (MAX_RADIUS / 2) ** 2))
    return stretched(v, xp.tanh), xp.square(1 / cosh(half))


def inside(x: Array) -> Gapped:
    """`with_gap` with a single sum. It rounds a point at the boundary otherwise, by an ulp."""
    xp, limit, squared = namespace(x), _max_norm(x) ** 2, dot(x := _bounded(x), x)
    return x * xp.sqrt(limit / xp.maximum(squared, limit))[..., None], 1 - clip(squared, high=limit)


def gapped_to_polar(point: Gapped) -> Polar:
    x, gap = point
    return normalize(x), arcsinh(2 * _norm(x) / gap)


def expmap(x: Array, v: Array) -> Array:
    """The end of the geodesic that leaves `x` with the velocity `v`."""
    start = with_gap(x)
    return inside(gapped_add(start, gapped_expmap0(v / start[1][..., None]))[0])[0]


def logmap(x: Array, y: Array) -> Array:
    """The inverse of `expmap`."""
    start = with_gap(x)
    return start[1][..., None] * gapped_logmap(start, with_gap(y))


def gapped_logmap(u: Gapped, v: Gapped) -> Array:
    """`logmap0(-u ⊕ v)`, written around `v - u` and scaled to the distance."""
    (x, x_gap), (y, y_gap) = u, v
    xp, squared, roots = namespace(x, y), dot(y - x, y - x), x_gap**0.5 * y_gap**0.5
    length = over(arcsinh, safe_sqrt(squared) / roots) / roots / xp.sqrt(squared + roots * roots)
    return (length * x_gap)[..., None] * (y - x) - (length * squared)[..., None] * x


def transport(x: Array, y: Array, v: Array) -> Array:
    """Carries the tangent vector `v` from `x` to `y`: a gyration, scaled by the metric."""
    start, end = with_gap(x), with_gap(y)
    return gyrate(start, end, v) * (end[1] / start[1])[..., None]


def gyrate(start: Gapped, end: Gapped, v: Array) -> Array:
    """`gyr[y, -x] v`: a rotation in the plane of `x` and `y - x`, in which nothing cancels."""
    (x, x_gap), (y, y_gap) = start, end
    step = y - x
    squared, along, step_v, x_v = dot(step, step), dot(step, x), dot(step, v), dot(x, v)
    # With turn(w) = x (step·w) - step (x·w), it is v + (once * turn(v) + 2 turn(turn(v))) / size.
    once, size = x_gap + y_gap + squared, squared + x_gap * y_gap
    of_x = (once * step_v + 2 * (along * step_v - squared * x_v)) / size
    of_step = (once * x_v + 2 * ((1 - x_gap) * step_v - along * x_v)) / size
    return v + of_x[..., None] * x - of_step[..., None] * step


def distance_to_planes(point: Gapped, normals: Array, offsets: Array) -> Array:
    """Signed distances `[..., k]` to the planes that cross the unit `normals` `[d, k]` at right
    angles, `offsets` from the origin (Shimizu et al. 2021)."""
    x, gap = point[0], point[1][..., None]
    xp = namespace(x, normals)
    # The point on the hyperboloid, times each plane's normal there: one product, and no more.
    lifted = xp.concatenate([x * (2 / gap), 1 - 2 / gap], axis=-1)
    planes = xp.concatenate([normals * cosh(offsets), sinh(offsets)[None]], axis=0)
    sines = xp.matmul(lifted, planes)
    if not is_single(sines):
        return arcsinh(sines)
    return with_own_gradient(lambda s: (arcsinh(s), lambda up: up * xp.rsqrt(1 + s * s)), sines)


def midpoints(points: Polar, shares: Array) -> Polar:
    """`n` Einstein midpoints of `m` polar points, whose `[..., n, m]` shares add up to 1, or to 0.

    Each is the direction of the mean `(t, s)` on the hyperboloid, so its radius is
    `log((t + |s|) / (t - |s|)) / 2`. Here `t - |s|` is a sum of positive terms.
    """
    a, r = points[0], points[1][..., None, :]
    xp, weights = namespace(a, r, shares), shares * sinh(r)
    direction = normalize(s := products(weights, a, (-1, -2)))
    if direction.shape[-2] != 1 and is_wide(direction, a):
        squares = squared_distances(direction, a)
    else:
        off = direction[..., :, None, :] - a[..., None, :, :]
        squares = dot(off, off)
    gap = xp.sum(shares * xp.exp(-r) + weights * squares / 2, axis=-1)
    return direction, xp.log1p(2 * _norm(s) / clip(gap, low=math.exp(-MAX_RADIUS))) / 2


def cone_energy(child: Polar, parent: Polar, aperture: float) -> Array:
    """The angle by which `child` is outside the entailment cone of `parent`, or 0. Broadcasts.

    The cone's axis points away from the origin, and its half aperture is
    `asin(2 aperture / sinh r)`, or a right angle for a parent too near the origin for that.
    """
    (b, r2), (a, r1) = child, parent
    xp = namespace(a, r1, b, r2)
    chord = dot(a - b, a - b)
    # The direction from the parent to the child, in parts along the axis and across it.
    along = sinh(r2 - r1) - cosh(r1) * sinh(r2) * chord / 2
    across = sinh(r2) * safe_sqrt(chord * dot(a + b, a + b)) / 2
    meet = xp.abs(along) + across < float(finfo(a).eps)
    angle = xp.arctan2(across, xp.where(meet, xp.ones_like(along), along))
    width = xp.zeros_like(r1) + 2 * aperture
    return clip(angle - xp.arctan2(width, safe_sqrt(sinh(r1) ** 2 - width**2)), low=0)


def _crossed(u: Polar | Gapped, v: Polar | Gapped) -> tuple[Polar, Polar]:
    """`n` and `m` points, shaped to broadcast to `[..., n, m]`."""
    return (u[0][..., :, None, :], u[1][..., :, None]), (v[0][..., None, :, :], v[1][..., None, :])


def _radial_term(r1: Array, r2: Array) -> Array:
    """`cosh(r1 - r2) - 1` for all pairs: exactly 0 for equal radii."""
    xp = namespace(r1, r2)
    near1, near2 = xp.exp(-r1)[..., None], xp.exp(-r2)[..., None]
    return squared_distances(near1, near2, 0.5 / near1[..., 0], 1 / near2[..., 0])


def _arcosh1p(z: Array) -> Array:
    """`arcosh(1 + z)` in few passes over a large array, with a zero gradient at zero."""
    xp = namespace(z)

    def with_gradient(z: Array) -> tuple[Array, Callable[[Array], Array]]:
        root = xp.sqrt(z) * xp.sqrt(z + 2)
        return xp.log1p(z + root), lambda upstream: xp.divide_no_nan(upstream, root)

    return with_own_gradient(with_gradient, z)


def _polar_norm(point: Polar) -> Array:
    direction, r = point
    return clip(namespace(r).tanh(r / 2), high=_max_norm(direction))


def _norm(x: Array) -> Array:
    return safe_sqrt(dot(x := _bounded(x), x))


def _bounded(x: Array) -> Array:
    return clip(x, -1e15, 1e15)  # Far outside the ball either way, and the squares stay finite.


def _max_norm(x: Array) -> float:
    """Leaves room for the rounding of a sum of `d` squares."""
    margin = float(finfo(x).eps) * max(4, math.sqrt(x.shape[-1]))
    return min(1 - margin, math.tanh(MAX_RADIUS / 2))
