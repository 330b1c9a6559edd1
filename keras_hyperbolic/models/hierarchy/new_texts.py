"""Points and parents for any texts, be they nodes' names or not."""

import itertools
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Ranked
from keras_hyperbolic.io.decoding import clean
from keras_hyperbolic.models.hierarchy.data import HierarchyData
from keras_hyperbolic.placement.texts import Text


def points(run: HierarchyData, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each text's point, and whether it has one. One that has none gets zeros."""
    table = run.embedded
    known = np.array([text in table for text in texts], bool)
    found, new = np.zeros((len(texts), table.vectors.shape[1])), ~known
    found[known] = table[list(itertools.compress(texts, known))]
    if new.any() and run.takes_new_texts:
        others = list(itertools.compress(texts, new))
        if "names" in run.tables:
            found[new], known[new] = run.needed_placer().points([Text(clean(x)) for x in others])
        else:
            found[new], known[new] = _in_chunks(run.old_names.points, others)
    return found * known[:, None], known


def parents(run: HierarchyData, texts: list[str], k: int) -> dict[str, Ranked]:
    """The likeliest parents of those texts that are no node's, and that the encoder reads."""
    table, k = run.embedded, min(checks.integer("k", k), len(run.vectors))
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


def is_a(run: HierarchyData, children: list[str], parents: list[str]) -> np.ndarray:
    """The head's probability for each pair, unless the taxonomy settles it."""
    if (head := run.needed_placer().head) is None:
        raise ValueError("This run is of an earlier release, and has no `is_a`. Train it anew.")
    texts = list(dict.fromkeys([*children, *parents]))
    found, known = points(run, texts)
    if not known.all():
        warnings.warn(
            f"{np.sum(~known):,} texts, such as {texts[known.argmin()][:40]!r}, are "
            "unknown to the encoder. Their pairs get 0.",
            stacklevel=3,
        )
    rows = dict(zip(texts, itertools.count()))
    pairs = np.array([[rows[text] for text in side] for side in (children, parents)], int)
    probabilities = head.is_a(*found[pairs]) * known[pairs].all(axis=0)
    index = run.vectors.key_index
    nodes = np.array([-1 if (row := index.get(text)) is None else row for text in texts], int)[
        pairs
    ]
    both = np.flatnonzero((nodes >= 0).all(axis=0))
    probabilities[both[run.hierarchy._implies(nodes.T[both, ::-1])]] = 0
    probabilities[both[run.hierarchy._implies(nodes.T[both])]] = 1
    return probabilities


def _in_chunks(function: Callable[[Any], Any], texts: list[str]) -> list[np.ndarray]:
    from keras_hyperbolic.text.encoders.base import strings

    parts = [function(strings(texts[at : at + 1024])) for at in range(0, len(texts), 1024)]
    return list(map(np.concatenate, zip(*parts, strict=True)))
