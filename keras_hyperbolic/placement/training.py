"""Fits the ridge and the scorer to the members, and takes corrections in without a new fit.

The scorer must see what it will see of a new text. So each of its queries is a member that is
hidden from the evidence and from the ridge.
"""

import dataclasses
import string
from collections.abc import Iterator

import numpy as np
import tensorflow as tf
from scipy import sparse

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.placement import ridge, trials
from keras_hyperbolic.placement.classes import USUAL, Tree
from keras_hyperbolic.placement.engine import Engine, Fit, answers
from keras_hyperbolic.placement.evidence import Evidence, Findings, Members
from keras_hyperbolic.placement.features import Encoded, Features
from keras_hyperbolic.placement.known import Known
from keras_hyperbolic.placement.lessons import Lessons
from keras_hyperbolic.placement.precision import Case, HeldOut
from keras_hyperbolic.placement.scorer import FOR_CLASSES, FOR_PARENTS
from keras_hyperbolic.placement.texts import Text
from keras_hyperbolic.placement.trials import Trial
from keras_hyperbolic.text.encoders.base import traced

_OUTSIDERS = 300
_COEFFICIENTS = 1 << 28  # With more, which take a gigabyte, the evidence does without the ridge.


class _Exam:
    """The trials' queries, and after them some outsiders, with the evidence on each."""

    def __init__(self, trainer: "Trainer", tried: list[Trial], features: Features) -> None:
        self._members, self._evidence = members, evidence = trainer.members, trainer.evidence
        asked = [(members.texts[row], trial.bare) for trial in tried for row in trial.asked]
        texts = [Text(text.name) if bare else text for text, bare in asked]
        strangers = features.read(_outsiders(features.encoder.words(), texts, trainer.rng))
        self.queries = Encoded.joined(trainer.known.encoded(texts), strangers)
        self.trials = [*tried, Trial(np.full(_OUTSIDERS, -1), np.zeros(0, int))]
        self.rows = np.concatenate([trial.asked for trial in self.trials])
        self.turns = np.repeat(range(len(self.trials)), [len(x.asked) for x in self.trials])
        self.predictions = np.zeros((len(self.rows), 0), np.float32)

        def find(queries: Encoded, visible: Tensor, predictions: Tensor) -> Findings:
            ridge = predictions if self.predictions.size else None
            return evidence(queries, visible, ridge, solved=True)

        self._find = traced(find, evidence.spec, *[tf.TensorSpec([None, None])] * 2)

    def hidden(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each trial's queries, and the members that are hidden from them."""
        return [(np.flatnonzero(self.turns == i), x.hidden) for i, x in enumerate(self.trials)]

    def __iter__(self) -> Iterator[tuple[slice, Findings, np.ndarray, np.ndarray]]:
        """Some queries, their evidence, and masks of their visible members and right nodes."""
        for block in self.queries.blocks(self._evidence.block):
            rows = self.rows[block]
            visible = np.ones((len(rows), len(self._members.texts)), bool)
            for mask, turn in zip(visible, self.turns[block], strict=True):
                mask[self.trials[turn].hidden] = False
            found = self._find(
                self.queries.take(block), np.float32(visible.T), self.predictions[block]
            )
            right = (self._members.targets[rows].toarray() > 0) & (rows[:, None] >= 0)
            yield block, found, visible, right


@dataclasses.dataclass
class Trainer:
    tree: Tree
    members: Members
    evidence: Evidence
    known: Known
    rng: np.random.Generator

    def fit(self, features: Features, fresh: np.ndarray, fair: np.ndarray) -> Fit:
        """The masks tell which members may be held out, and which are a fair sample of records."""
        tree, members, rng = self.tree, self.members, self.rng
        pool = rng.permutation(np.flatnonzero(fresh))
        if members.are_nodes:
            tried = trials.of_parents(tree, members, pool)
        else:
            tried = trials.of_classes(members, pool, self.evidence.spelling, rng)
        exam, coefficients = _Exam(self, tried, features), None
        if len(members.texts) * len(members.labels) <= _COEFFICIENTS:
            regression = self._regression(exam.queries)
            coefficients, exam.predictions = ridge.fit(*regression, rng, exam.hidden())

        lessons = Lessons(FOR_PARENTS if members.are_nodes else FOR_CLASSES, rng)
        classes = answers(tree, members)
        for _, found, visible, right in exam:
            if members.are_nodes:
                lessons.add(found, visible, right, alone=(~visible).sum(axis=1) <= 1)
            else:
                lessons.add(found, classes | right, right, alone=np.ones(len(right), bool))
        # Parents have more kinds of evidence to overfit with.
        fit = Fit(lessons.fit(3 if members.are_nodes else 1), coefficients, len(members.texts))
        if members.are_nodes:
            return fit
        engine, counted = (
            Engine(tree, members, self.evidence, fit),
            fair[exam.rows] & (exam.rows >= 0),
        )
        return dataclasses.replace(fit, held_out=_held_out(tree, engine, exam, counted))

    def solved_again(self, old: Fit) -> Fit:
        """The `old` scorer, with a new ridge."""
        if old.coefficients is None:
            return old
        return dataclasses.replace(old, coefficients=ridge.fit(*self._regression(), self.rng)[0])

    def corrected(self, old: Fit, labels: np.ndarray, changed: np.ndarray) -> Fit:
        """The `old` fit, whose columns were `labels`, with the members at `changed` taken in."""
        if old.coefficients is None:
            return old
        kernel, targets = self._regression()
        coefficients = np.zeros(targets.shape, np.float32)
        _, before, after = np.intersect1d(labels, self.members.labels, return_indices=True)
        coefficients[: len(old.coefficients), after] = old.coefficients[:, before]
        if len(changed):
            ridge.correct(kernel, targets, coefficients, changed)
        return dataclasses.replace(old, coefficients=coefficients)

    def _regression(self, *queries: Encoded) -> tuple[ridge.Kernel, sparse.csr_array]:
        encoded = Encoded.joined(self.known.encoded(self.members.texts), *queries)

        def kernel(rows: np.ndarray, members: np.ndarray) -> np.ndarray:
            return self.evidence.kernel(encoded.take(rows), members)

        return kernel, self.members.targets[:, self.members.labels]


def _held_out(tree: Tree, engine: Engine, exam: _Exam, counted: np.ndarray) -> dict[int, HeldOut]:
    """At each depth, the answers to those `counted` queries whose labels are as deep."""
    cases = np.array([trial.case for trial in exam.trials])[exam.turns]
    parts: dict[int, list[tuple[Tensor, ...]]] = {depth: [] for depth in tree.depths}
    for block, found, _, labels in exam:
        scored, ones = engine.scored(found), np.ones(len(labels), np.int32)
        for depth, outcomes in parts.items():
            right = labels if depth == USUAL else (labels @ tree.lineages > 0) & tree.cut(depth)
            probabilities = engine.shared_out(*scored, ones == 0, depth * ones).numpy()
            first = right[np.arange(len(right)), probabilities.argmax(axis=1)]
            nearness = found.nearest[:, -1]
            outcomes.append((probabilities.max(1), first, nearness, cases[block], right.any(1)))
    held_out = {}
    for depth, outcomes in parts.items():
        *columns, reached = (np.concatenate(x)[counted] for x in zip(*outcomes, strict=True))
        answered = HeldOut(*(column[reached] for column in columns))
        # Where many labels end above a depth, the others are no fair sample of the records.
        if Case.NEW in answered.cases and reached.mean() >= 0.9:
            held_out[depth] = answered
    return held_out


def _outsiders(words: list[str], like: list[Text], rng: np.random.Generator) -> list[Text]:
    """Texts that belong nowhere. A third are random letters, and the rest random `words`."""
    described = np.mean([bool(text.description) for text in like])

    def letters() -> str:
        return "".join(rng.choice(list(string.ascii_lowercase), rng.integers(3, 9)))

    def phrase(length: int, gibberish: bool) -> str:
        gibberish = gibberish or not words
        drawn = (letters() if gibberish else words[rng.integers(len(words))] for _ in range(length))
        return " ".join(drawn)

    return [
        Text(
            phrase(int(rng.integers(1, 4)), i % 3 == 0),
            phrase(8 * int(rng.random() < described), False),
        )
        for i in range(_OUTSIDERS)
    ]
