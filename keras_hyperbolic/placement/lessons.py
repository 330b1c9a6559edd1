"""Fits the scorer to the evidence on queries whose answers are known."""

import numpy as np
import tensorflow as tf

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.placement.descent import descend
from keras_hyperbolic.placement.evidence import Findings
from keras_hyperbolic.placement.scorer import EXCLUDED, Scorer

_HARDEST, _SAMPLED = 96, 64
_PENALTIES = {"trust": 0.5, "gate": 0.375}
_DEPARTURES = {"kernel": 7.5, "hidden": 3.75, "readout": 3.75}
"""On the squared weights, against the sum of the queries' losses."""
_UNITS, _BATCH, _STEPS, _RATE = 24, 128, 400, 0.04


class Lessons:
    """Queries with their answers, each with the evidence for a shortlist of nodes."""

    def __init__(self, prior: dict[str, float], rng: np.random.Generator) -> None:
        self._prior, self._rng, self._kinds = prior, rng, list[str]()
        self._parts: list[tuple[np.ndarray, ...]] = []

    def add(
        self, found: Findings, allowed: np.ndarray, answers: np.ndarray, alone: np.ndarray
    ) -> None:
        """The masks are `[queries, nodes]`. A query with no `answers` is an outsider.

        The gate learns only from queries that are `alone`. A node that is hidden with its subtree
        is as unlike the rest as an outsider.
        """
        self._kinds = sorted(found.kinds)
        evidence = np.array([found.kinds[kind] for kind in self._kinds])
        offsets = np.where(allowed, 0, EXCLUDED).astype(np.float32)
        guesses = np.tensordot(self._weights(), evidence, 1).T + offsets + 1e3 * answers
        kept, log_counts = self._shortlist(guesses)
        rows = np.arange(len(kept))[:, None]
        listed = evidence[:, kept, rows].transpose(1, 0, 2) * allowed[rows, kept][:, None]
        part = listed, offsets[rows, kept] + log_counts, answers[rows, kept], *found[1:], alone
        self._parts.append(tuple(map(np.asarray, part)))

    def fit(self, stiffness: float) -> Scorer:
        """The `stiffness` multiplies the penalties on what departs from the prior weights."""
        columns = list(map(np.concatenate, zip(*self._parts, strict=True)))
        evidence, offsets, answers, _, _, alone = columns
        inside, size = answers.any(axis=1), len(self._kinds)
        sample = evidence[:1000].transpose(0, 2, 1)[offsets[:1000] > EXCLUDED / 2]
        start = {"centre": sample.mean(0, float), "spread": np.maximum(sample.std(0, float), 0.1)}
        start["hidden"] = self._rng.normal(0, 0.5 / size**0.5, (_UNITS, size))
        scorer = Scorer(self._kinds, start | {"prior": self._weights()})
        odds = float(np.log((~inside).sum() / max((alone & inside).sum(), 1)))
        penalties = _PENALTIES | {name: x * stiffness for name, x in _DEPARTURES.items()}
        penalties = {name: x / float(inside.sum()) for name, x in penalties.items()}

        def loss(*batch: Tensor) -> Tensor:
            evidence, offsets, answers, nearest, described, alone = batch
            logits = scorer.logits(tf.transpose(evidence, (1, 2, 0)), described) + offsets
            # A text may have two right answers, as a node may have two parents.
            right = tf.reduce_logsumexp(tf.where(answers, tf.nn.log_softmax(logits), EXCLUDED), 1)
            inside, outside = tf.reduce_any(answers, 1), scorer.outside(nearest, described) + odds
            gate = tf.nn.softplus(tf.where(inside, outside, -outside))
            losses = tf.where(inside, -right, 0.0) + tf.where(alone, gate, 0.0)
            squares = (x * 2 * tf.nn.l2_loss(scorer.weights[name]) for name, x in penalties.items())
            return tf.reduce_mean(losses) + sum(squares)

        order = np.resize(self._rng.permutation(len(answers)), _STEPS * _BATCH).reshape(_STEPS, -1)
        descend(
            loss, scorer, ([column[rows] for column in columns] for rows in order), _STEPS, _RATE
        )
        return scorer

    def _weights(self) -> np.ndarray:
        return np.array([self._prior.get(kind, 0) for kind in self._kinds], np.float32)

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
