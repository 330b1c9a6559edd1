"""Reads rows that each give a node and its depth: by the column of its code, or as a number."""

from collections.abc import Iterator

from keras_hyperbolic.io.formats.graph import Graph
from keras_hyperbolic.io.formats.grid import Grid, Layout
from keras_hyperbolic.io.header import is_code


def find(grid: Grid) -> Iterator[Layout]:
    """From a column of codes that only the roots fill, those in which the other rows begin."""
    starts = (c for c, cell in enumerate(grid.head[0][1]) if is_code(cell))
    for start in [c for c in starts if 2 * grid.column(c).count("") >= len(grid.head)][:1]:
        begun = {next((c for c in range(start, len(x)) if x[c]), start) for _, x in grid.head}
        if len(begun) > 1 and read(grid, sorted(begun)):
            yield Layout("levels", [(column,) for column in sorted(begun)], stated=True)


def read(grid: Grid, columns: list[int]) -> Graph | None:
    """The graph, if each row has one code in these columns, or if the only one holds depths."""
    keys, depths, names = [], [], {}
    roles = grid.with_texts({"levels": tuple(columns)})
    if len(columns) == 1 and all(map(str.isdecimal, grid.column(columns[0]))):
        own = [c for c in grid.free(columns) if len(grid.values(c)) == len(grid.head)]
        key = max(own, key=lambda c: "code" in grid.titles[c], default=columns[0])
        keys, depths = grid.column(key), list(map(int, grid.column(columns[0])))
        roles = grid.with_texts({"depth": (columns[0],), "key": (key,)}, coded=True)
    for (_, cells), row in zip([] if keys else grid.head, grid.cells(*columns), strict=False):
        code, *others = list(filter(None, row)) or [""]
        if not is_code(code) or any(is_code(x) and not x.isalpha() for x in others):
            return None
        keys.append(code)
        depths.append(row.index(code))
        # Without a titled column, a name is the next cell that is filled.
        names[code] = [cell for cell in cells[columns[depths[-1]] + 1 :] if cell][:1]
    graph, above = Graph(nodes=list(keys)), list[tuple[int, str]]()
    for code, depth in zip(keys, depths, strict=True):
        above = [*(step for step in above if step[0] < depth), (depth, code)]
        graph.pairs += [(code, parent) for _, parent in above[-2:-1]]
    graph.names = {} if "name" in roles else {code: x for code, x in names.items() if x}
    grid.describe(graph, keys, roles)
    graph.descriptions = {k: x for k, x in graph.descriptions.items() if x != graph.name_of(k)}
    return graph if len(set(keys)) > 0.9 * len(keys) else None
