"""From bytes to text, for every reader: encodings, line ends and accents are settled here."""

import codecs
import io
import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator
from typing import IO, Any, cast

from keras_hyperbolic import _checks

CHUNK = 1 << 20
MAX_LINE = 1 << 28
"""The most characters in one line of a table. Corpora are streamed, and have no such limit."""

_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_UNDECODED = re.compile("[\udc80-\udcff]")
_WINDOWS = {0xDC00 + b: bytes([b]).decode("cp1252", "ignore") or chr(b) for b in range(128, 256)}
_NO_BREAK = re.compile("[\u00a0\u2007\u202f]")


class Decoder:
    """Decodes the files of one input, and says once if it had to guess an encoding."""

    def __init__(self, encoding: str | None = None) -> None:
        try:
            if encoding is not None:
                "".encode(encoding)
                encoding = codecs.lookup(encoding).name
        except (LookupError, TypeError):
            raise _checks.invalid("encoding", "a name such as 'cp1252'", encoding) from None
        self.encoding = encoding
        self._noted = False

    def chunks(self, stream: IO[bytes], name: str) -> Iterator[str]:
        """Yields the text in pieces, without a BOM, and with LF for each of LF, CRLF and CR."""
        buffered = io.BufferedReader(cast(Any, stream))
        encoding = self.encoding or _sniff(buffered.peek(512)[:512])
        errors = "strict" if encoding else "surrogateescape"
        decode = io.IncrementalNewlineDecoder(
            codecs.getincrementaldecoder(encoding or "utf-8")(errors), translate=True
        ).decode
        line, started = 1, False
        while True:
            data = buffered.read(CHUNK)
            try:
                text = decode(data, final=not data)
            except UnicodeError as error:
                line += data[: getattr(error, "start", 0)].count(b"\n")
                raise ValueError(
                    f"{name}, line {line}: not valid {encoding}. Name the encoding with --encoding."
                ) from None
            if "\0" in text:
                line += text.count("\n", 0, text.index("\0"))
                raise ValueError(
                    f"{name}, line {line}: expected text, but found a NUL byte. Save a spreadsheet "
                    "as CSV; if this is text, name its encoding with --encoding."
                )
            if not text.isascii() and (stray := _UNDECODED.search(text)):
                self._note(name, line + text.count("\n", 0, stray.start()))
                text = text.translate(_WINDOWS)
            if text:
                yield text if started else text.removeprefix("\ufeff")
                line, started = line + text.count("\n"), True
            if not data:
                return

    def lines(self, stream: IO[bytes], name: str) -> Iterator[str]:
        return split_lines(self.chunks(stream, name), name)

    def _note(self, name: str, line: int) -> None:
        if not self._noted:
            self._noted = True
            warnings.warn(
                f"{name}, line {line}: not UTF-8, so bytes like these are read as Windows-1252 "
                "(Latin-1). If that is wrong, name the encoding with --encoding.",
                stacklevel=2,
            )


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


def _sniff(head: bytes) -> str | None:
    for bom, encoding in _BOMS.items():
        if head.startswith(bom):
            return encoding
    # UTF-16 without a BOM shows as a NUL beside each ASCII character.
    for encoding, high, low in (("utf-16-le", 1, 0), ("utf-16-be", 0, 1)):
        if head[high::2].count(0) * 4 > len(head) and not head[low::2].count(0):
            return encoding
    return None


def clean(name: str) -> str:
    """One spelling for a name: composed accents, plain spaces, and none at the ends."""
    if not name.isascii():
        name = _NO_BREAK.sub(" ", unicodedata.normalize("NFC", name))
    return name.strip()
