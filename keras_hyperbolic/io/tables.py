"""The one reader of tables. CSV, TSV, workbooks, JSON and Python's objects give rows of text."""

import collections
import itertools
import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import cast

from keras_hyperbolic.io import files, records, workbook
from keras_hyperbolic.io.decoding import Decoder, split_lines
from keras_hyperbolic.io.numbers import to_number
from keras_hyperbolic.io.records import Known
from keras_hyperbolic.io.rows import HEAD, Row, mode, split_rows

log = logging.getLogger(__name__)

Columns = str | Sequence[str | int] | None

SUFFIXES = (".csv", ".tsv", ".psv", ".json", ".jsonl", ".ndjson")
TITLES = 12
"""A header is looked for in this many rows."""
MAX_FIELDS = 100

_INDEX_NAMES = {"", "unnamed0", "index", "row", "no"}
_TITLE = re.compile(r"[^\W\d]{1,20}([ .-][^\W\d]{1,20})?")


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
        return name if plain and self.find([simplify(name)]) == column else str(column + 1)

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
        raise ValueError(
            f"{self.name} has no column {wanted!r}. Give numbers from 1 to {self.width}"
            + (f", or names among {self.header}." if self.header else ".")
        )

    def free(self, taken: Iterable[int | None] = ()) -> list[int]:
        """The columns that are neither taken nor empty."""
        others = sorted(set(range(self.width)).difference(taken))
        return [c for c in others if any(cell_at(cells, c) for _, cells in self.head)]

    def check_width(self, line: int, cells: list[str]) -> None:
        if len(cells) > self.width and any(cells[self.width :]):
            raise self.error(
                line,
                f"expected {self.width} cells, but found {len(cells)}: {str(cells)[:200]}. Put "
                "quotes around a cell that holds the delimiter.",
            )

    def drop_margins(self) -> None:
        """Reads every row into `head`, less titles and footnotes, which fill only one cell."""
        rows = list(self.rows)
        full = [i for i, (_, cells) in enumerate(rows) if filled(cells) > 1] or [0, len(rows) - 1]
        for line, cells in rows[: full[0]] + rows[full[-1] + 1 :]:
            log.info("%s, %s %d: skipped %r", self.name, self.unit, line, cells)
        self.head, self.rest = rows[full[0] : full[-1] + 1], ()


def from_file(
    file: files.File,
    known: Known,
    reading: Reading,
    delimiters: str,
    text: tuple[str, Iterator[str]] | None = None,
) -> Iterator[Table]:
    """The table in a file, or one for each chosen sheet. `text` is `file.text`, if begun."""
    if file.is_workbook:

        def parsed(sheet: workbook.Sheet) -> Table:
            return from_rows(sheet.rows(), sheet.name, known, reading)

        def fits(sheet: workbook.Sheet) -> bool:
            return any(map(asked_or(known, reading), parsed(sheet).header or []))

        yield from map(parsed, workbook.read(file.stream.read(), file.name, reading.sheet, fits))
        return
    if reading.sheet:
        raise ValueError(f"{file.name} is no workbook, so --sheet does not apply.")
    first, chunks = text or file.text(Decoder(reading.encoding))
    if "json" in file.suffix or records.is_json(first.lstrip()):
        numbered = records.from_json(chunks, file.name, asked_or(known, reading))
        yield from_records(numbered, file.name, known, reading)
    else:
        yield from_lines(split_lines(chunks, file.name), file.name, known, reading, delimiters)


def from_records(
    numbered: Iterator[tuple[int, object]], name: str, known: Known, reading: Reading
) -> Table:
    """A table of mappings, whose fields are its columns; or of lists; or of single values."""
    top = list(itertools.islice(numbered, HEAD))
    numbered, first = itertools.chain(top, numbered), top[0][1] if top else None
    if isinstance(first, list | tuple):
        lists = ((n, x if isinstance(x, list | tuple) else [x]) for n, x in numbered)
        rows = ((n, [records.cell(value) for value in x] or [""]) for n, x in lists)
        return from_rows(rows, name, known, reading)
    fields = list(dict.fromkeys(f for _, x in top if isinstance(x, Mapping) for f in x))
    if len(fields) > MAX_FIELDS:  # Each would be a cell of every row.
        fields = [field for field in fields if asked_or(known, reading)(str(field))][:MAX_FIELDS]

    def row(number: int, item: object) -> Row:
        if isinstance(item, Mapping) != isinstance(first, Mapping):
            raise ValueError(f"{name}, record {number}: {item!r:.60} is unlike the first record.")
        values = map(item.get, fields) if isinstance(item, Mapping) else [item]
        return number, list(map(records.cell, values))

    header, body = list(map(str, fields)) or ["value"], itertools.starmap(row, numbered)
    return Table(name, header, len(header), list(itertools.islice(body, HEAD)), body, "record")


def from_lines(
    lines: Iterable[str],
    name: str,
    known: Known,
    reading: Reading,
    delimiters: str,
    edges: bool = False,
) -> Table:
    """A delimited table. Under a header of one name, any delimiter is part of the text."""
    lines = iter(lines)
    head = list(itertools.islice(lines, HEAD))
    is_name, texts = asked_or(known, reading), [line for line in head if line.strip()]
    named = [cells for line in texts[:TITLES] if any(map(is_name, cells := _pieces(line)))]
    alone = named and named[0] == texts[:1] and not any(sum(map(is_name, x)) > 1 for x in named)
    if alone and not edges and len(split_columns(reading.columns)) < 2:
        delimiters = "\0"
    elif not edges and 2 * sum("|" in line for line in texts) <= len(texts):
        delimiters = delimiters.replace("|", "")  # Bars are common inside texts.
    rows, delimiter = split_rows(itertools.chain(head, lines), name, delimiters)
    if delimiter == " ":  # As in SNAP's `# FromNodeId ToNodeId`.
        rows = ((n, ["# " + x[1], *x[2:]] if x[0] == "#" and x[1:] else x) for n, x in rows)
    return from_rows(rows, name, known, reading, edges)


def from_rows(
    rows: Iterator[Row], name: str, known: Known, reading: Reading, edges: bool = False
) -> Table:
    """Finds the header, and drops titles, comments, row numbers and totals.

    A header has a `known` name or those that `reading` asks for, or else is unlike the rows below
    it. Among `edges`, one known name may well be a node.
    """
    top = list(itertools.islice(rows, HEAD))
    width = mode(len(cells) for _, cells in top if not _is_comment(cells)) or 1
    at = None if reading.header is False else _header_by_name(top, name, known, reading, edges)
    if at is None:
        top = list(itertools.dropwhile(lambda row: _is_comment(row[1], width), top))
        full = next((i for i, (_, cells) in enumerate(top) if filled(cells) > 1), 0)
        below = [cells for _, cells in top[full + 1 :] if not _is_remark(cells, width)]
        guessed = reading.header is None and below and _is_unlike(top[full][1], below, edges)
        if guessed or (below and reading.header):
            at = full
    header = None
    if at is not None:
        header = [cell.lstrip("# ") for cell in top[at][1]]
        if titles := [line for line, cells in top[:at] if not _is_comment(cells)]:
            log.info("%s: skipped what stands above the header, from line %d", name, titles[0])
        top = top[at + 1 :]
    data = [cells for _, cells in top if filled(cells) > 1 and not _is_remark(cells, width)]
    if header is not None:
        if {len(cells) for cells in data} == {len(header) + 1} and _counts_rows(data):
            header = ["", *header]  # R names no column for its row numbers.
        width = len(header)
    body = _without_total(_body(itertools.chain(top, rows), name, header, width), name)
    if reading.columns is None and (skip := _leading_extras(header, data, width)):
        header, width = header and header[skip:], width - skip
        body = ((line, cells[skip:] or cells) for line, cells in body)
    return Table(name, header, width, list(itertools.islice(body, 5 * HEAD)), body)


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


def simplify(name: str) -> str:
    """A column's name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def split_columns(columns: Columns) -> list[str]:
    parts = columns.split(",") if isinstance(columns, str) else columns or []
    return [str(part).strip() for part in parts]


def cell_at(cells: list[str], column: int | None) -> str:
    return cells[column] if column is not None and column < len(cells) else ""


def filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def asked_or(known: Known, reading: Reading) -> Known:
    asked = _asked(reading)
    return lambda name: len(name) < 200 and (known(name) or simplify(name) in asked)


def _asked(reading: Reading) -> set[str]:
    parts = (part for column in split_columns(reading.columns) for part in column.split("+"))
    return {simplify(part) for part in parts if not part.isdecimal()} - {""}


def _pieces(line: str) -> list[str]:
    return re.split("[\t;,|]", line[:2000])


def _header_by_name(
    top: list[Row], name: str, known: Known, reading: Reading, edges: bool
) -> int | None:
    """The row near the top with the most known names."""
    asked, is_name = _asked(reading), asked_or(known, reading)
    later = collections.Counter(cell for _, cells in top for cell in set(cells))
    best, most = None, 0
    for i, (line, cells) in enumerate(top[:TITLES]):
        if asked and asked <= {simplify(cell) for cell in cells}:
            return i
        count = sum(map(is_name, cells))
        if count <= most or (_is_comment(cells) and count < max(2, filled(cells) - 1)):
            continue
        if all(_is_comment(c) or filled(c) < filled(cells) for _, c in top[:i]):
            unique = all(later[cell] == 1 for cell in cells if cell)
            if count > 1 or (unique and not (edges and len(cells) == 2) and _are_titles(cells)):
                best, most = i, count
        elif count == filled(cells) > 1 and best is None and reading.columns is None:
            raise ValueError(
                f"{name}, line {line}: {cells} may be a header or data. Give --columns by name if "
                "it is a header, and else by number."
            )
    return best


def _are_titles(cells: list[str]) -> bool:
    """Whether most cells are a few words, and no number."""
    titles = [x for x in cells if x and len(x.split()) < 5 and to_number(x) is None]
    return 2 * len(titles) > filled(cells)


def _is_unlike(first: list[str], below: list[list[str]], edges: bool) -> bool:
    """Whether a row has a word over a column of numbers, or else of codes or of sentences."""
    below = [cells for cells in below if filled(cells) > 1]
    if not below or (len(first) == 2 and any(cell in cells for cell in first for cells in below)):
        return False  # It is an edge, whose end comes again.
    columns = [(x, [cell_at(cells, i) for cells in below]) for i, x in enumerate(first) if x]
    for title, column in columns:
        if to_number(title) is None and all(to_number(cell) is not None for cell in column):
            return True
    if edges or any(x in column or not _TITLE.fullmatch(x) for x, column in columns):
        return False
    unlike = (sum(bool(x) and not _TITLE.fullmatch(x) for x in column) for _, column in columns)
    return max(unlike, default=0) >= max(2, 0.8 * len(below))


def _body(rows: Iterable[Row], name: str, header: list[str] | None, width: int) -> Iterator[Row]:
    remarks = []
    for line, cells in rows:
        if cells[0][:1] in "#%/`" and _is_remark(cells, width):
            remarks.append(line)
        elif cells != header and (width == 1 or any(cells)):
            yield line, cells
    if remarks:
        log.info("%s: skipped %d comments, from line %d", name, len(remarks), remarks[0])


def _without_total(rows: Iterator[Row], name: str) -> Iterator[Row]:
    """Drops a spreadsheet's last row of sums, such as `Total,,12`."""
    last = next(rows, None)
    for row in rows:
        yield cast(Row, last)
        last = row
    if last is not None:
        title, *rest = list(filter(None, last[1])) or [""]
        sums = rest and "" in last[1] and all(to_number(cell) is not None for cell in rest)
        if sums and simplify(title) in ("total", "grandtotal", "sum", "average", "mean"):
            log.info("%s, line %d: skipped a row of totals", name, last[0])
        else:
            yield last


def _is_comment(cells: list[str], width: int | None = None) -> bool:
    """`# note` is a comment, but `#tag` in a row as wide as the table is data."""
    if re.match(r"(#+|%+|//|```\w*)( |$)", cells[0]):
        return True
    return cells[0].startswith("#") and width is not None and len(cells) != width


def _is_remark(cells: list[str], width: int) -> bool:
    """Among the data, even `# note` is no comment if its row is as wide as the table."""
    fits = len(cells) == width and filled(cells) >= min(width, 2) and cells[0].strip("#%/`")
    return not fits and _is_comment(cells, width)


def _leading_extras(header: list[str] | None, data: list[list[str]], width: int) -> int:
    """How many first columns are empty, or hold a data frame's row numbers."""
    skip = 0
    while data and skip < width - 1 and not any(cell_at(cells, skip) for cells in data):
        skip += 1
    if width - skip < 3 or not _counts_rows([cells[skip:] for cells in data]):
        return skip
    if header is not None:
        return skip + (simplify(cell_at(header, skip)) in _INDEX_NAMES)
    # Without a header, numbers before two columns of text can be nothing else.
    return skip + all(to_number(c) is None for cells in data for c in cells[skip + 1 : skip + 3])


def _counts_rows(data: list[list[str]]) -> bool:
    firsts = [cell_at(cells, 0) for cells in data]
    return bool(data) and any(firsts == [str(i + s) for i in range(len(data))] for s in (0, 1))
