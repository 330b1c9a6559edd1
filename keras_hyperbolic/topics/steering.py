"""Puts each document with one of the user's seeds, or with others that fit no seed."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.topics import kmeans

_REGIONS = 50
_ROUNDS = 10
_ANCHORS = (0.25, 1, 2, 4, 8, 16)
_STAYING = 0.8
_FAR_REGION, _FAR_DOCUMENT = 0.2, 0.3  # Cosines with the nearest seed.
_UNCLAIMED = 2 / 3
_FITTED = 50_000


class Steered(NamedTuple):
    """The rule that gives a document its topic. The seeds' topics come before the others."""

    seeds: np.ndarray
    regions: np.ndarray
    """The centres of small clusters, found without the seeds."""
    far: np.ndarray
    """Which regions belong to no seed."""
    centres: np.ndarray
    anchor: float
    others: np.ndarray
    """The centres of the topics that have no seed."""
    limit: float = _FAR_DOCUMENT
    """A document with this cosine goes to a seed, whatever its region."""

    def labels(self, points: np.ndarray) -> np.ndarray:
        labels = (points @ self.centres.T + self.anchor * self.votes(points)).argmax(axis=1)
        if len(self.others) and (free := self.is_free(points)).any():
            labels[free] = len(self.seeds) + (points[free] @ self.others.T).argmax(axis=1)
        return labels

    def votes(self, points: np.ndarray) -> np.ndarray:
        """A document's region knows what it is about, even where it has none of a seed's words."""
        return (points + self.regions[self._region(points)]) @ self.seeds.T / 2

    def is_free(self, points: np.ndarray) -> np.ndarray:
        return self.far[self._region(points)] & ((points @ self.seeds.T).max(axis=1) < self.limit)

    def _region(self, points: np.ndarray) -> np.ndarray:
        return (points @ self.regions.T).argmax(axis=1)


def steer(points: np.ndarray, seeds: np.ndarray, others: int, seed: int) -> Steered:
    """`others` is the number of topics with no seed."""
    points = points[np.random.default_rng(seed).permutation(len(points))[:_FITTED]]
    topics = len(seeds) + others
    count = min(max(_REGIONS, 2 * topics), max(topics, len(points) // 10), 500)
    regions = kmeans.centres(points, count, seed, restarts=3)
    nearness = (regions @ seeds.T).max(axis=1)
    far = (nearness < _FAR_REGION) & (others > 0)
    rule = Steered(seeds, regions, far, np.zeros_like(seeds), 1.0, seeds[:0])
    if (free := rule.is_free(points)).any():
        # A seed's words seldom reach all of its topic. The rest of that is no topic of its own.
        found = kmeans.centres(points, topics, seed, restarts=3)
        labels = (points @ found.T).argmax(axis=1)
        shares = np.bincount(labels, free, len(found)) / (np.bincount(labels, None, len(found)) + 1)
        far &= shares[(regions @ found.T).argmax(axis=1)] > _UNCLAIMED
    far[np.argsort(nearness)[:others]] = True
    if rule.is_free(points).sum() < 10 * others:  # They are asked for all the same.
        rule = rule._replace(limit=np.inf)
    if (free := rule.is_free(points)).any():
        rule = rule._replace(others=kmeans.centres(points[free], others, seed))
    return rule if free.all() else _refined(rule, points[~free])


def _refined(rule: Steered, points: np.ndarray) -> Steered:
    """k-means from the seeds, held to them just so hard that most documents stay where they start.

    Left to itself, k-means would split a large topic among the seeds of small ones.
    """
    votes = rule.votes(points)
    start = votes.argmax(axis=1)
    for anchor in _ANCHORS:
        labels = start
        for _ in range(_ROUNDS):
            centres = _centres(points, labels, rule.seeds)
            labels = (points @ centres.T + anchor * votes).argmax(axis=1)
        if np.mean(labels == start) >= _STAYING:
            return rule._replace(centres=centres, anchor=anchor)
    return rule


def _centres(points: np.ndarray, labels: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    members = sparse.csr_array(
        (np.ones(len(labels)), (labels, np.arange(len(labels)))), (len(seeds), len(labels))
    )
    return sphere.normalize(members @ points + seeds)
