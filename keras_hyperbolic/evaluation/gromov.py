"""How much data is like a tree."""

import functools
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse import csgraph
from scipy.spatial.distance import pdist, squareform

from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Scores
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.manifolds import Euclidean
from keras_hyperbolic.vectors import coordinates
from keras_hyperbolic.vectors.table import Vectors

Distances = Callable[[np.ndarray], np.ndarray]
"""The matrix of distances among some of the points, given by their numbers."""

BALL_DELTA = 0.144
"""The relative δ of the unit ball, cut off at a norm of `1 - 1e-5` (Khrulkov et al. 2020)."""
MAX_CURVATURE = 10.0
"""What is suggested for a tree, whose δ of 0 would ask for an infinite curvature."""


def hyperbolicity(
    data: ArrayLike | Vectors | Hierarchy | sparse.sparray,
    sample: int = 1500,
    repeats: int = 3,
    seed: int = 0,
    *,
    metric: str | None = None,
) -> Scores:
    """Gromov's δ, by the protocol of Khrulkov et al. (2020).

    Args:
        data: An array; `Vectors`, in their geometry; or a graph, as a `Hierarchy` or a sparse
            matrix of its links' lengths. Of a graph the largest connected part is taken, and each
            link leads both ways.
        sample: How many points are drawn at a time. The work grows with its cube.
        repeats: How many samples, each with its own base point, are averaged.
        seed: Fixes the samples.
        metric: What an array holds: `"euclidean"` for rows of features, or `"precomputed"` for a
            square matrix of distances. It has to be given for a square array.

    Returns:
        `delta` and `diameter`; `relative_delta`, which is `2 delta / diameter`, from 0 for a tree
        to at most 1, and its `spread` over the samples; and the `curvature` to try,
        `(0.144 / relative_delta)²`, at most 10.

    >>> tree = Hierarchy.from_pairs([("a", "r"), ("b", "r"), ("c", "a"), ("d", "a")])
    >>> hyperbolicity(tree)["relative_delta"]
    0.0
    """
    checks.integer("sample", sample, 4)
    checks.one_of("metric", metric, (None, "euclidean", "precomputed"))
    count, among = _metric_of(data, metric)
    if count < 4:
        raise ValueError(f"Expected at least 4 points, or connected nodes. Received: {count}")
    rng, found = np.random.default_rng(seed), []
    for _ in range(checks.integer("repeats", repeats)):
        distances = among(rng.choice(count, min(sample, count), replace=False))
        if not (diameter := distances.max()):
            raise ValueError("Expected points that differ, but all of a sample are equal.")
        found.append((_delta(distances / diameter) * diameter, diameter))
    deltas, diameters = np.transpose(found)
    relative = 2 * deltas / diameters
    least = BALL_DELTA / MAX_CURVATURE**0.5
    return {
        "delta": float(deltas.mean().round(6)),
        "diameter": float(diameters.mean()),
        "relative_delta": float(relative.mean().round(6)),
        "spread": float(relative.std().round(6)),
        "curvature": round(float(BALL_DELTA / max(relative.mean(), least)) ** 2, 6),
    }


def _delta(distances: np.ndarray) -> float:
    """The largest `min((x|z), (z|y)) - (x|y)`, of Gromov products at the first point."""
    products = ((distances[0][:, None] + distances[0] - distances) / 2).astype(np.float32)
    return max(
        float((np.minimum(products[x], products[x:]).max(axis=1) - products[x, x:]).max())
        for x in range(len(products))
    )


def _metric_of(
    data: ArrayLike | Vectors | Hierarchy | sparse.sparray, metric: str | None
) -> tuple[int, Distances]:
    if isinstance(data, Hierarchy):
        links = np.ones(len(data.links)), tuple(data.links.T)
        return _graph_metric(sparse.csr_array(links, shape=(len(data), len(data))))
    if sparse.issparse(data) and metric == "euclidean":
        data = sparse.csr_array(data).toarray()
    elif sparse.issparse(data):
        return _graph_metric(sparse.csr_array(data))
    if isinstance(data, Vectors):
        points, measure = (
            data.vectors[data.known],
            functools.partial(coordinates.distance, data.manifold),
        )
        return len(points), lambda rows: np.array([measure(x, points[rows]) for x in points[rows]])
    features = coordinates.checked(Euclidean(), data)
    square = features.shape[0] == features.shape[1]
    if square and metric is None:
        expected = '"precomputed" if this square array holds distances, or "euclidean" for features'
        raise checks.invalid("metric", expected, metric)
    if metric == "precomputed":
        if not (square and np.allclose(features, features.T) and features.min() >= -1e-6):
            raise checks.invalid("data", "a symmetric matrix of distances", features.shape)
        if not np.allclose(features.diagonal(), 0, atol=1e-3 * features.max()):
            raise ValueError("Expected distances, but the diagonal is not 0, as for similarities.")
        return len(features), lambda rows: features[np.ix_(rows, rows)]
    return len(features), lambda rows: squareform(pdist(features[rows]))


def _graph_metric(graph: sparse.csr_array) -> tuple[int, Distances]:
    if graph.shape[0] != graph.shape[1]:
        raise checks.invalid("data", "a square adjacency matrix, or dense features", graph.shape)
    graph = graph.astype(float)
    graph.eliminate_zeros()
    if not (graph.data > 0).all():
        raise checks.invalid("data", "links of positive lengths", graph.data.min())
    parts = csgraph.connected_components(graph, directed=False)[1]
    nodes = np.flatnonzero(parts == np.bincount(parts).argmax())

    def among(rows: np.ndarray) -> np.ndarray:
        blocks = np.array_split(nodes[rows], 1 + len(rows) * len(parts) // (1 << 22))
        return np.vstack([csgraph.dijkstra(graph, False, b)[:, nodes[rows]] for b in blocks])

    return len(nodes), among
