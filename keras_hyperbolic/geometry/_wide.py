"""Squared distances of all pairs by matrix products, with no `[n, m, d]` array and no float64.

`|a - b|² = |a|² + |b|² - 2 a·b` cancels for near points. So each coordinate is split into digits
of 11 bits, whose products and sums float32 holds exactly. The gradient is written out.
"""

import functools
from collections.abc import Callable

from keras_hyperbolic.geometry._arrays import (
    Array,
    dot,
    is_single,
    namespace,
    products,
    with_own_gradient,
)

Gradient = Callable[..., tuple[Array, ...]]
_BASE = 2.0**11


def is_wide(a: Array, b: Array) -> bool:
    """Whether matrix products beat the `[n, m, d]` differences, as for all but a few points."""
    return is_single(a) and (b.shape[-2] is None or b.shape[-2] * b.shape[-1] > 512)


def squared_distances(a: Array, b: Array, a_scale: Array = None, b_scale: Array = None) -> Array:
    """`a_scale[i] * b_scale[j] * |a[i] - b[j]|²` as `[..., n, m]`, for norms of at most 1.

    Equal points give 0, but for a rare one that rounds to about 1e-12. A wider margin against
    that would blur near points.
    """
    xp = namespace(a, b)
    a_scale = xp.ones_like(a[..., :1]) if a_scale is None else a_scale[..., None]
    b_scale = xp.ones_like(b[..., :1]) if b_scale is None else b_scale[..., None]
    arguments = [xp.convert_to_tensor(x, "float32") for x in (a, b, a_scale, b_scale)]
    if max(len(a.shape), len(b.shape)) > 2:  # Broadcast here, where the gradient is automatic.
        batch = sum(xp.zeros_like(xp.sum(x, axis=(-2, -1), keepdims=True)) for x in arguments)
        arguments = [x + batch for x in arguments]
    return with_own_gradient(_with_gradient, *arguments)


def _with_gradient(a: Array, b: Array, a_scale: Array, b_scale: Array) -> tuple[Array, Gradient]:
    xp = namespace(a)
    result = _chords(a, b) * a_scale * xp.swapaxes(b_scale, -1, -2)

    def gradient(upstream: Array) -> tuple[Array, ...]:
        shares = upstream * result
        return (
            _pull(upstream, -1, a, b, b_scale) * (2 * a_scale),
            _pull(upstream, -2, b, a, a_scale) * (2 * b_scale),
            xp.divide_no_nan(xp.sum(shares, axis=-1)[..., None], a_scale),
            xp.divide_no_nan(xp.sum(shares, axis=-2)[..., None], b_scale),
        )

    return result, gradient


def _chords(a: Array, b: Array) -> Array:
    """`|a - b|²`, summed from its largest part down. Only the last part, of about 1e-7, rounds."""
    xp = namespace(a)
    if a.shape[-1] <= 4:  # The differences themselves are then as fast, and nothing cancels.
        squares = (xp.square(a[..., i, None] - b[..., None, :, i]) for i in range(a.shape[-1]))
        return functools.reduce(xp.add, squares)
    (a1, a2, a3), (b1, b2, b3) = _digits(a), _digits(b)
    a23, b23 = a2 + a3, b2 + b3
    # Shrinking the last squares by their usual rounding leaves equal points at or under zero.
    slack = 2.0**-43 + 2.0**-49 * a.shape[-1] ** 1.5
    return xp.relu(
        _part([a1], [b1], dot(a1, a1), dot(b1, b1))
        + _part([a1, a2], [b2, b1], 2 * dot(a1, a2), 2 * dot(b1, b2))
        + _part(
            [a1, a3, a23],
            [b3, b1, b23],
            2 * dot(a1, a3) + dot(a23, a23) - slack,
            2 * dot(b1, b3) + dot(b23, b23),
        )
    )


def _digits(x: Array) -> tuple[Array, Array, Array]:
    xp = namespace(x)
    first = xp.round(x * _BASE) * (1 / _BASE)
    rest = x - first
    second = xp.round(rest * _BASE**2) * _BASE**-2
    return first, second, rest - second


def _part(left: list[Array], right: list[Array], left_own: Array, right_own: Array) -> Array:
    """`left_own[i] + right_own[j] - 2 left[i]·right[j]`, in one product."""
    xp = namespace(left_own)
    p, q = left_own[..., None], right_own[..., None]
    return products(
        xp.concatenate([-2 * x for x in left] + [p, xp.ones_like(p)], axis=-1),
        xp.concatenate([*right, xp.ones_like(q), q], axis=-1),
    )


def _pull(weights: Array, axis: int, x: Array, others: Array, scale: Array) -> Array:
    """`Σ_j weights[i, j] * scale[j] * (x[i] - others[j])`, where `j` runs along `axis`."""
    return products(weights, scale, (axis, -2)) * x - products(weights, scale * others, (axis, -2))
