"""One input, read once, as the bytes, the text or the lines that a reader wants."""

import functools
import io
import re
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import IO, Any

from keras_hyperbolic.io import files, workbook
from keras_hyperbolic.io.decoding import Decoder
from keras_hyperbolic.io.tables import Reading

MAX_BYTES = 1 << 30
MAX_LINES = 30_000_000
MAX_KEY_GROWTH = 20
FREE_KEY_CHARACTERS = 1 << 27
"""Past this many characters, the keys may be at most `MAX_KEY_GROWTH` times as long as the file."""

WORDNET_FILES = ("data.noun", "index.noun", "data.verb", "index.verb")
_XML_ENCODING = re.compile(rb"""<\?xml\s[^>]*encoding\s*=\s*["']((?!(?i:utf))[\w.-]+)""")


@dataclass(frozen=True)
class Options(Reading):
    """What the user says of an input. `Hierarchy.from_file` describes each."""

    format: str | None = None
    language: str | None = None
    pos: str | None = None
    undirected: bool = False


class Doubt(ValueError):
    """A refusal, with the options that might settle it. Each is tried before it is suggested."""

    def __init__(self, message: str, choices: list[dict[str, Any]]) -> None:
        super().__init__(message)
        self.choices = choices


@dataclass
class Source:
    name: str
    """What messages call it."""
    data: bytes
    options: Options
    suffix: str = ""
    parts: dict[str, bytes] | None = None
    """If it is a folder or an archive of several files, those of them that are WordNet's."""
    sheet: workbook.Sheet | None = None
    _key_characters: int = field(default=0, init=False)

    @classmethod
    def load(cls, path: Path, options: Options) -> "Source":
        folder = path.parent if path.name in ("data.noun", "data.verb") else path
        data, suffix, parts, count = b"", "", {}, 0
        for count, file in enumerate(files.walk(folder), 1):
            if (base := PurePosixPath(file.key or "").name) in WORDNET_FILES:
                parts[base] = _content(file.stream, file.name)
            elif count == 1 and not folder.is_dir():
                data, suffix = _content(file.stream, file.name), file.suffix
        if parts or count > 1 or folder.is_dir():
            return cls(str(folder), b"", options, path.suffix, parts)
        return cls(str(path), data, options, suffix)

    def of_sheet(self, sheet: workbook.Sheet) -> "Source":
        """A sheet's text has a line for each row, so that it may hold an outline or paths too."""
        texts = ("\t".join(re.sub(r"[\t\n]+", " ", cell) for cell in row) for row in sheet.cells)
        data = "\n".join(texts).encode(errors="replace")
        return Source(sheet.name, data, replace(self.options, encoding="utf-8"), sheet=sheet)

    @functools.cached_property
    def text(self) -> str:
        if self.parts is not None:
            raise self.error("expected one file, but it holds several.")
        declared = _XML_ENCODING.match(self.data)  # Unicode shows itself, even if it was resaved.
        try:
            named = Decoder(declared[1].decode()).encoding if declared else None
        except ValueError:
            named = None
        return self.decode(self.data, self.options.encoding or named)

    @functools.cached_property
    def lines(self) -> list[str]:
        if self.text.count("\n") > MAX_LINES:
            raise self.error(f"over the limit of {MAX_LINES:,} lines.")
        return self.text.removesuffix("\n").split("\n")

    def expect_undirected(self) -> None:
        """For a file that calls its own edges undirected."""
        if not self.options.undirected and self.options.columns is None:
            choices: list[dict] = [{"undirected": True}, {"columns": "1,2"}, {"columns": "2,1"}]
            raise Doubt(f"{self.name}: it says that its edges are undirected.", choices)

    def decode(self, data: bytes, encoding: str | None) -> str:
        return "".join(Decoder(encoding).chunks(io.BytesIO(data), self.name))

    def count_key(self, key: str) -> str:
        """Returns a key that was made from shorter text, such as a path or a prefixed name."""
        self._key_characters += len(key)
        if self._key_characters > FREE_KEY_CHARACTERS + MAX_KEY_GROWTH * len(self.data):
            raise self.error(
                f"its keys, written out, are over the limit of {MAX_KEY_GROWTH} times its size. "
                "Give the nodes short ids, in a table of ids and parents."
            )
        return key

    def error(self, message: str, line: int | None = None) -> ValueError:
        return ValueError(f"{self.name}{f', line {line}' if line else ''}: {message}")


def _content(stream: IO[bytes], name: str) -> bytes:
    content = io.BytesIO()
    while content.write(stream.read(1 << 20)):
        if content.tell() > MAX_BYTES:
            raise ValueError(f"{name}: over the limit of {MAX_BYTES:,} bytes for a hierarchy.")
    return content.getvalue()
