"""Trains a placer on labelled records, or where there are none, on a taxonomy's own links.

The scorer must see what it will see of a new text. So each of its queries is hidden from the
evidence, and the head that scores it was trained without it.
"""

import logging
from pathlib import Path

import numpy as np

from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.manifolds import Manifold
from keras_hyperbolic.placement import ranker
from keras_hyperbolic.placement.answers import report_coverage
from keras_hyperbolic.placement.evidence import Evidence
from keras_hyperbolic.placement.features import Encoded, Features
from keras_hyperbolic.placement.fine_tuning import fine_tune
from keras_hyperbolic.placement.head import Head
from keras_hyperbolic.placement.head_training import HeadTrainer
from keras_hyperbolic.placement.outsiders import outsiders
from keras_hyperbolic.placement.placer import Parents, Placer
from keras_hyperbolic.placement.scorer_training import HELD_OUT, Lessons
from keras_hyperbolic.placement.texts import Examples, Text, main_name, own_texts
from keras_hyperbolic.text.encoders.base import Encoder
from keras_hyperbolic.text.encoders.pretrained import Pretrained

log = logging.getLogger(__name__)

_FOLDS = 5


def train_placer(
    hierarchy: Hierarchy,
    examples: Examples,
    encoder: Encoder,
    manifold: Manifold,
    dim: int,
    tune_encoder: bool = False,
    seed: int = 0,
    journal: Path | None = None,
) -> Placer:
    """The encoder's features are kept in the file `journal` as they are computed."""
    rng, placer = (
        np.random.default_rng(seed),
        Placer(hierarchy, examples, Features(encoder), seed=seed),
    )
    members = list(examples.by_text().items()) or placer.candidates.with_parents()
    fresh = rng.permutation(len(members))
    if tune_encoder:  # It is tuned once, so half of the texts are kept to calibrate on.
        fresh, seen = np.split(fresh, [min(max(len(fresh) // 2, 1), HELD_OUT)])
        _tune(placer, [members[row] for row in seen])
    placer.features.journal_in(journal)
    texts = own_texts(hierarchy, examples)
    placer.features.read(texts)
    coverage = placer.features.covers(texts)
    report_coverage(coverage.unread.sum(), coverage.cut.sum(), len(texts))
    if examples:
        log.info("Learning from the examples")
        placer.fitted(fresh)
    else:
        log.info("Training the head and weighing the evidence")
        folds = _folds(placer.candidates.placed[fresh], tune_encoder)
        _learn_parents(placer, manifold, dim, folds, rng)
    placer.features.journal_in(None)
    return placer


def _tune(placer: Placer, members: list[tuple[Text, list[str]]]) -> None:
    encoder, worded = placer.features.encoder, placer.features.worded
    assert isinstance(encoder, Pretrained)
    texts = worded([text for text, keys in members for _ in keys])
    nodes = worded([Text(main_name(placer.hierarchy, key)) for _, keys in members for key in keys])
    fine_tune(encoder, texts[len(texts) // 2 :], nodes[: len(nodes) // 2], placer.seed)


def _learn_parents(
    placer: Placer, manifold: Manifold, dim: int, folds: list[np.ndarray], rng: np.random.Generator
) -> None:
    candidates, features = placer.candidates, placer.features
    known = features.read(candidates.texts)
    keys = [candidates.keys[candidate] for candidate in candidates.filled]
    head = Head(keys, features.encoder.width, dim, manifold, placer.seed)
    trainer = HeadTrainer(head, candidates, known, placer.seed)
    evidence, columns = Evidence(candidates, known), ranker.head_columns(candidates, head.keys)
    lessons = Lessons([*evidence.kinds, "head"], rng)

    def learn(queries: Encoded, visible: np.ndarray, answers: np.ndarray) -> None:
        from_head = ranker.head_scores(head(queries.whole_features), columns)
        inputs = ranker.inputs(evidence, queries, visible.T.astype(np.float32), from_head)
        lessons.add(inputs, answers, alone=(~visible).sum(axis=1) <= 1)

    for fold in folds:
        trainer.fit(np.setdiff1d(candidates.placed, fold))
        for block in known.take(fold).blocks(evidence.block):
            queries, visible = known.take(fold[block]), ~candidates.hidden_with(fold[block])
            answers, described = candidates.answers(fold[block]), queries.descriptions != b""
            learn(queries, visible, answers)
            if described.any():  # A new concept may well come without its description.
                learn(queries.take(described).bare(), visible[described], answers[described])
    trainer.fit(candidates.placed)
    texts = outsiders(features.encoder.words(), known.take(candidates.placed), rng, 0.5)
    strangers = features.read(texts, keep=False)
    for block in strangers.blocks(evidence.block):
        size = len(strangers.names[block])
        visible, answers = np.ones((size, len(known.names)), bool), np.zeros((size, len(columns)))
        learn(strangers.take(block), visible, answers > 0)
    placer.parents = Parents(head, lessons.fit(placer.seed))
    placer.ranker = ranker.Ranker(candidates, evidence, *placer.parents)


def _folds(rows: np.ndarray, tuned: bool) -> list[np.ndarray]:
    """The texts to hold out in turn."""
    if tuned:
        return [rows] if len(rows) == HELD_OUT else np.array_split(rows, min(3, len(rows)))
    folds = np.array_split(rows, min(_FOLDS, len(rows)))
    return [fold[:HELD_OUT] for fold in folds[: max(round(HELD_OUT / len(folds[0])), 1)]]
