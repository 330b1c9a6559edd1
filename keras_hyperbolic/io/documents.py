"""Finds the documents in files and in memory, as streams of text."""

import itertools
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from keras_hyperbolic import _checks
from keras_hyperbolic.io import files
from keras_hyperbolic.io.corpora import json_files, lines, markup, objects, table, wikiextractor
from keras_hyperbolic.io.corpora.document import Document, Source
from keras_hyperbolic.io.decoding import Decoder
from keras_hyperbolic.io.tables import Columns

_READERS: dict[str, Callable[[Iterator[str], Source], Iterator[Document]]] = {
    "lines": lines.read,
    "table": table.read,
    "json": json_files.read,
    "jsonl": json_files.read,
    "wikiextractor": wikiextractor.read,
}
FORMATS = ("files", *_READERS)

_SUFFIXES = {".csv": "table", ".tsv": "table", ".psv": "table", ".jsonl": "json", ".ndjson": "json"}


def from_memory(texts: object, columns: Columns = None) -> Iterator[Document]:
    """Reads strings, records, a mapping, a data frame or a series."""
    return objects.read(texts, Source("The texts", columns))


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
    decoder, marked_up = Decoder(encoding), []
    for path in paths:
        for file in files.walk(path):
            chunks = decoder.chunks(file.stream, file.name)
            first = next(chunks, "")
            chunks = itertools.chain([first], chunks)
            kind = format or _detect(file, first.lstrip(), columns, plain)
            if kind == "markup":
                marked_up.append(file.name)
            # Line numbers repeat across files, so then a key says which file.
            where = "/".join(([path.as_posix()] if len(paths) > 1 else []) + [file.key or ""])
            where = where.rstrip("/")
            if kind in _READERS:
                yield from _READERS[kind](chunks, Source(file.name, columns, where and f"{where}:"))
            else:
                yield Document(where or path.name, chunks)
    if marked_up:
        warnings.warn(
            f"{len(marked_up):,} of the files, such as {marked_up[0]}, are XML, HTML or RTF, and "
            "their tags are read as words.",
            stacklevel=2,
        )


def read_whole(
    source: Any, format: str | None = None, columns: Columns = None, encoding: str | None = None
) -> tuple[list[str], list[str]]:
    """The keys and the texts of short texts in memory, or of files given as `Path`s."""
    source = [source] if isinstance(source, str) else source
    if files.is_paths(source):
        found = from_files(files.as_paths(source), format, columns, encoding)
    else:
        found = from_memory(source, columns)
    pairs = [(key, "".join(pieces)) for key, pieces in found]
    return [key for key, _ in pairs], [text for _, text in pairs]


def _detect(file: files.File, head: str, columns: Columns, plain: str) -> str:
    """A file's format. Among many files, it takes more to be other than one document."""
    alone = file.key is None
    if wikiextractor.recognizes(head):
        return "wikiextractor"
    is_json = json_files.recognizes(head) or file.suffix == ".json"
    if is_json and (alone or columns or json_files.has_text_field(head)):
        return "json"
    if file.suffix in _SUFFIXES:
        return _SUFFIXES[file.suffix]
    if markup.recognizes(head):
        if alone:
            raise ValueError(
                f"{file.name} is XML, HTML or RTF, whose tags would be read as words. Save the "
                f"documents as CSV, JSON or plain text, or read it as it is with --format {plain}."
            )
        return "markup"
    if columns or table.recognizes(head, titles=10 if alone else 0):
        return "table"
    return plain if alone else "files"
