"""Reads paths such as `A > B > C` or `/A/B/C`, in a column of a table or a line each."""

from collections.abc import Iterator

from keras_hyperbolic.io.formats import lines, titles
from keras_hyperbolic.io.formats.graph import Graph
from keras_hyperbolic.io.formats.grid import Grid, Layout
from keras_hyperbolic.io.formats.source import Source
from keras_hyperbolic.io.formats.steps import SEPARATOR, PathTree


def find(grid: Grid) -> Iterator[Layout]:
    """A column with a title such as `path`, the only one, or one with arrows and no edges."""
    for column in grid.free() if grid.find(titles.CHILD) is None else ():
        title, cells, others = grid.titles[column], grid.sample(column), grid.free([column])
        if mark := lines.separator(cells):
            # A category may well be called `TV/Audio`.
            titled = title in titles.PATH and (">" in mark or title != "category")
            arrows = ">" in mark and 2 * sum(">" in cell for cell in cells) >= len(cells)
            apart = all(grid.values(column).isdisjoint(grid.values(other)) for other in others)
            if titled or not others or (arrows and apart):
                yield Layout("paths", [(column,)], stated=titled or mark == SEPARATOR)


def read(grid: Grid, source: Source, layout: Layout) -> Graph:
    """A node's key is its whole path, with ` > ` between the steps."""
    paths, tree = grid.column(layout.columns[0][0]), PathTree(source, guessed=not layout.stated)
    sample = paths[:: 1 + len(paths) // 500]
    mark, keys = lines.separator(sample * 2) or ">", []  # They need share no first step.
    for (line, _), path in zip(grid.head, paths, strict=True):
        if not all(steps := lines.steps(path, mark)):
            raise grid.error(line, f"the path {path[:200]!r} has an empty step.")
        keys.append(tree.add_path(steps))
    grid.describe_ends(tree.graph, keys, {"path": layout.columns[0]})
    return tree.graph
