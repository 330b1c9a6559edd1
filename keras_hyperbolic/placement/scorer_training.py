"""Gathers the evidence on queries whose answers are known, and fits the scorer to it."""

import keras
import numpy as np
import tensorflow as tf

from keras_hyperbolic.placement import ranker
from keras_hyperbolic.placement.candidates import Candidates
from keras_hyperbolic.placement.evidence import Evidence
from keras_hyperbolic.placement.head import Head
from keras_hyperbolic.placement.scorer import (
    Scorer,
    any_answer_loss,
    prior_weights,
)
from keras_hyperbolic.placement.text_encoder import Encoded

_HARDEST, _SAMPLED = 96, 64
_PENALTY = 7.5  # On the squared weights, against the sum of the queries' losses.
_BATCH, _STEPS, _STEPS_AT_ONCE, _RATE = 128, 400, 50, 0.04


class TrainingQueries:
    """Queries as the scorer takes them, each with a shortlist of candidates and its answers."""

    def __init__(
        self, candidates: Candidates, known: Encoded, head: Head, rng: np.random.Generator
    ) -> None:
        self._candidates, self._known, self._head, self._rng = candidates, known, head, rng
        self.evidence = Evidence(candidates, known)
        self._columns = ranker.head_columns(candidates, head.keys)
        self.kinds = [*self.evidence.kinds, "head"]
        self.parts: list[dict[str, np.ndarray]] = []

    def add_held_out(self, rows: np.ndarray) -> None:
        """Adds known texts as if they were new. One with a description also comes without it."""
        for block in self._blocks(rows):
            queries, visible = self._known.take(block), ~self._candidates.hidden_with(block)
            answers, described = self._candidates.answers(block), queries.descriptions != b""
            self._add(queries, visible, answers)
            if described.any():
                self._add(queries.take(described).bare(), visible[described], answers[described])

    def add_outsiders(self, queries: Encoded) -> None:
        for block in self._blocks(np.arange(len(queries.names))):
            visible = np.ones((len(block), len(self._known.names)), bool)
            self._add(
                queries.take(block), visible, np.zeros((len(block), len(self._columns)), bool)
            )

    def _blocks(self, rows: np.ndarray) -> list[np.ndarray]:
        return np.split(rows, range(self.evidence.block, len(rows), self.evidence.block))

    def _add(self, queries: Encoded, visible: np.ndarray, answers: np.ndarray) -> None:
        from_head = ranker.head_scores(self._head(queries.whole_features), self._columns)
        found = ranker.scorer_inputs(
            self.evidence, queries, visible.T.astype(np.float32), from_head
        )
        part = {name: values.numpy() for name, values in found.items()}
        prior = prior_weights(self.kinds)
        kept, log_counts = self._shortlist(prior @ part["pairs"] + part["offsets"] + 1e3 * answers)
        part["pairs"] = np.take_along_axis(part["pairs"], kept[:, None], axis=2)
        part["offsets"] = np.take_along_axis(part["offsets"], kept, axis=1) + log_counts
        answers = np.take_along_axis(answers, kept, axis=1)
        part["answers"] = np.column_stack([answers, ~answers.any(axis=1)]).astype(np.float32)
        self.parts.append(part | {"alone": (~visible).sum(axis=1) <= 1})

    def _shortlist(self, guesses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The best guesses, and one from each band of the rest, with the log of its band's size.

        So the softmax's sum is unbiased. The bands widen with the rank, as their weight falls.
        """
        size = guesses.shape[1]
        bands = np.geomspace(_HARDEST, max(size, _HARDEST), _SAMPLED + 1).round().astype(int)
        edges = np.union1d(np.arange(min(size, _HARDEST) + 1), bands[bands <= size])
        ranks = self._rng.integers(edges[:-1], edges[1:], (len(guesses), len(edges) - 1))
        kept = np.take_along_axis(np.argsort(-guesses, axis=1), ranks, axis=1)
        return kept, np.log(np.diff(edges), dtype=np.float32)


def fit_scorer(training: TrainingQueries, seed: int) -> Scorer:
    inputs = {name: np.concatenate([p[name] for p in training.parts]) for name in training.parts[0]}
    answers = inputs.pop("answers")
    outside = answers[:, -1] > 0
    # The gate learns from leaves and records, at their own odds. A node that is hidden with its
    # subtree is as unlike the rest as an outsider.
    alone = inputs.pop("alone")
    odds = np.log(outside.sum() / max((alone & ~outside).sum(), 1))
    inputs["odds"] = np.where(alone, odds, -100).astype(np.float32)
    scorer = Scorer(training.kinds, _PENALTY / (~outside).sum(), seed)
    scorer.adapt(inputs["pairs"][~outside])
    scorer.compile(
        keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(_RATE, _STEPS)),
        any_answer_loss,
        jit_compile=False,
        steps_per_execution=_STEPS_AT_ONCE,
    )
    queries = tf.data.Dataset.from_tensor_slices((inputs, answers))
    batches = queries.shuffle(len(answers), seed).repeat().batch(_BATCH, drop_remainder=True)
    scorer.fit(batches, steps_per_epoch=_STEPS, shuffle=False, verbose=0)
    return scorer
