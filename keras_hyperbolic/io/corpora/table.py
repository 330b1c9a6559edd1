"""A document a row of a delimited table."""

import csv
import itertools
from collections.abc import Iterator

from keras_hyperbolic.io import tables
from keras_hyperbolic.io.corpora.document import ROLES, Document, Source
from keras_hyperbolic.io.decoding import split_lines

_DELIMITERS = "\t;,|"


def recognizes(head: str, titles: int = 0) -> bool:
    """Whether a header names a column of text, after at most so many `titles`, and rows fit it."""
    return _header_delimiter(head[:50_000].split("\n", 100)[:100], titles) is not None


def read(chunks: Iterator[str], source: Source) -> Iterator[Document]:
    lines = split_lines(chunks, source.name)
    head = list(itertools.islice(lines, 100))
    # Bars are common inside texts, so they part cells only where the header or every line has one.
    barred = _header_delimiter(head, 10) == "|" or all("|" in line for line in head if line)
    table = tables.parse_table(
        itertools.chain(head, lines),
        source.name,
        {name for names in ROLES.values() for name in names},
        source.columns,
        delimiters=_DELIMITERS if barred else _DELIMITERS.replace("|", ""),
    )
    roles = table.choose(ROLES, source.columns)
    if not (top := list(itertools.islice(table.rows, 100))):
        raise ValueError(f"{source.name} holds no rows.")
    if "text" not in roles:
        roles = table.fill(roles, ("text",), top, "TEXT,ID")
        if all(tables.to_number(tables.cell_at(row, roles["text"])) is not None for _, row in top):
            raise table.error(top[0][0], "found numbers, and no text. See --columns TEXT,ID.")
    for line, cells in itertools.chain(top, table.rows):
        table.check_width(line, cells)
        key = tables.cell_at(cells, roles["id"]) if "id" in roles else source.key(line)
        if not key:
            raise table.error(line, "the id is empty. Choose the columns with --columns TEXT,ID.")
        yield Document(key, [tables.cell_at(cells, roles["text"])])


def _header_delimiter(lines: list[str], titles: int) -> str | None:
    for at, line in enumerate(lines[: titles + 1]):
        for delimiter in _DELIMITERS:
            if delimiter in line and _is_header(line.split(delimiter), lines[at + 1 :], delimiter):
                return delimiter
    return None


def _is_header(cells: list[str], below: list[str], delimiter: str) -> bool:
    names = {tables.simplify(cell) for cell in cells}
    if names.isdisjoint(ROLES["text"]):
        return False
    if not names.isdisjoint(ROLES["id"]):
        return True
    # Prose such as "content, at last" has spaces after its marks, and no rows that fit.
    if any(cell.startswith(" ") for cell in cells) and delimiter != "|":
        return False
    rows = csv.reader((line[:10_000] for line in below), delimiter=delimiter)
    widths = [len(row) for row in rows if row]
    return 2 * widths.count(len(cells)) > len(widths)
