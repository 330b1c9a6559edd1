"""Reads a table with a row for each edge, or for each node with its parents or its children."""

import logging
import re

from keras_hyperbolic import _checks
from keras_hyperbolic.io import numbers
from keras_hyperbolic.io.formats import titles
from keras_hyperbolic.io.formats.graph import MAX_WEIGHT, Graph
from keras_hyperbolic.io.formats.grid import Grid
from keras_hyperbolic.io.formats.references import NO_PARENT, References
from keras_hyperbolic.io.formats.source import Source
from keras_hyperbolic.io.rows import Row
from keras_hyperbolic.io.tables import Columns, cell_at

log = logging.getLogger(__name__)

_ROLES = {
    "child": titles.NODE,
    "parent": (*titles.PARENT, *titles.TARGET),
    "weight": titles.WEIGHT,
    "name": (*titles.NAME, *titles.OTHER_NAME),
    "description": titles.DESCRIPTION,
    "synonyms": titles.SYNONYMS,
}


def read(source: Source) -> Graph:
    return from_grid(source.grid, source)


def fits(grid: Grid) -> bool:
    """Whether the header names a column of parents or of children."""
    return _parent_column(grid) is not None or grid.table.find(titles.CHILDREN) is not None


def from_grid(grid: Grid, source: Source) -> Graph:
    table, columns = grid.table, source.options.columns
    roles = _guess_roles(grid) if columns is None else _given_roles(grid, columns)
    node, other = roles["child"], roles["parent"]
    title = cell_at(grid.titles, other)
    downward = columns is None and title in titles.CHILDREN
    shown = cell_at(table.header or [], other) or other + 1
    role = "children" if downward else "parent, if edges are directed,"
    log.info("%s: the %s %s column %r", table.name, role, "are" if downward else "is", shown)

    graph = Graph(
        weights=[] if "weight" in roles else None,
        oriented=downward or titles.is_parent(title),
        guessed=columns is None and not fits(grid),
    )
    references = References(grid, node, other, roles.get("name"))
    mark = numbers.decimal_mark(grid.column(roles["weight"])) if "weight" in roles else None
    for line, cells in _node_rows(grid, node, other):
        key = cell_at(cells, node)
        table.check_width(line, cells)
        describe(graph, key, cells, roles)
        ends = references.resolve(line, cell_at(cells, other))
        if not ends:
            graph.nodes.append(key)
        graph.pairs += [(end, key) if downward else (key, end) for end in ends]
        if ends and graph.weights is not None:
            graph.weights += [_weight(grid, line, cell_at(cells, roles["weight"]), mark)] * len(
                ends
            )
    references.report()
    return graph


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


def _node_rows(grid: Grid, node: int, other: int) -> list[Row]:
    """The rows, less the titles above the edges and the footnotes below them."""
    table, kept = grid.table, []
    others = set(grid.column(other))
    whole = [line for line, cells in grid.rows if cell_at(cells, node) and cell_at(cells, other)]
    for line, cells in grid.rows:
        key = cell_at(cells, node)
        if not key or not cell_at(cells, other):
            outside = not whole or not whole[0] < line < whole[-1]
            listed = table.header is not None and len(cells) > max(node, other)
            if not (key and key in others) and outside and not listed:
                log.info("%s, line %d: skipped, as it is no edge: %r", table.name, line, cells)
                continue
            if not key or (len(cells) <= other and key not in others and not table.header):
                raise table.error(
                    line, f"expected a child and a parent, but found {cells}. See --columns."
                )
        kept.append((line, cells))
    return kept


def _given_roles(grid: Grid, columns: Columns) -> dict[str, int]:
    roles = grid.table.choose(_ROLES, columns)
    if "child" not in roles or roles["child"] == roles.setdefault("parent", roles["child"]):
        expected = f"two columns of {grid.table.name}, as child,parent[,weight,name,description]"
        raise _checks.invalid("columns", expected, columns)
    return text_roles(grid, set(roles.values())) | roles


def _guess_roles(grid: Grid) -> dict[str, int]:
    table = grid.table
    roles = table.choose({role: _ROLES[role] for role in ("child", "weight")}, None)
    if (parent := _parent_column(grid)) is None:
        parent = table.find(titles.CHILDREN)
    if parent is not None:
        roles["parent"] = parent
        if (ids := _id_column(grid, parent, roles.get("child"))) is not None:
            roles["child"] = ids
    roles |= text_roles(grid, set(roles.values()))
    free = table.free(roles, grid.rows)
    if table.header is None and len(free) == 3 and _holds_numbers(grid.column(free[2])):
        roles["weight"] = free[2]
        log.info("%s: the third column is taken as a weight", table.name)
    elif table.header is None and len(free) > 2 and _refers_to(grid, free[1], free[0]):
        roles |= {"child": free[0], "parent": free[1]}
    elif "child" in roles and "parent" not in roles and len(free) > 1:
        referring = [column for column in free if _refers_to(grid, column, roles["child"])]
        if len(referring) == 1 and cell_at(grid.titles, referring[0]).endswith("id"):
            roles["parent"] = referring[0]
    return table.fill(roles, ("child", "parent"), grid.rows, "CHILD,PARENT")


def _parent_column(grid: Grid) -> int | None:
    if (column := grid.table.find(_ROLES["parent"])) is not None:
        return column
    return next((c for c, title in enumerate(grid.titles) if titles.is_parent(title)), None)


def _id_column(grid: Grid, parent: int, titled: int | None) -> int | None:
    """The column that the parents refer to, whatever its title, if `titled` holds none of them."""
    parents = set(grid.column(parent)) - NO_PARENT
    if cell_at(grid.titles, titled) in titles.CHILD or parents & set(grid.column(titled)):
        return None
    if titled is not None and cell_at(grid.titles, titled) in (*titles.ID, *titles.SOURCE):
        return None
    others = (column for column in range(grid.table.width) if column != parent)
    found = (c for c in others if 2 * len(parents & set(grid.column(c))) > len(parents))
    return next(found, grid.table.find(titles.OTHER_ID))


def _holds_numbers(column: list[str]) -> bool:
    mark = numbers.decimal_mark(column)
    return all(numbers.to_amount(cell, mark) is not None for cell in column if cell)


def _refers_to(grid: Grid, column: int, ids: int) -> bool:
    """Whether `ids` has one row for each node, and `column` holds nothing but them."""
    keys = [cell_at(cells, ids) for _, cells in grid.full_rows]
    parents = {cell for cell in grid.column(column) if cell.lower() not in NO_PARENT}
    return len(set(keys)) == len(keys) and bool(parents) and parents <= set(keys)


def _weight(grid: Grid, line: int, cell: str, mark: str | None) -> float:
    if numbers.is_ambiguous(cell, mark):
        whole, decimal = cell.replace(",", ""), cell.replace(",", ".")
        raise grid.table.error(line, f"the weight {cell!r} may be {whole} or {decimal}. Write one.")
    weight = numbers.to_amount(cell, mark) if cell else 1.0
    if weight is None or not 1 / MAX_WEIGHT <= weight <= MAX_WEIGHT:
        raise grid.table.error(
            line,
            f"expected a positive weight from {1 / MAX_WEIGHT:g} to {MAX_WEIGHT:g}, but found "
            f"{cell[:100]!r}. Choose the columns with --columns.",
        )
    return weight
