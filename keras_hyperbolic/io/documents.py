"""Finds the documents in files and in memory, as streams of text."""

import html
import itertools
import logging
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from keras_hyperbolic._utils import checks
from keras_hyperbolic.io import files, prose, records, schema, tables, values
from keras_hyperbolic.io.decoding import Decoder
from keras_hyperbolic.io.prose import Document
from keras_hyperbolic.io.schema import Role
from keras_hyperbolic.io.tables import Columns, Reading, Table

log = logging.getLogger(__name__)

FORMATS = ("files", "lines", "table", "json", "jsonl", "wikiextractor")
SCHEMA = schema.Schema(
    Role("text", schema.TEXT_TITLES, schema.holds_text, needed=True, hints=("*text",)),
    Role("id", (*schema.ID_TITLES, "filename"), schema.holds_ids, hints=("name",)),
    others=("title", "description", "label", "category", "date", "author"),
)

_TEXT_FIELD = re.compile(rf'"({"|".join(schema.TEXT_TITLES)})"\s*:', re.I)
_WIKIEXTRACTOR = {"id", "url", "title", "text"}  # It escapes HTML, even in JSON.


def from_memory(texts: object, columns: Columns = None) -> Iterator[Document]:
    """Reads strings, records, a mapping, a data frame or a series."""
    reading = Reading(columns, header=False)
    items = iter(records.items(texts, "texts", tables.asked_or(SCHEMA.knows, reading)))
    head = list(itertools.islice(items, 1))
    numbered = enumerate(itertools.chain(head, items), 1)
    # A list may be a document's tokens, so it is a row only where the columns are given.
    if head and isinstance(head[0], Mapping | list | tuple if columns else Mapping):
        table = tables.from_records(numbered, "The texts", SCHEMA.knows, reading)
        return _from_table(table, columns, "")
    return itertools.starmap(_from_string, numbered)


def from_files(
    paths: list[Path], format: str | None, reading: Reading, plain: str = "lines"
) -> Iterator[Document]:
    """A text file holds a document a line, and a folder or archive one a file.

    With `plain="files"`, a text file given by itself is one document too.
    """
    checks.one_of("format", format, (None, *FORMATS))
    decoder, marked_up, count = Decoder(reading.encoding), [], 0
    for path in paths:
        for file in files.walk(path):
            sure = file.key is None or file.suffix in tables.SUFFIXES
            text, count = file.text(decoder, sure), count + 1
            kind = format or _detect(file, text[0].lstrip(), reading.columns, plain)
            marked_up += [file.name] * (kind == "markup")
            # Line numbers repeat across files, so then a key says which file.
            where = "/".join(([path.as_posix()] if len(paths) > 1 else []) + [file.key or ""])
            where = where.rstrip("/")
            if file.is_workbook or kind in ("table", "json", "jsonl"):
                found = tables.from_file(file, SCHEMA.knows, reading, SCHEMA.delimiters, text)
                for number, table in enumerate(found):
                    prefix = table.name if number else where
                    yield from _from_table(table, reading.columns, prefix and f"{prefix}:")
            elif kind == "lines":
                yield from prose.lines(text[1], where and f"{where}:")
            elif kind == "wikiextractor":
                yield from prose.wiki_articles(text[1], file.name)
            else:
                yield Document(where or path.name, text[1])
    if 2 * len(marked_up) > count:
        raise _markup_error(marked_up[0], "files")
    if marked_up:
        log.info("%d files, such as %s, are read with their tags", len(marked_up), marked_up[0])


def read_whole(
    source: Any,
    format: str | None = None,
    columns: Columns = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> tuple[list[str], list[str]]:
    """The keys and the texts of short texts in memory, or of files given as `Path`s."""
    source = [source] if isinstance(source, str) else source
    if files.is_paths(source):
        found = from_files(files.as_paths(source), format, Reading(columns, encoding, sheet))
    else:
        found = from_memory(source, columns)
    pairs = [(key, "".join(pieces)) for key, pieces in found]
    return [key for key, _ in pairs], [text for _, text in pairs]


def _from_table(table: Table, columns: Columns, prefix: str) -> Iterator[Document]:
    roles = SCHEMA.settle(table, columns)
    escaped = table.unit == "record" and _WIKIEXTRACTOR.issubset(table.header or ())
    for line, (text, key) in SCHEMA.records(table, roles):
        if "id" in roles and not key:
            without = SCHEMA.flag_for(table, {"text": roles["text"]})
            raise table.error(line, f"the id is empty. To read no ids, give {without}.")
        yield Document(key or f"{prefix}{line}", [html.unescape(text) if escaped else text])


def _from_string(number: int, value: object) -> Document:
    text = values.unwrap(value, "texts")
    if not isinstance(text, str | None):
        raise ValueError(
            f"The texts: expected strings, but document {number} is {text!r:.60}. If that is a "
            "row, number its columns with --columns TEXT,ID."
        )
    return Document(str(number), [text or ""])


def _detect(file: files.File, head: str, columns: Columns, plain: str) -> str:
    """A file's format. Among many files, it takes more to be other than one document."""
    alone = file.key is None
    if prose.WIKI_START.fullmatch(head.partition("\n")[0]):
        return "wikiextractor"
    if records.is_json(head) or file.suffix == ".json":
        if alone or columns or _TEXT_FIELD.search(head, 0, 1000):
            return "table"
    elif prose.is_markup(head):
        if alone:
            raise _markup_error(file.name, plain)
        return "markup"
    if columns or (file.suffix in tables.SUFFIXES and file.suffix != ".json"):
        return "table"
    if tables.recognizes(head, SCHEMA.knows, titles=10 if alone else 0):
        return "table"
    return plain if alone else "files"


def _markup_error(name: str, format: str) -> ValueError:
    return ValueError(
        f"{name} is XML, HTML or RTF, whose tags would be read as words. Save the documents as "
        f"CSV, JSON or plain text, or read them as they are with --format {format}."
    )
