"""Lets one formula serve NumPy arrays and Keras tensors, whose operations share their names."""

import math
from typing import Any

import numpy as np

Array = Any


def namespace(*arrays: Array) -> Any:
    if all(isinstance(x, np.ndarray | np.generic) for x in arrays):
        return np
    from keras import ops

    return ops


def finfo(x: Array) -> np.finfo:
    return np.finfo(np.float64 if "float64" in str(x.dtype) else np.float32)


def stop_gradient(x: Array) -> Array:
    xp = namespace(x)
    return x if xp is np else xp.stop_gradient(x)


def dot(a: Array, b: Array) -> Array:
    return namespace(a, b).sum(a * b, axis=-1)


def products(a: Array, b: Array, axes: tuple[int, int] = (-1, -1)) -> Array:
    """All `[..., n, m]` dot products along `axes`, as precise as float32 even under a GPU's TF32.

    TF32 keeps 11 bits of each factor. So each is split into those bits and the rest, and the three
    products that matter are taken as one, of three times the width.
    """
    xp = namespace(a, b)
    if xp is not np and "float32" in str(a.dtype) and _may_use_tf32():
        (a, a_rest), (b, b_rest) = _split_for_tf32(a), _split_for_tf32(b)
        a, b = xp.concatenate([a, a, a_rest], axes[0]), xp.concatenate([b, b_rest, b], axes[1])
    left, right = "nd" if axes[0] == -1 else "dn", "md" if axes[1] == -1 else "dm"
    return xp.einsum(f"...{left},...{right}->...nm", a, b)


def _split_for_tf32(x: Array) -> tuple[Array, Array]:
    """Rounds to 11 bits in arithmetic that a compiler may not simplify away, as it may a cast."""
    xp = namespace(x)
    unit = xp.power(2.0, xp.floor(xp.log2(xp.abs(x) + 1e-30)) - 10)
    rest = stop_gradient(x - xp.round(x / unit) * unit)
    return x - rest, rest


def _may_use_tf32() -> bool:
    from keras_hyperbolic import _backend

    return _backend.has_accelerator()


def safe_sqrt(x: Array) -> Array:
    """The square root, with a zero gradient at zero. NaN stays NaN."""
    xp = namespace(x)
    zero = x <= 0
    return xp.where(zero, xp.zeros_like(x), xp.sqrt(xp.where(zero, xp.ones_like(x), x)))


def softplus(x: Array) -> Array:
    xp = namespace(x)
    return np.logaddexp(x, 0) if xp is np else xp.softplus(x)


def clip(x: Array, low: float = -math.inf, high: float = math.inf) -> Array:
    """Clips in the dtype of `x`. NaN stays NaN, which `minimum` does not promise under XLA."""
    xp = namespace(x)
    if low > -math.inf:
        x = xp.where(x < low, xp.zeros_like(x) + low, x)
    if high < math.inf:
        x = xp.where(x > high, xp.zeros_like(x) + high, x)
    return x
