"""Delimited tables as people save them, for every reader. Cells stay text."""

import collections
import itertools
import logging
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import cast

from keras_hyperbolic import _checks
from keras_hyperbolic.io.numbers import to_number
from keras_hyperbolic.io.rows import HEAD, Row, mode, split_rows

log = logging.getLogger(__name__)

Columns = str | Sequence[str | int] | None

_INDEX_NAMES = {"", "unnamed0", "index", "row", "no"}


@dataclass
class Table:
    """The rows under a table's header."""

    name: str
    rows: Iterator[Row]
    header: list[str] | None
    width: int

    def error(self, line: int, message: str) -> ValueError:
        return ValueError(f"{self.name}, line {line}: {message}")

    def find(self, names: Iterable[str]) -> int | None:
        """The column under the first of `names` that the header has."""
        header = [simplify(cell) for cell in self.header or []]
        return next((header.index(name) for name in names if name in header), None)

    def choose(self, roles: Mapping[str, Sequence[str]], columns: Columns) -> dict[str, int]:
        """Gives each role its column: from `columns` in the roles' order, or else by the header."""
        if columns is None:
            found = {role: self.find(names) for role, names in roles.items()}
            return {role: column for role, column in found.items() if column is not None}
        wanted = split_columns(columns)
        if len(wanted) > len(roles):
            raise _checks.invalid("columns", f"at most {', '.join(roles)} for {self.name}", columns)
        return {role: self.column(c) for role, c in zip(roles, wanted, strict=False) if c}

    def fill(
        self,
        roles: dict[str, int],
        needed: Sequence[str],
        rows: list[Row],
        flag: str,
        hint: str = "",
    ) -> dict[str, int]:
        """Gives the `needed` roles that lack one the columns left over, if just so many are."""
        if not rows:
            raise ValueError(f"{self.name} holds no rows.")
        missing, free = [role for role in needed if role not in roles], self.free(roles, rows)
        if missing and len(free) != len(missing):
            raise self.error(
                rows[0][0],
                f"cannot tell which of {self.header or rows[0][1]} are the columns {flag}. Name or "
                f"number them with --columns {flag}.{hint}",
            )
        return roles | dict(zip(missing, free, strict=False))

    def check_width(self, line: int, cells: list[str]) -> None:
        if any(cells[self.width :]):
            raise self.error(
                line,
                f"expected {self.width} cells, but found {len(cells)}: {str(cells)[:200]}. Put "
                "quotes around a cell that holds the delimiter.",
            )

    def free(self, roles: dict[str, int], rows: list[Row]) -> list[int]:
        """The columns that have no role, and are not empty."""
        used = (c for c in range(self.width) if any(cell_at(cells, c) for _, cells in rows))
        return [column for column in used if column not in roles.values()]

    def column(self, wanted: str) -> int:
        """The column with this name, or else with this number from 1."""
        named = self.find([simplify(wanted)])
        if named is not None:
            return named
        if wanted.isdecimal() and 1 <= int(wanted) <= self.width:
            return int(wanted) - 1
        raise ValueError(
            f"{self.name} has no column {wanted!r}. Give --columns numbers from 1 to {self.width}"
            + (f", or names among {self.header}." if self.header else ".")
        )

    def number(self, line: int, cell: str) -> float:
        """A cell as a number. No quantity here has thousands, so a comma is a decimal point."""
        if (value := to_number(cell)) is None:
            raise self.error(
                line, f"expected a number, but found {cell!r}. Choose the columns with --columns."
            )
        return value


def parse_table(
    lines: Iterable[str],
    name: str,
    known: Collection[str] = (),
    columns: Columns = None,
    *,
    delimiters: str = "\t;,| ",
    edges: bool = False,
    has_header: bool | None = None,
) -> Table:
    """Finds the delimiter and the header, and drops titles, comments, blanks and row numbers.

    A header is the first full row, if it has a `known` name or one of `columns`, or has text over
    a column of numbers. Among `edges`, one known name may well be a node. `has_header`
    settles whether there is one.
    """
    rows, delimiter = split_rows(lines, name, delimiters)
    top = list(itertools.islice(rows, HEAD))
    width = mode(len(cells) for _, cells in top if not _is_comment(cells)) or 1
    at = None if has_header is False else _header_by_name(top, name, known, columns, edges)
    if at is None:
        top = list(itertools.dropwhile(lambda row: _is_comment(row[1], width), top))
        full = next((i for i, (_, cells) in enumerate(top) if _filled(cells) > 1), 0)
        below = [cells for _, cells in top[full + 1 :] if not _is_remark(cells, width)]
        if below and (
            has_header or (has_header is None and _text_over_numbers(top[full][1], below))
        ):
            at = full
    header = None
    if at is not None:
        header = [cell.lstrip("# ") for cell in top[at][1]]
        header = header[1:] if delimiter == " " and top[at][1][0] == "#" else header
        if titles := [line for line, cells in top[:at] if not _is_comment(cells)]:
            log.info("%s: skipped what stands above the header, from line %d", name, titles[0])
        top = top[at + 1 :]
    data = [cells for _, cells in top if _filled(cells) > 1 and not _is_remark(cells, width)]
    if header is not None:
        if len(header) == mode([len(cells) for cells in data]) - 1 and _counts_rows(data):
            header = ["", *header]  # R names no column for its row numbers.
        width = len(header)
    body = _without_total(_body(itertools.chain(top, rows), name, header, width), name)
    if columns is None and (skip := _leading_extras(header, data, width)):
        header, width = header and header[skip:], width - skip
        body = ((line, cells[skip:] or cells) for line, cells in body)
    return Table(name, body, header, width)


def without_margins(table: Table) -> list[Row]:
    """The rows, less titles and footnotes: rows of one cell before and after all the others."""
    rows = list(table.rows)
    full = [i for i, (_, cells) in enumerate(rows) if _filled(cells) > 1] or [0, len(rows) - 1]
    for line, cells in rows[: full[0]] + rows[full[-1] + 1 :]:
        log.info("%s, line %d: skipped %r", table.name, line, cells)
    return rows[full[0] : full[-1] + 1]


def simplify(name: str) -> str:
    """A column's name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def split_columns(columns: Columns) -> list[str]:
    parts = columns.split(",") if isinstance(columns, str) else columns or []
    return [str(part).strip() for part in parts]


def cell_at(cells: list[str], column: int | None) -> str:
    return cells[column] if column is not None and column < len(cells) else ""


def _header_by_name(
    top: list[Row], name: str, known: Collection[str], columns: Columns, edges: bool
) -> int | None:
    """The row near the top with the most known names."""
    asked = {simplify(c) for c in split_columns(columns) if not c.isdecimal()} - {""}
    later = collections.Counter(cell for _, cells in top for cell in set(cells))
    best, most = None, 0
    for i, (line, cells) in enumerate(top[:12]):
        names = {simplify(cell) for cell in cells}
        count = sum(simplify(cell) in known or simplify(cell) in asked for cell in cells)
        if asked and asked <= names:
            return i
        if count <= most or (_is_comment(cells) and count < max(2, _filled(cells) - 1)):
            continue
        if all(_is_comment(c) or _filled(c) < _filled(cells) for _, c in top[:i]):
            unique = all(later[cell] == 1 for cell in cells if cell)
            if count > 1 or (unique and not (edges and len(cells) == 2)):
                best, most = i, count
        elif count == _filled(cells) > 1 and best is None and columns is None:
            raise ValueError(
                f"{name}, line {line}: {cells} may be a header or data. Give --columns by name if "
                "it is a header, and else by number."
            )
    return best


def _text_over_numbers(first: list[str], below: list[list[str]]) -> bool:
    below = [cells for cells in below if _filled(cells) > 1]
    if len(first) == 2 and any(cell in cells for cell in first for cells in below):
        return False  # It is an edge, whose end comes again.
    return bool(below) and any(
        cell
        and to_number(cell) is None
        and all(to_number(cell_at(cells, i)) is not None for cells in below)
        for i, cell in enumerate(first)
    )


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
    fits = len(cells) == width and _filled(cells) >= min(width, 2) and cells[0].strip("#%/`")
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


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))
