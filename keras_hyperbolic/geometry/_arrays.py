"""Lets one formula serve NumPy arrays and Keras tensors, whose operations share their names."""

import math
from collections.abc import Callable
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


def is_single(x: Array) -> bool:
    """Whether `x` is a float32 tensor."""
    return namespace(x) is not np and "float32" in str(x.dtype)


def stop_gradient(x: Array) -> Array:
    xp = namespace(x)
    return x if xp is np else xp.stop_gradient(x)


def with_own_gradient(function: Callable[..., tuple[Array, Callable]], *tensors: Array) -> Array:
    """Calls a `function` that returns its result and a map from that one's gradient to theirs."""

    def adapted(*tensors: Array) -> tuple[Array, Callable]:
        result, gradient = function(*tensors)
        # PyTorch passes the tensors again, and the upstream gradient by name.
        return result, lambda *given, upstream=None: gradient(
            given[0] if upstream is None else upstream
        )

    return namespace(*tensors).custom_gradient(adapted)(*tensors)


def dot(a: Array, b: Array) -> Array:
    xp = namespace(a, b)
    return xp.sum(xp.square(a) if a is b else a * b, axis=-1)  # A square's gradient is one pass.


def products(a: Array, b: Array, axes: tuple[int, int] = (-1, -1)) -> Array:
    """All `[..., n, m]` dot products along `axes`, as precise as float32 on any device.

    A GPU keeps 11 bits of each factor, and a TPU 8. There each factor is split into pieces of that
    size, and the products that matter are taken as one, of a greater width.
    """
    xp = namespace(a, b)
    if is_single(a) and (bits := _product_bits()) < 24:
        a, b = _pieces(a, bits), _pieces(b, bits)
        terms = [(x, y) for i, x in enumerate(a) for y in b[: len(b) - i]]
        a, b = (xp.concatenate([term[i] for term in terms], axes[i]) for i in range(2))
    left, right = "nd" if axes[0] == -1 else "dn", "md" if axes[1] == -1 else "dm"
    return xp.einsum(f"...{left},...{right}->...nm", a, b)


def _pieces(x: Array, bits: int) -> list[Array]:
    """Rounds in arithmetic that a compiler may not simplify away, as it may a cast."""
    xp, pieces = namespace(x), list[Array]()
    for _ in range(21 // bits):
        unit = xp.power(2.0, xp.floor(xp.log2(xp.abs(x) + 1e-30)) - (bits - 1))
        rest = stop_gradient(x - xp.round(x / unit) * unit)
        pieces, x = [*pieces, x - rest], rest
    return [*pieces, x]


def _product_bits() -> int:
    from keras_hyperbolic._keras import backend

    return backend.product_bits()


def norm(x: Array) -> Array:
    """The length along the last axis, which is kept. Its gradient at zero is zero."""
    return safe_sqrt(dot(x, x))[..., None]


def over(function: Callable[[Array], Array], x: Array) -> Array:
    """`function(x) / x` for `x >= 0`, where that tends to 1 at zero, as for `sinh`."""
    xp = namespace(x)
    small, one = x < float(finfo(x).eps) ** 0.5, xp.ones_like(x)
    x = xp.where(small, one / 2, x)
    return xp.where(small, one, function(x) / x)


def stretched(v: Array, function: Callable[[Array], Array]) -> Array:
    """`v` at the length `function(|v|)`, where that is about linear at zero. NaN stays NaN.

    A deep network has hundreds of these, so it takes few ops, and none that chooses.
    """
    xp = namespace(v)
    largest = stop_gradient(xp.max(xp.abs(v), axis=-1, keepdims=True, initial=0))
    v = v / (unit := xp.maximum(largest * 1e-15, 1.0))  # So that the squares stay finite.
    length = xp.sqrt(xp.maximum(xp.sum(xp.square(v), axis=-1, keepdims=True), 1e-30))
    return v * (function(length * unit) / length)


def first_axis(x: Array) -> Array:
    """The unit vector `(1, 0, ...)`, in the shape of `x`."""
    xp = namespace(x)
    return xp.concatenate([xp.ones_like(x[..., :1]), xp.zeros_like(x[..., 1:])], axis=-1)


def with_zero_first(x: Array) -> Array:
    xp = namespace(x)
    return xp.concatenate([xp.zeros_like(x[..., :1]), x], axis=-1)


def safe_sqrt(x: Array) -> Array:
    """The square root, with a zero gradient at zero. NaN stays NaN."""
    xp = namespace(x)
    zero = x <= 0
    return xp.where(zero, xp.zeros_like(x), xp.sqrt(xp.where(zero, xp.ones_like(x), x)))


def arcsinh(x: Array) -> Array:
    """In float32 by a logarithm, as LiteRT has no op for it."""
    xp = namespace(x)
    if not is_single(x):
        return xp.arcsinh(x)
    sign = xp.where(x < 0, -1.0, 1.0)
    y = clip(sign * x, high=1e18)
    return sign * xp.log1p(y + y * y / (1 + xp.sqrt(1 + y * y)))


def sinh(x: Array) -> Array:
    """In float32 by exponentials, as LiteRT has no op for it."""
    xp = namespace(x)
    return (xp.expm1(x) - xp.expm1(-x)) / 2 if is_single(x) else xp.sinh(x)


def cosh(x: Array) -> Array:
    """In float32 by exponentials, as LiteRT has no op for it."""
    xp = namespace(x)
    return (xp.exp(x) + xp.exp(-x)) / 2 if is_single(x) else xp.cosh(x)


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
