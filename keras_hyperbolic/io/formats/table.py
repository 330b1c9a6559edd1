"""Reads a table with a row for each edge, or for each node with its parents or its children."""

import logging

from keras_hyperbolic.io import numbers
from keras_hyperbolic.io.formats import titles
from keras_hyperbolic.io.formats.graph import MAX_WEIGHT, Graph
from keras_hyperbolic.io.formats.grid import Grid
from keras_hyperbolic.io.formats.references import References
from keras_hyperbolic.io.formats.roles import describe, given_roles, guess_roles, linking_column
from keras_hyperbolic.io.formats.source import Source
from keras_hyperbolic.io.rows import Row
from keras_hyperbolic.io.tables import cell_at

log = logging.getLogger(__name__)


def read(source: Source) -> Graph:
    return from_grid(source.grid, source)


def fits(grid: Grid) -> bool:
    """Whether the header names a column of parents or of children."""
    return linking_column(grid) is not None


def from_grid(grid: Grid, source: Source) -> Graph:
    table, columns = grid.table, source.options.columns
    roles = guess_roles(grid) if columns is None else given_roles(grid, columns)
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
            weight = _weight(grid, line, cell_at(cells, roles["weight"]), mark)
            graph.weights += [weight] * len(ends)
    references.report()
    return graph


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
