"""Spherical k-means over documents, and the number of clusters that suits them."""

import numpy as np

from keras_hyperbolic.evaluation.lloyd import lloyd

MOST = 60
"""More topics than a person would read through are for `k` to ask for."""

_SAMPLE = 3000  # Documents that choose k.
_FITTED = 20_000  # Documents that place the centres.
_COPIES = 0.98  # The cosine from which two documents count as one.


def centres(points: np.ndarray, k: int | None, seed: int, restarts: int = 10) -> np.ndarray:
    """The unit centres of at most `k` clusters. Copies of a text count once."""
    rows = _distinct(points, seed)[: max(_FITTED, 20 * (k or 0))]
    k = min(natural_k(points, seed) if k is None else k, len(rows))
    sample = points[rows].astype(np.float32)
    return _best(sample, _starts(sample[: max(_SAMPLE, 5 * k)], k, seed, restarts))[1]


def with_copies(points: np.ndarray, found: np.ndarray) -> np.ndarray:
    """Adds a centre for each text with so many copies that it is a topic by itself."""
    _, first, counts = np.unique(_fingerprints(points), return_index=True, return_counts=True)
    many = np.flatnonzero(counts >= max(10, len(points) / len(found) / 2))
    copied = points[first[many[np.argsort(-counts[many], kind="stable")]]]
    return np.vstack([found, copied[(copied @ found.T).max(axis=1) < _COPIES]])


def natural_k(points: np.ndarray, seed: int) -> int:
    """The most clusters whose silhouette is within a fiftieth of the best."""
    from sklearn.metrics import silhouette_score

    rows = _distinct(points, seed)
    sample = points[rows[:_SAMPLE]].astype(np.float32)
    cosines = sample @ sample.T
    kept = ~np.tril(cosines > _COPIES, -1).any(axis=1)
    if kept.sum() > min(len(kept) / 2, 2 * MOST):  # Or else each topic is nothing but copies.
        sample, cosines = sample[kept], cosines[kept][:, kept]
    if len(sample) < 4:
        return len(sample)
    distances = np.maximum(1 - cosines, 0)
    np.fill_diagonal(distances, 0)
    most = min(MOST, len(sample) - 1, max(np.sqrt(len(rows)), min(len(sample) // 2, 10)))
    fits, starts = {}, _starts(sample, round(most), seed, 3)
    for k in np.unique(np.geomspace(2, most, 20).round().astype(int)).tolist():
        labels = _best(sample, starts[:, :k])[0]
        fits[k] = np.ptp(labels) and silhouette_score(distances, labels, metric="precomputed")
    best = max(fits.values())
    return max(k for k, fit in fits.items() if fit >= best - abs(best) / 50)


def _starts(points: np.ndarray, k: int, seed: int, count: int) -> np.ndarray:
    """`[count, k, dim]` starts by k-means++. The first rows of each are one for a smaller k."""
    from sklearn.cluster import kmeans_plusplus

    random, wide = np.random.RandomState(seed), points.astype(float)  # Faster than float32 there.
    return points[[kmeans_plusplus(wide, k, random_state=random)[1] for _ in range(count)], :]


def _best(points: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    return max((lloyd(points, start) for start in starts), key=lambda result: result[2])


def _distinct(points: np.ndarray, seed: int) -> np.ndarray:
    """One row for each distinct vector, shuffled."""
    rows = np.sort(np.unique(_fingerprints(points), return_index=True)[1])
    return np.random.default_rng(seed).permutation(rows)


def _fingerprints(points: np.ndarray) -> np.ndarray:
    return (points @ np.random.default_rng(0).normal(size=points.shape[1])).round(11)
