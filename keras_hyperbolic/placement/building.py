"""Trains a placer from the start."""

from pathlib import Path

from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.placement import answers, asking, fine_tuning
from keras_hyperbolic.placement.features import Features
from keras_hyperbolic.placement.placer import Placer
from keras_hyperbolic.placement.texts import Examples, own_texts
from keras_hyperbolic.text.encoders.base import Encoder


def trained_placer(
    hierarchy: Hierarchy,
    examples: Examples,
    encoder: Encoder,
    tune_encoder: bool = False,
    seed: int = 0,
    journal: Path | None = None,
) -> Placer:
    """The encoder's features are kept in the file `journal` as they are computed."""
    placer = Placer(hierarchy, Examples().with_labels(examples), Features(encoder), seed)
    if tune_encoder:
        fine_tuning.tune(placer)
    answers.report_notes(asking.notes(placer.features.covers(own_texts(hierarchy, examples))))
    placer.features.journal_in(journal)
    placer.fit  # noqa: B018 (Made now, and not when it is first needed.)
    placer.features.journal_in(None)
    return placer
