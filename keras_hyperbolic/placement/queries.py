"""Reads the texts to place, one at a time, from files and from Python's objects."""

import itertools
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from keras_hyperbolic._utils import checks
from keras_hyperbolic.io import files, records, schema, tables
from keras_hyperbolic.io.decoding import Decoder, clean, split_lines
from keras_hyperbolic.io.formats import titles
from keras_hyperbolic.io.rows import Row
from keras_hyperbolic.io.schema import Role, Schema
from keras_hyperbolic.io.values import as_text
from keras_hyperbolic.placement.texts import Text

log = logging.getLogger(__name__)

FORMATS = ("lines", "table")

_NAMES = ("name", "term", "title", "product", "item", "productname", "itemname", "*text", "*name")
TEXT = Role("text", schema.TEXT_TITLES, schema.holds_text, True, (*_NAMES, *titles.DESCRIPTION))
DESCRIPTION = Role("description", titles.DESCRIPTION, joiner="; ")
_CONTEXT = ("category", "categorytext", "shopcategory", "storecategory", "breadcrumb", "brand")
SCHEMA = Schema(
    TEXT._replace(hints=(*_NAMES, "label", *titles.DESCRIPTION)),
    Role("id", (*schema.ID_TITLES, *titles.ID), schema.holds_ids),
    DESCRIPTION,
    others=(*_CONTEXT, "date"),
)


class Query(NamedTuple):
    id: str
    text: Text
    cells: Mapping[str, str]
    """All the input's columns, by their titles."""
    described: bool = False
    """Whether its table has a column for descriptions."""

    @classmethod
    def of(cls, key: str, text: Text) -> "Query":
        cells = {"text": text.name} | (
            {"description": text.description} if text.description else {}
        )
        return cls(key, text, cells, bool(text.description))


def from_files(
    paths: files.PathLike | Sequence[files.PathLike],
    format: str | None = None,
    columns: tables.Columns = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Iterator[Query]:
    """Lines, or the rows of a table. A text with no id has its line's number."""
    checks.one_of("format", format, (None, *FORMATS))
    paths, reading = files.as_paths(paths), tables.Reading(columns, encoding, sheet)
    for file in itertools.chain.from_iterable(map(files.walk, paths)):
        first, chunks = text = file.text(Decoder(encoding))
        prefix = f"{file.name}:" if len(paths) > 1 or file.key else ""
        if file.is_workbook or (format == "table" if format else columns or _is_table(file, first)):
            found = tables.from_file(file, SCHEMA.knows, reading, SCHEMA.delimiters, text)
            for number, table in enumerate(found):
                yield from _rows(table, columns, f"{table.name}:" if number else prefix)
        else:
            numbered = enumerate(map(clean, split_lines(chunks, file.name)), 1)
            yield from (Query.of(f"{prefix}{n}", Text(line)) for n, line in numbered if line)


def read(texts: Any, **reading: Any) -> Iterator[Query]:
    """Reads `Path`s; or strings, `(text, description)` pairs, records or a data frame."""
    if files.is_paths(texts):
        return from_files(texts, **reading)
    columns = reading.pop("columns", None)
    if reading:
        raise ValueError(f"Only a `Path` can be read with {', '.join(map(repr, reading))}.")
    if isinstance(texts, Mapping) or not isinstance(texts, Iterable):
        raise checks.invalid("texts", "a list of strings, pairs or records", texts)
    items = list(records.items(texts, "texts", SCHEMA.knows))
    if not items or not all(isinstance(item, Mapping) for item in items):
        return (Query.of(str(n), _as_text(item)) for n, item in enumerate(items, 1))
    (table,) = SCHEMA.tables(items, tables.Reading(columns))
    return _records(table, settle(SCHEMA, table, columns), "")


def read_whole(texts: Any, **reading: Any) -> list[Text]:
    return [query.text for query in read(texts, **reading)]


def settle(
    reader: Schema,
    table: tables.Table,
    columns: tables.Columns,
    found: schema.Roles | None = None,
    is_text: Callable[[int], bool] = lambda column: True,
) -> schema.Roles:
    """A record's first text column is its name, and its others describe it.

    Unless the `columns` are given, those include the ones that say where the record was filed.
    """
    roles = reader.settle(table, columns, found)
    name, *others = roles["text"]
    free = [] if columns else table.free(column for taken in roles.values() for column in taken)
    context = [
        column
        for column in free
        if tables.simplify(table.title(column)) in _CONTEXT
        and any(map(str.isalpha, "".join(table.column(column))))
        and is_text(column)
    ]
    if context:
        log.info("%s: the text also has `%s`", table.name, "+".join(map(table.title, context)))
    described = (*others, *context, *roles.get("description", ()))
    return roles | {"text": (name,)} | ({"description": described} if described else {})


def text_of(name: str, description: str) -> Text:
    return Text(name, description) if name else Text(description)


def _is_table(file: files.File, head: str) -> bool:
    is_json = records.is_json(head.lstrip())
    return is_json or file.suffix in tables.SUFFIXES or tables.recognizes(head, SCHEMA.knows, 10)


def _rows(table: tables.Table, columns: tables.Columns, prefix: str) -> Iterator[Query]:
    try:
        roles = settle(SCHEMA, table, columns)
    except ValueError as error:
        hint = "" if table.header else " If each line is one text, give --format lines."
        raise ValueError(f"{error}{hint}") from None
    return _records(table, roles, prefix, distinct=not columns)


def _records(
    table: tables.Table, roles: schema.Roles, prefix: str, distinct: bool = False
) -> Iterator[Query]:
    whole, seen = dict(table.head), set()

    def noted(rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            whole.update([row])
            yield row

    table.rest, header = noted(table.rest), table.header or []
    titles = [tables.cell_at(header, column) for column in range(table.width)]
    titles = [
        title if title and titles.index(title) == column else f"{title or 'column'} {column + 1}"
        for column, title in enumerate(titles)
    ]
    for line, (text, key, description) in SCHEMA.records(table, roles):
        if key in seen:
            others = SCHEMA.flag_for(table, {**roles, "id": ()})
            raise table.error(line, f"the id {key!r} comes twice. To read no ids, give {others}.")
        if key and distinct:
            seen.add(key)
        cells = dict(zip(titles, whole.pop(line, ()), strict=False))
        yield Query(
            key or f"{prefix}{line}", text_of(text, description), cells, "description" in roles
        )


def _as_text(item: object) -> Text:
    if isinstance(item, Mapping):
        return read_whole([item])[0]
    parts = item if isinstance(item, list | tuple) and len(item) == 2 else (item, "")
    return text_of(*(clean(as_text(part, "texts")) for part in parts))
