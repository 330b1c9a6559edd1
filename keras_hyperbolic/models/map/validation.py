"""Makes items of what was read, or says why it has no distances to keep."""

import warnings
from collections.abc import Sequence

import numpy as np

from keras_hyperbolic.data.keys import fold
from keras_hyperbolic.models.map.items import Graph, Matrix, Points, Tree

Labels = dict[str, list[str]]

_ROUNDING = 1e-3


def numbered(count: int) -> list[str]:
    return [str(row) for row in range(1, count + 1)]


def tree(
    name: str, keys: list[str], labels: list[str], links: list[tuple[int, int]], lengths: np.ndarray
) -> Tree:
    """The items are the tips, and the inner nodes that have a name of their own."""
    children: list[list[int]] = [[] for _ in keys]
    for child, parent in reversed(links):
        children[parent].append(child)
    preorder, waiting = [], [0]
    while waiting:
        preorder.append(waiting.pop())
        waiting += children[preorder[-1]]
    items = [node for node in preorder if not children[node] or keys[node] == labels[node]]
    _check_size(name, len(items))
    if repeated := [labels[x] for x in items if labels[x] and keys[x] != labels[x]]:
        raise ValueError(
            f"{name}: several nodes are called {repeated[0]!r}. Give each its own name."
        )
    numbers = np.argsort(list(dict.fromkeys(items + preorder)))
    order = np.array(preorder[1:]) - 1  # The link above a node stands one place before it.
    edges = numbers[np.array(links)[order]]
    return Tree([keys[node] for node in items], edges=edges, lengths=lengths[order])


def graph(name: str, ends: list[list[str]], lengths: np.ndarray) -> Graph:
    """The nodes are sorted, so the order of the rows does not matter. An edge's shortest counts."""
    keys = sorted({*ends[0], *ends[1]}, key=lambda key: (key.isdecimal() and len(key), key))
    rows = {key: row for row, key in enumerate(keys)}
    shortest_first = np.argsort(lengths)
    edges = np.sort([[rows[key] for key in column] for column in ends], axis=0).T[shortest_first]
    edges, first = np.unique(edges, axis=0, return_index=True)
    spellings = {fold(key): key for key in keys}
    if alike := next((key for key in keys if spellings[fold(key)] != key), None):
        other = spellings[fold(alike)]
        warnings.warn(
            f"{name}: {alike!r} and {other!r} are two nodes. Is one a slip?", stacklevel=2
        )
    _check_size(name, len(keys))
    _check_connected(name, keys, edges.T)
    return Graph(keys, edges=edges, lengths=lengths[shortest_first][first])


def matrix(
    name: str, values: np.ndarray, rows: list[str] | None, columns: list[str] | None, labels: Labels
) -> Matrix:
    """A missing cell takes the value across the diagonal, so one triangle is enough."""
    keys = columns or numbered(values.shape[1])
    _check_size(name, len(keys))
    if len(set(keys)) < len(keys):
        repeated = next(key for key in keys if keys.count(key) > 1)
        raise ValueError(f"{name}: several columns are called {repeated!r}.")
    rows, places = rows or numbered(len(values)), {key: i for i, key in enumerate(keys)}
    if values.shape[1] != len(keys) or len(rows) != len(values) or not set(rows) <= set(keys):
        stray = next((f" No column is called {key!r}." for key in rows if key not in places), "")
        raise ValueError(
            f"{name}: expected a square matrix with the same names on both sides, but found "
            f"{len(values):,} rows and {values.shape[1]:,} columns.{stray}"
        )
    order = [places[key] for key in rows]
    square = np.full((len(keys),) * 2, np.nan, np.float32)
    square[order] = values
    # NumPy's `tril` and `triu` leave zeros in the other half.
    for half in (np.tri(len(keys), k=-1, dtype=bool), ~np.tri(len(keys), dtype=bool)):
        if not square[half].any():
            square[half] = np.nan
    slack = 1e-6 * np.nanmax(np.abs(square), initial=0, where=np.isfinite(square))
    faults = {
        "is infinite": lambda: np.isinf(square),
        "is negative": lambda: square < -slack,
        "should be 0, as these are distances": lambda: np.diag(np.diagonal(square) > slack),
        "differs from the way back, so the matrix is not symmetric. Average it with its "
        "transpose": lambda: np.abs(square - square.T) > _ROUNDING * square + slack,
    }
    for problem, find in faults.items():
        if (wrong := find()).any():
            a, b = np.unravel_index(wrong.argmax(), wrong.shape)
            raise ValueError(
                f"{name}: {square[a, b]:g}, from {keys[a]!r} to {keys[b]!r}, {problem}."
            )
    square = np.maximum(np.fmax(square, square.T), 0)
    np.fill_diagonal(square, 0)
    if np.isnan(square).any():
        _check_connected(name, keys, np.nonzero(~np.isnan(square)))
    by_key = {title: dict(zip(rows, column, strict=True)) for title, column in labels.items()}
    labels = {title: [column.get(key, "") for key in keys] for title, column in by_key.items()}
    return Matrix(keys, labels, distances=square)


def points(name: str, values: np.ndarray, keys: list[str] | None, labels: Labels) -> Points:
    _check_size(name, len(values))
    if not values.shape[1]:
        raise ValueError(f"{name} has no column of numbers. For edges, say --format edges.")
    if not (finite := np.isfinite(values).all(axis=1)).all():
        raise ValueError(f"{name}: row {finite.argmin() + 1} has a missing or infinite number.")
    vectors = values if values.dtype == np.float32 else values.astype(float)
    return Points(keys or numbered(len(values)), labels, vectors=vectors)


def _check_size(name: str, count: int) -> None:
    if count < 3:
        raise ValueError(f"{name}: a map needs at least 3 items, but this has {count}.")


def _check_connected(name: str, keys: list[str], ends: Sequence[np.ndarray] | np.ndarray) -> None:
    from scipy.sparse import coo_array, csgraph

    links = coo_array((np.ones(len(ends[0]), bool), tuple(ends)), (len(keys),) * 2)
    count, pieces = csgraph.connected_components(links, directed=False)
    if count > 1:
        sizes = np.bincount(pieces)
        largest = pieces == sizes.argmax()
        inside, outside = keys[largest.argmax()], keys[largest.argmin()]
        raise ValueError(
            f"{name} is in {count:,} pieces that are not connected: no path leads from {inside!r} "
            f"to {outside!r}. The largest has {sizes.max():,} of the {len(keys):,} items. Join the "
            "pieces, or map each by itself."
        )
