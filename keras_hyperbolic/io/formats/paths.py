"""Reads paths such as `A > B > C` or `/A/B/C`: a line each, or a column of a table."""

import re
from typing import NamedTuple

from keras_hyperbolic.io import tables
from keras_hyperbolic.io.decoding import clean
from keras_hyperbolic.io.formats import edge_lists, titles
from keras_hyperbolic.io.formats.graph import Graph
from keras_hyperbolic.io.formats.grid import Grid
from keras_hyperbolic.io.formats.roles import describe_paths, given
from keras_hyperbolic.io.formats.source import Source
from keras_hyperbolic.io.formats.steps import SEPARATOR, PathTree
from keras_hyperbolic.io.schema import Role, Schema
from keras_hyperbolic.io.tables import cell_at

_OTHER_SEPARATORS = (" » ", " → ", " / ", "::", "/", "\\", "|")
_WITH_ID = re.compile(r"(\d+) - (.+)|(\S+)\s+: (.+)")
_TAG = re.compile(r"<[^\s<>]+>")
_YEAR = re.compile(r"(19|20)\d\d")


class _Entry(NamedTuple):
    line: int
    path: str
    id: str = ""


def read(source: Source) -> Graph:
    """A node's key is its whole path, with ` > ` between the steps."""
    entries = [_Entry(n, _unquoted(x)) for n, x in enumerate(source.lines, 1) if _is_filled(x)]
    head = [source.lines[entry.line - 1] for entry in entries[:200]]
    if source.options.columns or _is_table(head):
        return from_grid(_grid(source), source)
    entries = entries[1:] if _has_header(entries, source.options.header) else entries
    tree, _ = _tree(_without_ids(entries), source)
    return tree.graph


def from_grid(grid: Grid, source: Source) -> Graph:
    chosen = given(Schema(Role("path")), grid, source.options.columns)
    column = chosen["path"] if chosen else _path_column(grid)
    for line, cells in grid.rows:
        grid.table.check_width(line, cells)
    tree, keys = _tree([_Entry(n, cell_at(cells, column)) for n, cells in grid.rows], source)
    rows = [(key, cells) for key, (_, cells) in zip(keys, grid.rows, strict=True)]
    describe_paths(tree.graph, grid, rows, {"path": column})
    return tree.graph


def fits_lines(head: list[str]) -> bool:
    """Whether these first lines hold one path each, as against edges between paths."""
    head = list(filter(_is_filled, head))
    return _have_arrows(head) or _have_other_separator([clean(line) for line in head])


def fits(grid: Grid) -> bool:
    """Whether a column's title says that it holds paths, and it does."""
    if grid.table.find(titles.CHILD) is not None or grid.table.find(titles.PATH) is None:
        return False  # Beside a subcategory, a category is its parent.
    cells = grid.column(column := grid.table.find(titles.PATH))
    if any(SEPARATOR in cell for cell in cells) or 2 * sum(">" in x for x in cells) > len(cells):
        return True
    # A category may well be called `TV/Audio`.
    return cell_at(grid.titles, column) != "category" and _other_separator(cells) is not None


def _have_arrows(head: list[str]) -> bool:
    paths = [clean(line) for line in head if re.search("(?<![-=])>", _TAG.sub("", line))]
    if 2 * len(paths) < len(head):  # Then a `>` beside a delimiter is more likely in a name.
        paths = [line for line in paths if SEPARATOR in line and not re.search("[\t,;]", line)]
    roots = (_steps(_unquoted(line), ">")[0].lstrip('"')[:200] for line in paths)
    # An edge between two paths has the root twice.
    edges = (re.search(rf'[\t,;]\s*"?{re.escape(r)}', x) for r, x in zip(roots, paths, strict=True))
    return not all(edges)


def _have_other_separator(lines: list[str]) -> bool:
    paths = [entry.path for entry in _without_ids([_Entry(0, _unquoted(x)) for x in lines])]
    separator = _other_separator(paths)
    if separator is None or (separator == "|" and len({x.count("|") for x in paths[1:]}) < 3):
        return False
    names = [path.replace(separator, "/") for path in paths]
    if all(name.startswith("/") for name in names):  # Then `, ` is in a name, unless `/` follows.
        names = [re.sub("[,;] (?!/)", " ", name) for name in names]
    if edge_lists.are_delimited(names):
        return False
    return separator != separator.strip() or not _are_spaced_edges(paths, separator)


def _are_spaced_edges(lines: list[str], separator: str) -> bool:
    pairs = [words[:2] for line in lines if len(words := line.split()) > 1]
    alike = (
        second.startswith(first.partition(separator)[0] + separator) for first, second in pairs[1:]
    )
    between_paths = len(pairs) >= max(2, len(lines) - 1) and all(alike)
    return between_paths or edge_lists.are_linked(lines) or edge_lists.are_a_star(lines)


def _separator(paths: list[str]) -> str:
    present = [mark for mark in (">", *_OTHER_SEPARATORS) if any(mark in path for path in paths)]
    return ">" if not present or ">" in present else _other_separator(paths) or present[0]


def _other_separator(paths: list[str]) -> str | None:
    """The one that most paths have, and by which some of them share their first step."""
    for separator in _OTHER_SEPARATORS:
        if 2 * sum(separator in path for path in paths) >= len(paths) > 1:
            roots = {_steps(path, separator)[0] for path in paths}
            if len(roots) < len(paths):
                return separator
    return None


def _tree(entries: list[_Entry], source: Source) -> tuple[PathTree, list[str]]:
    """The tree, and the key of each entry."""
    paths = [entry.path for entry in entries]
    separator = _separator(paths)
    tree = PathTree(source, guessed=not any(SEPARATOR in path for path in paths))
    keys = []
    for line, path, id in entries:
        steps = _steps(path, separator)
        if not all(steps):
            raise source.error(f"the path {path[:200]!r} has an empty step.", line)
        keys.append(tree.add_path(steps))
        tree.graph.describe(keys[-1], [id])
    return tree, keys


def _without_ids(entries: list[_Entry]) -> list[_Entry]:
    """Parts the id from `12 - A > B` or `id : A > B`, if each path has an id of its own."""
    split = [
        _Entry(entry.line, match[2] or match[4], match[1] or match[3])
        if (match := _WITH_ID.fullmatch(entry.path))
        else entry
        for entry in entries
    ]
    pairs = {(entry.id, entry.path) for entry in split if entry.id}
    ids, paths = {id for id, _ in pairs}, {path for _, path in pairs}
    if 2 * sum(bool(entry.id) for entry in split) <= len(entries) or len(ids) < len(pairs):
        return entries
    if all(_YEAR.fullmatch(id) for id in ids):  # Years are ids only in a list of every node.
        parents = {path.rpartition(">")[0].strip() for path in paths} - {""}
        return split if len(paths) == len(pairs) and parents and parents <= paths else entries
    return split if len(paths) > 0.9 * len(pairs) else entries


def _has_header(entries: list[_Entry], said: bool | None) -> bool:
    """A first line such as `Category` is a header, unless other paths start with it."""
    if said is not None or not entries:
        return bool(said)
    first = entries[0].path
    return _is_title(first) and all(_steps(x.path, ">")[0] != first for x in entries[1:])


def _is_filled(line: str) -> bool:
    return bool(line.strip("\t ,;\u00a0")) and not line.lstrip().startswith("#")


def _is_title(cell: str) -> bool:
    return ">" not in cell and tables.simplify(cell) in titles.PATH


def _is_table(head: list[str]) -> bool:
    """Names hold commas too, so it takes a header, tabs, or a number in every line."""
    firsts = [re.split("[\t,;]", line) for line in head[:3] if ">" not in line]
    if any(len(cells) > 1 and any(map(_is_title, cells)) for cells in firsts):
        return True
    patterns = (r"\S\t+\S", r'^"?\d+"?[,;]', r'[,;]"?[\d.]+"?\s*$')
    return bool(head) and any(all(re.search(p, x) for x in head[1:] or head) for p in patterns)


def _grid(source: Source) -> Grid:
    known = (*titles.PATH, "id")
    table = source.table(lambda cell: tables.simplify(cell) in known, source.options, "\t;,")
    table.drop_margins()
    return Grid(table)


def _path_column(grid: Grid) -> int:
    columns = range(grid.table.width)
    arrows = [sum(">" in cell for cell in grid.column(column)) for column in columns]
    titled = grid.table.find(titles.PATH)
    if titled is not None and fits(grid) and 2 * max(arrows) < len(grid.rows):
        return titled
    if max(arrows):
        return arrows.index(max(arrows))
    return next((column for column in columns if _other_separator(grid.column(column))), 0)


def _unquoted(line: str) -> str:
    line = clean(line).rstrip("\t,;")
    if len(line) > 1 and line[0] == line[-1] == '"':  # A spreadsheet's one column.
        return line[1:-1].replace('""', '"')
    return line


def _steps(path: str, separator: str) -> list[str]:
    if separator == ">":
        separator = SEPARATOR if SEPARATOR in path else ">"
    else:
        path = path.removeprefix("." + separator).removeprefix(separator).removesuffix(separator)
    return [step.strip() for step in path.split(separator)]
