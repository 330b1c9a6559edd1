"""A table of numbers, as a map's input has them: with or without a header, keys and labels."""

import itertools
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from keras_hyperbolic.io import numbers, tables
from keras_hyperbolic.io.rows import Row, filled
from keras_hyperbolic.io.tables import Table, cell_at, simplify
from keras_hyperbolic.io.values import as_text

ENDS = (
    *(("source", "target"), ("from", "to"), ("child", "parent"), ("parent", "child")),
    *(("src", "dst"), ("u", "v"), ("node1", "node2"), ("fromnodeid", "tonodeid")),
)
MISSING = {"", "-", "?", "na", "nan", "n/a", "#n/a", "null", "none"}
_HEAD = 1000


def rows_of(source: Any) -> Iterator[Row]:
    """The rows of a data frame, of a dict from keys to vectors, or of a list of rows or dicts."""
    if hasattr(source, "itertuples"):
        keyed = list(source.index) != list(range(len(source)))
        source = itertools.chain([[""] * keyed + list(source.columns)], source.itertuples(keyed))
    elif isinstance(source, Mapping):
        source = ([key, *vector] for key, vector in source.items())
    elif isinstance(source, list) and source and isinstance(source[0], Mapping):
        source = [list(source[0]), *(map(record.get, source[0]) for record in source)]
    for line, row in enumerate(source, 1):
        if isinstance(row, str) or not hasattr(row, "__iter__"):
            raise ValueError(f"Expected rows of a table, but row {line} is {row!r:.60}.")
        yield line, [as_text(value, "cell") for value in row]


def table_of(rows: Iterator[Row], name: str, header: list[str] | None, asked: list[str]) -> Table:
    """The rows under their header, without titles and footnotes, which fill one cell."""
    rows = (row for row in rows if filled(row[1]) > 1 or _is_short_row(row[1]))
    head = list(itertools.islice(rows, _HEAD))
    if header is None:
        head = list(itertools.dropwhile(lambda row: filled(row[1]) < 2, head))
        while head[1:] and head[0][1][0].startswith(("#", "%")) and not _fits(head):
            del head[0]
    table = Table(name, header, max((len(cells) for _, cells in head), default=0), head, rows)
    if head and header is None and (_is_header(head, asked) or _counts_columns(table, asked)):
        titles = head.pop(0)[1]
        while _holds_titles(head):  # Of units or of groups, which repeat more than names do.
            titles = max(titles, head.pop(0)[1], key=lambda cells: len(set(cells) - {""}))
        titles = [cell.lstrip("# ") for cell in titles]
        # R names no column for its row names.
        table.header = [""] * (len(titles) + 1 == table.width) + titles
    if not head:
        raise ValueError(f"{name} has no rows of data with two cells or more.")
    return table


def _is_short_row(cells: list[str]) -> bool:
    """A triangular matrix has a row with nothing but its name."""
    return filled(cells) == 1 and len(cells) > 1 and len(cells[0].split()) == 1


def _fits(head: list[Row]) -> bool:
    """Whether the first row is as wide as the last, and no comment of words."""
    return len(head[0][1]) == len(head[-1][1]) and head[0][1][0].strip("#%") != ""


def _is_header(head: list[Row], asked: list[str]) -> bool:
    (_, first), *below = head
    titles = [simplify(cell) for cell in first]
    if not first[0] or any(set(ends) <= set(titles) for ends in ENDS):
        return True
    if any(not name.isdecimal() and simplify(name) in titles for name in asked):
        return True
    shift = max((len(cells) for _, cells in below), default=0) > len(first)
    columns = [[cell_at(cells, i + shift) for _, cells in below[:50]] for i in range(len(first))]
    if first == [str(i) for i in range(len(first))]:  # pandas numbers its columns.
        return any(not cell.isdecimal() for cell in columns[0]) and is_numeric(columns[0])
    words = (cell.lower() not in MISSING and not is_numeric([cell]) for cell in first)
    return any(word and is_numeric(column) for word, column in zip(words, columns, strict=True))


def _holds_titles(head: list[Row]) -> bool:
    """Whether the first row has only words above the columns of numbers, or only dashes."""
    if len(head) < 3:
        return False
    first, below = head[0][1], [cells for _, cells in head[1:50]]
    given = ((i, cell) for i, cell in enumerate(first) if cell.lower() not in MISSING)
    above = [cell for i, cell in given if is_numeric([cell_at(cells, i) for cells in below])]
    words = [cell for cell in above if cell not in tables.ERRORS and not is_numeric([cell])]
    return (words == above and len(words) > 1) or (not first[0] and set(first) <= MISSING)


def _counts_columns(table: Table, asked: list[str]) -> bool:
    """Whether the first row titles the columns by numbers, such as years: it alone counts so."""

    def steps(cells: list[str]) -> set[int]:
        given = list(itertools.dropwhile(lambda cell: not is_numeric([cell]), filter(None, cells)))
        whole = [int(cell) for cell in given] if all(map(str.isdecimal, given)) else []
        found = {b - a for a, b in itertools.pairwise(whole)}
        return found if min(found, default=0) > 0 else set()

    (line, first), *below = table.head[:50]
    titles, own = [cell for cell in first if cell.isdecimal()], steps(first)
    others = [steps(cells) for _, cells in below]
    is_matrix = titles[:1] == ["0"] and len(titles) == len(table.head)
    if not own or is_matrix or 2 * others.count(own) > len(others):
        return False
    is_named = not is_numeric(first[:1])
    many = len(titles) > 3 - is_named
    if len(own) == 1 and (many or (is_named and len(titles[0]) == 4)):
        return True
    if many and not asked and not any(others):
        flag = f"--columns {shlex.quote(first[0])}"
        titled = f"say {flag}" if is_named else "give the columns names"
        raise table.error(
            line, f"these numbers may be titles. If they are, {titled}. If not, say --columns 1."
        )
    return False


def is_numeric(cells: list[str]) -> bool:
    """Whether most cells that have a value hold a number."""
    given = [cell for cell in cells if cell.lower() not in MISSING]
    marks = (".", ",")
    count = sum(any(numbers.to_amount(x, mark) is not None for mark in marks) for x in given)
    return 2 * count > len(given)


def split(
    table: Table, numeric: list[int], others: list[int]
) -> tuple[list[int], np.ndarray, list[list[str]]]:
    """The rows' lines, their `numeric` cells, with NaN for a missing one, and the `others`."""
    sample = (cell_at(cells, c) for _, cells in table.head for c in numeric[:20])
    mark = numbers.decimal_mark(sample)

    def number(line: int, cell: str) -> float:
        if cell.lower() in MISSING:
            return np.nan
        if numbers.is_ambiguous(cell, mark):
            raise table.error(line, f"{cell!r} may have a decimal comma, or one for thousands.")
        if (value := numbers.to_amount(cell, mark)) is None:
            raise table.error(line, f"expected a number, but found {cell!r:.60}.")
        return value

    lines, values, texts = [], [], []
    for line, cells in table.rows:
        table.check_width(line, cells)
        cells = cells + [""] * (table.width - len(cells))
        wanted = [cells[column] for column in numeric]
        try:
            row = np.array(wanted, float) if mark != "," else None
        except ValueError:
            row = None
        values.append(np.array([number(line, x) for x in wanted]) if row is None else row)
        lines.append(line)
        texts.append([cells[column] for column in others])
    return lines, np.array(values), [list(column) for column in zip(*texts, strict=True)]


def column_names(columns: tables.Columns) -> list[str]:
    return [name for name in tables.split_columns(columns) if name]
