"""Squared distances of all pairs by one matrix product, with no `[n, m, d]` array.

`|a - b|² = |a|² + |b|² - 2 a·b` cancels for near points, so the product runs in float64, which a
GPU does not round to TF32 either. The gradient is written out, as float32 is enough for it.
"""

import math
from collections.abc import Callable
from types import ModuleType

import numpy as np

from keras_hyperbolic.geometry._arrays import Array, dot, namespace, products

Gradient = Callable[..., tuple[Array, ...]]


def is_single(x: Array) -> bool:
    """Whether `x` is a float32 tensor, so that float64 has the bits to spare."""
    return namespace(x) is not np and "float32" in str(x.dtype)


def squared_distances(a: Array, b: Array, a_scale: Array = None, b_scale: Array = None) -> Array:
    """`a_scale[i] * b_scale[j] * |a[i] - b[j]|²` as `[..., n, m]`: exactly 0 for equal points."""
    xp = namespace(a, b)
    a_scale = xp.ones_like(a[..., :1]) if a_scale is None else a_scale[..., None]
    b_scale = xp.ones_like(b[..., :1]) if b_scale is None else b_scale[..., None]
    if not is_single(a):
        difference = a[..., :, None, :] - b[..., None, :, :]
        return a_scale * xp.swapaxes(b_scale, -1, -2) * dot(difference, difference)
    arguments = [xp.convert_to_tensor(x, "float32") for x in (a, b, a_scale, b_scale)]
    if max(len(a.shape), len(b.shape)) > 2:  # Broadcast here, where the gradient is automatic.
        batch = sum(xp.zeros_like(xp.sum(x, axis=(-2, -1), keepdims=True)) for x in arguments)
        arguments = [x + batch for x in arguments]
    return xp.custom_gradient(_with_gradient)(*arguments)


def _with_gradient(a: Array, b: Array, a_scale: Array, b_scale: Array) -> tuple[Array, Gradient]:
    from keras import ops

    from keras_hyperbolic import _backend

    result = ops.relu(_backend.in_float64(_product, a, b, a_scale, b_scale))

    def gradient(upstream: Array) -> tuple[Array, ...]:
        shares = upstream * result
        return (
            _pull(upstream, -1, a, b, b_scale) * (2 * a_scale),
            _pull(upstream, -2, b, a, a_scale) * (2 * b_scale),
            ops.divide_no_nan(ops.sum(shares, axis=-1)[..., None], a_scale),
            ops.divide_no_nan(ops.sum(shares, axis=-2)[..., None], b_scale),
        )

    return result, gradient


def _product(xp: ModuleType, a: Array, b: Array, a_scale: Array, b_scale: Array) -> Array:
    # Shrinking the squares by more than the rounding leaves equal points at or under zero.
    shrink = 1 - float(np.finfo(float).eps) * (4 + math.sqrt(a.shape[-1]))
    a_squared, b_squared = (xp.sum(x * x, axis=-1, keepdims=True) * shrink for x in (a, b))
    left = a_scale * xp.concatenate([-2 * a, a_squared, xp.ones_like(a_squared)], axis=-1)
    right = b_scale * xp.concatenate([b, xp.ones_like(b_squared), b_squared], axis=-1)
    return xp.matmul(left, xp.swapaxes(right, -1, -2))


def _pull(weights: Array, axis: int, x: Array, others: Array, scale: Array) -> Array:
    """`Σ_j weights[i, j] * scale[j] * (x[i] - others[j])`, where `j` runs along `axis`."""
    return products(weights, scale, (axis, -2)) * x - products(weights, scale * others, (axis, -2))
