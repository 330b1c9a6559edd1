"""Any text in the ball: which of two names is the more general, and which lies under which.

    python benchmarks/generality.py DATA [STAGE ...] --work FOLDER

The defaults were chosen on the stage `development`. The flat twin has the same head and training.
"""

import csv
import dataclasses
import functools

import common
import numpy as np
from coding import features
from common import Folders, report
from scipy import stats
from sklearn import metrics
from subsumption import held_out, links_alone, with_negatives

from keras_hyperbolic.data import Hierarchy
from keras_hyperbolic.manifolds import Euclidean, PoincareBall
from keras_hyperbolic.models.hierarchy.settings import HierarchySettings
from keras_hyperbolic.placement import head as heads
from keras_hyperbolic.placement.classes import Tree
from keras_hyperbolic.placement.texts import Text
from keras_hyperbolic.text.encoders import ENGLISH

SPACES = {"ball": PoincareBall(), "flat": Euclidean()}
TAXONOMIES = {
    "Google's products": "google_product/taxonomy.en-US.txt",
    "Sequence Ontology": "sequence_ontology/so.obo",
    "Disease Ontology": "doid",
}


def taxonomy(folders: Folders, path: str) -> Hierarchy:
    found = folders.data / "hierarchies" / path
    return Hierarchy.from_file(next(found.glob("*.gz")) if found.is_dir() else found)


def named(folders: Folders, hierarchy: Hierarchy) -> np.ndarray:
    return features(folders, ENGLISH).of([Text(name) for _, name, _ in Tree(hierarchy).labels])


def trained(folders: Folders, hierarchy: Hierarchy, space: str) -> heads.Head:
    dim = HierarchySettings.head_dim
    return heads.train(hierarchy, named(folders, hierarchy), SPACES[space], dim, seed=0)


def unseen(folders: Folders, name: str, whole: Hierarchy) -> None:
    """A quarter of the branches are held out whole, at the first depth that has at least 20."""
    tree, rng = Tree(whole), np.random.default_rng(0)
    levels = (np.flatnonzero((whole.depths == x) & (whole.sizes > 1)) for x in range(1, 9))
    tops = next(level for level in levels if len(level) >= 20)
    held = tree.lineages @ np.isin(range(len(whole)), rng.permutation(tops)[: len(tops) // 4]) > 0
    true = whole.edges[held[whole.edges].all(axis=1)]
    shuffled = np.column_stack([true[:, 0], rng.permutation(true[:, 1])])
    false = np.vstack([true[:, ::-1], shuffled[tree.lineages[*shuffled.T] == 0]])
    pairs = np.vstack([true, false])
    truth, encoded = np.arange(len(pairs)) < len(true), named(folders, whole)
    lengths = np.array([len(name) for _, name, _ in tree.labels])[true]
    cosines = np.sum(encoded[pairs[:, 0]] * encoded[pairs[:, 1]], axis=1)
    figures = {"shorter": np.mean(lengths[:, 1] < lengths[:, 0]), "pairs": len(true)}
    report(f"{name}, baselines", **figures, cosine_auc=metrics.roc_auc_score(truth, cosines))
    seen = whole.without(np.array(whole.keys)[held])
    for space, manifold in SPACES.items():
        head = trained(folders, seen, space)
        points = head(encoded).numpy()
        radii, found = manifold.radius(points)[true], head.is_a(*points[pairs.T])
        gaps = np.bincount(np.minimum(found * 10, 9).astype(int), truth - found) / len(truth)
        report(
            f"{name}, {space}",
            smaller_radius=np.mean(radii[:, 1] < radii[:, 0]),
            auc=metrics.roc_auc_score(truth, found),
            calibration_error=np.abs(gaps).sum(),
        )


def development(folders: Folders) -> None:
    for path in ("symptom/symp.obo", "edam/EDAM_1.25.owl.gz"):
        unseen(folders, path, taxonomy(folders, path))


def taxonomies(folders: Folders) -> None:
    for name, path in TAXONOMIES.items():
        unseen(folders, name, taxonomy(folders, path))


@functools.cache
def nouns(folders: Folders) -> tuple[Hierarchy, Hierarchy, list[np.ndarray]]:
    """WordNet, what is left of it to train on, and the mixed-hop validation and test pairs."""
    whole, rng = links_alone(folders.wordnet), np.random.default_rng(0)
    rest, splits = held_out(whole, rng)["mixed-hop"]
    return whole, dataclasses.replace(rest, names=whole.names), splits


@functools.cache
def of_wordnet(folders: Folders, space: str) -> heads.Head:
    return trained(folders, nouns(folders)[1], space)


def best_f1(sets: list[tuple[np.ndarray, np.ndarray]], scores: list[np.ndarray]) -> float:
    """On the second set, at the threshold that is best on the first."""
    precision, recall, thresholds = metrics.precision_recall_curve(sets[0][1], scores[0])
    best = np.argmax((precision * recall / (precision + recall + 1e-12))[:-1])
    return metrics.f1_score(sets[1][1], scores[1] >= thresholds[best])


def is_a(head: heads.Head, points: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    chunks = np.array_split(pairs, 1 + len(pairs) // 10_000)
    return np.concatenate([head.is_a(*points[chunk.T]) for chunk in chunks])


def mixed_hop(folders: Folders) -> None:
    """`is_a` answers by the known links where they settle a pair, and else by the head.

    Where the links are all but whole, a better question is whether the root of a node's cut-off
    subtree lies under the other node.
    """
    whole, rest, splits = nouns(folders)
    roots = np.arange(len(rest))
    tops = rest.edges[rest.depths[rest.edges[:, 1]] == 0]
    roots[tops[:, 0]] = tops[:, 1]
    is_cut_off = roots != rest.sizes.argmax()
    for space in SPACES:
        head, rng = of_wordnet(folders, space), np.random.default_rng(1)
        points = head(named(folders, rest)).numpy()
        for siblings in False, True:
            sets = [with_negatives(split, whole, siblings, rng) for split in splits]
            alone, linked, rooted = [], [], []
            for pairs, _ in sets:
                alone.append(is_a(head, points, pairs))
                linked.append(np.where(rest._implies(pairs), 1, alone[-1]))
                above = np.column_stack([roots[pairs[:, 0]], pairs[:, 1]])
                is_open = is_cut_off[pairs[:, 0]] & (above[:, 0] != roots[pairs[:, 1]])
                rooted.append(1.0 * rest._implies(pairs))
                rooted[-1][is_open] = is_a(head, points, above[is_open])
            scores = {"head_alone": alone, "is_a": linked, "by_cut_off_roots": rooted}
            figures = {name: best_f1(sets, found) for name, found in scores.items()}
            report(
                f"mixed-hop, {space}, {'sibling' if siblings else 'random'} negatives", **figures
            )


def transfer(folders: Folders) -> None:
    """WordNet's head on the Disease Ontology's mixed-hop pairs, and on HyperLex's nouns."""
    diseases = taxonomy(folders, "doid")
    splits = held_out(diseases, np.random.default_rng(0))["mixed-hop"][1]
    with (folders.data / "hyperlex/nouns-verbs/hyperlex-nouns.txt").open() as file:
        rated = list(csv.DictReader(file, delimiter=" "))
    words = features(folders, ENGLISH).of([Text(x[c]) for c in ("WORD1", "WORD2") for x in rated])
    ratings = [float(row["AVG_SCORE"]) for row in rated]
    report(
        "HyperLex, cosine", rho=stats.spearmanr(np.prod(np.split(words, 2), 0).sum(1), ratings)[0]
    )
    for space in SPACES:
        head, rng = of_wordnet(folders, space), np.random.default_rng(1)
        found = head.is_a(*np.split(head(words).numpy(), 2))
        report(f"HyperLex, {space}", rho=stats.spearmanr(found, ratings)[0])
        points = head(named(folders, diseases)).numpy()
        for siblings in False, True:
            sets = [with_negatives(split, diseases, siblings, rng) for split in splits]
            f1 = best_f1(sets, [is_a(head, points, pairs) for pairs, _ in sets])
            report(f"Disease Ontology, {space}, {'sibling' if siblings else 'random'}", f1=f1)


if __name__ == "__main__":
    common.main(__doc__, development, taxonomies, mixed_hop, transfer)
