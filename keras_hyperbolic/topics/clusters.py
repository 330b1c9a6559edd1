"""Clusters of documents, and the words that name them."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from keras_hyperbolic import _outputs, evaluation
from keras_hyperbolic.io.csv_writer import write_csv
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.vectors.table import Vectors

log = logging.getLogger(__name__)

KIND = _outputs.table("a table from `cluster`", "document", "cluster", "words")

_WORDS = 8
_MOST = 60  # More topics than a person would read through are for `k` to ask for.
_SAMPLE = 5000


class Clusters(NamedTuple):
    """Documents in groups, none of which is empty, and for each at least one word."""

    labels: np.ndarray
    """Each document's cluster, from 0 for the largest; -1 for a document with no vector."""
    words: list[list[str]]
    """The words that tell most of each cluster."""


def find(
    documents: Vectors, words: Sequence[str], keywords: np.ndarray, k: int | None, seed: int
) -> Clusters:
    """Spherical k-means. A word names a cluster by its row of `keywords` along the centre."""
    points = documents.vectors[documents.known]
    wanted = _natural_k(points, seed) if k is None else k
    found, centres = evaluation.spherical_kmeans(points, wanted, seed)
    sizes = np.bincount(found, minlength=wanted)
    order = np.argsort(-sizes, kind="stable")
    labels = np.full(len(documents), -1)
    labels[documents.known] = np.argsort(order)[found]
    if (count := np.count_nonzero(sizes)) < wanted and k is not None:
        log.warning("The documents have too few distinct vectors for more than %d clusters", count)
    names = []
    for scores in centres[order[:count]] @ keywords.T:
        best, *rest = np.argsort(-scores, kind="stable")[:_WORDS]
        names.append([words[best], *(words[row] for row in rest if scores[row] > 0)])
    return Clusters(labels, names)


def write(path: PathLike, keys: Sequence[str], clusters: Clusters) -> None:
    names = [" ".join(words) for words in clusters.words]
    rows = (
        [key, label, names[label]] if label >= 0 else [key, "", ""]
        for key, label in zip(keys, clusters.labels.tolist(), strict=True)
    )
    write_csv(path, ["document", "cluster", "words"], rows)


def _natural_k(points: np.ndarray, seed: int) -> int:
    """The fewest clusters whose silhouette is within a twentieth of the best."""
    if len(points) < 4:
        return 1
    most = min(_MOST, max(np.sqrt(len(points)), min(len(points) // 2, 10)))
    sample = points[np.random.default_rng(seed).permutation(len(points))[:_SAMPLE]]
    ks = np.unique(np.geomspace(2, most, 24).round().astype(int)).tolist()
    fits = [_silhouette(sample, evaluation.spherical_kmeans(sample, k, seed, 3)[0]) for k in ks]
    return next(
        k for k, fit in zip(ks, fits, strict=True) if fit >= max(fits) - abs(max(fits)) / 20
    )


def _silhouette(points: np.ndarray, labels: np.ndarray) -> float:
    """By cosine distance, whose mean to a cluster needs only the sum of its members."""
    members = labels[:, None] == np.unique(labels)
    if members.shape[1] < 2:
        return 0.0
    others = members.sum(axis=0) - members
    distances = 1 - (points @ (points.T @ members) - members) / np.maximum(others, 1)
    own, nearest = distances[members], np.where(members, np.inf, distances).min(axis=1)
    widths = (nearest - own) / np.maximum(np.maximum(own, nearest), 1e-12)
    return float(np.mean(widths * (others[members] > 0)))
