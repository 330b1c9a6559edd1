"""One input, read once, as the bytes, the text, the lines or the table that a reader wants."""

import functools
import io
import re
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import IO

from keras_hyperbolic._utils import checks
from keras_hyperbolic.io import files, tables, workbook
from keras_hyperbolic.io.decoding import Decoder
from keras_hyperbolic.io.formats import titles
from keras_hyperbolic.io.formats.grid import Grid
from keras_hyperbolic.io.records import Known
from keras_hyperbolic.io.tables import Reading, split_columns

MAX_BYTES = 1 << 30
MAX_LINES = 30_000_000
MAX_KEY_GROWTH = 20
FREE_KEY_CHARACTERS = 1 << 27
"""Past this many characters, the keys may be at most `MAX_KEY_GROWTH` times as long as the file."""

WORDNET_FILES = ("data.noun", "index.noun", "data.verb", "index.verb")
_COMMENTS = re.compile(r"(?:\s|(?:#|//|```).*)++")
_XML_ENCODING = re.compile(rb"""<\?xml\s[^>]*encoding\s*=\s*["']((?!(?i:utf))[\w.-]+)""")


@dataclass(frozen=True)
class Options(Reading):
    """What the user says of an input. `Hierarchy.from_file` describes each."""

    format: str | None = None
    language: str | None = None
    pos: str | None = None
    undirected: bool = False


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
        lines = ("\t".join(re.sub(r"[\t\n]+", " ", cell) for cell in row) for row in sheet.cells)
        data = "\n".join(lines).encode(errors="replace")
        return Source(sheet.name, data, replace(self.options, encoding="utf-8"), sheet=sheet)

    @property
    def is_workbook(self) -> bool:
        return self.data.startswith(b"PK\x03\x04")

    @functools.cached_property
    def text(self) -> str:
        if self.parts is not None:
            raise self.error("expected one file, but it holds several.")
        return self.decode(self.data, self.options.encoding or self._declared_encoding())

    def past_comments(self, position: int = 0) -> int:
        """Where the text goes on, after any blank lines, comments and fences of Markdown."""
        return match.end() if (match := _COMMENTS.match(self.text, position)) else position

    @functools.cached_property
    def lines(self) -> list[str]:
        if self.text.count("\n") > MAX_LINES:
            raise self.error(f"over the limit of {MAX_LINES:,} lines.")
        return self.text.removesuffix("\n").split("\n")

    @functools.cached_property
    def grid(self) -> Grid:
        return Grid.parse(lambda reading: self.table(titles.is_known, reading), self.options)

    def table(self, known: Known, reading: Reading, delimiters: str = "\t;,| ") -> tables.Table:
        if self.sheet is not None:
            return tables.from_rows(self.sheet.rows(), self.name, known, reading, edges=True)
        return tables.from_lines(self.lines, self.name, known, reading, delimiters, edges=True)

    @property
    def parent_first(self) -> bool:
        """For a format whose edges have two ends and no other columns: `--columns 2,1`."""
        columns = split_columns(self.options.columns)
        if columns not in ([], ["1", "2"], ["2", "1"]):
            raise checks.invalid("columns", f"1,2 or 2,1 for {self.name}", self.options.columns)
        return columns == ["2", "1"]

    @property
    def ends(self) -> tuple[str, str] | None:
        """`Graph.ends` for such a format."""
        return None if self.options.columns else ("1,2", "2,1")

    def expect_undirected(self) -> None:
        """For a file that calls its own edges undirected."""
        if not self.options.undirected and self.options.columns is None:
            raise self.error(
                "its edges are undirected. Say --undirected; or, if they do have a child's end, "
                "--columns 1,2 where that is the source and --columns 2,1 where it is the target."
            )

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

    def _declared_encoding(self) -> str | None:
        """The encoding that XML names in its first line. Unicode shows itself, even if resaved."""
        if not (match := _XML_ENCODING.match(self.data)):
            return None
        try:
            return Decoder(match[1].decode()).encoding
        except ValueError:
            raise self.error(
                f"its encoding, {match[1].decode()}, is unknown. See --encoding."
            ) from None

    def error(self, message: str, line: int | None = None) -> ValueError:
        return ValueError(f"{self.name}{f', line {line}' if line else ''}: {message}")


def _content(stream: IO[bytes], name: str) -> bytes:
    content = io.BytesIO()
    while chunk := stream.read(1 << 20):
        content.write(chunk)
        if content.tell() > MAX_BYTES:
            raise ValueError(f"{name}: over the limit of {MAX_BYTES:,} bytes for a hierarchy.")
    return content.getvalue()
