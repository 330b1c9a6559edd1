"""HierarchyTransformers' protocol (He et al. 2024) on WordNet's nouns, with splits of our own.

Pairs of a node and an ancestor are told from ten negatives each, by a threshold that is chosen on
a validation set.
"""

from pathlib import Path

import numpy as np
from common import Folders, main, report
from sklearn import metrics

import keras_hyperbolic as kh
from keras_hyperbolic.data import ragged

NEGATIVES, SHARE = 10, 0.05


def _nouns(wordnet: Path) -> kh.data.Hierarchy:
    """Hypernym links alone, with no instances. A synset is keyed by its offset."""
    lines = (wordnet / "data.noun").read_text().splitlines()
    fields = (line.partition("|")[0].split() for line in lines if not line.startswith(" "))
    return kh.data.Hierarchy.from_pairs(
        (row[0], row[i + 1]) for row in fields for i, field in enumerate(row) if field == "@"
    )


def _codes(pairs: np.ndarray, nouns: kh.data.Hierarchy) -> np.ndarray:
    return pairs @ np.array([len(nouns), 1])


def _with_negatives(
    true: np.ndarray, nouns: kh.data.Hierarchy, siblings: bool, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A node's negatives are its siblings first, if asked for, and then random nodes."""
    others = rng.integers(len(nouns), size=(len(true), NEGATIVES))
    if siblings:
        starts, children = ragged.group(nouns.links[:, 1], nouns.links[:, 0], len(nouns))
        parents = dict(nouns.links.tolist())
        for row, node in zip(others, true[:, 0], strict=True):
            family = children[starts[parents[node]] : starts[parents[node] + 1]]
            near = rng.permutation(family[family != node])[:NEGATIVES]
            row[: len(near)] = near
    false = np.column_stack([np.repeat(true[:, 0], NEGATIVES), others.ravel()])
    false = false[~nouns._implies(false)]
    return np.vstack([true, false]), np.arange(len(true) + len(false)) < len(true)


def _score(
    name: str, nouns: kh.data.Hierarchy, links: np.ndarray, splits: list[np.ndarray]
) -> None:
    """Trains on `links` and what they imply, and compares with looking a pair up in that."""
    pairs = [(nouns.keys[a], nouns.keys[b]) for a, b in links] + [(key, None) for key in nouns.keys]
    run = kh.train_hierarchy(pairs, verbose=False)
    points, rng = run.vectors.vectors, np.random.default_rng(1)
    for siblings in False, True:
        sets = [_with_negatives(split, nouns, siblings, rng) for split in splits]
        scores = [run.vectors.is_a(*points[pairs.T], score="detour") for pairs, _ in sets]
        precision, recall, thresholds = metrics.precision_recall_curve(sets[0][1], scores[0])
        threshold = thresholds[np.argmax((precision * recall / (precision + recall + 1e-12))[:-1])]
        tested, truth = sets[1]
        implied = run.hierarchy._implies(tested)
        report(
            f"{name}, {'sibling' if siblings else 'random'} negatives",
            f1=metrics.f1_score(truth, scores[1] >= threshold),
            by_transitivity=metrics.f1_score(truth, implied),
        )


def _held_out(pairs: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """A validation set, a test set, and the rest."""
    count = round(SHARE * len(pairs))
    return np.split(rng.permutation(pairs), [count, 2 * count])


def hops(folders: Folders) -> None:
    nouns, rng = _nouns(folders.wordnet), np.random.default_rng(0)
    report("nouns", summary=nouns.summary())
    indirect = nouns.edges[~np.isin(_codes(nouns.edges, nouns), _codes(nouns.links, nouns))]
    far, (*near, kept) = _held_out(indirect, rng)[:2], _held_out(nouns.links, rng)
    _score("multi-hop", nouns, nouns.links, far)
    _score("mixed-hop", nouns, kept, [np.vstack(both) for both in zip(far, near, strict=True)])


if __name__ == "__main__":
    main(__doc__, hops)
