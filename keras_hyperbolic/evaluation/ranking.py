"""Reconstruction and link prediction: how near a node's ancestors are, among all nodes."""

from collections.abc import Iterator

import numpy as np

from keras_hyperbolic.data import ragged
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.manifolds.base import Geometry, get_manifold
from keras_hyperbolic.vectors import search

Lists = tuple[np.ndarray, np.ndarray]
"""Where each list starts, and the lists in a row."""


def reconstruction(
    vectors: np.ndarray, hierarchy: Hierarchy, geometry: Geometry = "poincare"
) -> dict[str, float]:
    """Ranks each node's ancestors among all other nodes, in bounded memory.

    An edge's rank is 1 plus the number of non-ancestors at least as near, so ties count against
    the vectors. `mean_rank` averages over edges, and `map` over the nodes that have an ancestor.

    Args:
        vectors: A row for each of `hierarchy.keys`; ball coordinates for `"poincare"`.
        hierarchy: The edges to rank.
        geometry: `"poincare"`, `"euclidean"`, `"sphere"`, or a manifold.

    >>> star = Hierarchy.from_pairs([("a", "root"), ("b", "root")])
    >>> reconstruction(np.array([[0.5, 0], [-0.5, 0], [0, 0]]), star)
    {'mean_rank': 1.0, 'map': 1.0, 'nodes': 2, 'edges': 2}
    """
    return _score(vectors, len(hierarchy), hierarchy.edges, hierarchy.edges, geometry)


def link_prediction(
    vectors: np.ndarray, hierarchy: Hierarchy, held_out: np.ndarray, geometry: Geometry = "poincare"
) -> dict[str, float]:
    """Like `reconstruction`, over the `held_out` edges of `Hierarchy.split` alone.

    They compete with the nodes that are no ancestor by either `hierarchy` or `held_out`.
    """
    held_out = np.asarray(held_out).reshape(-1, 2)
    if not len(held_out) or held_out.min() < 0 or held_out.max() >= len(hierarchy):
        raise ValueError(f"Expected held-out edges between ids under {len(hierarchy)}.")
    return _score(
        vectors, len(hierarchy), held_out, np.vstack([hierarchy.edges, held_out]), geometry
    )


def _score(
    vectors: np.ndarray, size: int, scored: np.ndarray, known: np.ndarray, geometry: Geometry
) -> dict[str, float]:
    index = search.index_of(get_manifold(geometry), vectors)
    if len(index.vectors) != size:
        raise ValueError(f"Expected {size} vectors, one a node. Received: {len(index.vectors)}")
    targets, ancestors = (ragged.group(e[:, 0], e[:, 1], size) for e in (scored, known))
    nodes = np.unique(scored[:, 0])
    ranks, precision = 0, 0.0
    for group in index.groups(nodes):
        for ahead in _counts_ahead(index, group, _lists(targets, group), _lists(ancestors, group)):
            found = np.arange(1, len(ahead) + 1)
            ranks += int(ahead.sum()) + len(ahead)
            precision += float((found / (found + np.sort(ahead))).sum()) / len(ahead)
    return {
        "mean_rank": ranks / len(scored),
        "map": precision / len(nodes),
        "nodes": len(nodes),
        "edges": len(scored),
    }


def _lists(lists: Lists, rows: np.ndarray) -> Lists:
    starts, values = lists
    lengths = starts[rows + 1] - starts[rows]
    return ragged.offsets(lengths), values[ragged.ranges(starts[rows], lengths)]


def _counts_ahead(
    index: search.Index, nodes: np.ndarray, targets: Lists, ancestors: Lists
) -> Iterator[np.ndarray]:
    """For each node, how many negatives are at least as near as each of its targets."""
    near = index.reach(np.repeat(nodes, np.diff(targets[0])), targets[1])
    near[nodes] = near[ancestors[1]] = True
    rows = np.flatnonzero(near)
    part, own = index.keeping(rows), rows.searchsorted(nodes).tolist()
    wanted, excluded = (np.split(rows.searchsorted(v), s[1:-1]) for s, v in (targets, ancestors))
    for start, block in part.bounds(index.vectors[nodes]):
        for i, scores in enumerate(block, start):
            low = scores[wanted[i]]
            scores[excluded[i]] = scores[own[i]] = np.inf
            yield _negatives_ahead(part, own[i], wanted[i], low, scores)


def _negatives_ahead(
    index: search.Index, node: int, wanted: np.ndarray, low: np.ndarray, scores: np.ndarray
) -> np.ndarray:
    """How many negatives are at least as near as each of `wanted`, given bounds on all scores."""
    high = low + index.slack[wanted]
    negatives = (scores <= high.max()).nonzero()[0]
    if not len(negatives):
        return np.zeros(len(wanted), int)
    negative_low = scores[negatives]
    negative_high = negative_low + index.slack[negatives]
    at_most = np.sort(negative_low).searchsorted(high, "right")
    ahead = np.sort(negative_high).searchsorted(low, "left")
    for i in (ahead != at_most).nonzero()[0]:
        close = negatives[(negative_low <= high[i]) & (negative_high >= low[i])]
        exact = index.distance(index.vectors[node], index.vectors[np.append(close, wanted[i])])
        ahead[i] += np.count_nonzero(exact[:-1] <= exact[-1])
    return ahead
