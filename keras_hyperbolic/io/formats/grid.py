"""A whole table, which the readers of several layouts can each look at."""

import functools
import itertools
import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from keras_hyperbolic.io import tables
from keras_hyperbolic.io.formats import titles
from keras_hyperbolic.io.rows import Row
from keras_hyperbolic.io.tables import Reading, simplify

log = logging.getLogger(__name__)

MAX_RAGGEDNESS = 100


@dataclass
class Grid:
    table: tables.Table

    def __post_init__(self) -> None:
        """A reader looks down each column, which takes too long if nearly all are absent."""
        self.rows = self.table.head = list(self.table.rows)
        self.table.rest, self.column = (), functools.cache(self.table.column)
        lengths = [len(cells) for _, cells in self.rows]
        width = max(self.table.width, max(lengths, default=0))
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
        return cls(tables.Table(name, list(header) if header else None, width, numbered))

    @classmethod
    def parse(cls, read: Callable[[Reading], tables.Table], reading: Reading) -> "Grid":
        grid = cls(table := read(reading))
        if reading.header is None and table.header is None:
            return grid.under_titles()
        if reading.header is None and reading.columns is None and grid._header_is_an_edge():
            log.info("%s: %s is read as an edge, as an end comes again", table.name, table.header)
            return cls(read(replace(reading, header=False)))
        return grid

    @functools.cached_property
    def titles(self) -> list[str]:
        return [simplify(cell) for cell in self.table.header or []]

    @functools.cached_property
    def full_rows(self) -> list[Row]:
        """The rows with more than one cell filled."""
        return [row for row in self.rows if len(row[1]) - row[1].count("") > 1]

    def under(self, header: Row) -> "Grid":
        """The table that has one of these rows as its header."""
        line, cells = header
        log.info("%s: line %d is the header", self.table.name, line)
        rows = [row for row in self.rows if row[0] > line and row[1] != cells]
        return Grid(tables.Table(self.table.name, cells, max(len(cells), self.table.width), rows))

    def stands_apart(self, row: Row) -> bool:
        """Whether no cell of a row comes again below it, except in a copy of the row."""
        line, cells = row
        words = set(cells) - {""}
        return all(words.isdisjoint(other) for n, other in self.rows if n > line and other != cells)

    def under_titles(self) -> "Grid":
        """Takes the first row as the header, if it reads like one and stands apart."""
        full = list(itertools.islice((row for row in self.rows if tables.filled(row[1]) > 1), 2))
        for row in full[:1]:
            words = [simplify(cell) for cell in row[1] if cell]
            names_parents = len(full) > 1 and any(map(titles.is_parent, words))
            if (names_parents or sum(map(titles.is_title, words)) > 1) and self.stands_apart(row):
                return self.under(row)
        return self

    def _header_is_an_edge(self) -> bool:
        """`source node` looks like a header, until `node` turns out to be a parent."""
        if self.table.width != 2 or self.table.find((*titles.PARENT, *titles.TARGET)) is not None:
            return False
        return not self.stands_apart((0, self.table.header or []))
