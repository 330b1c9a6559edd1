"""Fits a coder to labelled records, and takes corrections in without a new fit.

The scorer must see what it will see of a new record. So it learns from examples that were held out
of the ridge and of the evidence: some by themselves, and some with their whole class, which is how
a class that has no examples comes to get its records.
"""

import dataclasses
from collections.abc import Iterator

import numpy as np

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.placement.classes import USUAL, Tree
from keras_hyperbolic.placement.coding.coder import Coder, Fit
from keras_hyperbolic.placement.coding.evidence import Evidence
from keras_hyperbolic.placement.features import Encoded, Features
from keras_hyperbolic.placement.outsiders import outsiders
from keras_hyperbolic.placement.scorer import Findings, Scorer, scorer_inputs
from keras_hyperbolic.placement.scorer_training import HELD_OUT, Lessons
from keras_hyperbolic.placement.scores import HeldOut
from keras_hyperbolic.placement.texts import Examples

_FOLDS = 10
_UNLABELLED = 0.25  # Queries whose class is hidden, for each one that is held out by itself.
_GROWTH = 1.25  # Once the examples have grown by this factor, all is fitted again.


@dataclasses.dataclass
class _Trial:
    """Some `queries` among the examples, and what is known without them."""

    queries: np.ndarray
    visible: np.ndarray
    coefficients: np.ndarray = dataclasses.field(init=False)


def fit(
    tree: Tree, evidence: Evidence, features: Features, seed: int, fresh: np.ndarray | None = None
) -> Fit:
    """Only the `fresh` examples are held out, if the encoder has been tuned on the others."""
    ridge, rng = evidence.ridge(), np.random.default_rng(seed)
    if not (size := ridge.targets.shape[0]):
        return Fit(Scorer(list(evidence.kinds)), np.zeros((0, 0), np.float32))
    pool = rng.permutation(size if fresh is None else fresh)[:HELD_OUT]
    parts = np.array_split(pool, min(-(-_FOLDS * len(pool) // size), len(pool)))
    folds = [_Trial(part, ~np.isin(np.arange(size), part)) for part in parts]
    trials = [*folds, *_without_classes(evidence, pool, rng)]
    masks = [np.ones(size, bool), *(trial.visible for trial in trials)]
    coefficients, *others = ridge.fit(masks, rng)
    for trial, solved in zip(trials, others, strict=True):
        trial.coefficients = solved

    lessons, classes = Lessons(list(evidence.kinds), rng), np.flatnonzero(evidence.classes)

    def learn(queries: Encoded, found: Findings, answers: np.ndarray) -> None:
        found = found._replace(pairs=found.pairs.numpy()[..., classes])
        offsets = np.zeros((len(answers), len(classes)), np.float32)
        lessons.add(scorer_inputs(found, queries.descriptions, offsets), answers[:, classes])

    for queries, found, answers in _tried(evidence, trials):
        learn(queries, found, answers)
    records = evidence.records()
    strangers = features.read(outsiders(features.encoder.words(), records, rng), keep=False)
    for block in strangers.blocks(evidence.block):
        queries = strangers.take(block)
        found = evidence.graph(queries, coefficients, np.ones(size, np.float32))
        learn(queries, found, np.zeros((len(queries.names), len(tree.hierarchy)), bool))
    fitted = Fit(lessons.fit(seed), coefficients, size)
    return dataclasses.replace(
        fitted, held_out=_held_out(tree, Coder(tree, evidence, fitted), folds)
    )


def is_outgrown(old: Fit, examples: Examples) -> bool:
    return len(examples.by_text()) > _GROWTH * old.fitted


def corrected(old: Fit, labels: np.ndarray, evidence: Evidence, changed: np.ndarray) -> Fit:
    """The `old` fit, whose columns were `labels`, with the examples at `changed` taken in."""
    ridge = evidence.ridge()
    coefficients = np.zeros(ridge.targets.shape, np.float32)
    _, before, after = np.intersect1d(labels, evidence.labels, return_indices=True)
    coefficients[: len(old.coefficients), after] = old.coefficients[:, before]
    if len(changed):
        ridge.correct(coefficients, changed)
    return dataclasses.replace(old, coefficients=coefficients)


def _without_classes(
    evidence: Evidence, pool: np.ndarray, rng: np.random.Generator
) -> list[_Trial]:
    """Three trials, each of which hides a third of the classes. Each class asks about as often."""
    targets = evidence.ridge().targets
    labels = targets.indices[targets.indptr[pool]]
    turns = rng.exponential(np.bincount(labels)[labels])
    thirds = rng.permutation(targets.shape[1]) % 3
    count = 3 if len(pool) < HELD_OUT else 1  # Each costs a solve, and one has queries enough.
    trials = []
    for third in range(count):
        asking = np.flatnonzero(thirds[labels] == third)
        asking = asking[np.argsort(turns[asking])][: round(_UNLABELLED * len(pool) / count)]
        trials.append(_Trial(pool[asking], targets @ (thirds == third) == 0))
    return [trial for trial in trials if len(trial.queries)]


def _tried(
    evidence: Evidence, trials: list[_Trial]
) -> Iterator[tuple[Encoded, Findings, np.ndarray]]:
    """In blocks: queries, their evidence, and a mask of each one's nodes."""
    for trial in trials:
        asked = evidence.records().take(trial.queries)
        for block in asked.blocks(evidence.block):
            queries = asked.take(block)
            answers = np.zeros((len(queries.names), len(evidence.classes)), bool)
            answers[:, evidence.labels] = evidence.ridge().targets[trial.queries[block]].toarray()
            visible = trial.visible.astype(np.float32)
            yield queries, evidence.graph(queries, trial.coefficients, visible), answers


def _held_out(tree: Tree, coder: Coder, folds: list[_Trial]) -> dict[int, HeldOut]:
    """At each depth, the answers to those held-out examples whose labels are as deep."""
    parts: dict[int, list[tuple[Tensor, ...]]] = {depth: [] for depth in tree.depths}
    for queries, found, answers in _tried(coder.evidence, folds):
        ones = np.ones(len(answers), np.int32)
        for depth, outcomes in parts.items():
            right = answers if depth == USUAL else (answers @ tree.lineages > 0) & tree.cut(depth)
            asked = depth * ones, ones == 0, ones.astype(np.float32)
            probabilities = coder.weighed(found, queries, *asked).numpy()
            first, reached = probabilities.argmax(axis=1), right.any(axis=1)
            outcomes.append((probabilities.max(axis=1), right[ones.cumsum() - 1, first], reached))
    joined = {depth: list(map(np.concatenate, zip(*x, strict=True))) for depth, x in parts.items()}
    # Where many labels end above a depth, the others are no fair sample of the records.
    return {
        depth: HeldOut(probabilities[reached], right[reached])
        for depth, (probabilities, right, reached) in joined.items()
        if reached.mean() >= 0.9
    }
