"""From bytes to text, for every reader: encodings, line ends and accents are settled here."""

import codecs
import io
import itertools
import json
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

_SAMPLE = 1 << 16  # How many bytes the detector sees, from shortly before the first accent.
_FEW_ACCENTS = 8
_ASCII = bytes(range(128))
_SUPERSETS = {"Shift_JIS": "cp932", "GBK": "gb18030", "EUC-KR": "cp949", "windows-874": "cp874"}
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
            encoding = self.encoding or _encoding_of(data, name, sure)
            if not self.encoding and not encoding.startswith("utf") and encoding not in self._said:
                self._said.add(encoding)
                log.info("%s: the encoding is %s", name, encoding)
            try:
                blocks = itertools.chain([data], iter(lambda: stream.read(CHUNK), b""))
                yield from ((x, encoding) for x in codecs.iterdecode(blocks, encoding, __name__))
            except UnicodeError as error:  # As for "utf-16" without a BOM.
                raise ValueError(f"{name}: {error}. Name the encoding with --encoding.") from None
        yield "", "ascii"


def _encoding_of(data: bytes, name: str, sure: bool) -> str:
    """Unicode shows itself, even with a few bad bytes. A code page is for the detector to name."""
    sample = data[max(0, len(data) - len(data.lstrip(_ASCII)) - 100) :][:_SAMPLE]
    accents = re.sub(r"[\0-\x7f]+", "", sample.decode(errors="replace"))
    unicode = json.detect_encoding(data)
    if unicode != "utf-8" or b"\0" in sample or 2 * accents.count("\ufffd") <= len(accents):
        return unicode
    from chardetng_py.detector import EncodingDetector  # The layers must load without it.

    found = EncodingDetector()
    found.feed(sample, last=False)
    guess = found.guess(tld=None, allow_utf8=False)
    encoding = codecs.lookup(_SUPERSETS.get(guess, guess)).name
    # No detector can tell `España` from `Gdańsk`, which have one byte for `ñ` and `ń`.
    words = b" ".join(dict.fromkeys(x for x in re.split(rb"[\s,;]", sample) if not x.isascii()))
    readings = {words.decode(x, "replace"): x for x in (encoding, "cp1250", "cp1252")}
    if len(readings) > 1 and len(words.translate(None, _ASCII)) < _FEW_ACCENTS:
        ways = [f"{x[:40]!r} with --encoding {y}" for x, y in readings.items() if "\ufffd" not in x]
        if sure:
            raise ValueError(f"{name}: too few accents to tell its encoding: {', or '.join(ways)}.")
        return "cp1252" if "\ufffd" not in words.decode("cp1252", "replace") else encoding
    return encoding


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
