"""Reads a taxonomy of `A > B > C` paths: a line each, or a column of a table."""

import logging
import re

from keras_hyperbolic.io import tables
from keras_hyperbolic.io.decoding import clean
from keras_hyperbolic.io.graph_formats import Graph
from keras_hyperbolic.io.tables import Columns, cell_at

log = logging.getLogger(__name__)

SEPARATOR = " > "
_TITLES = ("path", "fullpath", "categorypath", "breadcrumb", "breadcrumbs", "taxonomy", "category")


def has_paths(head: list[str]) -> bool:
    """Whether these first lines hold one path each, as against edges between paths."""
    head = list(filter(_is_filled, head))
    paths = [clean(line) for line in head if re.search(r"(?<![-=])>", line)]
    if 2 * len(paths) < len(head):  # Then a `>` beside a delimiter is more likely in a name.
        paths = [line for line in paths if SEPARATOR in line and not re.search("[\t,;]", line)]
    roots = (re.escape(_steps(line)[0].lstrip('"')) for line in paths)
    # An edge between two paths has the root twice.
    edges = (re.search(rf'[\t,;]\s*"?{r}', x) for r, x in zip(roots, paths, strict=True))
    return not all(edges)


def read_paths(lines: list[str], name: str, columns: Columns = None) -> Graph:
    """A node's key is its whole path."""
    rows = [(n, x) for n, x in enumerate(lines, 1) if _is_filled(x)]
    if columns or _is_table([line for _, line in rows[:200]]):
        rows = _column(lines, name, columns)
    elif rows and _is_title(title := rows[0][1]):
        is_root = any(_steps(line)[0] == clean(title) for _, line in rows[1:])
        rows = rows if is_root else rows[1:]
    graph = Graph()
    for number, line in rows:
        parts = _steps(line)
        if not all(parts):
            raise ValueError(f"{name}, line {number}: the path {line!r} has an empty step.")
        while parts and (key := SEPARATOR.join(parts)) not in graph.names:
            graph.nodes.append(key)
            graph.names[key] = [parts.pop()]
            if parts:
                graph.pairs.append((key, SEPARATOR.join(parts)))
    return graph


def _is_filled(line: str) -> bool:
    return bool(line.strip("\t ,;\u00a0")) and not line.lstrip().startswith("#")


def _is_title(cell: str) -> bool:
    return ">" not in cell and tables.simplify(cell) in _TITLES


def _is_table(head: list[str]) -> bool:
    """Names hold commas too, so it takes a header, tabs, or a number in every line."""
    first = re.split("[\t,;]", head[0]) if head else []
    patterns = (r"\S\t+\S", r'^"?\d+"?[,;]', r'[,;]"?[\d.]+"?\s*$')
    if len(first) > 1 and any(map(_is_title, first)):
        return True
    return bool(head) and any(all(re.search(p, x) for x in head[1:] or head) for p in patterns)


def _column(lines: list[str], name: str, columns: Columns) -> list[tuple[int, str]]:
    table = tables.parse_table(lines, name, (*_TITLES, "id"), columns, delimiters="\t;,")
    rows = tables.without_margins(table)
    counts = [sum(">" in cell_at(cells, c) for _, cells in rows) for c in range(table.width)]
    column = table.choose({"path": ()}, columns).get("path", counts.index(max(counts)))
    log.info("%s: the paths are in column %d", name, column + 1)
    for line, cells in rows:
        table.check_width(line, cells)
    return [(line, cell_at(cells, column)) for line, cells in rows]


def _steps(line: str) -> list[str]:
    line = clean(line).rstrip("\t,;")
    if len(line) > 1 and line[0] == line[-1] == '"':  # A spreadsheet's one column.
        line = line[1:-1].replace('""', '"')
    line = re.sub(r"^\d+ - ", "", line)  # The edition of Google's taxonomy with ids.
    return [part.strip() for part in line.split(SEPARATOR if SEPARATOR in line else ">")]
