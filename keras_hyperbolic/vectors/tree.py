"""Exact search among hyperbolic points, by a k-d tree over their radii and directions.

`sinh²(d/2) = sinh²((r - s)/2) + sinh(r) sinh(s) |a - b|² / 4` for the polar points `(a, r)` and
`(b, s)`. So a box of radii and directions bounds the distance of all its points from below.
"""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from keras_hyperbolic._utils.numba import compiled
from keras_hyperbolic.geometry.poincare import Polar

_LEAF = 24
_BAND = 2.0  # Radii are parted until they span this. The bound is then tight in the directions.


class Tree:
    """Finds the rows of the polar `points` that are nearest to others."""

    def __init__(self, points: Polar) -> None:
        rows = np.column_stack([points[1], points[0]])
        self._order, self._links, boxes = _grow(rows)
        self._points = _with_exponentials(rows[self._order])
        self._lows, self._highs = (_with_exponentials(boxes[:, side]) for side in (0, 1))

    def nearest(self, queries: Polar, k: int) -> np.ndarray:
        """The `[m, k]` rows, in no order."""
        rows = _with_exponentials(np.column_stack([queries[1], queries[0]]))
        parts = np.array_split(rows, 1 + len(rows) // 512)
        tree = self._points, self._links, self._lows, self._highs
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            found = list(threads.map(lambda part: _search(part, k, *tree), parts))
        return self._order[np.vstack(found)]


def _with_exponentials(rows: np.ndarray) -> np.ndarray:
    """Rows of a radius and a direction, as `exp(r)`, `sinh(r)` and the direction."""
    return np.column_stack([np.exp(rows[:, 0]), np.sinh(rows[:, 0]), rows[:, 1:]])


@compiled
def _grow(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows' order; each node's first and last row and first child; and its box's corners."""
    size, width = rows.shape
    order, links = np.arange(size), np.zeros((2 * size, 3), np.int64)
    boxes = np.empty((2 * size, 2, width))  # Only the pages that are written to take memory.
    links[0, 1], node, count = size, 0, 1
    while node < count:
        start, stop, low, high = links[node, 0], links[node, 1], boxes[node, 0], boxes[node, 1]
        for j in range(width):
            low[j], high[j] = np.inf, -np.inf
        for i in range(start, stop):
            for j in range(width):
                low[j], high[j] = min(low[j], rows[order[i], j]), max(high[j], rows[order[i], j])
        axis = 0
        if high[0] - low[0] <= _BAND:
            for j in range(1, width):
                if axis == 0 or high[j] - low[j] > high[axis] - low[axis]:
                    axis = j
        middle, split = (low[axis] + high[axis]) / 2, start
        if stop - start > _LEAF and low[axis] < middle:
            for i in range(start, stop):
                if rows[order[i], axis] < middle:
                    order[i], order[split] = order[split], order[i]
                    split += 1
            links[node, 2] = count
            links[count, 0], links[count, 1] = start, split
            links[count + 1, 0], links[count + 1, 1] = split, stop
            count += 2
        node += 1
    return order, links[:count].copy(), boxes[:count].copy()


@compiled
def _bound(query: np.ndarray, lows: np.ndarray, highs: np.ndarray, i: int) -> float:
    """`4 sinh²(d/2)` at least, for the points in box `i`. A point is a box too."""
    nearest, chord = min(max(query[0], lows[i, 0]), highs[i, 0]), 0.0
    for j in range(2, len(query)):
        gap = max(max(lows[i, j] - query[j], query[j] - highs[i, j]), 0.0)
        chord += gap * gap
    return (query[0] - nearest) ** 2 / (query[0] * nearest) + query[1] * lows[i, 1] * chord


@compiled
def _search(
    queries: np.ndarray,
    k: int,
    points: np.ndarray,
    links: np.ndarray,
    lows: np.ndarray,
    highs: np.ndarray,
) -> np.ndarray:
    found, scores = np.zeros((len(queries), k), np.int64), np.empty(k)
    stack, bounds = np.empty(len(links), np.int64), np.empty(len(links))
    for q in range(len(queries)):
        query = queries[q]
        for j in range(k):
            scores[j] = np.inf
        stack[0], bounds[0], top = 0, 0.0, 1
        while top > 0:
            top -= 1
            node = stack[top]
            if bounds[top] >= scores[k - 1]:
                continue
            child = links[node, 2]
            if child:  # The nearer child goes on top, and so comes first.
                left, right = (
                    _bound(query, lows, highs, child),
                    _bound(query, lows, highs, child + 1),
                )
                stack[top], stack[top + 1] = child + (left < right), child + (left >= right)
                bounds[top], bounds[top + 1] = max(left, right), min(left, right)
                top += 2
                continue
            for i in range(links[node, 0], links[node, 1]):
                score, j = _bound(query, points, points, i), k - 1
                if score < scores[j]:
                    while j > 0 and scores[j - 1] > score:
                        scores[j], found[q, j] = scores[j - 1], found[q, j - 1]
                        j -= 1
                    scores[j], found[q, j] = score, i
    return found
