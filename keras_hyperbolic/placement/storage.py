"""A placer's files in a run."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from scipy import sparse

from keras_hyperbolic._utils.typing import Config
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.placement import fine_tuning
from keras_hyperbolic.placement.engine import Fit
from keras_hyperbolic.placement.features import Features
from keras_hyperbolic.placement.head import Head, space_for
from keras_hyperbolic.placement.known import Known
from keras_hyperbolic.placement.placer import Placer
from keras_hyperbolic.placement.precision import HeldOut
from keras_hyperbolic.placement.scorer import Scorer
from keras_hyperbolic.placement.spelling import BUCKETS
from keras_hyperbolic.placement.texts import Examples, Text, node_texts, own_texts
from keras_hyperbolic.runs.folder import reporting_damage
from keras_hyperbolic.runs.legacy import placer as legacy
from keras_hyperbolic.text.encoders.base import Encoder
from keras_hyperbolic.text.encoders.pretrained import Pretrained
from keras_hyperbolic.text.encoders.simple import Custom, Subwords


def save(placer: Placer, path: Path) -> None:
    """Writes all but a pretrained encoder."""
    known, fit, examples, encoder = (
        placer.known,
        placer.fit,
        placer.examples,
        placer.features.encoder,
    )
    about = {
        "texts": known.texts,
        "keys": examples.keys,
        "kinds": fit.scorer.kinds,
        "fitted": fit.fitted,
        "seed": placer.seed,
    }
    arrays: Config = {
        "json": np.frombuffer(json.dumps(about).encode(), np.uint8),
        "features": known.features,
        "grams": known.grams.indices.astype(np.int32),
        "gram_starts": known.grams.indptr,
        "examples": known.rows(examples.texts),
        "chosen": np.sort(known.rows(examples.chosen)),
        "tuned": np.flatnonzero([text in placer.tuned for text in known.texts]),
        **{f"scorer.{name}": weight.numpy() for name, weight in fit.scorer.weights.items()},
    }
    for depth, held_out in fit.held_out.items():
        arrays |= {f"held_out.{depth}.{name}": x for name, x in held_out._asdict().items()}
    if fit.coefficients is not None:
        arrays["coefficients"] = fit.coefficients
    if placer.head is not None:
        arrays |= {f"head.{name}": weight.numpy() for name, weight in placer.head.weights.items()}
    if isinstance(encoder, Subwords):
        arrays["subwords"] = encoder.hashes
    np.savez(path, **arrays)


def load(path: Path, encoder_file: Path | None, hierarchy: Hierarchy, settings: Config) -> Placer:
    encoder = None if encoder_file is None else _encoder(encoder_file)
    if path.name == legacy.FILE:
        return _migrated(legacy.read(path), encoder, hierarchy, settings)
    with reporting_damage(path), np.load(path, allow_pickle=False) as file:
        arrays = dict(file)
        about = json.loads(arrays["json"].tobytes())
        texts = list(map(Text._make, about["texts"]))
        labelled, chosen, tuned = (
            [texts[row] for row in arrays[name].tolist()]
            for name in ("examples", "chosen", "tuned")
        )
        if "subwords" in arrays:
            encoder = Subwords([], arrays["subwords"])
        features = Features(encoder or Custom(None, arrays["features"].shape[1]))
        examples = Examples(tuple(labelled), tuple(about["keys"]), frozenset(chosen))
        placer = Placer(hierarchy, examples, features, about["seed"], frozenset(tuned))
        grams = np.ones(len(arrays["grams"]), bool), arrays["grams"], arrays["gram_starts"]
        placer.known = Known(
            texts, arrays["features"], sparse.csr_array(grams, (len(texts), BUCKETS))
        )
        parts = {depth: _part(arrays, f"held_out.{depth}") for depth in placer.tree.depths}
        held_out = {depth: HeldOut(**part) for depth, part in parts.items() if part}
        scorer = Scorer(about["kinds"], _part(arrays, "scorer"))
        placer.fit = Fit(scorer, arrays.get("coefficients"), about["fitted"], held_out)
        if weights := _part(arrays, "head"):
            placer.head = Head(space_for(settings["geometry"]), weights)
    return placer


def _migrated(
    old: legacy.Contents, encoder: Encoder | None, hierarchy: Hierarchy, settings: Config
) -> Placer:
    """It keeps the labels and their features, and learns from them again when it is asked."""
    examples = Examples.of(zip(map(Text._make, old.examples), old.keys, strict=True))
    if old.subwords:
        encoder = Subwords([text.whole for text in own_texts(hierarchy, examples)])
    features = Features(encoder or Custom(None, old.features.shape[1]))
    texts = [*node_texts(hierarchy), *map(Text._make, old.examples)]
    features.given = old.by_text(features.worded([*(Text(x.name) for x in texts), *texts]))
    placer = Placer(hierarchy, examples, features, old.seed)
    if settings.get("fine_tune"):
        placer.tuned = frozenset(placer.members.texts[x] for x in fine_tuning.rows_to_tune(placer))
    return placer


def _encoder(path: Path) -> Encoder:
    with reporting_damage(path):
        if path.name == legacy.ENCODER:
            from keras_hyperbolic.runs.legacy import encoder

            return encoder.read(path)
        with np.load(path, allow_pickle=False) as file:
            return Pretrained.of_arrays(dict(file))


def _part(arrays: Mapping[str, np.ndarray], part: str) -> dict[str, np.ndarray]:
    return {key.rpartition(".")[2]: x for key, x in arrays.items() if key.startswith(f"{part}.")}
