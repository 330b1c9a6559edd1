"""Reads "is a kind of" from points in the unit ball."""

from collections.abc import Callable, Iterator

import numpy as np

from keras_hyperbolic.geometry import poincare, sphere
from keras_hyperbolic.manifolds import PoincareBall
from keras_hyperbolic.vectors.search import index_of

NEAREST = 128
"""A point's ancestors are looked for among this many neighbours."""

_DEPTH_BONUS = 0.5


class Ball:
    """Points of the unit ball, ready to be searched."""

    def __init__(self, vectors: np.ndarray) -> None:
        self.vectors, self.radii = vectors, poincare.radius(vectors)
        self.index = index_of(PoincareBall(), vectors)
        self.columns = np.ascontiguousarray(self.index.right.T)

    def scores(self, point: np.ndarray) -> np.ndarray:
        """For every row, a multiple of the cosh of its distance from `point`."""
        return self.index.left(point[None])[0] @ self.columns

    def neighbourhoods(self, points: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
        """In blocks: points, their radii, and the rows and distances of their `NEAREST`."""
        for start in range(0, len(points), 1024):
            block = points[start : start + 1024]
            yield block, poincare.radius(block), *self.index.nearest(block, NEAREST)


Guess = Callable[[Ball, np.ndarray, int], Iterator[np.ndarray]]
"""For each of some points, at most so many rows of a ball, the likeliest first."""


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


def parents(ball: Ball, points: np.ndarray, topn: int) -> Iterator[np.ndarray]:
    """The likeliest among the nearest rows, and if those are too few, any shallower ones."""
    for block, radii, rows, distances in ball.neighbourhoods(points):
        costs = parent_costs(distances, ball.radii[rows], radii)
        for point, radius, near, cost in zip(block, radii, rows, costs, strict=True):
            found = near[np.argsort(cost, kind="stable")[: np.count_nonzero(cost < np.inf)]]
            yield _filled(found, topn, ball, point, np.less, radius)


def nearest_deeper(ball: Ball, points: np.ndarray, topn: int) -> Iterator[np.ndarray]:
    """The nearest of the rows that lie further out."""
    for point, radius in zip(points, poincare.radius(points), strict=True):
        yield _filled(np.zeros(0, int), topn, ball, point, np.greater, radius)


def _filled(
    found: np.ndarray, topn: int, ball: Ball, point: np.ndarray, side: np.ufunc, radius: float
) -> np.ndarray:
    """`found`, and up to `topn` the nearest other rows on one `side` of a radius."""
    if len(found) >= topn:
        return found[:topn]
    allowed = side(ball.radii, radius)
    allowed[found] = False
    rows = _least(np.where(allowed, ball.scores(point), np.inf), topn + 64)
    order = np.argsort(_distance(point, ball.vectors[rows]), kind="stable")
    return np.append(found, rows[order])[:topn]


def children(ball: Ball, points: np.ndarray, topn: int) -> Iterator[np.ndarray]:
    """The deeper rows that lose the least by taking the point as their parent."""
    for point, radius in zip(points, poincare.radius(points), strict=True):
        scores = ball.scores(point)
        deeper = np.where(ball.radii > radius, scores, np.inf)
        # The children are among the nearest, and among those that lie most squarely behind it.
        count = 20 * topn
        rows = np.union1d(_least(deeper, count), _least(deeper / ball.columns[0], count))
        # Their other ancestors are among them, or near the point.
        pool = np.union1d(rows, _least(scores, NEAREST))
        distances = _distance(point, ball.vectors[rows])
        regrets = np.abs(_cost(distances, radius) - _cost_of_parent(ball, rows, pool))
        yield rows[np.lexsort((distances, np.nan_to_num(regrets).round(4)))[:topn]]


def _cost_of_parent(ball: Ball, rows: np.ndarray, pool: np.ndarray) -> np.ndarray:
    """For each of `rows`, the `_cost` of its likeliest parent in `pool`, or NaN if it has none."""
    points, others = (poincare.to_polar(ball.vectors[each]) for each in (rows, pool))
    distances = poincare.pairwise_polar_distance(points, others, exact=False)
    distances[rows[:, None] == pool] = 0
    order = np.argsort(distances)[:, :NEAREST]
    near = pool[order]
    costs = parent_costs(np.take_along_axis(distances, order, 1), ball.radii[near], points[1])
    best = near[np.arange(len(rows)), costs.argmin(axis=1)]
    exact = _cost(_distance(ball.vectors[rows], ball.vectors[best]), ball.radii[best])
    return np.where(costs.min(axis=1) < np.inf, exact, np.nan)


def _least(values: np.ndarray, count: int) -> np.ndarray:
    """Where the `count` least finite values are, in order of place."""
    # The least of a sample bound those of the whole, which spares most of the partition.
    sample = values[:: max(1, len(values) // (64 * count))]
    limit = np.partition(sample, count)[count] if count < len(sample) else np.inf
    places = np.flatnonzero((values <= limit) & (values < np.inf))
    if count < len(places):
        places = np.sort(places[np.argpartition(values[places], count)[:count]])
    return places


def _cost(distance: np.ndarray, parent_radius: np.ndarray) -> np.ndarray:
    """All ancestors are trained to be near, so of two near nodes the deeper is the parent."""
    return distance - _DEPTH_BONUS * parent_radius


def parent_costs(distances: np.ndarray, radii: np.ndarray, radius: np.ndarray) -> np.ndarray:
    """How unlikely a parent each neighbour is: `-inf` for the likeliest, `inf` if it is none.

    Args:
        distances: `[points, neighbours]`, from the nearest on. One at 0 is the point itself.
        radii: The neighbours'.
        radius: `[points]`, the points' own.
    """
    shallower = (distances > 0) & (radii < radius[:, None])
    costs = np.where(shallower, _cost(distances, radii), np.inf)
    return np.where(_last_ancestor(distances, radii, shallower), -np.inf, costs)


def _last_ancestor(distances: np.ndarray, radii: np.ndarray, shallower: np.ndarray) -> np.ndarray:
    """Marks the neighbour that is the parent, if any is.

    Training brings all ancestors nearer than any other node, but in no order: in a deep tree the
    parent is the farthest. So they end where the distance jumps, and the deepest is the parent.
    """
    others, jumps = distances > 0, _next(distances) - distances
    # No ancestor is deeper than the point, or comes after a jump as wide as 2.
    wide = (others & (jumps > 2)).astype(int)
    unbroken = np.cumsum((others & ~shallower) + wide, axis=1) == wide
    possible = others & unbroken
    jumps += 0.5 * ~_next(unbroken)  # Such a sure end counts for more.
    deepest = np.maximum.accumulate(np.where(possible, radii, -1), axis=1)
    # Far neighbours are sparse, so their jumps say less.
    ends = np.where(possible, jumps - 0.3 * (distances - 0.7 * deepest), -np.inf)
    return possible & (radii == np.take_along_axis(deepest, ends.argmax(axis=1)[:, None], axis=1))


def _next(x: np.ndarray) -> np.ndarray:
    """Each entry's successor in its row. The last is its own."""
    return np.concatenate([x[:, 1:], x[:, -1:]], axis=1)
