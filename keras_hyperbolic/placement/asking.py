"""What a user asks of a placer: placements, a threshold to accept them by, and scores."""

import contextlib
import logging
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from keras_hyperbolic._utils import atomic, checks
from keras_hyperbolic._utils.typing import Scores
from keras_hyperbolic.placement import scores
from keras_hyperbolic.placement.answers import Answers, Placement, report_coverage
from keras_hyperbolic.placement.classes import USUAL
from keras_hyperbolic.placement.placer import Placer
from keras_hyperbolic.placement.texts import NO_CLASS, Examples, Text

log = logging.getLogger(__name__)


def place(placer: Placer, texts: Sequence[Text], k: int, inner: bool, depth: int) -> Answers:
    nodes, probabilities, coverage = placer.rank(texts, checks.integer("k", k), inner, depth)
    placements = [
        [Placement._make((*placer.labels[node], p)) for node, p in zip(*row, strict=True) if p > 0]
        for row in zip(nodes.tolist(), probabilities.tolist(), strict=True)
    ]
    return Answers(placements, int(coverage.unread.sum()), int(coverage.cut.sum()))


def threshold(placer: Placer, precision: float, depth: int) -> float:
    checks.number("precision", precision, 0, 1)
    if (held_out := placer.held_out(depth)) is None:
        cause = "This run has no labels"
        if placer.examples:
            cause = "This run has no held-out labels at this depth"
        raise ValueError(
            f"{cause} to tell a precision by. Correct some of `place`'s rows, and give them to "
            "`update --examples`."
        )
    if (found := held_out.threshold(precision)) == np.inf:
        warnings.warn(
            f"The run's {len(held_out.right):,} held-out examples show no probability from which "
            f"on {precision:.0%} are right, so nothing is accepted. More labels will help.",
            stacklevel=3,
        )
    return found


def evaluate(placer: Placer, labelled: Examples, depth: int) -> Scores:
    """With no depth given, labels that are no answers of the run's stand for their own depth."""
    by_text, labels = labelled.by_text(), placer.tree.nodes(set(labelled.keys) - {NO_CLASS})
    if depth == USUAL and not (placer.examples and placer.classes(USUAL)[labels].all()):
        depth = placer.tree.depth_of(labels) or USUAL
    classes, texts = placer.classes(depth), list(by_text)
    answers = []
    for keys in by_text.values():
        nodes = placer.tree.nodes(key for key in keys if key != NO_CLASS)
        above = placer.tree.lineages[nodes].indices if depth != USUAL else nodes
        answers.append(above[classes[above]] if classes[above].any() else nodes)
    if seen := len(by_text.keys() & placer.examples.texts):
        warnings.warn(
            f"{seen:,} of the {len(texts):,} texts are among the run's own examples. `unseen` has "
            "the accuracy on the others.",
            stacklevel=4,
        )
    placer.features.read(texts)  # All at once, to show progress.
    nodes, probabilities, coverage = placer.rank(texts, 5, False, depth)
    report_coverage(coverage.unread.sum(), coverage.cut.sum(), len(texts))
    found = scores.score(placer.tree, nodes, probabilities, answers, placer.held_out(depth))
    if seen:
        known = set(placer.examples.texts)
        rows = zip(texts, nodes[:, 0], answers, strict=True)
        right = [node in answer for text, node, answer in rows if text not in known]
        found["unseen"] = {
            "texts": len(right),
            "accuracy": float(np.mean(right)) if right else None,
        }
    return found


@contextlib.contextmanager
def resumable(placer: Placer, output: Path) -> Iterator[None]:
    """Keeps features beside `output`, where they stay only if the command is interrupted."""
    journal, interrupted = output.with_name(f"{atomic.PARTIAL}features-{output.name}"), False
    placer.features.journal_in(journal)
    try:
        yield
    except KeyboardInterrupt:
        interrupted = True
        raise KeyboardInterrupt("The same command goes on from the texts encoded so far.") from None
    finally:
        placer.features.journal_in(None)
        if not interrupted:
            journal.unlink(missing_ok=True)
