"""Exact search by distance among many stored points, with NumPy.

A matrix product in float64 bounds each distance from both sides. Only the few points that the
bounds cannot order are measured with the formula in which nothing cancels. Many hyperbolic
queries go through a tree instead.
"""

import copy
import functools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.geometry import euclidean, poincare, sphere
from keras_hyperbolic.geometry._arrays import namespace
from keras_hyperbolic.manifolds import Euclidean, Manifold, Sphere
from keras_hyperbolic.manifolds.hyperbolic import Hyperbolic
from keras_hyperbolic.manifolds.learning import frozen
from keras_hyperbolic.vectors import coordinates

if TYPE_CHECKING:
    from keras_hyperbolic.vectors.tree import Tree

_BLOCK = 1 << 22  # Scores held at once.
_GROUP = 1024  # Queries that share a `reach`.
_TREE_PAIRS = 3e8  # A tree repays loading Numba once this many pairs have been asked for.
_TREE_DIM = 32  # In more dimensions, its boxes exclude too little.


class Index:
    """Points, with a score `left(query) · right` that grows with the distance from a query.

    Here the score is a constant, which orders nothing. A subclass knows a space's own.

    Attributes:
        right: `[n, width]`; the product is at most the true score.
        slack: `[n]`; the product plus this is at least the true score.
    """

    orders = False
    """Whether the product alone, to within rounding, ranks the points."""

    def __init__(self, manifold: Manifold, vectors: np.ndarray) -> None:
        self.vectors, self.distance = vectors, functools.partial(coordinates.distance, manifold)
        self.right, self.slack = np.zeros((len(vectors), 1)), np.ones(len(vectors))
        self._rounding = 4 * (vectors.shape[1] + 8) * np.finfo(float).eps

    def left(self, queries: Tensor) -> Tensor:
        return queries[:, :1]

    def bounds(self, queries: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """Yields blocks of the scores' lower bounds, each with its first query's number."""
        size = max(8, _BLOCK // len(self.right))
        block = np.empty((min(size, len(queries)), len(self.right)))
        columns = np.ascontiguousarray(self.right.T)
        for start in range(0, len(queries), size):
            left = self.left(queries[start : start + size])
            yield start, np.matmul(left, columns, out=block[: len(left)])

    def groups(self, rows: np.ndarray) -> list[np.ndarray]:
        """Parts `rows` into groups for which `reach` is small."""
        return [rows]

    def reach(self, rows: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """A mask with every point that is as near one of `rows` as its entry of `targets` is."""
        return np.ones(len(self.vectors), bool)

    def keeping(self, rows: np.ndarray) -> Self:
        """The index of some rows, for `bounds`."""
        part = copy.copy(self)
        part.vectors, part.right, part.slack = (
            array[rows] for array in (self.vectors, self.right, self.slack)
        )
        return part

    def nearest(self, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows `[m, k]` nearest each query, nearest first, and their distances."""
        k = min(k, len(self.vectors))
        rows, distances = np.zeros((len(queries), k), int), np.zeros((len(queries), k))
        # The k-th least of the groups' minima bounds the k-th least score, and needs no sort.
        groups = np.arange(0, len(self.vectors), max(1, len(self.vectors) // (32 * k)))
        slack = np.maximum.reduceat(self.slack, groups)
        for start, block in self.bounds(queries):
            minima = np.minimum.reduceat(block, groups, axis=1) + slack
            limits = np.partition(minima, k - 1)[:, k - 1]
            for i, (scores, limit) in enumerate(zip(block, limits, strict=True), start):
                near = np.flatnonzero(scores <= limit)
                exact = self.distance(queries[i], self.vectors[near])
                order = np.argsort(exact, kind="stable")[:k]
                rows[i], distances[i] = near[order], exact[order]
        return rows, distances


class BallIndex(Index):
    """The score is `cosh d / cosh r` for a query of radius `r`, at a curvature of -1."""

    orders = True

    def __init__(self, manifold: Hyperbolic, vectors: np.ndarray) -> None:
        super().__init__(manifold, vectors)
        self._to_polar = frozen(manifold).to_unit_polar
        self.right = poincare.to_hyperboloid(self._to_polar(vectors))
        self.slack = 2 * self._rounding * self.right[:, 0]
        self.right[:, 0] -= self.slack / 2
        self._pairs = 0

    def nearest(self, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        self._pairs += len(queries) * len(self.vectors)
        if self._pairs < _TREE_PAIRS or self.vectors.shape[1] > _TREE_DIM or k > 200:
            return super().nearest(queries, k)
        rows = np.sort(self._tree.nearest(self._to_polar(queries), min(k, len(self.vectors))))
        distances = np.empty(rows.shape)
        for part in np.array_split(np.arange(len(rows)), 1 + rows.size // 20_000):
            distances[part] = self.distance(queries[part, None], self.vectors[rows[part]])
        order = np.argsort(distances, kind="stable")
        return np.take_along_axis(rows, order, 1), np.take_along_axis(distances, order, 1)

    @functools.cached_property
    def _tree(self) -> "Tree":
        from keras_hyperbolic.vectors.tree import Tree

        return Tree(self._to_polar(self.vectors))

    def groups(self, rows: np.ndarray) -> list[np.ndarray]:
        """Splits each group between its two most distant points, until it is small."""
        done, pending = [], [(rows, self.left(self.vectors[rows]))]
        while pending:
            rows, points = pending.pop()
            first = points[euclidean.distance(points, points.mean(axis=0)).argmax()]
            from_first = euclidean.distance(points, first)
            side = from_first < euclidean.distance(points, points[from_first.argmax()])
            if len(rows) <= _GROUP or not side.any():
                done.append(rows)
            else:
                pending += [(rows[half], points[half]) for half in (side, ~side)]
        return done

    def reach(self, rows: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """A deep point is near only the queries that lie in almost its own direction.

        With `p = tanh(r) direction` for the query, the score of the point `(y, s)` in polar form
        is at least `sinh(s) |p - y|² / 2`.
        """
        left = self.left(self.vectors[rows])
        limit = np.max(np.sum(left * self.right[targets], axis=1) + self.slack[targets])
        queries = -left[:, 1:]
        centre = queries.mean(axis=0)
        spread = euclidean.distance(queries, centre).max() + 1e-6  # More than any rounding here.
        directions, sinh = self._polar
        apart = np.sqrt(np.abs(1 + centre @ centre - 2 * (directions @ centre)))
        return sinh * np.maximum(apart - spread, 0) ** 2 <= 2 * limit

    @functools.cached_property
    def _polar(self) -> tuple[np.ndarray, np.ndarray]:
        directions, radii = self._to_polar(self.vectors)
        return directions, np.sinh(radii)

    def left(self, queries: Tensor) -> Tensor:
        direction, radius = self._to_polar(queries)
        return _after_one(-namespace(radius).tanh(radius)[:, None] * direction)


class FlatIndex(Index):
    """The score is `d² - |query|²`."""

    orders = True

    def __init__(self, manifold: Manifold, vectors: np.ndarray) -> None:
        super().__init__(manifold, vectors)
        squares = np.sum(vectors**2, axis=1)
        self.slack = np.full(len(vectors), 4 * self._rounding * squares.max())
        self.right = np.column_stack([squares - self.slack / 2, vectors])

    def left(self, queries: Tensor) -> Tensor:
        return _after_one(-2 * queries)


class SphereIndex(FlatIndex):
    """Angles order as chords do."""

    def __init__(self, manifold: Manifold, vectors: np.ndarray) -> None:
        super().__init__(manifold, sphere.normalize(vectors))

    def left(self, queries: Tensor) -> Tensor:
        return super().left(sphere.normalize(queries))


def index_of(manifold: Manifold, vectors: ArrayLike) -> Index:
    """Stored points, ready for exact search. In a space with no score, every one is measured."""
    kinds: dict[type, type[Index]] = {
        Hyperbolic: BallIndex,
        Sphere: SphereIndex,
        Euclidean: FlatIndex,
    }
    kind = next((kinds[base] for base in type(manifold).__mro__ if base in kinds), Index)
    return kind(manifold, coordinates.checked(manifold, vectors))


def _after_one(x: Tensor) -> Tensor:
    xp = namespace(x)
    return xp.concatenate([xp.ones_like(x[:, :1]), x], axis=1)
