"""Hyperbolic search through a stock approximate index."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Ranked, Tensor
from keras_hyperbolic.geometry import poincare
from keras_hyperbolic.vectors import coordinates
from keras_hyperbolic.vectors.table import Query, Vectors

Search = Callable[[int, np.ndarray, int], ArrayLike]


class Bands:
    """Hyperbolic vectors, prepared for an index such as FAISS's, pgvector's or Qdrant's.

    No single Euclidean index can rank hyperbolic points. But within a thin band of radii, distance
    grows with the angle between directions. So index each band's `directions` by Euclidean
    distance, and let `most_similar` ask every band for some candidates, which it measures exactly.

    Args:
        vectors: `Vectors` of a hyperbolic space.

    Attributes:
        directions: Float32 unit vectors, `(rows, d)`.
        bands: Each row's band, which is its radius rounded down; -1 for a row with no vector.
        rows: For each band that has any, its row numbers.

    Example:

    >>> bands = Bands(Vectors(["root", "a", "b"], [[0.1, 0], [0.5, 0], [0, 0.8]]))
    >>> def search(band, directions, k):  # An index would return only the `k` nearest rows.
    ...     return [bands.rows[band]] * len(directions)
    >>> [key for key, distance in bands.most_similar("a", search)]
    ['root', 'b']
    """

    def __init__(self, vectors: Vectors) -> None:
        self._table = vectors
        self.directions, radii = self._polar(vectors.vectors)
        self.bands = np.where(vectors.known, radii.astype(int), -1)
        used = np.unique(self.bands[vectors.known]).tolist()
        self.rows = {band: np.flatnonzero(self.bands == band) for band in used}

    def _polar(self, points: np.ndarray) -> poincare.Polar:
        directions, radii = poincare.to_polar(
            coordinates.in_unit_ball(self._table.manifold, points)
        )
        return directions.astype(np.float32), radii

    def most_similar(
        self, query: Query, search: Search, topn: int = 10, candidates: int | None = None
    ) -> Ranked | list[Ranked]:
        """Finds the nearest keys, as `Vectors.most_similar` does.

        Args:
            query: A key, a list of keys, a point or a matrix of points.
            search: Called as `search(band, directions, k)`, it returns for each direction the
                numbers of the `k` nearest rows of that band. It may fill up with -1.
            topn: How many keys to return.
            candidates: How many rows to take from each band. Defaults to `2 * topn + 10`.

        Returns:
            `(key, distance)` pairs, nearest first; for several queries, a list of such lists.
        """
        table, topn = self._table, checks.integer("topn", topn)
        k = 2 * topn + 10 if candidates is None else checks.integer("candidates", candidates)

        def find(points: np.ndarray, own: list[int]) -> list[Ranked]:
            directions = self._polar(points)[0]
            asked: list[Tensor] = [
                search(band, directions, min(k, len(rows))) for band, rows in self.rows.items()
            ]
            answers = []
            for point, itself, *parts in zip(points, own, *asked, strict=True):
                rows = np.setdiff1d(np.concatenate(parts).astype(int), [-1, itself])
                distances = coordinates.distance(table.manifold, point, table.vectors[rows])
                order = np.argsort(distances, kind="stable")[:topn]
                answers.append([(table.keys[rows[i]], float(distances[i])) for i in order])
            return answers

        return table._answers(query, find)
