"""The one reader of tables. CSV, TSV, workbooks, JSON and Python's objects give rows of text."""

import functools
import itertools
import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from keras_hyperbolic.io import files, header, records, workbook
from keras_hyperbolic.io.decoding import Decoder, split_lines
from keras_hyperbolic.io.header import simplify as simplify
from keras_hyperbolic.io.numbers import to_number
from keras_hyperbolic.io.records import Known
from keras_hyperbolic.io.rows import HEAD, WHOLE, Row, filled, is_comment, mode, split_rows
from keras_hyperbolic.io.rows import cell_at as cell_at

log = logging.getLogger(__name__)

Columns = str | Sequence[str | int] | None

SUFFIXES = (".csv", ".tsv", ".psv", ".json", ".jsonl", ".ndjson")
ERRORS = frozenset(("#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"))
"""What a spreadsheet saves for a formula that failed."""
MAX_FIELDS = 100

_INDEX_NAMES = {"", "unnamed0", "index", "row", "no"}
TOTALS = ("total", "grandtotal", "sum", "average", "mean")


@dataclass(frozen=True)
class Reading:
    """What the user says of a table."""

    columns: Columns = None
    encoding: str | None = None
    sheet: str | None = None
    header: bool | None = None


@dataclass
class Table:
    """The rows under a header. Those in `head` are at hand, and `rest` can be read once."""

    name: str
    header: list[str] | None
    width: int
    head: list[Row]
    rest: Iterable[Row] = ()
    unit: str = "line"
    dropped: int = 0
    """How many first columns of the file, empty or with row numbers, the rows leave out."""

    @property
    def rows(self) -> Iterator[Row]:
        return itertools.chain(self.head, self.rest)

    def error(self, line: int, message: str) -> ValueError:
        return ValueError(f"{self.name}, {self.unit} {line}: {message}")

    def column(self, column: int | None) -> list[str]:
        """A column's cells in the head."""
        if column is None:
            return [""] * len(self.head)
        return [cells[column] if column < len(cells) else "" for _, cells in self.head]

    def title(self, column: int) -> str:
        """What `--columns` calls a column: its name if that finds it, or else its number."""
        name = cell_at(self.header or [], column)
        plain = "," not in name and name.isprintable() and simplify(name)
        is_own = plain and self.find([simplify(name)]) == column
        return name if is_own else str(column + 1 + self.dropped)

    def flag(self, columns: Iterable[Sequence[int]]) -> str:
        """The value of `--columns` that names these."""
        return ",".join("+".join(map(self.title, some)) for some in columns).rstrip(",")

    def account(self, roles: Mapping[str, Sequence[int]]) -> str:
        """Says which columns are read, as in "text: `body`; id: `ticket_id`"."""
        return "; ".join(f"{role}: `{self.flag([some])}`" for role, some in roles.items() if some)

    def find(self, names: Iterable[str]) -> int | None:
        """The column under the first of `names` that the header has."""
        header = [simplify(cell) for cell in self.header or []]
        return next((header.index(name) for name in names if name in header), None)

    def locate(self, wanted: str) -> int:
        """The column with this name, or else with this number from 1."""
        if (named := self.find([simplify(wanted)])) is not None:
            return named
        if wanted.isdecimal() and 1 <= int(wanted) <= self.width:
            return int(wanted) - 1
        choices = f"1 to {self.width}" + (f", or {self.header}" if self.header else "")
        raise ValueError(f"{self.name} has no column {wanted!r}. Its columns are {choices}.")

    def joined(self, wanted: str) -> tuple[int, ...]:
        """The columns of `a+b`."""
        parts = [wanted] if wanted in (self.header or ()) else wanted.split("+")
        return tuple(map(self.locate, parts))

    def free(self, taken: Iterable[int | None] = ()) -> list[int]:
        """The columns that are neither taken nor empty."""
        others = sorted(set(range(self.width)).difference(taken))
        return [c for c in others if any(cell_at(cells, c) for _, cells in self.head)]

    def check_width(self, line: int, cells: list[str]) -> None:
        if len(cells) > self.width and any(cells[self.width :]):
            found = f"expected {self.width} cells, but found {len(cells)}: {str(cells)[:200]}"
            raise self.error(line, f"{found}. Put quotes around a cell that holds the delimiter.")

    def check_values(self, columns: Sequence[int], rows: Iterable[Row]) -> None:
        for (line, cells), column in itertools.product(rows, columns):
            if (cell := cell_at(cells, column)) in ERRORS:
                raise self.error(line, f"the column {self.title(column)!r} has {cell}. Mend it.")

    def drop_margins(self, keep: Callable[[int], bool] = lambda row: False) -> None:
        """Reads every row into `head`, less titles and footnotes, which fill only one cell."""
        rows = self.head = list(self.rows)
        full = (i for i in range(len(rows)) if filled(rows[i][1]) > 1)
        last = (i for i in reversed(range(len(rows))) if filled(rows[i][1]) > 1)
        margins = (*range(next(full, 0)), *range(next(last, len(rows)) + 1, len(rows)))
        outside = set(itertools.filterfalse(keep, margins))
        for line, cells in (rows[i] for i in sorted(outside)):
            log.info("%s, %s %d: skipped %r", self.name, self.unit, line, cells)
        self.head = [row for i, row in enumerate(rows) if i not in outside] if outside else rows
        self.rest = ()


def from_file(
    file: files.File,
    known: Known,
    reading: Reading,
    delimiters: str,
    text: tuple[str, Iterator[str]] | None = None,
) -> Iterator[Table]:
    """The table in a file, or one for each chosen sheet. `text` is `file.text`, if begun."""
    if file.is_workbook:
        read = functools.partial(from_rows, known=known, reading=reading)

        def fits(sheet: workbook.Sheet) -> bool:
            return any(map(asked_or(known, reading), read(sheet.rows(), sheet.name).header or []))

        sheets = workbook.read(file.stream.read(), file.name, reading.sheet, fits)
        yield from (read(sheet.rows(), sheet.name) for sheet in sheets)
        return
    if reading.sheet:
        raise ValueError(f"{file.name} is no workbook, so --sheet does not apply.")
    first, chunks = text or file.text(Decoder(reading.encoding))
    if "json" in file.suffix or records.is_json(first):
        numbered = records.from_json(chunks, file.name, asked_or(known, reading))
        yield from_records(numbered, file.name, known, reading)
        return
    # Under a header of one name, any delimiter is part of the text.
    top = (re.split("[\t;,|]", line) for line in first[:10_000].strip().split("\n")[:12])
    named = [(len(cells), sum(map(asked_or(known, reading), cells))) for cells in top]
    alone = named[0] == (1, 1) and max(count for _, count in named) == 1
    delimiters = WHOLE if alone and len(split_columns(reading.columns)) < 2 else delimiters
    rows, _ = split_rows(split_lines(chunks, file.name), file.name, delimiters)
    yield from_rows(rows, file.name, known, reading)


def from_records(
    numbered: Iterable, name: str, known: Known, reading: Reading, edges: bool = False
) -> Table:
    """A table of mappings, whose fields are its columns; or of lists; or of single values.

    A stream's fields are those of its first records, and a list's those of all.
    """
    top = numbered if isinstance(numbered, list) else list(itertools.islice(numbered, HEAD))
    numbered = top if top is numbered else itertools.chain(top, numbered)
    first = top[0][1] if top else None
    if isinstance(first, list | tuple):
        lists = ((n, x if isinstance(x, list | tuple) else [x]) for n, x in numbered)
        rows = ((n, [records.cell(value) for value in x] or [""]) for n, x in lists)
        return from_rows(rows, name, known, reading, edges)
    fields = list(dict.fromkeys(f for _, x in top if hasattr(x, "keys") for f in x))
    if len(fields) > MAX_FIELDS:  # Each would be a cell of every row.
        fields = [field for field in fields if asked_or(known, reading)(str(field))][:MAX_FIELDS]

    is_record = isinstance(first, Mapping)

    def row(number: int, item: Any) -> Row:
        if (type(item) is dict or isinstance(item, Mapping)) != is_record:
            raise ValueError(f"{name}, record {number}: {item!r:.60} is unlike the first record.")
        return number, list(map(records.cell, map(item.get, fields) if is_record else [item]))

    titles, body = list(map(str, fields)) or ["value"], itertools.starmap(row, numbered)
    return Table(name, titles, len(titles), list(itertools.islice(body, HEAD)), body, "record")


def from_rows(
    rows: Iterator[Row], name: str, known: Known, reading: Reading, edges: bool = False
) -> Table:
    """Finds the header, and drops titles, comments, row numbers and totals.

    Among `edges`, a cell such as `source` may well be a node, and a short name no title.
    """
    top = list(itertools.islice(rows, HEAD))
    width = mode(len(cells) for _, cells in top if not is_comment(cells)) or 1
    asked, titles = _asked(reading) if reading.columns else None, None
    if (at := header.find(top, name, known, asked, reading.header, edges)) is None:
        top = list(itertools.dropwhile(lambda row: is_comment(row[1], width), top))
    else:
        if above := [line for line, cells in top[:at] if not is_comment(cells)]:
            log.info("%s: skipped what stands above the header, from line %d", name, above[0])
        titles, top = [cell.lstrip("# ") for cell in top[at][1]], top[at + 1 :]
    data = [cells for _, cells in top if filled(cells) > 1 and not _is_remark(cells, width)]
    if titles is not None:
        if {len(cells) for cells in data} == {len(titles) + 1} and _counts_rows(data):
            titles = ["", *titles]  # R names no column for its row numbers.
        width = len(titles)
    body = _body(itertools.chain(top, rows), name, titles, width)
    if skip := 0 if reading.columns else _leading_extras(titles, data, width):
        titles, body = titles and titles[skip:], ((n, x[skip:] or x) for n, x in body)
    head = list(itertools.islice(body, 5 * HEAD))
    return Table(name, titles, width - skip, head, body, dropped=skip)


def recognizes(head: str, known: Known, titles: int) -> bool:
    """Whether a text is a table: a header after so many `titles` at most, and rows that fit it."""
    lines = head[:50_000].split("\n", 100)[:100]
    for at, line in enumerate(lines[: titles + 1]):
        for delimiter in filter(line.__contains__, "\t;,|"):
            names = [cell for cell in line.split(delimiter) if cell.strip()]
            count = sum(map(known, names))
            # Prose such as "content, at last" has spaces after its marks.
            if count > 1 or (count and len(names) > 1 and (f"{delimiter} " not in line)):
                rows, _ = split_rows(lines[at + 1 :], None, delimiter)
                fit = [len(cells) >= len(names) for _, cells in rows]
                if sum(fit) > max(0.6 * len(fit), sum(map(bool, lines[:at])) - 1):
                    return True
    return False


def split_columns(columns: Columns) -> list[str]:
    parts = columns.split(",") if isinstance(columns, str) else columns or []
    return [str(part).strip() for part in parts]


def asked_or(known: Known, reading: Reading) -> Known:
    asked = _asked(reading)
    return lambda name: len(name) < 200 and (known(name) or simplify(name) in asked)


def _asked(reading: Reading) -> set[str]:
    parts = (part for column in split_columns(reading.columns) for part in column.split("+"))
    return {simplify(part) for part in parts if not part.isdecimal()} - {""}


def _body(rows: Iterable[Row], name: str, titles: list[str] | None, width: int) -> Iterator[Row]:
    """The rows, less comments, copies of the header, and a last row such as `Total,,12`."""
    remarks, last = [], None
    for row in rows:
        if row[1][0][:1] in "#%/`" and _is_remark(row[1], width):
            remarks.append(row[0])
        elif row[1] != titles and (width == 1 or any(row[1])):
            if last:
                yield last
            last = row
    if last:
        title, *rest = list(filter(None, last[1])) or [""]
        sums = rest and "" in last[1] and None not in map(to_number, rest)
        if sums and simplify(title) in TOTALS:
            remarks.append(last[0])
        else:
            yield last
    if remarks:
        log.info("%s: skipped %d comments or totals, from line %d", name, len(remarks), remarks[0])


def _is_remark(cells: list[str], width: int) -> bool:
    """Among the data, even `# note` is no comment if its row is as wide as the table."""
    fits = len(cells) == width and filled(cells) >= min(width, 2) and cells[0].strip("#%/`")
    return not fits and is_comment(cells, width)


def _leading_extras(titles: list[str] | None, data: list[list[str]], width: int) -> int:
    """How many first columns are empty, or hold a data frame's row numbers."""
    skip = 0
    while data and skip < width - 1 and not any(cell_at(cells, skip) for cells in data):
        skip += 1
    if width - skip < 3 or not _counts_rows([cells[skip:] for cells in data]):
        return skip
    if titles is not None:
        return skip + (simplify(cell_at(titles, skip)) in _INDEX_NAMES)
    # Without a header, numbers before two columns of text can be nothing else.
    return skip + all(to_number(c) is None for cells in data for c in cells[skip + 1 : skip + 3])


def _counts_rows(data: list[list[str]]) -> bool:
    firsts = [cell_at(cells, 0) for cells in data]
    return bool(data) and any(firsts == [str(i + s) for i in range(len(data))] for s in (0, 1))
