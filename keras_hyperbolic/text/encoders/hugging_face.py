"""Reads a sentence-transformers model from the Hugging Face hub, or from a folder like one's."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from keras_hyperbolic._utils.typing import Config
from keras_hyperbolic.text.encoders import transformer
from keras_hyperbolic.text.encoders.pretrained import Description, Pretrained

_MODELS = ("bert", "mpnet", "xlm-roberta")
_SENTENCEPIECE = "sentencepiece.bpe.model"
_FILES = ["*.json", "model.safetensors", "vocab.txt", _SENTENCEPIECE]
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
_E5 = re.compile(r"(^|[-_])e5-(small|base|large)")


class Repository:
    """A model's files, in a folder, or downloaded from `hf://OWNER/NAME` to the hub's cache."""

    def __init__(self, name: str) -> None:
        self.name, self.folder = name, Path(name)
        if name.startswith("hf://"):
            from huggingface_hub import snapshot_download

            self.folder = Path(snapshot_download(name.removeprefix("hf://"), allow_patterns=_FILES))

    def needed(self, file: str) -> Path:
        if not (self.folder / file).is_file():
            raise ValueError(f"it has no {file}")
        return self.folder / file

    def json(self, file: str) -> Any:
        return json.loads(path.read_bytes()) if (path := self.folder / file).is_file() else {}


def read(repository: Repository) -> Pretrained:
    """Raises a `ValueError` that names the part which is not reproduced here, if there is one."""
    model = json.loads(repository.needed("config.json").read_bytes())
    _require("architecture", model.get("model_type"), _MODELS)
    _require("activation", model["hidden_act"], transformer.ACTIVATIONS)
    _require("position embedding", model.get("position_embedding_type", "absolute"), ["absolute"])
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
    tokens = _tokens(repository, options, sentences.get("do_lower_case", False))
    about = Description(**tokens, length=length, transformer=forward, prompt=_prompt(repository))
    pieces = b"" if about.word_piece else repository.needed(_SENTENCEPIECE).read_bytes()
    return Pretrained(
        about, _weights(repository.needed("model.safetensors"), first, length), pieces
    )


def _require(part: str, found: object, known: Any) -> None:
    if found not in known:
        raise ValueError(f"its {part} is {found!r}, and only {', '.join(known)} can be run here")


def _pooling(repository: Repository) -> str:
    """With no modules, sentence-transformers takes the mean."""
    pooling = "mean"
    for module in repository.json("modules.json"):
        kind = module["type"].rpartition(".")[2]
        _require("module", kind, ("Transformer", "Pooling", "Normalize"))
        if kind == "Pooling":
            options = json.loads(repository.needed(f"{module['path']}/config.json").read_bytes())
            flags = [key[13:] for key, on in options.items() if key[:13] == "pooling_mode_" and on]
            modes = options.get("pooling_mode") or [_POOLING_FLAGS.get(f, f) for f in flags]
            pooling = modes if isinstance(modes, str) else " and ".join(modes)
            pooling += "" if options.get("include_prompt", True) else " without the prompt"
    _require("pooling", pooling, transformer.POOLINGS)
    return pooling


def _prompt(repository: Repository) -> str:
    """The default prompt. E5's files name none, and its authors ask for this one on both sides."""
    options = repository.json("config_sentence_transformers.json")
    prompt = (options.get("prompts") or {}).get(options.get("default_prompt_name"), "")
    return prompt or ("query: " if _E5.search(Path(repository.name).name.lower()) else "")


def _tokens(repository: Repository, options: Config, lowercase: bool) -> Config:
    """The fields of a `Description` that tell how to tokenize."""
    if not (tokenizer := repository.json("tokenizer.json")):  # Older BERTs have a vocabulary alone.
        vocabulary = repository.needed("vocab.txt").read_text("utf-8").rstrip("\n").split("\n")
        model, normalizer = {"type": "WordPiece", "unk_token": "[UNK]"}, {"lowercase": True}
    else:
        model, normalizer = tokenizer["model"], tokenizer["normalizer"] or {}
        model.setdefault("type", "WordPiece" if "max_input_chars_per_word" in model else "BPE")
        _require("tokenizer", model["type"], ("WordPiece", "Unigram"))
        entries = model["vocab"]
        vocabulary = (
            sorted(entries, key=entries.__getitem__)
            if isinstance(entries, dict)
            else [e[0] for e in entries]
        )
    frame = ("[CLS]", "[SEP]") if "[CLS]" in vocabulary else ("<s>", "</s>")
    named = (
        options.get(role) or usual
        for role, usual in zip(("cls_token", "sep_token"), frame, strict=True)
    )
    start, end = (vocabulary.index(t if isinstance(t, str) else t["content"]) for t in named)
    found = {"vocabulary": vocabulary, "start": start, "end": end}
    if model["type"] == "Unigram":
        _require("case", "lowered" if lowercase else "kept", ["kept"])
        return found | {"unknown": model["unk_id"], "word_piece": None}
    _require("normalizer", normalizer.get("type", "BertNormalizer"), ["BertNormalizer"])
    chinese = options.get("tokenize_chinese_chars", normalizer.get("handle_chinese_chars", True))
    _require("splitting of Chinese", "on" if chinese else "off", ["on"])
    lowers = options.get("do_lower_case", normalizer["lowercase"])
    strips = options.get("strip_accents", normalizer.get("strip_accents"))
    return found | {
        "unknown": vocabulary.index(model["unk_token"]),
        "word_piece": {
            "lowercase": lowers or lowercase,
            "strip_accents": lowers if strips is None else strips,
        },
    }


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
