"""The rounds of spherical k-means, without scikit-learn, which is slow to import."""

import numpy as np
from scipy import sparse

from keras_hyperbolic.geometry import sphere


def lloyd(points: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Lloyd's rounds over unit `points`: their clusters, the centres, and the mean cosine."""
    fit, rows = -np.inf, np.arange(len(points))
    for _ in range(300):
        cosines = points @ centres.T
        labels = cosines.argmax(axis=1)
        nearest = cosines[rows, labels]
        previous, fit = fit, float(nearest.mean(dtype=float))
        if fit - previous < 1e-6:
            break
        members = sparse.csc_array(
            (np.ones(len(points), np.float32), labels, np.append(rows, len(rows))),
            (len(centres), len(points)),
        )
        sums = members @ points
        if (empty := ~sums.any(axis=1)).any():  # These start anew, at the points that fit worst.
            sums[empty] = points[np.argsort(nearest)[: empty.sum()]]
        centres = sphere.normalize(sums)
    return labels, centres, fit
