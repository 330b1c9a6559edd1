"""Reads "is a kind of" from points in the unit ball."""

from collections.abc import Callable, Iterator

import numpy as np

from keras_hyperbolic.geometry import poincare, sphere
from keras_hyperbolic.manifolds import search

_DEPTH_BONUS = 0.5


def _distance(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return poincare.polar_distance(poincare.to_polar(x), poincare.to_polar(y))


def _paper(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Nickel and Kiela's `-(1 + 1000 (|y| - |x|)) d(x, y)`."""
    gap = np.linalg.norm(y, axis=-1) - np.linalg.norm(x, axis=-1)
    return -(1 + 1000 * gap) * _distance(x, y)


def _detour(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """For hierarchies: how much nearer `y` is to `x` than the origin is."""
    return poincare.radius(x) - _distance(x, y)


def _radius_cosine(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """For words: `x` lies deeper than `y`, and in a related direction.

    The cosine saturates, as it tells related words from unrelated ones but not kinds from peers.
    """
    cosine = np.sum(sphere.normalize(x) * sphere.normalize(y), axis=-1)
    r1, r2 = poincare.radius(x), poincare.radius(y)
    return (r1 - r2) / np.maximum(r1 + r2, 1e-12) + 0.5 * np.tanh(3 * cosine)


SCORES: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "paper": _paper,
    "detour": _detour,
    "radius-cosine": _radius_cosine,
}


def parent_cost(distance: np.ndarray, parent_radius: np.ndarray) -> np.ndarray:
    """All ancestors are trained to be near, so of two near nodes the deeper is the parent."""
    return distance - _DEPTH_BONUS * parent_radius


def parents(index: search.Index, points: np.ndarray, topn: int) -> Iterator[np.ndarray]:
    """For each point, the rows of its likeliest parents."""
    for rows, _ in _ranked_parents(index, points, topn):
        yield rows


def children(index: search.Index, points: np.ndarray, topn: int) -> Iterator[np.ndarray]:
    """For each point, the deeper rows that lose the least by taking it as their parent."""
    direction, radii = poincare.to_polar(index.vectors)
    for point in points:
        radius = poincare.radius(point)
        distances = poincare.polar_distance(poincare.to_polar(point), (direction, radii))
        deeper = np.flatnonzero(radii > radius)
        # The children are among the nearest, and among those that lie most squarely behind it.
        orders = (np.argsort(c[deeper])[: 20 * topn] for c in (distances, distances - radii))
        rows = deeper[np.union1d(*orders)]
        best = [
            costs.min(initial=np.inf) for _, costs in _ranked_parents(index, index.vectors[rows], 1)
        ]
        regret = np.maximum(parent_cost(distances[rows], radius) - best, 0).round(6)
        yield rows[np.lexsort((distances[rows], regret))[:topn]]


def _ranked_parents(
    index: search.Index, points: np.ndarray, topn: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    radii = poincare.radius(index.vectors)
    for start in range(0, len(points), 1024):
        batch = points[start : start + 1024]
        for point, rows, distances in zip(batch, *index.nearest(batch, 64 + topn), strict=True):
            above = radii[rows] < poincare.radius(point)
            if above.sum() < topn:  # Deeper nodes crowd them out: look at all that are shallower.
                rows = np.flatnonzero(radii < poincare.radius(point))
                distances = _distance(point, index.vectors[rows])
            else:
                rows, distances = rows[above], distances[above]
            costs = parent_cost(distances, radii[rows])
            order = np.argsort(costs, kind="stable")[:topn]
            yield rows[order], costs[order]
