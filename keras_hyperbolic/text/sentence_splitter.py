"""Cuts running prose into sentences."""

import itertools
import re
from collections.abc import Iterable, Iterator

from keras_hyperbolic.io.decoding import split_lines

LAYOUTS = ("auto", "prose", "lines")

# The full stops of Chinese and Japanese, the Indic scripts, Arabic, Armenian, Ethiopic, Burmese,
# Khmer, Tibetan and Mongolian. They have no other use, so no space need follow them.
_STOPS = "。｡！？" "।॥" "\u061f\u06d4" "։" "።፧" "။" "។៕" "།༎" "᠃"  # fmt: skip
_END = re.compile(rf"""(?:[.!?…]+["'”’)\]_]*\s|[{_STOPS}]+[」”]*|\n[^\S\n]*\n)\s*""")
_ABBREVIATION = re.compile(
    r"\b(?:mrs?|ms|dr|st|messrs|prof|rev|capt|col|gen|lt|sgt|jr|sr|vs|mme|mlle|[a-hj-z])\.$", re.I
)
_NEXT_WORD = re.compile(r"""["'“‘(\[_]*(.?)""", re.S)
_LONGEST = 100_000  # Text with no sentence end is passed on in pieces of about this length.


def split_sentences(pieces: Iterable[str], layout: str = "auto") -> Iterator[str | None]:
    """Yields a document's sentences, and `None` where a blank line parts a sentence-a-line file.

    Prose may be hard-wrapped, or have a paragraph a line. `"auto"` reads a sentence a line where
    the text has next to no sentence ends, or has one at the end of nearly every line and few more.

    >>> list(split_sentences(['"Who?" said Mr. Lee. It\\nrained. So?'], "prose"))
    ['"Who?" said Mr. Lee.', 'It\\nrained.', 'So?']
    """
    pieces = iter(pieces)
    head = next(pieces, "")
    pieces = itertools.chain([head], pieces)
    if layout == "lines" or (layout == "auto" and _is_a_sentence_a_line(head[:50_000])):
        yield from (line.strip() or None for line in split_lines(pieces, "A document"))
        return
    cased, pending = head != head.lower(), ""
    for piece in pieces:
        pending, start = pending + piece, 0
        for end in _ends(pending, cased):
            if sentence := pending[start:end].strip():
                yield sentence
            start = end
        if len(pending) - start > _LONGEST:
            cut = pending.rfind(" ", start) + 1 or len(pending)
            yield pending[start:cut]
            start = cut
        pending = pending[start:]
    if pending.strip():
        yield pending.strip()


def _ends(text: str, cased: bool) -> Iterator[int]:
    for match in _END.finditer(text):
        following = _NEXT_WORD.match(text, match.end())
        letter = following[1] if following else ""
        abbreviated = _ABBREVIATION.search(text, max(match.start() - 7, 0), match.start() + 1)
        if letter and not abbreviated and not (cased and letter.islower()):
            yield match.end()


def _is_a_sentence_a_line(text: str) -> bool:
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    cased = text != text.lower()
    inner = sum(1 for line in lines for _ in _ends(line, cased))
    ended = sum(bool(_END.search(line[-4:] + " ")) for line in lines)
    if len(lines) < 2 or inner > 0.1 * len(lines):
        return False
    continued = sum(line[0].islower() for line in lines) if cased else 0
    return continued < 0.2 * len(lines) and not 0.05 * len(lines) < ended < 0.8 * len(lines)
