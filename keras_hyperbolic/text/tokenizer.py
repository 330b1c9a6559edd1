"""Text to tokens by one set of rules, which TensorFlow's ops or plain Python apply."""

import functools
import re
import unicodedata
from collections.abc import Callable
from typing import Any

from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Tensor

MODES = ("words", "punctuation", "whitespace")
STORED_MODES = {"words": "characters", "punctuation": "characters and punctuation"}
"""What these modes were in run formats 1 and 2: each Han or Hiragana character is a token, Thai is
cut only at spaces, and `"characters"` drops emoji. Such runs keep them."""

_LETTER = r"\p{L}\p{M}\p{N}"
_INVISIBLE = r"[\x{00AD}\x{200C}\x{200D}\x{FEFF}]"
_SPACE = r"[\p{Z}\x{0085}\x{200B}\x00-\x1f]"
_CHARACTER = r"[\p{Han}\p{Hiragana}]"
# Thai, Lao, Khmer and Burmese: a consonant, with the vowels and marks that are written around it.
_CLUSTER = r"[เ-ไເ-ໄ]*[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}](?:[្္].|[\p{M}ะาำະາຳ])*"
_UNIT = rf"(\p{{Han}}\p{{M}}*|{_CLUSTER})"
_KANA = (r"(\p{Hiragana})", r"([\p{Katakana}ー])")
_KATAKANA = r"(\p{Katakana}[\p{Katakana}ー]*)"
_PICTURE = r"\x{231A}-\x{23FF}\x{2600}-\x{27BF}\x{2B05}-\x{2B55}\x{1F000}-\x{1FAFF}"
_EMOJI = rf"([\x{{1F1E6}}-\x{{1F1FF}}]{{2}}|[{_PICTURE}])[\x{{1F3FB}}-\x{{1F3FF}}]?"

_Step = Callable[..., Tensor]


def tokenize(
    texts: Tensor, mode: str = "characters", fold: Callable[[Tensor], Tensor] | None = None
) -> Tensor:
    """Turns a `[n]` string tensor into a ragged `[n, None]` one of tokens.

    `"words"` normalizes (NFKC), folds case, and keeps emoji and runs of letters and digits. In a
    script without spaces, each character and each pair of neighbouring characters is a token.
    `"punctuation"` keeps each other mark too, and makes no pairs. `"whitespace"` only composes
    accents and splits, for text that is already prepared.
    No token spans ASCII white space, so a text may be cut there and tokenized in pieces.
    `fold` takes the place of tensorflow-text's case folding.
    """
    import tensorflow as tf

    try:
        import tensorflow_text as text
    except ImportError as error:
        raise ImportError("Text needs tensorflow-text, which has no Windows wheel.") from error

    compose = functools.partial(text.normalize_utf8, normalization_form="NFC")
    replace = tf.strings.regex_replace
    return tf.strings.split(_spaced(texts, mode, replace, fold or text.case_fold_utf8, compose))


def tokenize_plainly(text: str, mode: str) -> list[bytes]:
    """One text's tokens, as `tokenize` gives them, for a command that need not load TensorFlow."""
    if text.isascii() and text.isalnum():  # Most words, which no rule but the case's touches.
        return [(text if mode == "whitespace" else text.lower()).encode()]

    def replace(text: str, pattern: str, rewrite: str) -> str:
        return _compiled(pattern).sub(rewrite, text)

    compose = functools.partial(unicodedata.normalize, "NFC")
    spaced = _spaced(text, mode, replace, lambda x: compose("".join(map(_folded, x))), compose)
    return spaced.encode().split()


@functools.cache
def _compiled(pattern: str) -> Any:
    import regex

    return regex.compile(re.sub(r"\\x\{(\w+)\}", lambda code: chr(int(code[1], 16)), pattern))


@functools.cache
def _folded(character: str) -> str:
    """Unicode's NFKC_Casefold."""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", character).casefold())
    return _compiled(r"\p{Default_Ignorable_Code_Point}").sub("", folded)


def _spaced(texts: Tensor, mode: str, replace: _Step, fold: _Step, compose: _Step) -> Tensor:
    """The texts with white space between their tokens. They are a tensor, or one string."""
    if check_mode(mode) == "whitespace":
        return replace(compose(texts), _SPACE, " ")
    texts = replace(fold(replace(texts, _SPACE, " ")), _INVISIBLE, "")
    if mode in MODES:
        texts = replace(replace(texts, "ํา", "ำ"), "ໍາ", "ຳ")  # NFKC takes these vowels apart.
    if mode.endswith("punctuation"):
        texts = replace(replace(replace(texts, "[‘’]", "'"), "[“”]|``|''", '"'), "--+|–", "—")
        texts = replace(texts, f"([^{_LETTER} ])", r" \1 ")
    else:
        texts = replace(texts, f"[^{_LETTER}{_PICTURE * (mode == 'words')}]+", " ")
    if mode == "words":
        loans = replace(texts, r"[^\p{Katakana}ー]+ー*", " ")  # Katakana marks out its own words.
        # With no lookahead, a character is written for each neighbour, and joined to it. One kana
        # is only a sound, so it is no token by itself.
        for unit, copies in (_UNIT, r"<\1 \1 \1>"), *((kana, r"<\1 \1>") for kana in _KANA):
            texts = replace(replace(texts, unit, copies), "><", "")
            texts = replace(replace(texts, "<[^ ]+ ", " "), " [^ ]+>", " ")
        return replace(texts, _EMOJI, r" \1 ") + " " + loans
    unit = f"({_UNIT}|{_CHARACTER}|{_KATAKANA})" if mode == "punctuation" else f"({_CHARACTER})"
    return replace(texts, unit, r" \1 ")


def check_mode(mode: str) -> str:
    return mode if mode in STORED_MODES.values() else checks.one_of("tokenizer", mode, MODES)
