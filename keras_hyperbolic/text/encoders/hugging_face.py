"""Reads a sentence-transformers model from the Hugging Face hub, or from a folder like one's."""

import json
import re
from pathlib import Path

import numpy as np

from keras_hyperbolic.text.encoders import tokenizer_files, transformer
from keras_hyperbolic.text.encoders.contents import Contents, Description
from keras_hyperbolic.text.encoders.repository import Repository, require

_TOKENIZERS = {"bert": "Bert", "mpnet": "MPNet", "xlm-roberta": "XLMRoberta"}
_POOLING_FLAGS = {"cls_token": "cls", "mean_tokens": "mean", "max_tokens": "max"}
_RENAMED = {
    r"^(bert|mpnet|roberta)\.": "",
    r"gamma$": "weight",
    r"beta$": "bias",
    r"attn\.q\.": "self.query.",
    r"attn\.k\.": "self.key.",
    r"attn\.v\.": "self.value.",
    r"attn\.o\.": "output.dense.",
    r"attention\.LayerNorm": "attention.output.LayerNorm",
}
_E5 = re.compile(r"intfloat/(multilingual-)?e5-(small|base|large)(-v2|-unsupervised)?")


def read(repository: Repository) -> Contents:
    """Raises a `ValueError` for a part that is not reproduced here, before fetching the weights."""
    model = json.loads(repository.needed("config.json").read_bytes())
    require("architecture", model.get("model_type"), _TOKENIZERS)
    require("activation", model["hidden_act"], transformer.ACTIVATIONS)
    require("position embedding", model.get("position_embedding_type", "absolute"), ["absolute"])
    first = 0 if model["model_type"] == "bert" else 2  # The others count from after the padding.
    options = repository.json("tokenizer_config.json")
    sentences = repository.json("sentence_bert_config.json")
    length = sentences.get("max_seq_length") or options.get("model_max_length", 512)
    length = int(min(length, model["max_position_embeddings"] - first))
    forward = {
        "heads": model["num_attention_heads"],
        "epsilon": model.get("layer_norm_eps", 1e-12),
        "activation": model["hidden_act"],
        "pooling": _pooling(repository),
    }
    own_class = model.get("tokenizer_class") or _TOKENIZERS[model["model_type"]]
    tokens, pieces = tokenizer_files.read(
        repository, own_class, sentences.get("do_lower_case", False)
    )
    about = Description(**tokens, length=length, transformer=forward, prompt=_prompt(repository))
    return Contents(about, _weights(repository.needed("model.safetensors"), first, length), pieces)


def _pooling(repository: Repository) -> str:
    """With no modules, sentence-transformers takes the mean."""
    pooling = "mean"
    if repository.find("sentence_bert_config.json") or repository.find("1_Pooling/config.json"):
        repository.needed("modules.json")
    for module in repository.json("modules.json"):
        kind = module["type"].rpartition(".")[2]
        require("module", kind, ("Transformer", "Pooling", "Normalize"))
        if kind == "Pooling":
            options = json.loads(repository.needed(f"{module['path']}/config.json").read_bytes())
            flags = [key[13:] for key, on in options.items() if key[:13] == "pooling_mode_" and on]
            modes = options.get("pooling_mode") or [_POOLING_FLAGS.get(f, f) for f in flags]
            pooling = modes if isinstance(modes, str) else " and ".join(modes)
            pooling += "" if options.get("include_prompt", True) else " without the prompt"
    require("pooling", pooling, transformer.POOLINGS)
    return pooling


def _prompt(repository: Repository) -> str:
    """The default prompt. E5's files name none, and its authors ask for this one on both sides."""
    if _E5.fullmatch(repository.hub_name.lower()):
        return "query: "
    options = repository.json("config_sentence_transformers.json")
    return (options.get("prompts") or {}).get(options.get("default_prompt_name"), "")


def _weights(path: Path, first: int, length: int) -> dict[str, np.ndarray]:
    from safetensors.numpy import load_file

    weights = {}
    for name, values in load_file(path).items():
        for pattern, replacement in _RENAMED.items():
            name = re.sub(pattern, replacement, name)
        if name.startswith(("embeddings.", "encoder.")) and name.endswith(("weight", "bias")):
            weights[name] = values.astype(np.float32, copy=False)
    segment = weights.pop("embeddings.token_type_embeddings.weight", [0])[0]
    weights[transformer.POSITIONS] = weights[transformer.POSITIONS][first:][:length] + segment
    if transformer.OFFSETS in weights:
        weights[transformer.OFFSETS] = weights[transformer.OFFSETS][_buckets(length)]
    return weights


def _buckets(length: int) -> np.ndarray:
    """MPNet's bucket for each offset: 16 a side, exact below 8, and then logarithmic up to 128."""
    offsets = np.arange(1 - length, length)
    distances = np.abs(offsets)
    far = np.minimum(8 + 2 * np.log2(np.maximum(distances, 8) / 8), 15).astype(int)
    return np.where(distances < 8, distances, far) + 16 * (offsets > 0)
