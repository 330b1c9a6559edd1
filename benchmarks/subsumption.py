"""HierarchyTransformers' protocol (He et al. 2024) on WordNet's nouns, with splits of our own.

Pairs of a node and an ancestor are told from ten negatives each, by a threshold that is chosen on
a validation set.
"""

import dataclasses
from pathlib import Path

import numpy as np
from common import Folders, main, report
from sklearn import metrics

import keras_hyperbolic as kh
from keras_hyperbolic.data import ragged

NEGATIVES, SHARE = 10, 0.05


def links_alone(wordnet: Path) -> kh.data.Hierarchy:
    """The nouns' hypernym links, with no instances. A synset is keyed by its offset."""
    lines = (wordnet / "data.noun").read_text().splitlines()
    rows = [line.partition("|")[0].split() for line in lines if not line.startswith(" ")]
    nouns = kh.data.Hierarchy.from_pairs(
        (row[0], row[i + 1]) for row in rows for i, field in enumerate(row) if field == "@"
    )
    names = {row[0]: [row[4].replace("_", " ")] for row in rows}
    return dataclasses.replace(nouns, names={key: names[key] for key in nouns.keys})


def _codes(pairs: np.ndarray, nouns: kh.data.Hierarchy) -> np.ndarray:
    return pairs @ np.array([len(nouns), 1])


def with_negatives(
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
    name: str, nouns: kh.data.Hierarchy, rest: kh.data.Hierarchy, splits: list[np.ndarray]
) -> None:
    """Trains a table on the `rest`, and compares with looking a pair up in that."""
    run = kh.train_hierarchy(rest, verbose=False)
    points, rng = run.vectors.vectors, np.random.default_rng(1)
    for siblings in False, True:
        sets = [with_negatives(split, nouns, siblings, rng) for split in splits]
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


def held_out(
    nouns: kh.data.Hierarchy, rng: np.random.Generator
) -> dict[str, tuple[kh.data.Hierarchy, list[np.ndarray]]]:
    """For each task, what is left to train on, and the pairs to validate and to test on."""

    def split(pairs: np.ndarray) -> list[np.ndarray]:
        count = round(SHARE * len(pairs))
        return np.split(rng.permutation(pairs), [count, 2 * count])

    indirect = nouns.edges[~np.isin(_codes(nouns.edges, nouns), _codes(nouns.links, nouns))]
    far, (*near, kept) = split(indirect)[:2], split(nouns.links)
    pairs = [(nouns.keys[a], nouns.keys[b]) for a, b in kept] + [(key, None) for key in nouns.keys]
    mixed = [np.vstack(both) for both in zip(far, near, strict=True)]
    return {"multi-hop": (nouns, far), "mixed-hop": (kh.data.Hierarchy.from_pairs(pairs), mixed)}


def hops(folders: Folders) -> None:
    nouns = links_alone(folders.wordnet)
    report("nouns", summary=nouns.summary())
    for name, (rest, splits) in held_out(nouns, np.random.default_rng(0)).items():
        _score(name, nouns, rest, splits)


if __name__ == "__main__":
    main(__doc__, hops)
