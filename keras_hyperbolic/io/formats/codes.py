"""Reads a classification whose codes begin with their parent's: `01.1.2`, or `1111` under `111`."""

import itertools
import logging
import re
import string

from keras_hyperbolic.io.decoding import clean
from keras_hyperbolic.io.formats import edge_lists
from keras_hyperbolic.io.formats.graph import Graph
from keras_hyperbolic.io.formats.grid import Grid
from keras_hyperbolic.io.formats.roles import describe, given, report, with_texts
from keras_hyperbolic.io.formats.source import Source
from keras_hyperbolic.io.rows import Row
from keras_hyperbolic.io.schema import Role, Schema
from keras_hyperbolic.io.tables import Columns, Table, cell_at

log = logging.getLogger(__name__)

_SCHEMA = Schema(Role("code"), Role("name"), Role("description"), Role("items"))
_CODE = re.compile(r"(?=.*\d)[A-Za-z\d]{1,20}([.-][A-Za-z\d]{1,20}){0,50}\.?")
_NUMBERED_LINE = re.compile(r"\s*([A-Z]?\d+(?:\.\d+)*\.?)\s+(?:[-–:]\s+)?((?=.*[^\W\d])\S.*)")
_RANGE = re.compile(r"(\d{2,3})-(\d{2,3})")


def read(source: Source) -> Graph:
    plain = source.options.columns is None and _numbered_lines(source)
    return from_grid(plain or source.grid, source)


def fits_lines(source: Source) -> bool:
    """Whether the lines are like `1.2 A title`, where spaces part words as well as columns."""
    grid = _numbered_lines(source)
    return grid is not None and fits(grid)


def fits(grid: Grid) -> bool:
    return bool(_steps(grid)) or _code_column(grid) is not None


def from_grid(grid: Grid, source: Source) -> Graph:
    if source.options.columns is None and (steps := _steps(grid)):
        return _from_staircase(grid, steps)
    roles = _roles(grid, source.options.columns)
    codes = _codes(grid.column(roles["code"]))
    coded = [i for i, code in enumerate(codes) if _is_code(code)]
    inside = range(coded[0], coded[-1] + 1) if coded else ()
    graph, rows = Graph(guessed=True), dict[str, list[str]]()
    for i, (code, (line, cells)) in enumerate(zip(codes, grid.rows, strict=True)):
        if i not in inside:
            log.info("%s, line %d: skipped, as it has no code: %r", source.name, line, cells)
        elif not code:
            raise source.error(f"expected a code, but found {cells}. See --columns.", line)
        elif rows.setdefault(code, cells) != cells:
            raise source.error(
                f"the code {code!r} comes twice. A spreadsheet saves 1.10 as 1.1, unless its "
                "column is formatted as text.",
                line,
            )
    describe(graph, rows.items(), roles)
    graph.nodes = list(rows)
    graph.pairs = list(_parents(graph.nodes, source).items())
    return graph


def _roles(grid: Grid, columns: Columns) -> dict[str, int]:
    roles = given(_SCHEMA, grid, columns)
    if "code" not in roles:
        found = _code_column(grid)
        roles["code"] = (grid.table.find(("code",)) or 0) if found is None else found
    report(grid, roles := with_texts(grid, roles, roles["code"]))
    return roles


def _steps(grid: Grid) -> list[tuple[Row, int]]:
    """If codes form a staircase, each in the column of its level: their rows and columns."""
    if 2 * grid.column(0).count("") < len(grid.rows):
        return []
    starts = [(row, next(c for c, cell in enumerate(row[1]) if cell)) for row in grid.full_rows]
    steps = [(row, column) for row, column in starts if _is_code(row[1][column])]
    distinct = len({row[1][column] for row, column in steps})
    is_staircase = len({column for _, column in steps}) > 1 and distinct > 0.9 * (len(starts) - 1)
    return steps if is_staircase else []


def _from_staircase(grid: Grid, steps: list[tuple[Row, int]]) -> Graph:
    """A code's parent is the last one to its left, and its name is the next cell that is filled."""
    graph, roles, above = Graph(), with_texts(grid, {}), list[tuple[int, str]]()
    coded = {line for (line, _), _ in steps}
    for line, cells in grid.full_rows:
        if line not in coded and line > steps[0][0][0]:
            raise grid.table.error(line, f"expected a code, but found {cells}.")
    for (_, cells), column in steps:
        code, name, *_ = filter(None, cells)
        above = [step for step in above if step[0] < column]
        graph.nodes.append(code)
        graph.pairs += [(code, parent) for _, parent in above[-1:]]
        graph.describe(code, [name])
        describe(graph, [(code, ["" if cell == name else cell for cell in cells])], roles)
        above.append((column, code))
    return graph


def _codes(column: list[str]) -> list[str]:
    """The cells less a final dot, or less the `.0` that a data frame gives every whole number."""
    ending = ".0" if all(cell.endswith(".0") for cell in column if cell) else "."
    return [cell.removesuffix(ending) for cell in column]


def _is_code(cell: str) -> bool:
    """The top level's codes may be letters, or Roman numerals."""
    return bool(_CODE.fullmatch(cell) or re.fullmatch("[A-Z]|[IVX]+", cell))


def _numbered_lines(source: Source) -> Grid | None:
    head = [line for line in source.lines[:200] if line.strip()]
    matched = [line for line in head if _NUMBERED_LINE.fullmatch(line) and "\t" not in line.strip()]
    if len(matched) < max(2, len(head) - 2) or edge_lists.are_linked(matched):
        return None
    split = (m.groups() if (m := _NUMBERED_LINE.fullmatch(x)) else [x] for x in source.lines)
    rows = enumerate(([clean(cell) for cell in cells] for cells in split), 1)
    return Grid(Table(source.name, None, 2, [x for x in rows if x[1][0][:1] not in ("", "#")]))


def _code_column(grid: Grid) -> int | None:
    titled = [column for column, title in enumerate(grid.titles) if "code" in title]
    candidates = dict.fromkeys([*titled, 0, *([1] if grid.table.width == 2 else [])])
    return next((c for c in candidates if _holds_codes(grid, c, titled=c in titled)), None)


def _holds_codes(grid: Grid, column: int, *, titled: bool) -> bool:
    """Whether a column has distinct codes, most of which have a parent among the others."""
    if not any(map(_is_code, grid.column(column)[:200])):
        return False
    rows = [cells for _, cells in grid.full_rows or grid.rows]
    cells = _codes([cell_at(row, column) for row in rows])
    codes = set(filter(_is_code, cells))
    if len(codes) < max(2, 0.9 * (len(set(cells)) - 1), len(cells) / 2):
        return False
    others = [cell for row in rows for c, cell in enumerate(row) if c != column and cell]
    if grid.table.width < 4 and not titled and codes.intersection(others):
        return False  # These are edges between codes.
    if dotted := [code for code in codes if "." in code]:
        return 2 * sum(code.rpartition(".")[0] in codes for code in dotted) > len(dotted)
    # Without a title, it takes numbers of several digits, each with a text of its own.
    plain = all(len(code) > 1 and code[0].isdigit() for code in codes)
    return (titled or (plain and len(set(others)) == len(others))) and _nest_by_prefix(codes)


def _nest_by_prefix(codes: set[str]) -> bool:
    """Whether codes extend those of the next length down, and not just as 10 follows 9."""
    numbers = {code.lstrip(string.ascii_letters) for code in codes}
    if sum(str(n) in numbers for n in range(1, 2 * len(codes))) > max(9, 0.9 * len(codes)):
        return False
    prefixes = _prefixes(codes)
    plain = [code for code in prefixes if not _RANGE.fullmatch(code)]
    shorter = {b: a for a, b in itertools.pairwise(sorted(set(map(len, plain))))}
    extends = [code[: shorter[len(code)]] in prefixes for code in plain if len(code) in shorter]
    return sum(extends) > 0.9 * len(extends)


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
