"""What a cell of parents refers to: a row's id, a row's name, several of them, or nothing."""

import collections
import functools
import logging
import re

from keras_hyperbolic.io.formats import titles
from keras_hyperbolic.io.formats.grid import Grid
from keras_hyperbolic.io.tables import cell_at

log = logging.getLogger(__name__)

NO_PARENT = {"", "0", "-1", "-", "null", "none", "nan", "na", "n/a", "#n/a", "\\n", "<na>", "[]"}
"""In a table of ids these mark a root, in any case, unless a row has that id."""

_EXPORTED_NULLS = {"NULL", "None", "NaN", "\\N", "<NA>", "#N/A"}
"""These do so among edges too, where `0` and `NA` are often nodes."""
_IRI = re.compile(r"[a-z]+://\S+")


class References:
    """Resolves the cells of the column `parent` to the keys in the column `node`."""

    def __init__(self, grid: Grid, node: int, parent: int, name: int | None) -> None:
        self._grid, self._columns = grid, (node, parent)
        self._keys = set(grid.column(node))
        node_title, title = cell_at(grid.titles, node), cell_at(grid.titles, parent)
        self._of_ids = _lists_each_node(node_title, title) if grid.titles else name is not None
        self._plural = title.endswith(("parents", "ids")) or title in titles.CHILDREN
        self._name = name if self._of_ids else None
        self._resolved: dict[str, list[str]] = {"": []}
        self._tops: dict[str, str] = {}
        self._notes: list[str] = []

    def resolve(self, line: int, cell: str) -> list[str]:
        """The keys that a cell means, of which a root's has none."""
        if cell in self._keys and cell:
            return [cell]
        if cell not in self._resolved:
            parts = [cell] if cell in self._named else self._split(cell)
            self._resolved[cell] = list(filter(None, (self._key(line, part) for part in parts)))
        return self._resolved[cell]

    def report(self) -> None:
        for note in sorted(set(self._notes))[:5]:
            log.info("%s: %s", self._grid.table.name, note)

    def _key(self, line: int, cell: str) -> str:
        if cell in self._keys or not cell:
            return cell
        # A data frame writes whole numbers as `7.0` in a column that has empty cells.
        if (whole := cell.removesuffix(".0")).isdecimal() and whole in self._keys:
            return whole
        if self._of_ids and cell.isdecimal() and f"{cell}.0" in self._keys:
            return f"{cell}.0"
        if len(rows := self._named.get(cell, ())) > 1:
            raise self._grid.table.error(
                line, f"several rows have the name {cell!r}. See --columns."
            )
        if rows:
            return next(iter(rows))
        if cell in _EXPORTED_NULLS or (self._of_ids and cell.lower() in NO_PARENT):
            self._notes.append(f"the parent {cell!r} has no row, and marks a root")
            return ""
        if self._of_ids:
            self._notes.append(f"{cell!r} has no row, and becomes a node")
        return cell

    def _split(self, cell: str) -> list[str]:
        """The nodes that a cell lists. One name may hold commas too, so it takes evidence."""
        if cell[0] + cell[-1] in ("[]", "{}"):  # A list as Python or PostgreSQL prints it.
            parts = [part.strip(" '\"") for part in cell[1:-1].split(",")]
            if self._is_list(cell, parts, ","):
                return parts
        for separator in "|;\n, ":
            parts = [part.strip() for part in cell.split(separator) if part.strip()]
            if separator in cell and parts and self._is_list(cell, parts, separator):
                return parts
        return [cell]

    def _is_list(self, cell: str, parts: list[str], separator: str) -> bool:
        known = [part for part in parts if part in self._nodes or part in self._named]
        if any(self._top(part) == cell for part in known):
            return False  # `Arts, Crafts` is a root, if `Arts` is under it.
        if all(_IRI.fullmatch(part) for part in parts):
            return True
        if separator == " ":
            return self._of_ids and len(known) == len(parts) and not cell.replace(" ", "").isalpha()
        lenient = self._of_ids or separator == "|"
        return self._plural or len(known) == len(parts) or (lenient and bool(known))

    @functools.cached_property
    def _named(self) -> dict[str, set[str]]:
        named = collections.defaultdict(set)
        for _, cells in self._grid.rows if self._name is not None else ():
            named[cell_at(cells, self._name)].add(cell_at(cells, self._columns[0]))
        return named

    @functools.cached_property
    def _nodes(self) -> set[str]:
        return self._keys | set(self._grid.column(self._columns[1]))

    @functools.cached_property
    def _above(self) -> dict[str, str]:
        pairs = zip(*map(self._grid.column, self._columns), strict=True)
        return {key: cell for key, cell in pairs if cell}

    def _top(self, key: str) -> str:
        """The cell that is reached by going up from a key, with no cell split."""
        walked = []
        while key not in self._tops:
            self._tops[key] = key
            walked.append(key)
            key = self._above.get(key, key)
        self._tops.update(dict.fromkeys(walked, self._tops[key]))
        return self._tops[key]


def _lists_each_node(node_title: str, parent_title: str) -> bool:
    """Whether the titles are those of a table of ids, as against a list of edges."""
    if node_title in (*titles.CHILD, *titles.SOURCE):
        return False
    if parent_title in titles.PARENT:
        return parent_title.startswith("parent") or node_title in titles.ID
    if titles.is_parent(parent_title) or parent_title in titles.CHILDREN:
        return True
    return node_title in titles.ID and parent_title not in titles.TARGET
