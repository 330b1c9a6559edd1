"""Flat space, the baseline for the curved ones."""

from keras_hyperbolic.geometry._arrays import (
    Array,
    dot,
    namespace,
    norm,
    products,
    safe_sqrt,
    stop_gradient,
)
from keras_hyperbolic.geometry._wide import is_wide, squared_distances

__all__ = ["distance", "pairwise_distance"]


def distance(u: Array, v: Array) -> Array:
    """The distance between vectors, with a zero gradient where they meet. Broadcasts."""
    return safe_sqrt(dot(u - v, u - v))


def pairwise_distance(u: Array, v: Array, *, exact: bool = True) -> Array:
    """All distances between `[..., n, d]` and `[..., m, d]`, as `[..., n, m]`.

    With `exact=False` this is one matrix product, which is faster but cancels for near points.
    """
    if not exact:
        return safe_sqrt(dot(u, u)[..., :, None] + dot(v, v)[..., None, :] - 2 * products(u, v))
    if not is_wide(u, v):
        return distance(u[..., :, None, :], v[..., None, :, :])
    xp = namespace(u, v)
    norms = xp.concatenate([xp.reshape(norm(x), (-1,)) for x in (u, v)] + [xp.ones((1,))])
    largest = xp.max(xp.where(norms < 1e30, norms, 1.0))
    unit = stop_gradient(xp.power(2.0, xp.ceil(xp.log2(largest))))  # Dividing by it is exact.
    return safe_sqrt(squared_distances(u / unit, v / unit)) * unit
