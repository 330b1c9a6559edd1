"""How often placements are right, and which of them can be accepted unseen."""

import collections
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from keras_hyperbolic._utils.typing import Scores
from keras_hyperbolic.placement.classes import Tree
from keras_hyperbolic.placement.texts import main_name

PRECISION = 0.9

_MARGIN = 1.28  # Standard errors, for a one-sided confidence of 90%.
_CONFUSIONS = 10


class HeldOut(NamedTuple):
    """The first answers to texts that were not learned from."""

    probabilities: np.ndarray
    right: np.ndarray

    def precisions(self, margin: float = _MARGIN) -> tuple[np.ndarray, np.ndarray]:
        """Each threshold, and Wilson's lower bound on the precision of the answers above it."""
        thresholds, places = np.unique(-self.probabilities, return_inverse=True)
        count = np.bincount(places).cumsum()
        right = np.bincount(places, self.right).cumsum()
        error = np.sqrt(right * (1 - right / count) + margin**2 / 4)
        return -thresholds, (right + margin**2 / 2 - margin * error) / (count + margin**2)

    def threshold(self, precision: float, margin: float = _MARGIN) -> float:
        """The least probability to accept for a `precision`, or infinity if none reaches it."""
        thresholds, precisions = self.precisions(margin)
        return float(thresholds[precisions >= precision].min(initial=np.inf))

    def calibration_error(self) -> float:
        """The mean gap between probability and accuracy, in ten even bins."""
        bins = np.minimum(self.probabilities * 10, 9).astype(int)
        return float(np.abs(np.bincount(bins, self.right - self.probabilities)).sum() / len(bins))

    def __str__(self) -> str:
        share = np.mean(self.probabilities >= self.threshold(PRECISION))
        return (
            f"Held-out accuracy: {self.right.mean():.1%} of {len(self.right):,} examples; "
            f"{share:.1%} can be accepted at {PRECISION:.0%} precision"
        )


def score(
    tree: Tree,
    ranked: np.ndarray,
    probabilities: np.ndarray,
    answers: Sequence[np.ndarray],
    held_out: HeldOut | None,
) -> Scores:
    """Scores the `[texts, k]` likeliest nodes against each text's right `answers`."""
    h, lineages = tree.hierarchy, np.split(tree.lineages.indices, tree.lineages.indptr[1:-1])
    hits = np.array([np.isin(*pair) for pair in zip(ranked, answers, strict=True)])
    first = HeldOut(probabilities[:, 0].astype(float), hits[:, 0])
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
    right_to, deepest = np.where(first.right, reached, agreed), np.array(reached)
    threshold = first.threshold(PRECISION, margin=0)
    scores: Scores = {
        "texts": len(answers),
        "accuracy": float(first.right.mean()),
        "top_5": float(hits[:, :5].any(axis=1).mean()),
        "tree_error": float(np.mean(distances)),
        "calibration_error": first.calibration_error(),
        "threshold": threshold if threshold < np.inf else None,
        "coverage": float(np.mean(first.probabilities >= threshold)),
    }
    if held_out is not None:
        accepted = first.probabilities >= held_out.threshold(PRECISION)
        precision = float(first.right[accepted].mean()) if accepted.any() else None
        scores["accepted"] = {"share": float(accepted.mean()), "precision": precision}
    scores["accuracy_by_level"] = {
        str(depth + 1): float(np.mean(right_to[deepest >= depth] >= depth))
        for depth in range(deepest.max() + 1)
    }

    def named(node: int) -> str:
        key, name = h.keys[node], main_name(h, h.keys[node])
        return key if key.endswith(name) else f"{key} {name}"

    missed = np.flatnonzero(~first.right).tolist()
    wrong = ((answers[row][0], ranked[row, 0]) for row in missed if len(answers[row]))
    commonest = collections.Counter(wrong).most_common(_CONFUSIONS)
    return scores | {"confusions": {f"{named(a)} -> {named(b)}": n for (a, b), n in commonest}}
