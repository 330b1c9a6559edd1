"""The ways in which a table may hold a hierarchy."""

from keras_hyperbolic.io.formats import codes, levels, paths, table, titles
from keras_hyperbolic.io.formats.graph import Graph
from keras_hyperbolic.io.formats.grid import Grid
from keras_hyperbolic.io.formats.source import Source
from keras_hyperbolic.io.tables import Columns, simplify, split_columns

LAYOUTS = {"table": table, "paths": paths, "codes": codes, "levels": levels}
"""In the order in which they are tried."""


def recognize(grid: Grid) -> str | None:
    """The layout that a table's titles or cells show. A bare list of edges shows none."""
    return next((name for name, layout in LAYOUTS.items() if layout.fits(grid)), None)


def by_columns(columns: Columns) -> str | None:
    """The layout that `--columns` implies."""
    depths = [titles.level(simplify(name)) for name in split_columns(columns)]
    if len(depths) < 2:
        return "paths" if depths else None
    known = [depth for depth in depths if depth is not None]
    return "levels" if depths == sorted(set(known)) else "table"


def from_grid(grid: Grid, source: Source) -> Graph:
    """Reads records or a data frame, as their file would be read."""
    name = source.options.format
    if name not in LAYOUTS:
        name = by_columns(source.options.columns) or recognize(grid) or "table"
    graph: Graph = LAYOUTS[name].from_grid(grid, source)
    return graph
