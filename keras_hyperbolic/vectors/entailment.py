"""Reads "is a kind of" from points in the unit ball."""

from collections.abc import Callable, Iterator

import numpy as np

from keras_hyperbolic.geometry import poincare, sphere
from keras_hyperbolic.manifolds import search

_DEPTH_BONUS = 0.5
_NEAREST = 128  # A point's ancestors are looked for among this many neighbours.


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
    radii = poincare.radius(index.vectors)
    for start in range(0, len(points), 1024):
        batch = points[start : start + 1024]
        nearest = index.nearest(batch, _NEAREST + topn)
        for point, rows, distances in zip(batch, *nearest, strict=True):
            radius = float(poincare.radius(point))
            rows, distances = rows[distances > 0], distances[distances > 0]
            first = _last_ancestor(distances, radii[rows], radius)
            parent = None if first is None else rows[first]
            if np.count_nonzero(above := radii[rows] < radius) >= topn:
                rows, distances = rows[above], distances[above]
            else:  # Deeper nodes crowd them out: look at all that are shallower.
                rows = np.flatnonzero(radii < radius)
                distances = _distance(point, index.vectors[rows])
            yield rows[np.lexsort((parent_cost(distances, radii[rows]), rows != parent))[:topn]]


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
        likeliest = [found[:1] for found in parents(index, index.vectors[rows], 1)]
        regrets = [
            _regret(index.vectors[row], point, index.vectors[parent])
            for row, parent in zip(rows, likeliest, strict=True)
        ]
        yield rows[np.lexsort((distances[rows], regrets))[:topn]]


def _regret(child: np.ndarray, parent: np.ndarray, likeliest: np.ndarray) -> float:
    """Zero if `parent` is the `likeliest`, or there is none, and else how unlike it it is."""
    both = np.vstack([parent, likeliest])
    costs = parent_cost(_distance(child, both), poincare.radius(both))
    return round(float(np.ptp(costs)), 6)


def _last_ancestor(distances: np.ndarray, radii: np.ndarray, radius: float) -> int | None:
    """Which of a point's neighbours, given from the nearest on, is its parent.

    Training brings all ancestors nearer than any other node, but in no order: in a deep tree the
    parent is the farthest. So they end where the distance jumps, and the deepest is the parent.
    """
    jumps = np.diff(distances, append=distances[-1:])
    # No ancestor is deeper than the point, or comes after a jump as wide as 2.
    count = int(min(np.argmax(np.r_[radii >= radius, True]), np.argmax(np.r_[jumps > 2, True]) + 1))
    if not count:
        return None
    jumps = jumps[:count]
    jumps[-1] += 0.5 * (count < len(radii))  # Such a sure end counts for more.
    # Far neighbours are sparse, so their jumps say less.
    remoteness = distances[:count] - 0.7 * np.maximum.accumulate(radii[:count])
    end = np.argmax(jumps - 0.3 * remoteness) + 1
    return int(np.argmax(radii[:end]))
