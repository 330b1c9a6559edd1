"""Reads a table with a column for each level, or a pair of them: a code and a name."""

import itertools
import re
from collections.abc import Iterator

from keras_hyperbolic.io.formats import staircase, titles
from keras_hyperbolic.io.formats.graph import Graph
from keras_hyperbolic.io.formats.grid import Grid, Layout
from keras_hyperbolic.io.formats.source import Source
from keras_hyperbolic.io.formats.steps import PathTree

Level = tuple[int, ...]

_SECTION = re.compile(r"[A-Z]|[IVX]+|\d+-\d+")


def find(grid: Grid) -> Iterator[Layout]:
    """Coded levels that nest; or else those that their titles name; or else three or more texts."""
    titled, texts = _titled(grid), text_columns(grid)
    coded = max(_coded(grid, 1), _coded(grid, -1), key=len)
    if len(coded) >= max(2, len(titled)):
        yield Layout("levels", coded, len(titled) > 1)
    elif len(titled) > 1:
        yield from (Layout("levels", levels, True) for levels in _with_leaves(grid, titled))
    elif len(texts) > 2:
        steps = [_children(grid, a, b, 0.8) for (a,), (b,) in itertools.pairwise(texts)]
        staggered = all(len(cells) - cells.count("") == 1 for _, cells in grid.head)
        if staggered or (min(steps) > 0 and min(steps[0], steps[-1]) > 1):
            yield Layout("levels", texts)


def text_columns(grid: Grid) -> list[Level]:
    others = (*titles.ID, *titles.DESCRIPTION, *titles.SYNONYMS, *titles.ITEMS)
    return [(c,) for c in grid.free() if grid.holds_text(c) and grid.titles[c] not in others]


def read(grid: Grid, source: Source, layout: Layout) -> Graph:
    """Empty cells before a row's first repeat the row above. A key is a code, or else a path."""
    levels = [tuple(sorted(x, key=grid.holds_codes, reverse=True)) for x in layout.columns if x]
    paired = any(len(level) > 1 for level in levels)
    if not paired and (stairs := staircase.read(grid, [column for (column,) in levels])):
        return stairs
    names, roles = _paths(grid, [x[-1] for x in levels]), {"levels": sum(levels, ())}
    if paired or (levels[1:] and _extends(grid, levels[-2][0], levels[-1][0])):
        codes = _paths(grid, [level[0] for level in levels])
        if all(grid.holds_codes(x[0]) for x in levels) and (graph := _by_codes(codes, names)):
            grid.describe_ends(graph, [path[-1] for path in codes], roles, not paired)
            return graph
    tree = PathTree(source, guessed=not layout.stated)
    grid.describe_ends(tree.graph, [tree.add_path(path) for path in names], roles)
    return tree.graph


def _paths(grid: Grid, columns: list[int]) -> list[list[str]]:
    paths, path = [], tuple[str, ...]()
    for (line, _), row in zip(grid.head, grid.cells(*columns), strict=True):
        depth = 0 if row[0] else next((i for i, cell in enumerate(row) if cell), len(row))
        if depth > len(path):
            raise grid.error(line, f"{list(row)} has nothing in the level above it.")
        paths.append(list(filter(None, path := path[:depth] + row[depth:])))
    return paths


def _by_codes(codes: list[list[str]], names: list[list[str]]) -> Graph | None:
    """Unless the levels or the branches each count anew. A short branch may repeat its end."""
    graph, depths = Graph(), dict[str, int]()
    for own, texts in zip(codes, names, strict=True):
        path = list(dict.fromkeys(itertools.zip_longest(own, texts, fillvalue="")))
        for depth, (code, name) in enumerate(path):
            graph.describe(code, [name] if code not in depths and name != code else [])
            if not code or depths.setdefault(code, depth) != depth:
                return None
        graph.pairs += [(child, parent) for (parent, _), (child, _) in itertools.pairwise(path)]
    graph.nodes, graph.pairs = list(depths), list(dict.fromkeys(graph.pairs))
    return graph if len(dict(graph.pairs)) > 0.95 * len(graph.pairs) else None


def _titled(grid: Grid) -> list[Level]:
    """Of a level's several columns, the one of names."""
    ranks: list[Level] = [(grid.titles.index(x),) for x in titles.RANKS if x in grid.titles]
    order = sorted(grid.free(), key=lambda c: (not grid.holds_codes(c), "name" in grid.titles[c]))
    found = {depth: (c,) for c in order if (depth := titles.level(grid.titles[c])) is not None}
    return ranks if len(ranks) > 2 else [found[depth] for depth in sorted(found)]


def _with_leaves(grid: Grid, levels: list[Level]) -> list[list[Level]]:
    """Names under a subcategory are a level. Beside other levels, they may also be records."""
    nested, leaves = grid.find(titles.CHILD) is not None, grid.find(titles.LEAVES)
    rows = (list(filter(None, row)) for row in grid.cells(*sum(levels, ()), leaves))
    pairs = {(row[-2], row[-1]) for row in rows if row[1:]} if leaves is not None else set()
    is_edge = nested and len(levels) == 2  # A category and its subcategory alone are one.
    echoes = 2 * sum(last == name for last, name in pairs) >= len(pairs)
    if leaves is None or echoes or (is_edge and len(dict(pairs)) == len(pairs)):
        return [] if is_edge else [levels]
    return [levels, [*levels, (leaves,)]][nested and leaves > max(levels)[0] :]


def _coded(grid: Grid, order: int) -> list[Level]:
    """The longest chain of codes that each divide the last, and have names or extend it."""
    codes = list(filter(grid.holds_codes, grid.free()[:50]))[::order]
    texts = [c for c in grid.free(codes)[:50] if grid.holds_text(c)]
    chains: list[list[Level]] = []
    for code in codes if len(codes) > 1 else ():
        names = _names_of(grid, code, texts)
        named = [x for x in chains if x[-1][1:] and {*names} - {*sum(x, ())}]
        above = [x for x in chains if x in named or _extends(grid, x[-1][0], code)]
        above = [x for x in above if _children(grid, x[-1][0], code, 0.97) > 1]
        chain = max(above, key=len, default=[])
        chains.append([*chain, (code, *[x for x in names if x not in sum(chain, ())][:1])])
    return max(chains, key=lambda x: (len(x), -abs(x[-1][0] - x[-1][-1])), default=[])


def _names_of(grid: Grid, code: int, texts: list[int]) -> list[int]:
    """The columns with one text for each code, but for a typo. Definitions come last."""
    size = len(grid.values(code))
    most = 1.05 * size + (1 < size < len(grid.head) / 2 - 1)
    varied = (c for c in texts if 0.6 * size < len(grid.values(c)) <= most)
    counts = {c: len(set(grid.cells(code, c)) - {("", "")}) for c in varied}
    names = [c for c, count in counts.items() if count <= most]
    ranks = {c: ("definition" in grid.titles[c], grid.titles[c][-2:] != "en") for c in names}
    return sorted(names, key=lambda c: (ranks[c], counts[c] > size, abs(c - code)))


def _extends(grid: Grid, above: int, below: int) -> bool:
    """Whether codes begin with those above them, or are numbers under a section or a range."""
    pairs = (pair for pair in grid.cells(above, below) if all(pair))
    fit = [y.startswith(x) or bool(_SECTION.fullmatch(x) and y.isdecimal()) for x, y in pairs]
    return sum(fit) > 0.9 * len(fit) and grid.values(above).isdisjoint(grid.values(below))


def _children(grid: Grid, above: int, below: int, least: float) -> float:
    """How many children a parent has; or 0, unless the `least` share of them has just one."""
    last = ""
    pairs = {(last := parent or last, child) for parent, child in grid.cells(above, below) if child}
    parents, children = {parent for parent, _ in pairs}, grid.values(below)
    nested = "" not in parents and len(children) >= least * len(pairs) > 0
    return len(pairs) / len(parents) if nested and len(parents & children) <= len(pairs) / 5 else 0
