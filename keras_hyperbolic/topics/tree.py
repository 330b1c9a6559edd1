"""Broader topics above those that were found, and finer ones within them."""

from collections.abc import Sequence

import numpy as np

from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.topics import kmeans
from keras_hyperbolic.topics.naming import Namer

Node = tuple[str, str, list[str], int]
"""A topic's key, its parent's, its words and its number of documents."""

_WIDEST = 12  # More topics than this side by side get a level above them.
_FINER = 8


def above(
    keys: Sequence[str], sums: np.ndarray, sizes: np.ndarray, words: list[list[str]], namer: Namer
) -> list[Node]:
    """Groups the topics by Ward's method, level by level. `sums` adds up each one's documents."""
    from scipy.cluster import hierarchy

    nodes: list[Node] = []
    taken, number = set(keys), 0
    while not nodes or len(keys) > _WIDEST:
        groups = np.zeros(len(keys), int)
        if len(keys) > 3:
            merges = hierarchy.linkage(sphere.normalize(sums), "ward")
            groups = hierarchy.cut_tree(merges, round(len(keys) ** 0.6))[:, 0]
        parents, names = [], []
        for group in range(groups.max() + 1):
            while (parent := f"group {(number := number + 1)}") in taken:
                pass
            members = np.flatnonzero(groups == group)
            members = members[np.argsort(-sizes[members], kind="stable")]
            nodes += [(keys[row], parent, words[row], int(sizes[row])) for row in members.tolist()]
            parents.append(parent)
            whole = sphere.normalize(sums[members].sum(axis=0))
            names.append(namer.name(sphere.normalize(sums[members[:4]]) + whole))
        shares = np.eye(len(parents))[groups].T
        keys, sums, sizes, words = parents, shares @ sums, shares @ sizes, names
    return [(key, "", x, int(n)) for key, x, n in zip(keys, words, sizes, strict=True)] + nodes


def within(
    points: np.ndarray, labels: np.ndarray, namer: Namer
) -> tuple[np.ndarray, list[list[str]]]:
    """Each document's finer topic, or -1 in a topic too small to divide, and their words."""
    finer, words = np.full(len(points), -1), list[list[str]]()
    for topic in range(labels.max() + 1):
        rows = np.flatnonzero(labels == topic)
        if (count := min(_FINER, int(np.sqrt(len(rows) / 15)))) < 2:
            continue
        centres = kmeans.centres(points[rows], count, 0, restarts=2)
        used, parts = np.unique((points[rows] @ centres.T).argmax(axis=1), return_inverse=True)
        if len(used) > 1:
            finer[rows] = len(words) + parts
            # What the parts have in common would give them all the same name.
            common = points[rows].mean(axis=0)
            leading: set[str] = set()
            for centre in centres[used]:
                words.append(namer.name(centre - 0.7 * common, avoid=leading))
                leading.add(words[-1][0])
    return finer, words
