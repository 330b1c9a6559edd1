"""What a hierarchy run can be evaluated on."""

from typing import TYPE_CHECKING, Any

import numpy as np

from keras_hyperbolic import evaluation
from keras_hyperbolic._typing import Scores
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.io.word_pairs import WordPairs, read_word_pairs
from keras_hyperbolic.runs.run import Task

if TYPE_CHECKING:
    from keras_hyperbolic.models.hierarchy.run import HierarchyRun


def reconstruction(run: "HierarchyRun") -> Scores:
    """It takes no files."""
    nodes = run.vectors
    return evaluation.reconstruction(nodes.vectors, run.hierarchy, nodes.geometry)


def link_prediction(run: "HierarchyRun") -> Scores:
    """It takes no files."""
    nodes, held_out = run.vectors, run._data["held_out"]
    if not len(held_out):
        raise ValueError("This run held out no edges. Train with --holdout 0.05.")
    parts = {}
    if run.hierarchy.directed:  # Those that the training edges imply say little of discovery.
        implied = run.hierarchy._implies(held_out)
        parts = {"implied": held_out[implied], "not_implied": held_out[~implied]}

    def score(edges: np.ndarray) -> Scores:
        return evaluation.link_prediction(nodes.vectors, run._whole, edges, nodes.geometry)

    return score(held_out) | {name: score(edges) for name, edges in parts.items() if len(edges)}


def hyperlex(run: "HierarchyRun", pairs: PathLike, **reading: Any) -> Scores:
    """Give HyperLex's file for the run's part of speech."""
    rated = read_word_pairs(pairs, **reading)
    if rated.pos is not None:  # A verb's senses as a noun say nothing of it.
        trained_on = run.vectors.keys[0][-4:-3]  # The `n` of `dog.n.01`.
        kept = [i for i, pos in enumerate(rated.pos) if pos == trained_on]
        if kept:
            rated = WordPairs([rated.pairs[i] for i in kept], rated.scores[kept])
    return {s: evaluation.sense_entailment(run.vectors, rated, s) for s in ("paper", "detour")}


TASKS = (
    Task("reconstruction", reconstruction),
    Task("link-prediction", link_prediction),
    Task("hyperlex", hyperlex, "FILE"),
)
