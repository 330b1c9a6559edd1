"""Points and parents for any texts, be they nodes' names or not."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Ranked
from keras_hyperbolic.models.hierarchy.data import HierarchyData
from keras_hyperbolic.placement.texts import Text


def points(run: HierarchyData, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each text's point, and whether it has one. One that has none gets zeros."""
    table = run.vectors
    known = np.array([text in table for text in texts], bool)
    found, new = np.zeros((len(texts), table.vectors.shape[1])), ~known
    found[known] = table[list(itertools.compress(texts, known))]
    if new.any() and run.takes_new_texts:
        others = list(itertools.compress(texts, new))
        found[new], known[new] = _in_chunks(run.old_names.points, others)
    return found * known[:, None], known


def parents(run: HierarchyData, texts: list[str], k: int) -> dict[str, Ranked]:
    """The likeliest parents of those texts that are no node's, and that the encoder reads."""
    table, k = run.vectors, min(checks.integer("k", k), len(run.vectors))
    if not run.takes_new_texts or not (new := [text for text in texts if text not in table]):
        return {}
    if (placer := run.placer) is None:
        (rows,) = _in_chunks(lambda names: [run.old_names.parents(names, k)], new)
    else:
        ranking = placer.rank(list(map(Text, new)), k, inner=not placer.examples)
        rows = np.where(ranking.probabilities > 0, ranking.nodes, -1)
    found = {}
    for text, point, known, nodes in zip(new, *points(run, new), rows, strict=True):
        if known:
            keys = [table.keys[node] for node in nodes[nodes >= 0]]
            found[text] = [(key, float(table.distance(point, key))) for key in keys]
    return found


def _in_chunks(function: Callable[[Any], Any], texts: list[str]) -> list[np.ndarray]:
    from keras_hyperbolic.text.encoders.base import strings

    parts = [function(strings(texts[at : at + 1024])) for at in range(0, len(texts), 1024)]
    return list(map(np.concatenate, zip(*parts, strict=True)))
