"""Reads the texts to place, one at a time, from files and from Python's objects."""

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from keras_hyperbolic import _checks
from keras_hyperbolic.io import files, tables
from keras_hyperbolic.io.corpora import document, json_files, table
from keras_hyperbolic.io.decoding import Decoder, clean
from keras_hyperbolic.io.formats import titles
from keras_hyperbolic.io.rows import split_rows
from keras_hyperbolic.io.values import as_text
from keras_hyperbolic.placement.texts import Text

FORMATS = ("lines", "table")
DELIMITERS = "\t;,|"
ROLES = {
    "text": ("text", "name", "term", "title", "label", "query", *document.ROLES["text"]),
    "id": (*titles.ID, "docid", "uuid", "sku"),
    "description": titles.DESCRIPTION,
}
KNOWN = frozenset(name for names in ROLES.values() for name in names)

_FLAG = "TEXT,ID,DESCRIPTION"


class Query(NamedTuple):
    id: str
    text: Text


def from_files(
    paths: files.PathLike | Sequence[files.PathLike],
    format: str | None = None,
    columns: tables.Columns = None,
    encoding: str | None = None,
) -> Iterator[Query]:
    """Lines, or the rows of a table. A text with no id has its line's number."""
    _checks.one_of("format", format, (None, *FORMATS))
    paths = files.as_paths(paths)
    for file in itertools.chain.from_iterable(map(files.walk, paths)):
        lines = Decoder(encoding).lines(file.stream, file.name)
        head = list(itertools.islice(lines, 100))
        lines = itertools.chain(head, lines)
        prefix = f"{file.name}:" if len(paths) > 1 or file.key else ""
        if (format or _format(file, head, columns)) == "table":
            yield from _rows(parse(lines, file.name, KNOWN, columns), columns, prefix)
        else:
            numbered = enumerate(map(clean, lines), 1)
            yield from (Query(f"{prefix}{n}", Text(line)) for n, line in numbered if line)


def read_whole(texts: Any, **reading: Any) -> list[Text]:
    """Reads `Path`s; or strings, `(text, description)` pairs, records or a data frame."""
    if files.is_paths(texts):
        return [query.text for query in from_files(texts, **reading)]
    if reading:
        raise ValueError(f"Only a `Path` can be read with {', '.join(map(repr, reading))}.")
    if hasattr(texts, "columns") and hasattr(texts, "to_dict"):
        texts = texts.to_dict("records")
    if isinstance(texts, Mapping) or not isinstance(texts, Iterable):
        raise _checks.invalid("texts", "a list of strings, pairs or records", texts)
    return [_as_text(item) for item in texts]


def parse(
    lines: Iterable[str], name: str, known: frozenset[str], columns: tables.Columns
) -> tables.Table:
    """A table of texts. Under a header of one name, a comma is part of the text."""
    lines = iter(lines)
    head = list(itertools.islice(lines, 100))
    filled = [line for line in head if line.strip()]
    if filled and tables.simplify(filled[0]) in known and len(_cells(filled[0])) == 1:
        rows, _ = split_rows(itertools.chain(head, lines), name, "\0")
        return tables.Table(name, rows, next(rows)[1], 1)
    return tables.parse_table(
        itertools.chain(head, lines), name, known, columns, delimiters=DELIMITERS
    )


def text_in(cells: list[str], roles: Mapping[str, int]) -> Text:
    return _text(*(tables.cell_at(cells, roles.get(role)) for role in ("text", "description")))


def _format(file: files.File, head: list[str], columns: tables.Columns) -> str:
    if file.suffix in (".json", ".jsonl") or json_files.recognizes("\n".join(head).lstrip()):
        raise ValueError(
            f"{file.name} is JSON. Save it as CSV, or read it as it is with --format lines."
        )
    is_table = (
        columns
        or file.suffix in (".csv", ".tsv", ".psv")
        or table.recognizes("\n".join(head), titles=10)
        or any(_is_header(line) for line in head[:10])
    )
    return "table" if is_table else "lines"


def _cells(line: str) -> list[str]:
    return re.split(f"[{DELIMITERS}]", line)


def _is_header(line: str) -> bool:
    return sum(tables.simplify(cell) in KNOWN for cell in _cells(line)) > 1


def _rows(found: tables.Table, columns: tables.Columns, prefix: str) -> Iterator[Query]:
    roles = found.choose(ROLES, columns)
    top = list(itertools.islice(found.rows, 100))
    if "text" not in roles and "description" in roles and not found.free(roles, top):
        roles["text"] = roles.pop("description")
    hint = " If each line is one text, give --format lines."
    roles = found.fill(roles, ("text",), top, _FLAG, hint)
    for line, cells in itertools.chain(top, found.rows):
        found.check_width(line, cells)
        key = tables.cell_at(cells, roles.get("id")) or f"{prefix}{line}"
        yield Query(key, text_in(cells, roles))


def _as_text(item: object) -> Text:
    if isinstance(item, Mapping):
        fields = {tables.simplify(str(name)): value for name, value in item.items()}
        found = [
            [fields[n] for n in ROLES[role] if n in fields] for role in ("text", "description")
        ]
        if not any(found):
            raise _checks.invalid("texts", "records with a `text`", list(item))
        item = [values[0] if values else "" for values in found]
    parts = item if isinstance(item, list | tuple) and len(item) == 2 else (item, "")
    return _text(*(clean(as_text(part, "texts")) for part in parts))


def _text(name: str, description: str) -> Text:
    return Text(name, description) if name else Text(description)
