"""Reads a classification whose codes begin with their parent's: `01.1.2`, or `1111` under `111`."""

import logging
import re

from keras_hyperbolic.io.decoding import clean
from keras_hyperbolic.io.formats import table
from keras_hyperbolic.io.formats.graph import MAX_KEY, Graph
from keras_hyperbolic.io.formats.grid import Grid
from keras_hyperbolic.io.formats.source import Source
from keras_hyperbolic.io.tables import cell_at

log = logging.getLogger(__name__)

_CODE = re.compile(r"(?=.*\d)[A-Za-z\d]{1,20}([.-][A-Za-z\d]{1,20}){0,50}\.?")
_NUMBERED_LINE = re.compile(r"\s*([A-Z]?\d+(?:\.\d+)*\.?)\s+(?:[-–:]\s+)?(\S.*)")
_RANGE = re.compile(r"(\d{2,3})-(\d{2,3})")


def read(source: Source) -> Graph:
    plain = source.options.columns is None and _numbered_lines(source)
    return from_grid(plain or source.grid, source)


def fits_lines(source: Source) -> bool:
    """Whether the lines are like `1.2 A title`, where spaces part words as well as columns."""
    grid = _numbered_lines(source)
    return grid is not None and fits(grid)


def fits(grid: Grid) -> bool:
    return _code_column(grid) is not None


def from_grid(grid: Grid, source: Source) -> Graph:
    roles = grid.table.choose(
        dict.fromkeys(("code", "name", "description"), ()), source.options.columns
    )
    column = roles.get("code", _code_column(grid) or grid.table.find(("code",)) or 0)
    roles = table.text_roles(grid, {column, *roles.values()}) | roles | {"code": column}
    if "name" not in roles and (free := grid.table.free(roles, grid.rows)):
        roles["name"] = max(free, key=lambda c: len(set(grid.column(c))))
    if "name" not in roles and "description" in roles:
        roles["name"] = roles.pop("description")  # The only text beside a code is its title.

    graph, rows = Graph(guessed=True), dict[str, list[str]]()
    coded = [line for line, cells in grid.rows if _CODE.fullmatch(cell_at(cells, column))]
    for line, cells in grid.rows:
        code = cell_at(cells, column).removesuffix(".")
        if not coded or not (coded[0] <= line <= coded[-1] or _is_letter(code)):
            log.info("%s, line %d: skipped, as it has no code: %r", source.name, line, cells)
        elif not code or len(code) > MAX_KEY:
            raise source.error(f"expected a code, but found {cells}. See --columns.", line)
        elif rows.setdefault(code, cells) != cells:
            raise source.error(
                f"the code {code!r} comes twice. A spreadsheet saves 1.10 as 1.1, unless its "
                "column is formatted as text.",
                line,
            )
        else:
            table.describe(graph, code, cells, roles)
    graph.nodes = list(rows)
    graph.pairs = list(_parents(graph.nodes, source).items())
    return graph


def _is_letter(code: str) -> bool:
    """The top level's codes are often letters, or Roman numerals."""
    return bool(re.fullmatch("[A-Z]|[IVX]+", code))


def _numbered_lines(source: Source) -> Grid | None:
    head = [line for line in source.lines[:200] if line.strip()]
    matched = [line for line in head if _NUMBERED_LINE.fullmatch(line) and "\t" not in line.strip()]
    if len(matched) < max(2, len(head) - 2):
        return None
    split = (m.groups() if (m := _NUMBERED_LINE.fullmatch(x)) else [x] for x in source.lines)
    grid = Grid.of(source.name, None, ([clean(cell) for cell in cells] for cells in split))
    return Grid(grid.table, [row for row in grid.rows if row[1][0][:1] not in ("", "#")])


def _code_column(grid: Grid) -> int | None:
    """The column of distinct codes, most of which have a parent among the others."""
    titled = [column for column, title in enumerate(grid.titles) if "code" in title]
    rows = [cells for _, cells in grid.full_rows or grid.rows]
    for column in dict.fromkeys([*titled, 0, *([1] if grid.table.width == 2 else [])]):
        cells = [cell_at(cells, column).removesuffix(".") for cells in rows]
        codes = {cell for cell in cells if _CODE.fullmatch(cell) or _is_letter(cell)}
        if len(codes) < max(2, 0.9 * (len(set(cells)) - 1)) or len(codes) < len(cells) / 2:
            continue
        others = [cell for row in rows for c, cell in enumerate(row) if c != column and cell]
        if grid.table.width < 4 and codes.intersection(others) and "code" not in grid.titles:
            continue  # These are edges between codes.
        dotted = [code for code in codes if "." in code]
        if dotted and 2 * sum(code.rpartition(".")[0] in codes for code in dotted) > len(dotted):
            return column
        if not dotted and column in titled and _nest_by_prefix(codes):
            return column
    return None


def _nest_by_prefix(codes: set[str]) -> bool:
    """Whether longer codes extend shorter ones, and not just as 10, 11 and 12 follow 1 to 9."""
    if {str(number) for number in range(1, 10)} <= codes and len(codes) > 9:
        counted = sum(str(number) in codes for number in range(1, len(codes) + 1))
        if counted > 0.9 * len(codes):
            return False
    prefixes, shortest = _prefixes(codes), min(map(len, codes))
    longer = [code for code in codes if len(code) > shortest and not _RANGE.fullmatch(code)]
    return bool(longer) and sum(bool(_extended(c, prefixes)) for c in longer) > 0.9 * len(longer)


def _parents(codes: list[str], source: Source) -> dict[str, str]:
    """Each code's parent. A dotted code implies its parent, even one that has no row."""
    prefixes = _prefixes(set(codes))
    if not any("." in code for code in codes):
        return {code: parent for code in codes if (parent := _extended(code, prefixes))}
    parents = _extended_last_parts(codes, prefixes)
    for code in codes:
        while code not in parents and (parent := code.rpartition(".")[0]):
            parents[code] = source.count_key(parent)
            code = parent
    return parents


def _extended_last_parts(codes: list[str], prefixes: dict[str, str]) -> dict[str, str]:
    """In some schemes `01.11` is under `01.1`. In the others it comes after `01.10`."""
    dotted = [code for code in codes if "." in code]
    longer = [code for code in dotted if code[-2] != "."]
    parents = {code: code[:-1] for code in longer if code[:-1] in prefixes}
    counts_on = sum(f"{code.rpartition('.')[0]}.8" in prefixes for code in longer) == len(longer)
    nested = 2 * len(longer) > len(dotted) and len(parents) > 0.9 * len(longer)
    return parents if nested and not counts_on else {}


def _prefixes(codes: set[str]) -> dict[str, str]:
    """The code that each prefix stands for. A range such as `31-33` has several."""
    prefixes: dict[str, str] = {}
    for code in codes:
        if span := _RANGE.fullmatch(code):
            numbers = range(int(span[1]), int(span[2]) + 1)
            prefixes |= {str(number).zfill(len(span[1])): code for number in numbers}
    return prefixes | {code: code for code in codes}


def _extended(code: str, prefixes: dict[str, str]) -> str:
    """The longest other code that this one begins with."""
    found = (prefixes.get(code[:end], code) for end in range(min(len(code), 100) - 1, 0, -1))
    return next((parent for parent in found if parent != code), "")
