"""A placer's files in a run."""

import dataclasses
import json
from collections.abc import Mapping
from pathlib import Path

import keras
import numpy as np

from keras_hyperbolic._utils.typing import Config
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.manifolds import Manifold
from keras_hyperbolic.placement.coding.coder import Fit
from keras_hyperbolic.placement.features import Features
from keras_hyperbolic.placement.head import Head
from keras_hyperbolic.placement.placer import Parents, Placer
from keras_hyperbolic.placement.scorer import Scorer
from keras_hyperbolic.placement.scores import HeldOut
from keras_hyperbolic.placement.texts import Examples, Text, node_texts, own_texts
from keras_hyperbolic.runs.folder import reporting_damage
from keras_hyperbolic.text.encoders import keras_hub
from keras_hyperbolic.text.encoders.base import Encoder
from keras_hyperbolic.text.encoders.pretrained import Pretrained
from keras_hyperbolic.text.encoders.simple import Custom, Subwords


def save(placer: Placer, path: Path) -> None:
    """Writes all but the encoder. Only the features of texts that the run still has are kept."""
    features = placer.features
    arrays: Config = {}
    own = dict.fromkeys(features.worded(own_texts(placer.hierarchy, placer.examples)))
    texts = [text for text in own if text in features.known]
    about: Config = {
        "examples": dataclasses.asdict(placer.examples),
        "texts": texts,
        "subwords": isinstance(features.encoder, Subwords),
        "seed": placer.seed,
    }
    if placer.parents is not None:
        head, scorer = placer.parents
        about |= {"head": {"keys": list(head.keys), "dim": head.dim}, "kinds": list(scorer.kinds)}
        arrays |= _weights("head", head) | _weights("scorer", scorer)
    if placer.fit is not None and placer.examples:
        fit = placer.fit
        about["fit"] = {"kinds": list(fit.scorer.kinds), "fitted": fit.fitted}
        arrays |= _weights("coder", fit.scorer) | {"coefficients": fit.coefficients}
        arrays |= {f"held_out.{depth}": np.array(x) for depth, x in fit.held_out.items()}
    arrays["json"] = np.frombuffer(json.dumps(about).encode(), np.uint8)
    np.savez(path, features=features.of(texts), **arrays)


def load(path: Path, encoder_file: Path | None, hierarchy: Hierarchy, space: Manifold) -> Placer:
    with reporting_damage(path), np.load(path, allow_pickle=False) as file:
        arrays = dict(file)
        about = json.loads(arrays["json"].tobytes())
        texts, keys = about["examples"].values()
        examples = Examples(tuple(Text(*text) for text in texts), tuple(keys))
    if encoder_file is not None:
        encoder = _encoder(encoder_file)
    elif about["subwords"]:
        encoder = Subwords([text.whole for text in own_texts(hierarchy, examples)])
    else:
        encoder = Custom(None, arrays["features"].shape[1])
    with reporting_damage(path):
        placer = Placer(hierarchy, examples, Features(encoder), seed=about.get("seed", 0))
        if "texts" in about:
            placer.features.known = dict(zip(about["texts"], arrays["features"], strict=True))
        else:  # 0.2.0 lists no texts, and has the row of each.
            worded = placer.features.worded([*node_texts(hierarchy), *examples.texts])
            rows = arrays["features"][arrays["rows"]]
            placer.features.known = dict(zip(worded, rows, strict=True))
        if "head" in about:
            head = _restored(
                "head", Head(width=encoder.width, manifold=space, **about["head"]), arrays
            )
            placer.parents = Parents(head, _restored("scorer", Scorer(about["kinds"]), arrays))
        if "fit" in about:
            held_out = {
                depth: HeldOut(found[0], found[1] > 0)
                for depth in placer.tree.depths
                if (found := arrays.get(f"held_out.{depth}")) is not None
            }
            scorer = _restored("coder", Scorer(about["fit"]["kinds"]), arrays)
            placer.fit = Fit(scorer, arrays["coefficients"], about["fit"]["fitted"], held_out)
    return placer


def _encoder(path: Path) -> Encoder:
    with reporting_damage(path):
        if path.suffix == ".keras":
            return keras_hub.from_run(path)
        with np.load(path, allow_pickle=False) as file:
            return Pretrained.of_arrays(dict(file))


def _weights(part: str, model: keras.Model) -> dict[str, np.ndarray]:
    return {f"{part}.{weight.name}": weight.numpy() for weight in model.weights}


def _restored(part: str, model: keras.Model, arrays: Mapping[str, np.ndarray]) -> keras.Model:
    model.set_weights([arrays[f"{part}.{weight.name}"] for weight in model.weights])
    return model
