"""From bytes to text, for every reader: encodings, line ends and accents are settled here."""

import codecs
import io
import itertools
import logging
import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator
from typing import IO

from keras_hyperbolic._utils import checks

CHUNK = 1 << 20
MAX_LINE = 1 << 28
"""The most characters in one line of a table. Corpora are streamed, and have no such limit."""

_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in range(1250, 1257)),
    *("cp874", "cp932", "gb18030", "cp949", "big5"),
)
_LEAST_CONFIDENCE = 0.02  # What the right encoding gets for a table of four names.
_ASCII = bytes(range(1, 128))
_BEFORE, _SAMPLE = 1 << 12, 1 << 16  # How many bytes chardet sees around the first accent.
_STRAY = "\udcff"  # No valid text holds a lone surrogate, whereas some holds U+FFFD.
_NO_BREAK = re.compile("[\u00a0\u2007\u202f]")

codecs.register_error(__name__, lambda error: (_STRAY, getattr(error, "end", 0)))

log = logging.getLogger(__name__)


class Decoder:
    """Decodes the files of one input, and reports each encoding and its damage once."""

    def __init__(self, encoding: str | None = None) -> None:
        try:
            if encoding is not None:
                "".encode(encoding)
                encoding = codecs.lookup(encoding).name
        except (LookupError, TypeError):
            raise checks.invalid("encoding", "a name such as 'cp1252'", encoding) from None
        self.encoding = encoding
        self._said: set[str] = set()

    def chunks(self, stream: IO[bytes], name: str, sure: bool = True) -> Iterator[str]:
        """Yields the text in pieces, without a BOM, and with LF for each of LF, CRLF and CR.

        One odd byte says little of its encoding, so one document among many need not be `sure`.
        """
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        line, started = 1, False
        for text, encoding in self._decode(stream, name, sure):
            text = newlines.decode(text if started else text.removeprefix("\ufeff"), not text)
            for mark in filter(text.__contains__, ("\0", _STRAY)):
                number = line + text.count("\n", 0, text.index(mark))
                self._report(mark, f"{name}, line {number}", encoding)
            if text:
                yield text.replace(_STRAY, "\ufffd")
            line, started = line + text.count("\n"), True

    def lines(self, stream: IO[bytes], name: str) -> Iterator[str]:
        return split_lines(self.chunks(stream, name), name)

    def _report(self, mark: str, where: str, encoding: str) -> None:
        if mark == "\0":
            raise ValueError(
                f"{where}: expected text, but found a NUL byte. If this is text, name its "
                "encoding with --encoding."
            )
        if self.encoding is None:
            raise ValueError(
                f"{where}: not valid {encoding}, as the text before it is. Mend the file, or give "
                f"--encoding {encoding} to read such bytes as \ufffd."
            )
        if _STRAY not in self._said:
            self._said.add(_STRAY)
            message = f"{where}: not valid {encoding}, so bytes like these are read as \ufffd."
            warnings.warn(message, stacklevel=2)

    def _decode(self, stream: IO[bytes], name: str, sure: bool) -> Iterator[tuple[str, str]]:
        """Yields pieces of text with their encoding, and last an empty one."""
        data = stream.read(CHUNK)
        while self.encoding is None and data and data.isascii() and b"\0" not in data:
            yield data.decode(), "ascii"
            data = stream.read(CHUNK)
        if data:
            data += stream.read(_SAMPLE)
            encoding = self.encoding or _encoding_of(data, name, _LEAST_CONFIDENCE * sure)
            if not self.encoding and not encoding.startswith("utf") and encoding not in self._said:
                self._said.add(encoding)
                log.info("%s: the encoding is %s", name, encoding)
            try:
                blocks = itertools.chain([data], iter(lambda: stream.read(CHUNK), b""))
                yield from ((x, encoding) for x in codecs.iterdecode(blocks, encoding, __name__))
            except UnicodeError as error:  # As for "utf-16" without a BOM.
                raise ValueError(f"{name}: {error}. Name the encoding with --encoding.") from None
        yield "", "ascii"


def _encoding_of(data: bytes, name: str, least: float) -> str:
    import chardet  # It takes a tenth of a second, and ASCII needs none of it.

    first = len(data) - len(data.lstrip(_ASCII))
    sample = data[max(0, first - _BEFORE) : first + _SAMPLE]
    found = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)
    encoding = found["encoding"]
    if not encoding or found["confidence"] < least or _is_damaged(sample, encoding):
        raise ValueError(
            f"{name}: this is no text, or its encoding is unclear. Name it, as with --encoding "
            "cp1252, or with --encoding utf-8 for UTF-8 that has a few bad bytes."
        )
    return encoding


def _is_damaged(sample: bytes, encoding: str) -> bool:
    """One bad byte makes UTF-8 pass for a code page, which would garble every accent."""
    text = re.sub(r"[\0-\x7f]+", "", sample.decode(errors="replace"))
    return not encoding.startswith("utf") and 2 * text.count("\ufffd") <= len(text)


def split_lines(chunks: Iterable[str], name: str) -> Iterator[str]:
    """Yields lines without their ends. A form feed or U+0085 ends none."""
    pending: list[str] = []
    for chunk in chunks:
        *whole, rest = chunk.split("\n")
        if whole:
            whole[0] = "".join([*pending, whole[0]])
            pending.clear()
            yield from whole
        pending.append(rest)
        if len(pending) * CHUNK > MAX_LINE:
            raise ValueError(f"{name}: a line is over the limit of {MAX_LINE:,} characters.")
    if last := "".join(pending):
        yield last


def clean(name: str) -> str:
    """One spelling for a name: composed accents, plain spaces, and none at the ends."""
    if not name.isascii():
        name = _NO_BREAK.sub(" ", unicodedata.normalize("NFC", name))
    return name.strip()


def printable(text: str) -> str:
    """Text on one line, with control characters spelled as in Python: a tab as `\\t`."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
