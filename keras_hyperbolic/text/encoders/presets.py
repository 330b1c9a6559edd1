"""Reads keras-hub's text embedders."""

import io
import json
import tempfile
import zipfile
from pathlib import Path

import numpy as np

from keras_hyperbolic._utils import atomic
from keras_hyperbolic.text.encoders import transformer
from keras_hyperbolic.text.encoders.contents import Contents, Description

BERT = "BertTextEmbedder"
_PARTS = {
    "attention.self.query": "_self_attention_layer/query_dense",
    "attention.self.key": "_self_attention_layer/key_dense",
    "attention.self.value": "_self_attention_layer/value_dense",
    "attention.output.dense": "_self_attention_layer/output_dense",
    "attention.output.LayerNorm": "_self_attention_layer_norm",
    "intermediate.dense": "_feedforward_intermediate_dense",
    "output.dense": "_feedforward_output_dense",
    "output.LayerNorm": "_feedforward_layer_norm",
}


def from_preset(preset: str) -> Contents:
    import keras_hub

    embedder = keras_hub.models.TextEmbedder.from_preset(preset)
    if type(embedder).__name__ != BERT:
        raise ValueError(f"it is a {type(embedder).__name__}, and only a {BERT} can be run here")
    with atomic.naming_temporary(), tempfile.TemporaryDirectory() as folder:
        embedder.save(path := Path(folder, "encoder.keras"))
        with zipfile.ZipFile(path) as archive:
            return read_bert(archive, from_0_2=False)


def read_bert(archive: zipfile.ZipFile, from_0_2: bool) -> Contents:
    config = json.loads(archive.read("config.json"))["config"]
    backbone, preprocessor = (config[part]["config"] for part in ("backbone", "preprocessor"))
    options = preprocessor["tokenizer"]["config"]
    pieces = archive.read("assets/preprocessor/tokenizer/vocabulary.txt").decode()
    vocabulary = [line.rstrip() for line in pieces.rstrip("\n").split("\n")]
    unknown, start, end = map(vocabulary.index, (options["oov_token"], "[CLS]", "[SEP]"))
    # BERT's own tokenizer strips accents whenever it lowers the case, and keras-hub's forgets to.
    strips = options["strip_accents"] or (options["lowercase"] and not from_0_2)
    word_piece = {"lowercase": options["lowercase"], "strip_accents": strips, "keras_hub": from_0_2}
    forward = {
        "heads": backbone["num_heads"],
        "epsilon": 1e-12,
        "activation": "gelu_new",
        "pooling": config["pooling_mode"],
    }
    length = min(preprocessor["sequence_length"], backbone["max_sequence_length"])
    about = Description(vocabulary, unknown, start, end, length, forward, word_piece, "", from_0_2)
    return Contents(about, _weights(archive.read("model.weights.h5"), backbone["num_layers"]))


def _weights(file: bytes, depth: int) -> dict[str, np.ndarray]:
    import h5py

    with h5py.File(io.BytesIO(file)) as stored:
        layers = stored["layers/bert_backbone/layers"]

        def read(layer: str, variable: int = 0) -> np.ndarray:
            return np.asarray(layers[f"{layer}/vars/{variable}"], np.float32)

        weights = {
            transformer.WORDS: read("reversible_embedding"),
            transformer.POSITIONS: read("position_embedding") + read("embedding")[0],
        }
        parts = {"embeddings.LayerNorm": "layer_normalization"}
        for i in range(depth):
            layer = f"transformer_encoder_{i}".removesuffix("_0")
            parts |= {f"encoder.layer.{i}.{ours}": f"{layer}/{x}" for ours, x in _PARTS.items()}
        for name, layer in parts.items():
            weight, bias = read(layer), read(layer, 1).ravel()
            weights[f"{name}.weight"] = (
                weight.reshape(-1, len(bias)).T if weight.ndim > 1 else weight
            )
            weights[f"{name}.bias"] = bias
    return weights
