"""Reads labelled records: a table of texts, and the key of each one's node."""

import logging
import re

from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.data.keys import KeyIndex, UnknownKeyError
from keras_hyperbolic.io import files, schema
from keras_hyperbolic.io.formats import titles
from keras_hyperbolic.io.formats.steps import SEPARATOR
from keras_hyperbolic.io.schema import Role, Roles, Schema
from keras_hyperbolic.io.tables import Columns, Reading, Table, simplify
from keras_hyperbolic.placement import queries
from keras_hyperbolic.placement.texts import Examples, Text

log = logging.getLogger(__name__)

_KEYS = ("key", "label", "class", "category", "code", "node", "parent", "categoryid", "target")
_SCHEMA = Schema(
    queries.TEXT,
    Role("key", _KEYS, schema.holds_labels, needed=True, joiner=SEPARATOR),
    queries.DESCRIPTION,
    flag="--example-columns",
    others=(*schema.ID_TITLES, "group", "subcategory", "labels"),
)


def read_examples(
    path: files.PathLike,
    hierarchy: Hierarchy,
    columns: Columns = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Examples:
    """A node is given by its key, by a name that only it has, or by a column for each level."""
    table, nodes = _SCHEMA.whole(path, Reading(columns, encoding, sheet)), _Nodes(hierarchy)
    roles = _SCHEMA.settle(table, columns, None if columns else _by_nodes(table, nodes))
    pairs: list[tuple[Text, str]] = []
    for line, (name, cell, description) in _SCHEMA.records(table, roles):
        if cell and (text := queries.text_of(name, description)).name:
            if not (rows := nodes.named_by(cell)):
                raise _unknown(table, roles, line, cell, nodes.index)
            pairs += [(text, hierarchy.keys[row]) for row in rows]
    if not pairs:
        raise ValueError(f"{path}: no row has both a text and a node. See --example-columns.")
    log.info("%s: read %d examples in %d rows", path, len(pairs), len(table.head))
    return Examples.of(pairs)


class _Nodes:
    def __init__(self, hierarchy: Hierarchy) -> None:
        self.index, self.depths = KeyIndex(hierarchy.keys, hierarchy.names), hierarchy.depths

    def named_by(self, cell: str) -> list[int]:
        """The node that a cell names, or each of several that it lists, or none."""
        if (row := self._row(cell)) is not None:
            return [row]
        for separator in "\n|;,":
            rows = [self._row(part.strip(" []'\"")) for part in cell.split(separator)]
            if separator in cell and None not in rows:
                return [row for row in rows if row is not None]
        return []

    def _row(self, cell: str) -> int | None:
        # A data frame writes whole numbers as `101.0` in a column that has empty cells.
        spellings = (cell, re.sub(r"^(\d+)\.0$", r"\1", cell), cell.rpartition(SEPARATOR)[2])
        return next((row for row in map(self.index.get, spellings) if row is not None), None)


def _by_nodes(table: Table, nodes: _Nodes) -> Roles:
    """The key is in the column whose values are the deepest nodes, or in those of the levels."""
    header = [simplify(title) for title in table.header or []]
    texts = table.find(schema.TEXT_TITLES)
    choices: list[tuple[int, ...]] = [(column,) for column in table.free([texts])]
    depths = {
        c: depth for c, title in enumerate(header) if (depth := titles.level(title)) is not None
    }
    if len(depths) > 1:
        choices.append(tuple(sorted(depths, key=depths.__getitem__)))

    def evidence(choice: tuple[int, ...]) -> tuple[bool, float, float, bool]:
        rows = list(zip(*(table.column(column) for column in choice), strict=True))
        sample = rows[:: 1 + len(rows) // 1000]
        cells = list(filter(None, (SEPARATOR.join(filter(None, row)) for row in sample)))
        found = [nodes.depths[named].max() for cell in cells if (named := nodes.named_by(cell))]
        # Ids that count the rows may be keys by chance.
        counts_rows = choice == (table.find(["id"]),) and len(choices) > 1
        holds_nodes = 2 * len(found) > len(cells) >= len(sample) / 10 and not counts_rows
        depth = float(sum(found)) / max(1, len(sample))
        return holds_nodes, depth, len(found), choice == (table.find(_KEYS),)

    scores = {choice: evidence(choice) for choice in choices}
    best = max(scores, key=scores.__getitem__, default=None)
    if best is None or not scores[best][2]:
        return {}
    keys = list(zip(*map(table.column, best), strict=True))
    # A column that only repeats each class's name is no text, whatever it is called.
    echoes = tuple(
        column
        for column in table.free([*best, texts])
        if len(set(zip(keys, table.column(column), strict=True))) == len(set(keys)) < len(keys)
    )
    return {"key": best, "names": echoes if len(echoes) < len(table.free(best)) else ()}


def _unknown(table: Table, roles: Roles, line: int, cell: str, index: KeyIndex) -> ValueError:
    try:
        index[cell]
    except UnknownKeyError as error:
        message = str(error)
    if table.header is None and line == table.head[0][0]:
        table.header = table.head[0][1]
        message += f" If this row is the header, give {_SCHEMA.flag_for(table, roles)}."
    return table.error(line, message)
