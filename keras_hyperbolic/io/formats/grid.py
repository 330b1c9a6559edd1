"""A whole table, which the readers of several layouts can each look at."""

import collections
import functools
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from keras_hyperbolic.io import tables
from keras_hyperbolic.io.formats import titles
from keras_hyperbolic.io.rows import Row
from keras_hyperbolic.io.tables import Columns, cell_at, simplify

log = logging.getLogger(__name__)

MAX_RAGGEDNESS = 100


@dataclass
class Grid:
    table: tables.Table
    rows: list[Row]

    def __post_init__(self) -> None:
        """A reader looks down each column, which takes too long if nearly all are absent."""
        lengths = [len(cells) for _, cells in self.rows]
        width = max([self.table.width, *lengths])
        if width * len(lengths) > MAX_RAGGEDNESS * (sum(lengths) + 100_000):
            raise ValueError(
                f"{self.table.name}: its longest row is over the limit of {MAX_RAGGEDNESS} times "
                "the others' length."
            )

    @classmethod
    def of(cls, name: str, header: Sequence[str] | None, rows: Iterable[list[str]]) -> "Grid":
        """A table whose cells are already apart. Its rows are numbered from 1."""
        numbered = list(enumerate(rows, 1))
        width = len(header) if header else max((len(cells) for _, cells in numbered), default=0)
        return cls(tables.Table(name, iter(()), list(header) if header else None, width), numbered)

    @classmethod
    def parse(cls, lines: list[str], name: str, columns: Columns, header: bool | None) -> "Grid":
        table = tables.parse_table(
            lines, name, titles.KNOWN, columns, edges=True, has_header=header
        )
        grid = cls(table, list(table.rows))
        if header is None and table.header is None:
            return grid.under_titles()
        if header is None and columns is None and grid._header_is_an_edge():
            log.info("%s: %s is read as an edge, as an end comes again", name, table.header)
            return cls.parse(lines, name, columns, False)
        return grid

    @functools.cached_property
    def titles(self) -> list[str]:
        return [simplify(cell) for cell in self.table.header or []]

    @functools.cached_property
    def full_rows(self) -> list[Row]:
        """The rows with more than one cell filled."""
        return [row for row in self.rows if len(row[1]) - row[1].count("") > 1]

    def column(self, column: int | None) -> list[str]:
        return [cell_at(cells, column) for _, cells in self.rows]

    def under(self, header: Row) -> "Grid":
        """The table that has one of these rows as its header."""
        line, cells = header
        log.info("%s: line %d is the header", self.table.name, line)
        table = tables.Table(self.table.name, iter(()), cells, max(len(cells), self.table.width))
        return Grid(table, [row for row in self.rows if row[0] > line and row[1] != cells])

    def stands_apart(self, row: Row) -> bool:
        """Whether no cell of a row comes again below it, except in a copy of the row."""
        line, cells = row
        words = set(cells) - {""}
        return all(words.isdisjoint(other) for n, other in self.rows if n > line and other != cells)

    def under_titles(self) -> "Grid":
        """Takes the first row as the header, if it reads like one and stands apart."""
        for row in self.full_rows[:1]:
            words = [simplify(cell) for cell in row[1] if cell]
            names_parents = len(self.full_rows) > 1 and any(map(titles.is_parent, words))
            if (names_parents or sum(map(titles.is_title, words)) > 1) and self.stands_apart(row):
                return self.under(row)
        return self

    def _header_is_an_edge(self) -> bool:
        """`source node` looks like a header, until `node` turns out to be a parent."""
        if self.table.width != 2 or self.table.find((*titles.PARENT, *titles.TARGET)) is not None:
            return False
        counts = collections.Counter(cell for _, cells in self.full_rows for cell in cells)
        return any(counts[cell] for cell in self.table.header or [] if cell)
