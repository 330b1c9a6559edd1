"""Finds the documents in files, as streams of text."""

import html
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from keras_hyperbolic import _checks
from keras_hyperbolic.io import files, tables
from keras_hyperbolic.io.decoding import Decoder, clean, split_lines
from keras_hyperbolic.io.tables import Columns, cell_at

FORMATS = ("lines", "files", "table", "jsonl", "wikiextractor")

_ROLES = {
    "text": ("text", "body", "content", "document", "sentence", "review", "message", "abstract"),
    "id": ("id", "key", "docid", "documentid", "postid", "uuid", "name", "filename"),
}
_SUFFIXES = {".csv": "table", ".tsv": "table", ".jsonl": "jsonl", ".ndjson": "jsonl"}
_WIKI_START = re.compile(r'<doc id="([^"]*)".*>\s*')


class Document(NamedTuple):
    """A key, and text in pieces that must be read before the next document is."""

    key: str
    pieces: Iterable[str]


def from_memory(texts: Iterable[str] | Mapping[Any, str]) -> Iterator[Document]:
    """A mapping's texts have its keys, and others their position from 1."""
    if isinstance(texts, str | bytes):
        raise _checks.invalid("texts", "a list of strings", texts[:40])
    for key, text in texts.items() if isinstance(texts, Mapping) else enumerate(texts, 1):
        if not isinstance(text, str):
            raise _checks.invalid("texts", f"strings, but document {key} is not one", text)
        yield Document(str(key), [text])


def from_files(
    paths: list[Path],
    format: str | None,
    columns: Columns,
    encoding: str | None,
    plain: str = "lines",
) -> Iterator[Document]:
    """A text file holds a document a line, and a folder or archive one a file.

    With `plain="files"`, a text file given by itself is one document too.
    """
    _checks.one_of("format", format, (None, *FORMATS))
    decoder = Decoder(encoding)
    for path in paths:
        for file in files.walk(path):
            chunks = decoder.chunks(file.stream, file.name)
            first = next(chunks, "")
            chunks = itertools.chain([first], chunks)
            kind = (
                format or _detect(file, first, columns) or (plain if file.key is None else "files")
            )
            # Line numbers repeat across files, so then a key says which file.
            where = "/".join(([path.as_posix()] if len(paths) > 1 else []) + [file.key or ""])
            where = where.rstrip("/")
            prefix = f"{where}:" if where else ""
            if kind == "files":
                yield Document(where or path.name, chunks)
            elif kind == "lines":
                yield from _lines(chunks, prefix)
            elif kind == "wikiextractor":
                yield from _wiki(split_lines(chunks, file.name), file.name)
            else:
                records = _table if kind == "table" else _json_lines
                yield from records(split_lines(chunks, file.name), file.name, columns, prefix)


def read_whole(
    source: Any, format: str | None = None, columns: Columns = None, encoding: str | None = None
) -> tuple[list[str], list[str]]:
    """The keys and the texts of a list or mapping of short texts, or of files given as `Path`s."""
    if files.is_paths(source) and not isinstance(source, str):
        found = from_files(files.as_paths(source), format, columns, encoding)
    else:
        found = from_memory(source)
    pairs = [(key, "".join(pieces)) for key, pieces in found]
    return [key for key, _ in pairs], [text for _, text in pairs]


def _detect(file: files.File, head: str, columns: Columns) -> str | None:
    start = head.lstrip()[:1000]
    if _WIKI_START.fullmatch(start.partition("\n")[0]):
        return "wikiextractor"
    if re.match(r'\{\s*"[^"\n]+"\s*:', start) and (file.key is None or '"text"' in start):
        return "jsonl"
    if file.suffix in _SUFFIXES or columns:
        return _SUFFIXES.get(file.suffix, "table")
    return None


def _lines(chunks: Iterator[str], prefix: str) -> Iterator[Document]:
    """A document for each line, even one that is longer than memory."""

    def numbered() -> Iterator[tuple[int, str]]:
        number = 1
        for chunk in chunks:
            *whole, rest = chunk.split("\n")
            yield from enumerate(whole, number)
            number += len(whole)
            if rest:
                yield number, rest

    for number, parts in itertools.groupby(numbered(), key=lambda part: part[0]):
        yield Document(f"{prefix}{number}", (text for _, text in parts))


def _wiki(lines: Iterator[str], name: str) -> Iterator[Document]:
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        if start := _WIKI_START.fullmatch(line):
            body = itertools.takewhile(lambda item: item[1].strip() != "</doc>", numbered)
            yield Document(start[1], [html.unescape("\n".join(text for _, text in body))])
        elif line.strip():
            raise ValueError(f"{name}, line {number}: expected <doc id=...>. See --format.")


def _table(lines: Iterator[str], name: str, columns: Columns, prefix: str) -> Iterator[Document]:
    known = {word for words in _ROLES.values() for word in words}
    table = tables.parse_table(lines, name, known, columns, delimiters="\t;,")
    roles = table.choose(_ROLES, columns)
    top = list(itertools.islice(table.rows, 100))
    roles = table.fill(roles, ("text",), top, "TEXT,ID")
    for line, cells in itertools.chain(top, table.rows):
        table.check_width(line, cells)
        key = cell_at(cells, roles["id"]) if "id" in roles else f"{prefix}{line}"
        if not key:
            raise table.error(line, "the id is empty. Choose the columns with --columns TEXT,ID.")
        yield Document(key, [cell_at(cells, roles["text"])])


def _json_lines(
    lines: Iterator[str], name: str, columns: Columns, prefix: str
) -> Iterator[Document]:
    fields: dict[str, str] = dict(zip(_ROLES, tables.split_columns(columns), strict=False))
    for number, record in json_records(lines, name):
        if not fields:
            names = {tables.simplify(field): field for field in record}
            found = {role: [names[n] for n in ns if n in names] for role, ns in _ROLES.items()}
            fields = {"text": "text"} | {role: ns[0] for role, ns in found.items() if ns}
        text = record.get(fields["text"], 0)
        if not isinstance(text, str | None) or not all(f in record for f in fields.values()):
            raise ValueError(
                f"{name}, line {number}: expected the fields {list(fields.values())}, the first "
                f"with text, among {list(record)}. Name them with --columns TEXT,ID."
            )
        key = clean(str(record[fields["id"]])) if "id" in fields else f"{prefix}{number}"
        yield Document(key, [text or ""])


def json_records(lines: Iterable[str], name: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """The object on each line that is not blank, with the line's number."""
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise ValueError(f"{name}, line {number}: expected a JSON object. See --format.")
            yield number, record
