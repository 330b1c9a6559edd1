"""The ways in which a table may hold a hierarchy."""

from keras_hyperbolic.io.formats import codes, levels, paths, table
from keras_hyperbolic.io.formats.graph import Graph
from keras_hyperbolic.io.formats.grid import Grid
from keras_hyperbolic.io.formats.source import Source

_LAYOUTS = {"table": table, "paths": paths, "codes": codes, "levels": levels}
"""In the order in which they are tried."""


def recognize(grid: Grid) -> str | None:
    """The layout that a table's titles or cells show. A bare list of edges shows none."""
    return next((name for name, layout in _LAYOUTS.items() if layout.fits(grid)), None)


def from_grid(grid: Grid, source: Source) -> Graph:
    """Reads records or a data frame, as their file would be read."""
    layout = _LAYOUTS[(source.options.columns is None and recognize(grid)) or "table"]
    graph: Graph = layout.from_grid(grid, source)
    return graph
