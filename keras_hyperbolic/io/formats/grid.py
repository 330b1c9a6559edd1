"""A hierarchy's whole table, and what its columns hold."""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from keras_hyperbolic.io.formats import titles
from keras_hyperbolic.io.formats.graph import Graph
from keras_hyperbolic.io.header import is_code
from keras_hyperbolic.io.schema import Roles
from keras_hyperbolic.io.tables import ERRORS, Table, cell_at, simplify

MAX_RAGGEDNESS = 100

_BULLET = re.compile(r"^\s*[-*•–·]\s+")
_SYNSET = re.compile(r".+\.[nvar]\.\d\d")
_TEXT = re.compile(r"(?!\w+://|[-+.,\deE]+$).*?[^\W\d]", re.S)


class Layout(NamedTuple):
    """One way to read a table, as `--format` and `--columns` would say it."""

    format: str
    columns: Sequence[tuple[int, ...]]
    stated: bool = False
    """Whether the user or the titles say so, and not just the look of the cells."""


class Grid(Table):
    def __init__(self, table: Table) -> None:
        table.drop_margins(lambda row: table.unit == "record" or _is_node(table, row))
        super().__init__(**vars(table))
        if not (lengths := [len(cells) for _, cells in self.head]):
            raise ValueError(f"{self.name} holds no rows.")
        # One more cell in every row may be R's row names, but several are columns with no title.
        if not self.header or min(lengths) == max(lengths) > self.width + 1:
            self.width = max(lengths)
        if self.width * len(lengths) > MAX_RAGGEDNESS * (sum(lengths) + 100_000):
            limit = f"{MAX_RAGGEDNESS} times the others' length"
            raise ValueError(f"{self.name}: its longest row is over the limit of {limit}.")
        for row in self.head if max(lengths) > self.width else ():
            self.check_width(*row)
        self.titles = [simplify(cell_at(self.header or [], c)) for c in range(self.width)]
        self.column = functools.cache(self._whole_numbers)  # type: ignore[method-assign]
        self.values = functools.cache(lambda column: set(self.column(column)) - {""})

    def _whole_numbers(self, column: int | None) -> list[str]:
        """A data frame writes a column of whole numbers as `7.0`, if it has empty cells."""
        cells = super().column(column)
        floats = all(x[-2:] == ".0" and x[:-2].lstrip("-").isdecimal() for x in cells if x)
        return [cell[:-2] for cell in cells] if floats else cells

    def free(self, taken: Iterable[int | None] = ()) -> list[int]:
        return [c for c in sorted(set(range(self.width)).difference(taken)) if any(self.column(c))]

    def cells(self, *columns: int | None) -> Iterator[tuple[str, ...]]:
        return zip(*map(self.column, columns), strict=True)

    def sample(self, column: int) -> list[str]:
        return list(itertools.islice(filter(None, self.column(column)), 300))

    def holds_codes(self, column: int) -> bool:
        cells = self.sample(column)
        return sum(is_code(x) and not _SYNSET.fullmatch(x) for x in cells) > 0.8 * len(cells)

    def holds_text(self, column: int) -> bool:
        return 2 * sum(bool(_TEXT.match(x)) for x in self.sample(column)) > len(self.sample(column))

    def with_texts(self, roles: Roles, coded: bool = False) -> Roles:
        """Adds the columns of text. If the keys are `coded`, the first one that fits names them."""
        linking = tuple(c for c, title in enumerate(self.titles) if titles.is_parent(title))
        roles = titles.TEXTS.titled(self, roles | {"": linking})
        if coded and "name" not in roles:
            others = self.free(c for x, cs in roles.items() if x != "description" for c in cs)
            least = len(self.head) * (0.75 if "parent" in roles and not self.header else 0.3)
            varied = (c for c in others if len(self.values(c)) > least)
            for name in sorted(filter(self.holds_text, varied), key=self.holds_codes)[:1]:
                # Each level may have its names in a column of its own.
                apart = [c for c in others if not any(map(all, self.cells(name, c)))]
                roles = {x: cs for x, cs in roles.items() if cs != (name,)}
                roles["name"] = (name, *filter(self.holds_text, apart))
        return {role: columns for role, columns in roles.items() if role}

    def describe(self, graph: Graph, keys: Sequence[str], roles: Roles) -> None:
        """Gives the node of each row its texts, and notes which columns are read."""
        read = sum(roles.values(), ())
        self.check_values([c for c in read if not ERRORS.isdisjoint(self.column(c))], self.head)
        others = {"not read": tuple(self.free(read)[:8])} if self.header else {}
        graph.notes.append(self.account(roles | others))
        for role in ("name", "synonyms", "id", "description", "items"):
            for column in roles.get(role, ()):
                # Commas part synonyms only where nothing else does.
                parted = role == "synonyms" and re.search("[|;\n]", "".join(self.column(column)))
                for key, cell in zip(keys, self.column(column), strict=True):
                    if cell and role == "description":
                        graph.descriptions.setdefault(key, cell)
                    elif cell and role == "items":
                        graph.describe(key, items=split_items(cell))
                    elif cell and role == "synonyms":
                        names = map(str.strip, re.split("[|;\n]" if parted else ",", cell))
                        graph.describe(key, [graph.name_of(key), *names])
                    elif cell:
                        graph.names.setdefault(key, []).append(cell)

    def describe_ends(self, graph: Graph, keys: list, roles: Roles, coded: bool = False) -> None:
        """The same for the ends of paths. Rows that share one are records, and not its texts."""
        texts = self.with_texts(roles, coded)
        if (ids := self.find(titles.ID)) is not None and ids not in sum(texts.values(), ()):
            texts["id"] = (ids,)
        if texts != roles and len(set(keys)) < len({tuple(cells) for _, cells in self.head}):
            texts = {x: columns for x, columns in texts.items() if x in roles or x == "items"}
        self.describe(graph, keys, texts)


def split_items(cell: str) -> list[str]:
    """A cell's lines without their bullets, or else what bars or semicolons part."""
    parts = cell.split("\n") if "\n" in cell or _BULLET.match(cell) else re.split("[|;]", cell)
    return [item for part in parts if (item := _BULLET.sub("", part).strip())]


def _is_node(table: Table, row: int) -> bool:
    """Whether a lone cell at a table's edge is a code, comes again, or adjoins it as a full row."""
    line, cells = table.head[row]
    cell, adjoins = max(cells), row == 0 or table.head[row - 1][0] == line - 1
    is_row = len(cells) > 1 and adjoins and (table.header or row) and not re.search("[.:] ", cell)
    others = (x for n, other in table.head[:2000] if n != line for x in other)
    return bool(is_row) or is_code(cell) or any(x.partition(" > ")[0] == cell for x in others)
