"""Flat space, the baseline for the curved ones."""

from keras_hyperbolic.geometry._arrays import Array, dot, products, safe_sqrt
from keras_hyperbolic.geometry._wide import squared_distances

__all__ = ["distance", "pairwise_distance"]


def distance(u: Array, v: Array) -> Array:
    """The distance between vectors, with a zero gradient where they meet. Broadcasts."""
    return safe_sqrt(dot(u - v, u - v))


def pairwise_distance(u: Array, v: Array, *, exact: bool = True) -> Array:
    """All distances between `[..., n, d]` and `[..., m, d]`; if not `exact`, by one product."""
    if exact:
        return distance(u[..., :, None, :], v[..., None, :, :])
    return safe_sqrt(dot(u, u)[..., :, None] + dot(v, v)[..., None, :] - 2 * products(u, v))


def wide_distance(u: Array, v: Array) -> Array:
    """`pairwise_distance` by one matrix product that is right for near points too."""
    return safe_sqrt(squared_distances(u, v))
