"""Trains a placer on a taxonomy's own links, or on labelled records.

The scorer must see what it will see of a new text. So each of its queries is hidden from the
evidence, and the head that scores it was trained without it.
"""

import logging

import numpy as np

from keras_hyperbolic.manifolds import Manifold
from keras_hyperbolic.placement.candidates import Candidates
from keras_hyperbolic.placement.fine_tuning import fine_tune
from keras_hyperbolic.placement.head import Head
from keras_hyperbolic.placement.head_training import HeadTrainer
from keras_hyperbolic.placement.outsiders import outsiders
from keras_hyperbolic.placement.placer import Placer
from keras_hyperbolic.placement.scorer_training import TrainingQueries, fit_scorer
from keras_hyperbolic.placement.text_encoder import TextEncoder

log = logging.getLogger(__name__)

_FOLDS = 5
_HELD_OUT = 2500  # The scorer has few weights, and needs no more queries than this.
_OUTSIDERS = 300


def train_placer(
    candidates: Candidates,
    encoder: TextEncoder,
    manifold: Manifold,
    dim: int,
    tune_encoder: bool = False,
    seed: int = 0,
) -> Placer:
    rng = np.random.default_rng(seed)
    folds = _folds(rng.permutation(candidates.placed), tune_encoder)
    if tune_encoder:
        log.info("Fine-tuning the encoder")
        _fine_tune(encoder, candidates, np.setdiff1d(candidates.placed, np.hstack(folds)), seed)
    log.info("Encoding %s texts", f"{len(candidates.texts):,}")
    known = encoder.read(candidates.texts)

    log.info("Training the head and weighing the evidence")
    keys = [candidates.keys[candidate] for candidate in candidates.filled]
    head = Head(keys, encoder.width, dim, manifold, seed)
    trainer = HeadTrainer(head, candidates, known, seed)
    queries = TrainingQueries(candidates, known, head, rng)
    for fold in folds:
        trainer.fit(np.setdiff1d(candidates.placed, fold))
        queries.add_held_out(fold)
    trainer.fit(candidates.placed)
    described = np.mean(known.descriptions[candidates.placed] != b"") / 2
    queries.add_outsiders(encoder.read(outsiders(encoder.words(), _OUTSIDERS, described, rng)))
    return Placer(candidates, known, encoder, head, fit_scorer(queries, seed), queries.evidence)


def _folds(rows: np.ndarray, tune_encoder: bool) -> list[np.ndarray]:
    """The texts to hold out in turn. The encoder is tuned once, so then half are kept for it."""
    if tune_encoder:
        rows = rows[: max(len(rows) // 2, 1)][:_HELD_OUT]
        return [rows] if len(rows) == _HELD_OUT else _split(rows, 3)
    folds = _split(rows, _FOLDS)
    return [fold[:_HELD_OUT] for fold in folds[: max(round(_HELD_OUT / len(folds[0])), 1)]]


def _split(rows: np.ndarray, parts: int) -> list[np.ndarray]:
    return np.array_split(rows, min(parts, len(rows)))


def _fine_tune(encoder: TextEncoder, candidates: Candidates, rows: np.ndarray, seed: int) -> None:
    if len(rows) < 2:
        raise ValueError("There are too few links or examples to fine-tune the encoder on.")
    nodes, members = candidates.members[:, rows].nonzero()
    texts = [candidates.texts[row].whole for row in rows[members]]
    fine_tune(encoder, texts, [candidates.texts[n].name for n in candidates.nodes[nodes]], seed)
