"""Reads labelled records: a table of texts, and the key of each one's node."""

import logging

from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.data.keys import KeyIndex, UnknownKeyError
from keras_hyperbolic.io import files, tables
from keras_hyperbolic.io.rows import Row
from keras_hyperbolic.placement import queries
from keras_hyperbolic.placement.texts import Examples, Text

log = logging.getLogger(__name__)

_ROLES = {
    "text": tuple(name for name in queries.ROLES["text"] if name != "label"),
    "key": ("key", "label", "class", "category", "code", "node", "parent", "categoryid", "target"),
    "description": queries.ROLES["description"],
}
_KNOWN = queries.KNOWN | set(_ROLES["key"])
_FLAG = "--example-columns TEXT,KEY[,DESCRIPTION]"


def read_examples(
    path: files.PathLike,
    hierarchy: Hierarchy,
    columns: tables.Columns = None,
    encoding: str | None = None,
) -> Examples:
    """A node may be given by its key, or by a name that only it has."""
    table = queries.parse(files.read_lines(path, encoding), str(path), _KNOWN, columns)
    rows, nodes = tables.without_margins(table), KeyIndex(hierarchy.keys, hierarchy.names)
    if not rows:
        raise ValueError(f"{path} holds no rows.")
    roles = table.choose(_ROLES, columns) if columns else _guess_roles(table, rows, nodes)
    if not {"text", "key"} <= roles.keys():
        found = table.header or rows[0][1]
        raise table.error(rows[0][0], f"found no texts and nodes among {found}. See {_FLAG}.")
    pairs: list[tuple[Text, str]] = []
    for line, cells in rows:
        table.check_width(line, cells)
        text, key = queries.text_in(cells, roles), tables.cell_at(cells, roles["key"])
        try:
            if text.name and key:
                pairs.append((text, hierarchy.keys[nodes[key]]))
        except UnknownKeyError as error:
            if table.header is not None or line != rows[0][0]:  # Or else this is the header.
                raise table.error(line, str(error)) from None
    if not pairs:
        raise ValueError(f"{path}: no row has both a text and a node. See {_FLAG}.")
    log.info("%s: read %d examples in %d rows", path, len(pairs), len(rows))
    return Examples.of(pairs)


def _guess_roles(table: tables.Table, rows: list[Row], nodes: KeyIndex) -> dict[str, int]:
    """The key's column goes by many names, so it is the one that names the most nodes."""
    roles = table.choose(_ROLES, None)

    def names_nodes(column: int) -> tuple[int, bool]:
        found = sum(nodes.get(tables.cell_at(cells, column)) is not None for _, cells in rows)
        return found, column != table.find(["id"])

    if "key" not in roles or not names_nodes(roles["key"])[0]:
        others = (column for column in range(table.width) if column != roles.get("text"))
        best = max(others, key=names_nodes, default=None)
        if best is not None and names_nodes(best)[0]:
            roles["key"] = best
    if "text" not in roles:
        free = [c for c in table.free(roles, rows) if c != table.find(queries.ROLES["id"])]
        if len(free) == 1 or (not free and "description" in roles):
            roles["text"] = free[0] if free else roles.pop("description")
    return roles
