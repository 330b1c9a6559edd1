"""Text to tokens, by the same TensorFlow ops in training and in serving."""

from collections.abc import Callable

from keras_hyperbolic import _checks
from keras_hyperbolic._typing import Tensor

MODES = ("words", "punctuation", "whitespace")

_LETTER = r"\p{L}\p{M}\p{N}"
_INVISIBLE = r"[\x{00AD}\x{200C}\x{200D}\x{FEFF}]"
_SPACE = r"[\p{Z}\x{0085}\x{200B}\x00-\x1f]"
_UNSPACED = r"([\p{Han}\p{Hiragana}])"


def tokenize(
    texts: Tensor, mode: str = "words", fold: Callable[[Tensor], Tensor] | None = None
) -> Tensor:
    """Turns a `[n]` string tensor into a ragged `[n, None]` one of tokens.

    `"words"` normalizes (NFKC), folds case, and keeps runs of letters and digits in any script; a
    Han or Hiragana character is a token by itself. `"punctuation"` also keeps each other mark as a
    token. `"whitespace"` only composes accents and splits, for text that is already prepared.
    No token spans ASCII white space, so a text may be cut there and tokenized in pieces.
    `fold` takes the place of tensorflow-text's case folding.
    """
    import tensorflow as tf

    try:
        import tensorflow_text as text
    except ImportError as error:
        raise ImportError("Text needs tensorflow-text, which has no Windows wheel.") from error

    replace = tf.strings.regex_replace
    if _checks.one_of("tokenizer", mode, MODES) == "whitespace":
        return tf.strings.split(replace(text.normalize_utf8(texts, "NFC"), _SPACE, " "))
    texts = replace((fold or text.case_fold_utf8)(replace(texts, _SPACE, " ")), _INVISIBLE, "")
    if mode == "words":
        texts = replace(texts, f"[^{_LETTER}]+", " ")
    else:
        texts = replace(replace(replace(texts, "[‘’]", "'"), "[“”]|``|''", '"'), "--+|–", "—")
        texts = replace(texts, f"([^{_LETTER} ])", r" \1 ")
    return tf.strings.split(replace(texts, _UNSPACED, r" \1 "))
