"""Fits the scorer to the evidence on queries whose answers are known."""

import keras
import numpy as np
import tensorflow as tf

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.placement.scorer import Scorer, any_answer_loss, prior_weights

HELD_OUT = 2500
"""The scorer has few weights, and needs no more queries than this."""

_HARDEST, _SAMPLED = 96, 64
_PENALTY = 7.5  # On the squared weights, against the sum of the queries' losses.
_BATCH, _STEPS, _STEPS_AT_ONCE, _RATE = 128, 400, 50, 0.04


class Lessons:
    """Queries as the scorer takes them, each with a shortlist of candidates and its answers."""

    def __init__(self, kinds: list[str], rng: np.random.Generator) -> None:
        self.kinds, self._rng = kinds, rng
        self.parts: list[dict[str, np.ndarray]] = []

    def add(
        self, inputs: dict[str, Tensor], answers: np.ndarray, alone: np.ndarray | bool = True
    ) -> None:
        """With no `answers` a query is an outsider. It is `alone` if it hides no subtree."""
        part = {name: np.asarray(values) for name, values in inputs.items()}
        prior = prior_weights(self.kinds)
        kept, log_counts = self._shortlist(prior @ part["pairs"] + part["offsets"] + 1e3 * answers)
        part["pairs"] = np.take_along_axis(part["pairs"], kept[:, None], axis=2)
        part["offsets"] = np.take_along_axis(part["offsets"], kept, axis=1) + log_counts
        answers = np.take_along_axis(answers, kept, axis=1)
        part["answers"] = np.column_stack([answers, ~answers.any(axis=1)]).astype(np.float32)
        self.parts.append(part | {"alone": np.broadcast_to(alone, len(answers))})

    def fit(self, seed: int) -> Scorer:
        return _fit(self, seed)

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


def _fit(training: Lessons, seed: int) -> Scorer:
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
