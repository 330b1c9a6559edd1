"""How often placements are right."""

import collections
from collections.abc import Sequence

import numpy as np

from keras_hyperbolic._utils.typing import Scores
from keras_hyperbolic.placement.classes import Tree
from keras_hyperbolic.placement.precision import PRECISION, precisions

_CONFUSIONS = 10


def score(
    tree: Tree,
    ranked: np.ndarray,
    probabilities: np.ndarray,
    answers: Sequence[np.ndarray],
    least: float | None,
) -> Scores:
    """Scores the `[texts, k]` likeliest nodes against each text's right `answers`.

    The run accepts the answers that have at `least` this probability, if it has labels.
    """
    h, lineages = tree.hierarchy, np.split(tree.lineages.indices, tree.lineages.indptr[1:-1])
    hits = np.array([np.isin(*pair) for pair in zip(ranked, answers, strict=True)])
    first, right = probabilities[:, 0].astype(float), hits[:, 0]
    distances, agreed, reached = [], [], []
    for guess, nodes in zip(ranked[:, 0], answers, strict=True):
        if not len(nodes):  # Its class is not in the taxonomy, so it is wrong at every level.
            agreed.append(-1)
            reached.append(h.depths[guess])
            continue
        # The depth of the deepest ancestor in common, under a root above all roots.
        shared = [np.intersect1d(lineages[guess], lineages[node]) for node in nodes]
        depths = np.array([h.depths[common].max(initial=-1) for common in shared])
        distances.append(np.min(h.depths[guess] + h.depths[nodes] - 2 * depths))
        agreed.append(depths.max())
        reached.append(h.depths[nodes].max())
    right_to, deepest = np.where(right, reached, agreed), np.array(reached)
    thresholds, reaching = precisions(first, right, np.ones(len(first)), margin=0)
    threshold = float(thresholds[reaching >= PRECISION].min(initial=np.inf))
    gaps = np.bincount(np.minimum(first * 10, 9).astype(int), right - first)
    scores: Scores = {
        "texts": len(answers),
        "accuracy": float(right.mean()),
        "top_5": float(hits[:, :5].any(axis=1).mean()),
        "tree_error": float(np.mean(distances)),
        "calibration_error": float(np.abs(gaps).sum() / len(first)),
        "threshold": threshold if threshold < np.inf else None,
        "coverage": float(np.mean(first >= threshold)),
    }
    if least is not None:
        accepted = first >= least
        precision = float(right[accepted].mean()) if accepted.any() else None
        scores["accepted"] = {"share": float(accepted.mean()), "precision": precision}
    scores["accuracy_by_level"] = {
        str(depth + 1): float(np.mean(right_to[deepest >= depth] >= depth))
        for depth in range(deepest.max() + 1)
    }

    def named(node: int) -> str:
        key, name, _ = tree.labels[node]
        return key if key.endswith(name) else f"{key} {name}"

    missed = np.flatnonzero(~right).tolist()
    wrong = ((answers[row][0], ranked[row, 0]) for row in missed if len(answers[row]))
    commonest = collections.Counter(wrong).most_common(_CONFUSIONS)
    return scores | {"confusions": {f"{named(a)} -> {named(b)}": n for (a, b), n in commonest}}
