"""What a hierarchy run can be evaluated on."""

from typing import Any

import numpy as np

from keras_hyperbolic import evaluation
from keras_hyperbolic._utils.typing import Scores
from keras_hyperbolic.data.word_pairs import WordPairs, read_word_pairs
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.models.hierarchy.data import HierarchyData
from keras_hyperbolic.placement.examples import read_examples
from keras_hyperbolic.runs.data import Task


def reconstruction(data: HierarchyData) -> Scores:
    """It takes no files."""
    nodes = data.vectors
    return evaluation.reconstruction(nodes.vectors, data.hierarchy, nodes.manifold)


def link_prediction(data: HierarchyData) -> Scores:
    """It takes no files."""
    nodes, held_out = data.vectors, data.held_out
    if not len(held_out):
        raise ValueError("This run held out no edges. Train with --holdout 0.05.")
    parts = {}
    if data.hierarchy.directed:  # Those that the training edges imply say little of discovery.
        implied = data.hierarchy._implies(held_out)
        parts = {"implied": held_out[implied], "not_implied": held_out[~implied]}

    def score(edges: np.ndarray) -> Scores:
        return evaluation.link_prediction(nodes.vectors, data.whole, edges, nodes.manifold)

    return score(held_out) | {name: score(edges) for name, edges in parts.items() if len(edges)}


def hyperlex(data: HierarchyData, pairs: PathLike, **reading: Any) -> Scores:
    """Give HyperLex's file for the run's part of speech."""
    rated = read_word_pairs(pairs, **reading)
    if rated.pos is not None:  # A verb's senses as a noun say nothing of it.
        trained_on = data.vectors.keys[0][-4:-3]  # The `n` of `dog.n.01`.
        kept = [i for i, pos in enumerate(rated.pos) if pos == trained_on]
        if kept:
            rated = WordPairs([rated.pairs[i] for i in kept], rated.scores[kept])
    return {s: evaluation.sense_entailment(data.vectors, rated, s) for s in ("paper", "detour")}


def placement(
    run: HierarchyData,
    labelled: PathLike,
    leaves: bool = False,
    depth: int | None = None,
    **reading: Any,
) -> Scores:
    """Give a table of texts and their right nodes."""
    examples = read_examples(labelled, run.hierarchy, **reading, flag="--columns", to_score=True)
    placer = run.needed_placer()
    from keras_hyperbolic.placement import asking

    return asking.evaluate(placer, examples, placer.tree.asked(leaves, depth))


TASKS = (
    Task("reconstruction", reconstruction),
    Task("link-prediction", link_prediction),
    Task("hyperlex", hyperlex, "FILE"),
    Task("placement", placement, "FILE"),
)
