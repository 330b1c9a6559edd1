"""Which column of a table holds the nodes, which their parents, their names and so on."""

import itertools
import logging
import re

from keras_hyperbolic import _checks
from keras_hyperbolic.io import numbers
from keras_hyperbolic.io.formats import titles
from keras_hyperbolic.io.formats.graph import Graph
from keras_hyperbolic.io.formats.grid import Grid
from keras_hyperbolic.io.formats.references import NO_PARENT
from keras_hyperbolic.io.tables import Columns, cell_at

log = logging.getLogger(__name__)

_ROLES = {
    "child": titles.NODE,
    "parent": (*titles.PARENT, *titles.TARGET),
    "weight": titles.WEIGHT,
    "name": titles.ANY_NAME,
    "description": titles.DESCRIPTION,
    "synonyms": titles.SYNONYMS,
}
_QUANTITIES = ("level", "depth", "rank", "order", "position", "sort", "sortorder", "count", "size")
_OTHER_LAYOUTS = " For a column a level say --format levels, and for codes --format codes."


def given_roles(grid: Grid, columns: Columns) -> dict[str, int]:
    roles = grid.table.choose(_ROLES, columns)
    if "child" not in roles or roles["child"] == roles.setdefault("parent", roles["child"]):
        expected = f"two columns of {grid.table.name}, as child,parent[,weight,name,description]"
        raise _checks.invalid("columns", expected, columns)
    return text_roles(grid, set(roles.values())) | roles


def guess_roles(grid: Grid) -> dict[str, int]:
    roles = _by_titles(grid) if grid.titles else _by_cells(grid)
    return grid.table.fill(roles, ("child", "parent"), grid.rows, "CHILD,PARENT", _OTHER_LAYOUTS)


def linking_column(grid: Grid) -> int | None:
    """The column whose title says that it holds parents, or else children."""
    if (column := grid.table.find(_ROLES["parent"])) is not None:
        return column
    parents = (column for column, title in enumerate(grid.titles) if titles.is_parent(title))
    return next(parents, grid.table.find(titles.CHILDREN))


def text_roles(grid: Grid, taken: set[int]) -> dict[str, int]:
    """The columns of names, descriptions and synonyms, among those that are not `taken`."""
    roles: dict[str, int] = {}
    for role in ("name", "description", "synonyms"):
        found = (grid.titles.index(title) for title in _ROLES[role] if title in grid.titles)
        if (column := next((c for c in found if c not in taken), None)) is not None:
            roles[role] = column
    return roles


def describe(graph: Graph, key: str, cells: list[str], roles: dict[str, int]) -> None:
    """Adds a row's names and description to a graph."""
    names = [cell_at(cells, roles.get("name"))]
    if synonyms := cell_at(cells, roles.get("synonyms")):
        # Commas part synonyms only where nothing else does.
        parts = re.split("[|;\n]" if re.search("[|;\n]", synonyms) else ",", synonyms)
        names = [names[0] or graph.names.get(key, [key])[0], *(part.strip() for part in parts)]
    graph.describe(key, names, cell_at(cells, roles.get("description")))


def _by_titles(grid: Grid) -> dict[str, int]:
    roles = grid.table.choose({role: _ROLES[role] for role in ("child", "weight")}, None)
    if (parent := linking_column(grid)) is not None:
        roles["parent"] = parent
        if (ids := _id_column(grid, parent, roles.get("child"))) is not None:
            roles["child"] = ids
    roles |= text_roles(grid, set(roles.values()))
    if "child" in roles and "parent" not in roles:
        free = grid.table.free(roles, grid.rows)
        roles |= {f"quantity {c}": c for c in free if _is_quantity(grid, c, roles)}
        ids_too = (column for column in free if cell_at(grid.titles, column).endswith("id"))
        if len(referring := [c for c in ids_too if _refers_to(grid, c, roles["child"])]) == 1:
            roles["parent"] = referring[0]
    return roles


def _by_cells(grid: Grid) -> dict[str, int]:
    """Without a header, three columns are an edge with its weight, or an id, parent and name."""
    ids, *others = grid.table.free({}, grid.rows) or [0]
    if len(others) < 2:
        return {}
    names = [column for column in others if _holds_names(grid, column, ids)]
    parent = others[1] if others[0] in names else others[0]
    weighted = len(others) == 2 and _holds_numbers(grid.column(others[1]))
    if (parent == others[1] or not weighted) and _refers_to(grid, parent, ids):
        return {"child": ids, "parent": parent} | ({"name": names[0]} if names else {})
    if weighted:
        log.info("%s: the third column is taken as a weight", grid.table.name)
    return {"weight": others[1]} if weighted else {}


def _id_column(grid: Grid, parent: int, titled: int | None) -> int | None:
    """The column that the parents refer to, whatever its title, if `titled` holds none of them."""
    parents = set(grid.column(parent)) - NO_PARENT
    plain = cell_at(grid.titles, titled) in (*titles.CHILD, *titles.ID, *titles.SOURCE)
    if plain or parents & set(grid.column(titled)):
        return None
    others = [column for column in range(grid.table.width) if column != parent]
    holding = (c for c in others if 2 * len(parents & set(grid.column(c))) > len(parents))
    named = (
        c
        for c in others
        if titled is None and cell_at(grid.titles, c).endswith(("id", "uri", "iri"))
    )
    return next(itertools.chain(holding, named), None)


def _is_quantity(grid: Grid, column: int, roles: dict[str, int]) -> bool:
    """Beside an id and a name, a depth or a price is no parent, though nothing else is left."""
    title = cell_at(grid.titles, column)
    of_ids = "name" in roles and grid.titles[roles["child"]] not in titles.CHILD
    if not of_ids or not _holds_numbers(grid.column(column)):
        return False
    listed = set(grid.column(roles["child"]))
    parents = {cell for cell in grid.column(column) if cell not in NO_PARENT}
    unlisted = 2 * len(parents & listed) < len(parents) and not title.endswith(("id", "code"))
    return title in _QUANTITIES or unlisted


def _holds_numbers(column: list[str]) -> bool:
    mark = numbers.decimal_mark(column)
    return all(numbers.to_amount(cell, mark) is not None for cell in column if cell)


def _holds_names(grid: Grid, column: int, ids: int) -> bool:
    """Whether a column has text that seldom repeats, and is no row's id."""
    texts = {cell for cell in grid.column(column) if numbers.to_number(cell) is None}
    return len(texts - {""}) > 0.8 * len(grid.full_rows) and texts.isdisjoint(grid.column(ids))


def _refers_to(grid: Grid, column: int, ids: int) -> bool:
    """Whether `ids` has one row for each node, and `column` holds nothing but them."""
    keys = [cell_at(cells, ids) for _, cells in grid.full_rows]
    parents = {cell for cell in grid.column(column) if cell.lower() not in NO_PARENT}
    return len(set(keys)) == len(keys) and bool(parents) and parents <= set(keys)
