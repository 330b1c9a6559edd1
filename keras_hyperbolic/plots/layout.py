"""Where points and edges go in a flat picture."""

import numpy as np

from keras_hyperbolic.geometry import poincare, sphere


def flatten(vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Two-dimensional points of the same lengths, whose angles follow the vectors' directions."""
    if vectors.shape[1] <= 2:
        return np.pad(vectors, [(0, 0), (0, 2 - vectors.shape[1])])
    directions = sphere.normalize(vectors)
    if len(vectors) > 2:
        angles = _around_circle(directions, np.sqrt(weights))
    else:
        angles = np.array([0, sphere.distance(directions[0], directions[-1])])[: len(vectors)]
    return (
        np.column_stack([np.cos(angles), np.sin(angles)]) * np.linalg.norm(vectors, axis=1)[:, None]
    )


def _around_circle(directions: np.ndarray, room: np.ndarray) -> np.ndarray:
    """Angles in the order of a dendrogram's leaves, so that near directions stay together.

    A linear projection would pile most branches onto a few angles.
    """
    from scipy.cluster import hierarchy

    order = hierarchy.leaves_list(hierarchy.linkage(directions, "ward"))
    angles = np.empty(len(order))
    angles[order] = 2 * np.pi * (np.cumsum(room[order]) - room[order] / 2) / room.sum()
    return angles


def geodesics(u: np.ndarray, v: np.ndarray, points: int = 24) -> np.ndarray:
    """`[n, points, 2]` along each geodesic: a ray from the origin, moved to start at `u`."""
    u, v = (poincare.project(x, 1 - 1e-5)[:, None] for x in (u, v))
    ray = poincare.logmap0(poincare.mobius_add(-u, v))
    return poincare.mobius_add(u, poincare.expmap0(ray * np.linspace(0, 1, points)[:, None]))


def neighbour_map(vectors: np.ndarray) -> np.ndarray:
    """t-SNE's two-dimensional map."""
    from sklearn.manifold import TSNE

    if len(vectors) < 4:
        return vectors[:, :2]
    # Where all points are copies of one, t-SNE would start from NaN and crash the process.
    vectors = vectors + np.random.default_rng(0).normal(0, 1e-5, vectors.shape)
    return TSNE(perplexity=min(30, len(vectors) / 3), max_iter=500, random_state=0).fit_transform(
        vectors
    )
