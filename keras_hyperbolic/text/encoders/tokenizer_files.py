"""Reads a Hugging Face tokenizer, and refuses one that our ops would not reproduce."""

import base64
import struct

from keras_hyperbolic._utils.typing import Config
from keras_hyperbolic.text.encoders.repository import Repository, require

_CLASSES = {"WordPiece": ("Bert", "DistilBert", "Electra", "MPNet"), "Unigram": ("XLMRoberta",)}
_PLAIN = ("PreTrained", "TokenizersBackend")  # The classes that run tokenizer.json as it stands.
_SPECIAL = {"[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "<s>", "</s>", "<pad>", "<unk>", "<mask>"}
_NORMAL, _UNKNOWN, _CONTROL = 1, 2, 3  # SentencePiece's types of pieces.


def read(repository: Repository, own_class: str, lowercase: bool) -> tuple[Config, bytes]:
    """The fields of a `Description` that tell how to tokenize, and any SentencePiece model."""
    options = repository.json("tokenizer_config.json")
    tokenizer = repository.json("tokenizer.json") or _of_vocabulary(repository)
    model = tokenizer["model"]
    kind = model.get("type", "WordPiece" if "max_input_chars_per_word" in model else "BPE")
    require("tokenizer", kind, _CLASSES)
    named = options.get("tokenizer_class") or own_class
    named = named.removesuffix("Fast").removesuffix("Tokenizer")
    require("tokenizer_class", named, (*_CLASSES[kind], *_PLAIN))
    added = [*tokenizer["added_tokens"], *options.get("added_tokens_decoder", {}).values()]
    if others := [token["content"] for token in added if token["content"] not in _SPECIAL]:
        raise ValueError(f"it has added_tokens, such as {others[0]!r}, which cannot be run here")
    vocabulary = [x[0] for x in model["vocab"]] if kind == "Unigram" else model["vocab"]
    if isinstance(vocabulary, dict):
        vocabulary = sorted(vocabulary, key=vocabulary.__getitem__)
    start, end = map(vocabulary.index, _frame(tokenizer["post_processor"]))
    found = {"vocabulary": vocabulary, "start": start, "end": end}
    if kind == "Unigram":
        require("case", "lowered" if lowercase else "kept", ["kept"])
        return found | {"unknown": model["unk_id"], "word_piece": None}, _sentencepiece(tokenizer)
    word_piece = _word_piece(tokenizer, {} if named in _PLAIN else options, lowercase)
    return found | {"unknown": vocabulary.index(model["unk_token"]), "word_piece": word_piece}, b""


def _of_vocabulary(repository: Repository) -> Config:
    """The tokenizer.json that an older BERT, which has a vocabulary alone, would have."""
    pieces = repository.needed("vocab.txt").read_text("utf-8").rstrip("\n").split("\n")
    start, end = ("[CLS]", "[SEP]") if "[CLS]" in pieces else ("<s>", "</s>")
    return {
        "model": {"type": "WordPiece", "unk_token": "[UNK]", "vocab": pieces},
        "added_tokens": [{"content": token} for token in repository.json("added_tokens.json")],
        "normalizer": {"type": "BertNormalizer", "lowercase": True},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"cls": [start], "sep": [end]},
    }


def _frame(processor: Config | None) -> tuple[str, str]:
    """The tokens before and after a text."""
    if processor and "cls" in processor:
        return processor["cls"][0], processor["sep"][0]
    parts = (processor or {}).get("single", [])
    require("number of tokens round a text", sum("SpecialToken" in part for part in parts), [2])
    return parts[0]["SpecialToken"]["id"], parts[-1]["SpecialToken"]["id"]


def _steps(tokenizer: Config, stage: str, known: tuple[str, ...]) -> dict[str, Config]:
    """A stage of the tokenizer, or the steps in its sequence, by their types."""
    whole = tokenizer[stage] or {"normalizers": []}
    steps = {x["type"]: x for x in whole.get("normalizers", whole.get("pretokenizers", [whole]))}
    for step in steps:
        require(stage, step, known)
    return steps


def _word_piece(tokenizer: Config, options: Config, lowercase: bool) -> Config:
    for stage, usual in (("normalizer", "BertNormalizer"), ("pre_tokenizer", "BertPreTokenizer")):
        require(stage, (tokenizer[stage] or {}).get("type"), [usual])
    require("subword prefix", tokenizer["model"].get("continuing_subword_prefix", "##"), ["##"])
    normalizer = tokenizer["normalizer"]
    chinese = options.get("tokenize_chinese_chars", normalizer.get("handle_chinese_chars", True))
    require("splitting of Chinese", "on" if chinese else "off", ["on"])
    lowers = options.get("do_lower_case", normalizer["lowercase"])
    strips = options.get("strip_accents", normalizer.get("strip_accents"))
    return {"lowercase": lowers or lowercase, "strip_accents": lowers if strips is None else strips}


def _sentencepiece(tokenizer: Config) -> bytes:
    """The tokenizer as SentencePiece's `ModelProto`, which transformers 5 no longer saves."""
    model = tokenizer["model"]
    normalizers = _steps(tokenizer, "normalizer", ("Precompiled", "Strip", "Replace"))
    if replace := normalizers.get("Replace"):  # SentencePiece joins spaces by itself.
        require("normalizer's pattern", replace["pattern"], [{"Regex": " {2,}"}])
    spaces = _steps(tokenizer, "pre_tokenizer", ("WhitespaceSplit", "Metaspace")).get("Metaspace")
    marks = spaces and spaces.get("add_prefix_space", spaces.get("prepend_scheme") != "never")
    require("mark before a text's first word", "on" if marks else "off", ["on"])
    require("byte_fallback", model.get("byte_fallback", False), [False])
    types = dict.fromkeys(_SPECIAL, _CONTROL) | {model["vocab"][model["unk_id"]][0]: _UNKNOWN}
    pieces = (
        _field(1, piece.encode()) + struct.pack("<BfBB", 21, score, 24, types.get(piece, _NORMAL))
        for piece, score in model["vocab"]  # 21 and 24 are the tags of the score and the type.
    )
    characters = normalizers.get("Precompiled", {}).get("precompiled_charsmap") or ""
    normalizer = _field(3, _field(2, base64.b64decode(characters)))
    return b"".join(_field(1, piece) for piece in pieces) + normalizer


def _field(number: int, value: bytes) -> bytes:
    """A protocol buffer's field of bytes: its tag, its length in groups of 7 bits, its value."""
    head, length = [number << 3 | 2], len(value)
    while length > 127:
        head.append(length & 127 | 128)
        length >>= 7
    return bytes([*head, length]) + value
