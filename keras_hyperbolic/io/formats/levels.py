"""Reads a table with a column for each level, from the root's down."""

import collections
import itertools
import shlex

from keras_hyperbolic.io.formats import titles
from keras_hyperbolic.io.formats.graph import Graph
from keras_hyperbolic.io.formats.grid import Grid
from keras_hyperbolic.io.formats.roles import describe_paths
from keras_hyperbolic.io.formats.source import Source
from keras_hyperbolic.io.formats.steps import PathTree
from keras_hyperbolic.io.numbers import to_number
from keras_hyperbolic.io.rows import Row
from keras_hyperbolic.io.tables import cell_at, split_columns

_LEAVES = ("name", "item", "product", "productname", "leaf", "term")


def read(source: Source) -> Graph:
    return from_grid(source.grid, source)


def fits(grid: Grid) -> bool:
    """Whether the titles name levels, or else three or more columns nest as levels do."""
    if titled := _titled(grid):
        # A category and its subcategory alone are a parent and its child.
        deeper = len(titled) > 2 or _leaf_column(grid, titled) is not None
        return deeper or grid.table.find(titles.CHILD) is None
    wide = any(len(cells) > 2 for _, cells in grid.rows)
    return _is_staggered(grid) or (wide and _nests(grid, _text_columns(grid)))


def from_grid(grid: Grid, source: Source) -> Graph:
    """A node's key is its whole path. Empty cells before a row's first repeat the row above."""
    if grid.table.header is None and source.options.header is None:
        grid = _under_any_header(grid)
    titled = list(map(grid.table.locate, split_columns(source.options.columns)))
    titled = titled or _with_leaves(grid, _titled(grid))
    columns = titled or _text_columns(grid)
    tree, path = PathTree(source, guessed=not titled), list[str]()
    keyed = []
    for line, cells in _without_margins(grid, columns):
        if grid.table.header:  # Without one, a row may end at its last level.
            grid.table.check_width(line, cells)
        steps = [cell_at(cells, column) for column in columns]
        depth = next((i for i, step in enumerate(steps) if step), None)
        if depth is None:
            continue
        if depth > len(path):
            raise source.error(f"{steps[depth]!r} has nothing in the level above it.", line)
        path = path[:depth] + steps[depth:]
        keyed.append((tree.add_path(filter(None, path)), cells))
    describe_paths(tree.graph, grid, keyed, {f"level {column}": column for column in columns})
    return tree.graph


def _titled(grid: Grid) -> list[int]:
    """The columns whose titles name levels, from the root's down, if there are several."""
    ranks = [grid.titles.index(rank) for rank in titles.RANKS if rank in grid.titles]
    if len(ranks) > 2:
        return ranks
    levels: dict[int, int] = {}
    for column, title in enumerate(grid.titles):
        # Of `Level 1` with codes and `Level 1 name`, the names.
        if (level := titles.level(title)) is not None and (level not in levels or "name" in title):
            levels[level] = column
    return [levels[level] for level in sorted(levels)] if len(levels) > 1 else []


def _leaf_column(grid: Grid, levels: list[int]) -> int | None:
    column = grid.table.find(_LEAVES)
    return column if levels and column is not None and _are_leaves(grid, levels, column) else None


def _with_leaves(grid: Grid, levels: list[int]) -> list[int]:
    """Names under a subcategory are a level. Beside other levels, they may be records."""
    if (leaves := _leaf_column(grid, levels)) is None:
        return levels
    if grid.table.find(titles.CHILD) is None or leaves < max(levels):
        flag = ",".join(map(grid.table.title, levels))
        raise ValueError(
            f"{grid.table.name}: {grid.table.title(leaves)!r} may be the last level, or records "
            f"that are filed under the others. Give --format levels, and --columns "
            f"{shlex.quote(flag)} or --columns {shlex.quote(f'{flag},{grid.table.title(leaves)}')}."
        )
    return [*levels, leaves]


def _are_leaves(grid: Grid, levels: list[int], column: int) -> bool:
    """Whether a column of names is one more level, or only names each row's last one."""
    paths = ([cell_at(cells, level) for level in levels] for _, cells in grid.rows)
    lasts = (next(filter(None, reversed(path)), "") for path in paths)
    pairs = {pair for pair in zip(lasts, grid.column(column), strict=True) if all(pair)}
    if len(levels) == 2 and grid.table.find(titles.CHILD) is not None:
        return len(dict(pairs)) < len(pairs)  # Or else each subcategory has its name.
    return 2 * sum(last != name for last, name in pairs) > len(pairs)


def _text_columns(grid: Grid) -> list[int]:
    """The columns that are not numbers, ids or descriptions."""
    width = max((len(cells) for _, cells in grid.rows), default=0)
    found = (
        column
        for column in range(width)
        if any(cell and to_number(cell) is None for cell in grid.column(column))
    )
    others = (*titles.ID, *titles.DESCRIPTION, *titles.SYNONYMS, *titles.ITEMS)
    return [column for column in found if cell_at(grid.titles, column) not in others]


def _is_staggered(grid: Grid) -> bool:
    """An outline in a spreadsheet: each row has one cell, in the column of its level."""
    return "" in grid.column(0) and not grid.full_rows


def _nests(grid: Grid, columns: list[int]) -> bool:
    """Whether each column divides the one before, and no name is in two of them."""
    if len(columns) < 3:
        return False
    values = [grid.column(column) for column in columns]
    finer = False
    for above, below in itertools.pairwise(values):
        pairs = {(a, b) for a, b in zip(above, below, strict=True) if b}
        parents, children = {a for a, _ in pairs}, {b for _, b in pairs}
        # A name such as `Other` may come under several parents, but most names do not.
        if "" in parents or len(children) < 0.8 * len(pairs):
            return False
        if len(parents & children) > 0.2 * len(parents):
            return False
        finer = len(children) > len(parents)
        if not finer and above is values[0]:
            return False
    return finer


def _under_any_header(grid: Grid) -> Grid:
    """A first row that shares nothing with the others is the header, if all other roots repeat."""
    for row in grid.full_rows[:1]:
        roots = collections.Counter(cells[0] for _, cells in grid.full_rows[1:])
        if max(roots.values(), default=0) > 1 and all([*roots, *row[1]]) and grid.stands_apart(row):
            if 1 in roots.values():
                raise grid.table.error(
                    row[0], f"{row[1]} may be the header or data. Say --header or --no-header."
                )
            return grid.under(row)
    return grid


def _without_margins(grid: Grid, columns: list[int]) -> list[Row]:
    """The rows, less a title or a footnote: a lone cell outside the rest that no row repeats."""
    if not grid.full_rows or not columns:
        return grid.rows
    first, last = grid.full_rows[0][0], grid.full_rows[-1][0]
    roots = {cell_at(cells, columns[0]) for _, cells in grid.full_rows}
    return [
        (line, cells)
        for line, cells in grid.rows
        if first <= line <= last or len(cells) > 1 or cells[0] in roots
    ]
