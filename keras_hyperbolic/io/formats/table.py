"""Reads a table with a row for each edge, or for each node with its parents or its children."""

import logging
from collections.abc import Iterator

from keras_hyperbolic.io import numbers
from keras_hyperbolic.io.formats import titles
from keras_hyperbolic.io.formats.graph import MAX_WEIGHT, Graph
from keras_hyperbolic.io.formats.grid import Grid
from keras_hyperbolic.io.formats.references import References
from keras_hyperbolic.io.formats.roles import (
    describe,
    edge_roles,
    linking_column,
    report,
    with_texts,
)
from keras_hyperbolic.io.formats.source import Source
from keras_hyperbolic.io.tables import cell_at

log = logging.getLogger(__name__)


def read(source: Source) -> Graph:
    return from_grid(source.grid, source)


def fits(grid: Grid) -> bool:
    """Whether the header names a column of parents or of children."""
    return linking_column(grid) is not None


def from_grid(grid: Grid, source: Source) -> Graph:
    table, columns = grid.table, source.options.columns
    roles = edge_roles(grid, columns)
    node, other = roles["child"], roles["parent"]
    roles = with_texts(grid, roles, node)
    title = cell_at(grid.titles, other)
    downward = columns is None and title in titles.CHILDREN
    words = {"child": "node", "parent": "children"} if downward else {}
    report(grid, {words.get(role, role): column for role, column in roles.items()})

    graph = Graph(weights=[] if "weight" in roles else None)
    graph.guessed = columns is None and not fits(grid)
    if columns is None and not downward and not titles.is_parent(title):
        ends = ((node, other), (other, node))
        rest = [table.title(roles[x]) if x in roles else "" for x in ("weight", "name")]
        first, second = (",".join([*map(table.title, pair), *rest]).rstrip(",") for pair in ends)
        graph.ends = first, second
    references = References(grid, node, other, roles.get("name"))
    mark = numbers.decimal_mark(set(grid.column(roles["weight"]))) if "weight" in roles else None
    rows, amounts = list(_node_rows(grid, node, other)), dict[str, float]()
    describe(graph, ((key, cells) for _, cells, key, _ in rows), roles)
    for line, cells, key, cell in rows:
        if len(cells) > table.width:
            table.check_width(line, cells)
        found = references.resolve(line, cell)
        if not found:
            graph.nodes.append(key)
        for end in found:
            graph.pairs.append((end, key) if downward else (key, end))
            if graph.weights is not None:
                if (text := cell_at(cells, roles["weight"])) not in amounts:
                    amounts[text] = _weight(grid, line, text, mark)
                graph.weights.append(amounts[text])
    references.report()
    return graph


def _node_rows(grid: Grid, node: int, other: int) -> Iterator[tuple[int, list[str], str, str]]:
    """Each row with its two ends, less the titles above the edges and the footnotes below them."""
    table, columns = grid.table, (grid.rows, grid.column(node), grid.column(other))
    others = set(grid.column(other))
    whole = [row[0] for row, key, cell in zip(*columns, strict=True) if key and cell]
    for (line, cells), key, cell in zip(*columns, strict=True):
        if not key or not cell:
            outside = not whole or not whole[0] < line < whole[-1]
            listed = table.header is not None and len(cells) > max(node, other)
            if not (key and key in others) and outside and not listed:
                log.info("%s, line %d: skipped, as it is no edge: %r", table.name, line, cells)
                continue
            if not key or (len(cells) <= other and key not in others and not table.header):
                raise table.error(
                    line, f"expected a child and a parent, but found {cells}. See --columns."
                )
        yield line, cells, key, cell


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
