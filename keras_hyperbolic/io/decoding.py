"""From bytes to text, for every reader: encodings, line ends and accents are settled here."""

import codecs
import io
import itertools
import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator
from typing import IO

from keras_hyperbolic import _checks

CHUNK = 1 << 20
MAX_LINE = 1 << 28
"""The most characters in one line of a table. Corpora are streamed, and have no such limit."""

# Other code pages are too alike to tell apart in a few names, and need `--encoding`.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_ASCII = bytes(range(1, 128))
_SAMPLE = 128  # Bytes past the ASCII that name the encoding: few, so a stray one seldom does.
_STRAY = "\udcff"  # No valid text holds a lone surrogate, whereas some holds U+FFFD.
_NO_BREAK = re.compile("[\u00a0\u2007\u202f]")

codecs.register_error(__name__, lambda error: (_STRAY, getattr(error, "end", 0)))


class Decoder:
    """Decodes the files of one input, and gives each kind of warning once."""

    def __init__(self, encoding: str | None = None) -> None:
        try:
            if encoding is not None:
                "".encode(encoding)
                encoding = codecs.lookup(encoding).name
        except (LookupError, TypeError):
            raise _checks.invalid("encoding", "a name such as 'cp1252'", encoding) from None
        self.encoding = encoding
        self._said: set[str] = set()

    def chunks(self, stream: IO[bytes], name: str) -> Iterator[str]:
        """Yields the text in pieces, without a BOM, and with LF for each of LF, CRLF and CR."""
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        line, started = 1, False
        for text, encoding in _decode(stream, name, self.encoding):
            text = newlines.decode(text if started else text.removeprefix("\ufeff"), not text)
            if "\0" in text:
                raise ValueError(
                    f"{name}, line {line + _lines_before(text, text.index(chr(0)))}: expected "
                    "text, but found a NUL byte. Save a spreadsheet as CSV; if this is text, name "
                    "its encoding with --encoding."
                )
            if not text.isascii():
                text = self._with_warnings(text, encoding, name, line)
            if text:
                yield text
            line, started = line + text.count("\n"), True

    def lines(self, stream: IO[bytes], name: str) -> Iterator[str]:
        return split_lines(self.chunks(stream, name), name)

    def _with_warnings(self, text: str, encoding: str, name: str, line: int) -> str:
        doubts = {f"not valid {encoding}, so bytes like these are read as \ufffd": _STRAY}
        if encoding == "cp1252" and self.encoding is None:
            doubts["not UTF-8, so the file is read as Windows-1252 (Latin-1)"] = r"[^\0-\x7f]"
        for doubt, pattern in doubts.items():
            if doubt not in self._said and (found := re.search(pattern, text)):
                self._said.add(doubt)
                warnings.warn(
                    f"{name}, line {line + _lines_before(text, found.start())}: {doubt}. If that "
                    "is wrong, name the encoding with --encoding.",
                    stacklevel=2,
                )
        return text.replace(_STRAY, "\ufffd")


def _decode(stream: IO[bytes], name: str, encoding: str | None) -> Iterator[tuple[str, str]]:
    """Yields pieces of text with their encoding, and last an empty one."""
    data = stream.read(CHUNK)
    while encoding is None and data and data.isascii() and b"\0" not in data:  # Any would do.
        yield data.decode(), "ascii"
        data = stream.read(CHUNK)
    if data:
        data += stream.read(_SAMPLE)
        encoding = encoding or _encoding_of(data)
        try:
            blocks = itertools.chain([data], iter(lambda: stream.read(CHUNK), b""))
            yield from ((text, encoding) for text in codecs.iterdecode(blocks, encoding, __name__))
        except UnicodeError as error:  # As for "utf-16" without a BOM.
            raise ValueError(f"{name}: {error}. Name the encoding with --encoding.") from None
    yield "", "ascii"


def _encoding_of(data: bytes) -> str:
    import chardet  # It takes a tenth of a second, and ASCII needs none of it.

    size = len(data) - len(data.lstrip(_ASCII)) + _SAMPLE
    found = chardet.detect(data, max_bytes=size, include_encodings=_ENCODINGS, compat_names=False)
    return found["encoding"] or "cp1252"  # It names none where control characters abound.


def _lines_before(text: str, position: int) -> int:
    return text.count("\n", 0, position)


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
