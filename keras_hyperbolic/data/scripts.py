"""Notices text in a script that puts no spaces between its words."""

import re
import warnings
from collections.abc import Sequence

import numpy as np

# Thai, Lao, Burmese and Khmer; and Hiragana and Han, which only the whitespace tokenizer joins.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u309f\u4e00-\u9fff]")
_LONGEST_WORD = 15


def warn_of_unsegmented(types: Sequence[str], counts: np.ndarray) -> None:
    """Warns if such scripts are a fair part of the text, and come in phrases and not in words."""
    sizes = np.array([len(token) for token in types], int)
    unspaced = np.array([not t.isascii() and bool(_UNSPACED.search(t)) for t in types], bool)
    characters, phrases = sizes * counts, unspaced & (sizes > _LONGEST_WORD)
    if characters[phrases].sum() > max(characters[unspaced].sum() / 3, characters.sum() / 100):
        warnings.warn(
            "The text is in a script that is not segmented into words, so a phrase such as "
            f"{types[int(np.argmax(phrases))][:40]!r} counts as one word. Put spaces between the "
            "words first, with a segmenter such as PyThaiNLP for Thai, or ICU.",
            stacklevel=2,
        )
