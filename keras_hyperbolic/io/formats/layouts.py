"""The ways in which a table may hold a hierarchy, and the choice among them."""

import collections
import itertools
from collections.abc import Iterator

from keras_hyperbolic.io.formats import codes, levels, lines, paths, staircase, table, titles
from keras_hyperbolic.io.formats.graph import Graph
from keras_hyperbolic.io.formats.grid import Grid, Layout
from keras_hyperbolic.io.formats.source import Doubt, Source
from keras_hyperbolic.io.numbers import to_number
from keras_hyperbolic.io.tables import simplify, split_columns

LAYOUTS = {"table": table, "paths": paths, "codes": codes, "levels": levels}


def read(source: Source) -> Graph:
    return from_grid(Grid(lines.to_table(source)), source)


def from_grid(grid: Grid, source: Source) -> Graph:
    """What the user says comes first, then the parents that the file states, then the rest."""
    format = source.options.format if source.options.format in LAYOUTS else None
    if wanted := split_columns(source.options.columns):
        return _read(grid, source, _told(grid, format, wanted))
    readings, errors = [], []
    for layout in (found := _find(grid, format)):
        try:
            if (graph := _read(grid, source, layout)).pairs:
                readings.append((layout, graph))
        except ValueError as error:
            errors.append(error)
    if readings:
        return _agreed(grid, readings)
    if errors:
        raise errors[0]
    if last := _last_resort(grid, format, found):
        return _read(grid, source, last)
    cause = f"cannot tell which of {str(grid.header or grid.head[0][1])[:300]} holds the parents"
    raise _doubt(grid, f"{cause}, and found no levels, paths or codes.", [*_long_shots(grid)][:6])


def _read(grid: Grid, source: Source, layout: Layout) -> Graph:
    graph: Graph = LAYOUTS[layout.format].read(grid, source, layout)
    graph.format = layout.format
    if graph.guessed and not grid.header and source.options.header is None:
        _check_first_row(grid)
    return graph


def _told(grid: Grid, format: str | None, wanted: list[str]) -> Layout:
    columns = [grid.joined(name) if name or not i else () for i, name in enumerate(wanted)]
    depths, first = [titles.level(simplify(name)) for name in wanted], columns[0][0]
    if format is None and len(wanted) == 1:
        is_path = lines.separator(grid.sample(first)) or not grid.holds_codes(first)
        format = "paths" if is_path else "codes"
    in_order = depths == sorted({depth for depth in depths if depth is not None})
    return Layout(format or ("levels" if in_order else "table"), columns, stated=True)


def _find(grid: Grid, format: str | None) -> list[Layout]:
    found = list(table.find(grid)) if format in (None, "table") else []
    if any(layout.stated for layout in found):
        return found
    cells = [cell for _, row in grid.head[:20] for cell in row]
    numbers = [cell for cell in cells if to_number(cell) is not None]
    fractions = sum(not number.isdecimal() for number in numbers)
    if grid.width > 4 and len(numbers) > 0.7 * len(cells) and 10 * fractions > len(numbers):
        raise ValueError(f"{grid.name}: these are measurements. `train map` embeds such rows.")
    if format != "table" and (stairs := list(staircase.find(grid))):
        return stairs
    for name in ("paths", "codes", "levels") if format is None else {format} - {"table"}:
        found += LAYOUTS[name].find(grid)
        if any(layout.stated for layout in found):
            break
    return found


def _agreed(grid: Grid, readings: list[tuple[Layout, Graph]]) -> Graph:
    """The reading that has the links of all the others, or else the only one that is stated."""
    if len(readings) == 1:
        return readings[0][1]
    links = [{(x.name_of(a), x.name_of(b)) for a, b in x.pairs if a != b} for _, x in readings]
    # A column that only groups the rows, such as a region's country, is no rival.
    rivals = [x for x in links if {a for a, _ in x} & {b for _, b in x}] or links
    stated = [graph for layout, graph in readings if layout.stated]
    for (_, graph), own in zip(readings, links, strict=True):
        if all(x <= own for x in rivals) and (len(stated) < 2 or own == links[-1] == links[0]):
            return graph
    if len(stated) == 1:
        return stated[0]
    raise _doubt(grid, "it can be read in ways that differ.", [layout for layout, _ in readings])


def _last_resort(grid: Grid, format: str | None, found: list[Layout]) -> Layout | None:
    """A plain list of edges; or the likeliest columns for the format that the user names."""
    if format is None or format == "table":
        return table.guess(grid)
    if format == "levels":
        return Layout(format, texts, True) if (texts := levels.text_columns(grid)) else None
    titled = grid.find(titles.PATH if format == "paths" else ["code"])
    marked = (c for c in grid.free() if format == "paths" and lines.separator(grid.sample(c)))
    likely = [titled, *(layout.columns[0][0] for layout in found), *marked, 0]
    return Layout(format, [(next(c for c in likely if c is not None),)], stated=True)


def _long_shots(grid: Grid) -> Iterator[Layout]:
    """Readings that are too unsure to take unasked."""
    if (depth := grid.find(titles.DEPTH)) and grid.column(depth) != sorted(grid.column(depth)):
        yield Layout("levels", [(depth,)])
    for child, parent in itertools.permutations(grid.free()[:12], 2):
        ids, parents = grid.values(child), grid.values(parent)
        if len(ids) > len(parents) and ids & parents and table.share(grid, parent, child) >= 0.5:
            yield Layout("table", [(child,), (parent,)])
    yield from (x for x in codes.find(grid) if grid.sample(*x.columns[0])[-1].count(".") > 1)


def _doubt(grid: Grid, message: str, layouts: list[Layout]) -> Doubt:
    choices = [{"format": x.format, "columns": grid.flag(x.columns)} for x in layouts]
    return Doubt(f"{grid.name}: {message}", choices)


def _check_first_row(grid: Grid) -> None:
    """A first row of words that meets no other, where few rows do so, may be a header."""
    line, first = grid.head[0]
    words = [cell for cell in first if any(map(str.isalpha, cell))]
    if len(words) < 2 or any(word[-1].isdigit() for word in words):
        return
    rows = [set(cells[: len(words)]) - {""} for _, cells in grid.head]
    counts = collections.Counter(itertools.chain.from_iterable(rows))
    alone = [all(counts[cell] == 1 for cell in cells) for cells in rows]
    if alone[0] and sum(alone) <= min(len(words) - 1 + len(rows) / 10, len(rows) - 2):
        message = f"{grid.name}, line {line}: {first} meets no other row, so it may be a header."
        raise Doubt(message, [{"header": True}, {"header": False}])
