"""Nearest neighbours in the full space, found here so that the page needs no vectors."""

from typing import NamedTuple

import numpy as np

from keras_hyperbolic.vectors.table import Vectors

COUNT = 8


class Neighbours(NamedTuple):
    rows: np.ndarray
    """`[queries, k]` rows of the table, nearest first."""
    values: np.ndarray
    """Their distances or cosines, as the table's metric has it."""


def nearest(table: Vectors, rows: np.ndarray) -> Neighbours:
    """What `most_similar` answers for each of `rows`."""
    answers = table.most_similar([table.keys[row] for row in rows], COUNT)
    found = [[table.key_index[key] for key, _ in answer] for answer in answers]
    values = [[value for _, value in answer] for answer in answers]
    return Neighbours(np.array(found, int), np.array(values, float))


def nearest_among(table: Vectors, rows: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """For each of `rows`, the places in `candidates` of the nearest few, nearest first."""
    keys = [str(place) for place in range(len(candidates))]
    part = Vectors(keys, table.vectors[candidates], table.manifold, metric=table.metric)
    answers = part.most_similar(table.vectors[rows], COUNT)
    return np.array([[int(key) for key, _ in answer] for answer in answers])


def earlier(table: Vectors, rows: np.ndarray, near: np.ndarray) -> np.ndarray:
    """A forest in which each of `rows` hangs from a similar one that comes before it.

    `near` holds the places of each one's neighbours. Where none of those comes earlier, the search
    is repeated among ever fewer of the first rows.
    """
    parents = np.full(len(rows), -1)
    waiting, limit = np.arange(1, len(rows)), len(rows)
    near = near[waiting]
    while len(waiting):
        before = near < waiting[:, None]
        found = before.any(axis=1)
        parents[waiting[found]] = near[found, before[found].argmax(axis=1)]
        waiting, limit = waiting[~found], max(1, limit // 2)
        if len(waiting):
            near = nearest_among(table, rows[waiting], rows[:limit])
    return parents
