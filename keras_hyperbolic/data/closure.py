"""The transitive closure of a directed graph, without recursion."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from keras_hyperbolic.data import ragged
from keras_hyperbolic.io.decoding import printable

MAX_EDGES = 100_000_000
"""The largest closure: over a hundred times WordNet's."""


class Closure(NamedTuple):
    edges: np.ndarray
    """Every `(node, ancestor)`, sorted."""
    links: np.ndarray
    """The edges that no path of others implies, sorted."""
    depths: np.ndarray
    """The length of each node's longest path to a root."""


def close(edges: np.ndarray, keys: Sequence[str]) -> Closure:
    """Closes distinct `(child, parent)` edges. Raises on a cycle, and on a closure too large."""
    parents = _lists(edges[:, 0], edges[:, 1], len(keys))
    order, depths = _sort(parents, _lists(edges[:, 1], edges[:, 0], len(keys)), keys)
    _check_size(sum(depths), max(depths))
    ancestors: list[tuple[int, ...]] = [()] * len(keys)
    size = 0
    for node in order:
        if len(parents[node]) == 1:
            ancestors[node] = (*ancestors[parents[node][0]], parents[node][0])
        else:
            found: set[int] = set()
            direct = []
            # Deepest first, so a parent that is also a grandparent has been found already.
            for parent in sorted(parents[node], key=depths.__getitem__, reverse=True):
                if parent not in found:
                    direct.append(parent)
                    found.update(ancestors[parent], (parent,))
            ancestors[node], parents[node] = tuple(found), direct
        size += len(ancestors[node])
        if size > MAX_EDGES:
            _check_size(size, max(depths))
    return Closure(_pairs(ancestors), _pairs(parents), np.array(depths, np.int32))


def _lists(keys: np.ndarray, values: np.ndarray, size: int) -> list[list[int]]:
    starts, grouped = ragged.group(keys, values, size)
    flat = grouped.tolist()
    return [flat[start:end] for start, end in itertools.pairwise(starts.tolist())]


def _pairs(lists: Sequence[Sequence[int]]) -> np.ndarray:
    size = len(lists)
    codes = np.fromiter(itertools.chain.from_iterable(lists), np.int64)
    codes += np.repeat(np.arange(size) * size, [len(items) for items in lists])
    codes.sort()
    return np.stack([(codes // size).astype(np.int32), (codes % size).astype(np.int32)], axis=1)


def _sort(
    parents: list[list[int]], children: list[list[int]], keys: Sequence[str]
) -> tuple[list[int], list[int]]:
    """Orders parents before children, and finds each node's depth."""
    waiting = [len(items) for items in parents]
    depths = [0] * len(keys)
    order = [node for node, count in enumerate(waiting) if not count]
    for node in order:
        for child in children[node]:
            waiting[child] -= 1
            if not waiting[child]:
                depths[child] = depths[node] + 1
                order.append(child)
    if len(order) < len(keys):
        cycle = [printable(keys[node][:200]) for node in _find_cycle(parents, waiting)]
        shown = cycle if len(cycle) < 12 else [*cycle[:10], "...", cycle[-1]]
        raise ValueError(
            f"The hierarchy has a cycle: {' -> '.join(shown)}. Remove one of these edges, or read "
            "the graph as undirected (--undirected, or `undirected=True`)."
        )
    return order, depths


def _find_cycle(parents: list[list[int]], waiting: list[int]) -> list[int]:
    node = next(node for node, count in enumerate(waiting) if count)
    seen: dict[int, int] = {}
    while node not in seen:
        seen[node] = len(seen)
        node = next(parent for parent in parents[node] if waiting[parent])
    return [*list(seen)[seen[node] :], node]


def _check_size(size: int, depth: int) -> None:
    if size > MAX_EDGES:
        raise ValueError(
            f"The hierarchy is {depth:,} levels deep, and its closure has at least {size:,} edges; "
            f"the limit is {MAX_EDGES:,}. Embed its links alone with --undirected."
        )
