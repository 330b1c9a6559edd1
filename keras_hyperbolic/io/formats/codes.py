"""Reads a classification whose codes begin with their parent's: `01.1.2`, or `1111` under `111`."""

from collections.abc import Iterator

from keras_hyperbolic.io.formats import lines, prefixes, titles
from keras_hyperbolic.io.formats.graph import Graph
from keras_hyperbolic.io.formats.grid import Grid, Layout
from keras_hyperbolic.io.formats.source import Source


def find(grid: Grid) -> Iterator[Layout]:
    """Each column with a code for most rows. Beside no text, they may be the ends of edges."""
    texts = set(filter(grid.holds_text, grid.free()))
    for column in filter(grid.holds_codes, grid.free()):
        codes, others = grid.values(column), texts - {column}
        named = grid.width == 1 or any(codes.isdisjoint(grid.values(c)) for c in others)
        if named and 2 * len(codes) >= len(grid.head) and not lines.separator(grid.sample(column)):
            yield Layout("codes", [(column,)])


def read(grid: Grid, source: Source, layout: Layout) -> Graph:
    """Unless the layout is stated, codes that do not nest give a graph with no links."""
    roles = titles.CODES.in_order(layout.columns)
    codes = [cell.removesuffix(".") for cell in grid.column(roles["code"][0])]
    graph = Graph(nodes=list(filter(None, dict.fromkeys(codes))))
    parents = prefixes.parents(graph.nodes, source.count_key)
    if not layout.stated and not prefixes.nest(graph.nodes, parents):
        return graph
    grid.describe(graph, codes, roles := grid.with_texts(roles, coded=True))
    names = grid.column(roles.get("name", (None,))[0])
    for (line, cells), code, name in zip(grid.head, codes, names, strict=True):
        if not code:
            raise grid.error(line, f"expected a code, but found {cells}.")
        if name and name.casefold() != graph.names[code][0].casefold():
            cause = "A spreadsheet saves 1.10 as 1.1, unless its column is formatted as text."
            raise grid.error(line, f"the code {code!r} comes twice, with two names. {cause}")
    graph.pairs = list(parents.items())
    return graph
