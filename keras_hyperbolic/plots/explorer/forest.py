"""Trees to lay points out by. A forest is an array of each row's parent, or -1 for a root."""

import numpy as np

from keras_hyperbolic.data.hierarchy import Hierarchy

_BRANCHES = 6


def spanning(hierarchy: Hierarchy) -> tuple[np.ndarray, np.ndarray]:
    """A forest of the hierarchy's links, and an order in which parents precede their children."""
    if not hierarchy.directed:
        return _outward_from_hubs(hierarchy)
    child, parent = hierarchy.links.T
    deepest = hierarchy.depths[parent] == hierarchy.depths[child] - 1
    children, first = np.unique(child[deepest], return_index=True)
    parents = np.full(len(hierarchy), -1)
    parents[children] = parent[deepest][first]
    return parents, np.argsort(hierarchy.depths, kind="stable")


def _outward_from_hubs(graph: Hierarchy) -> tuple[np.ndarray, np.ndarray]:
    """Shortest paths from the best-linked node of each component."""
    from scipy.sparse import csgraph, csr_array

    matrix = csr_array((np.ones(len(graph.edges)), graph.edges.T), (len(graph),) * 2)
    components = csgraph.connected_components(matrix)[1]
    by_degree = np.argsort(-graph.sizes, kind="stable")
    hubs = by_degree[np.unique(components[by_degree], return_index=True)[1]]
    steps, parents, _ = csgraph.dijkstra(
        matrix, indices=hubs, min_only=True, return_predecessors=True
    )
    return np.maximum(parents, -1), np.argsort(steps, kind="stable")


def sizes(parents: np.ndarray, order: np.ndarray | None = None) -> np.ndarray:
    """The number of rows in each subtree. Parents come first in `order`, or else in the rows."""
    above, counts = parents.tolist(), [1] * (len(parents) + 1)  # The last is the roots' parent.
    for row in reversed(range(len(parents)) if order is None else order.tolist()):
        counts[above[row]] += counts[row]
    return np.array(counts[:-1])


def tops(parents: np.ndarray) -> np.ndarray:
    """The roots, or the first rows at which a lone root's line divides."""
    level = np.flatnonzero(parents < 0)
    counts = np.bincount(parents[parents >= 0], minlength=len(parents))
    child = np.zeros(len(parents), int)
    child[parents[parents >= 0]] = np.flatnonzero(parents >= 0)
    if len(level) > 1:
        return level
    row = level[0]
    while counts[row] == 1:
        row = child[row]
    return np.flatnonzero(parents == row)


def under(parents: np.ndarray, tops: np.ndarray) -> np.ndarray:
    """The place in `tops` of the one that each row is under, or -1. Parents come first."""
    groups = np.full(len(parents) + 1, -1)  # The last is the roots' parent.
    groups[tops] = np.arange(len(tops))
    for row in np.flatnonzero(groups[:-1] < 0):
        groups[row] = groups[parents[row]]
    return groups[:-1]


def branches(parents: np.ndarray) -> np.ndarray:
    """Numbers the subtrees that part the forest, largest first. The trunk above them gets -1."""
    counts = sizes(parents)
    trunk = np.append(counts > len(parents) / _BRANCHES, True)
    first = np.flatnonzero(~trunk[:-1] & trunk[parents])
    return under(parents, first[np.argsort(-counts[first], kind="stable")])
