"""From a hierarchy's lines to a table. Paths, and codes before their titles, need no delimiter."""

import re

from keras_hyperbolic.io import rows, tables
from keras_hyperbolic.io.decoding import clean
from keras_hyperbolic.io.formats import titles
from keras_hyperbolic.io.formats.source import Source
from keras_hyperbolic.io.header import is_code

_SEPARATORS = (" » ", " → ", " / ", "::", "/", "\\", "\n", "|")
_ARROW = re.compile(r"^[^<]*[^-=<]>\s*\S")
_WITH_ID = re.compile(r"(?:(\d+) -|(\S+)\s+:) (.+)")
_NUMBERED = re.compile(r"([^\sa-z]\S*)\s+(?:[-–:]\s+)?((?=.*[^\W\d])\S.*)")
_NUMBER = re.compile(r"[-+]?\d[-.,\deE]*")


def to_table(source: Source) -> tables.Table:
    if layout := undelimited(source):
        texts = ((n, clean(line).rstrip("\t,;")) for n, line in enumerate(source.lines, 1))
        found = ((n, _cells(line, layout)) for n, line in texts if line and line[0] != "#")
    delimited = source.sheet.rows() if source.sheet else None
    cut = found if layout else delimited or rows.split_rows(source.lines, source.name, "\t;,| ")[0]
    table = tables.from_rows(cut, source.name, titles.known, source.options, edges=True)
    return _with_ids(table) if layout == "paths" else table


def undelimited(source: Source) -> str | None:
    """`paths` or `codes`, if each line is a path, or a code before its title."""
    said = source.options.format or tables.split_columns(source.options.columns)[1:]
    head = [x for x in map(clean, source.lines[: rows.HEAD]) if x.strip(",;") and x[0] != "#"]
    # A mark before a space is part of a name, as is a decimal comma before a unit.
    delimited = are_delimited(head, r"(?! |\d+ \w)")
    if said == "paths" and head and re.fullmatch(r"[^\t\d]*>[^\t]*\D", head[0]):
        delimited = False  # It has no header, and no column of numbers.
    if delimited or said not in ([], "xlsx", "paths", "codes"):
        return None
    paths = [match[3] if (match := _WITH_ID.fullmatch(line)) else line for line in head]
    if said != "codes" and (mark := separator(paths)) and mark != "|":
        # An edge between two paths has their root twice.
        before, after = r"[\t,;]\s*" if ">" in mark else r"[\s,;]", re.escape(mark.strip())
        roots = ((re.escape(steps(path, mark)[0][:200].lstrip('"')), path) for path in paths)
        twice = sum(bool(re.search(rf'{before}"?/?{x}\s*({after}|$)', path)) for x, path in roots)
        return "paths" if 2 * twice <= len(paths) and not are_linked(paths) else None
    found = [x for line in head if (x := _NUMBERED.fullmatch(line)) and is_code(x[1])]
    titled = 2 * sum(len(x[1]) > 1 and not is_code(x[2].split()[0]) for x in found) > len(found)
    enough = len(found) >= max(2, len(head) - 2)
    return "codes" if enough and titled and not are_linked(head) else None


def separator(paths: list[str]) -> str | None:
    """An arrow, or else a mark that most paths have, and by which some share their first step."""
    if any(" > " in path for path in paths):
        return " > "
    if 2 * sum(bool(_ARROW.match(path)) for path in paths) >= len(paths) > 0:
        return ">"
    common = (x for x in _SEPARATORS if 2 * sum(x in path for path in paths) >= len(paths))
    return next((x for x in common if len({steps(y, x)[0] for y in paths}) < len(paths)), None)


def steps(path: str, mark: str) -> list[str]:
    if ">" in mark:
        mark = " > " if " > " in path else ">"
    else:
        path = path.removeprefix("." + mark).removeprefix(mark).removesuffix(mark)
    return list(map(str.strip, path.split(mark)))


def are_delimited(lines: list[str], then: str = "") -> bool:
    """Whether all lines but a title or two have a delimiter, as not every name has a comma."""
    marks = (re.compile(f".{mark}") for mark in ("\t", f",{then}", f";{then}", r"\|"))
    return any(sum(not x.search(y) for y in lines) <= min(2, len(lines) // 4) for x in marks)


def are_linked(lines: list[str]) -> bool:
    """Whether the lines are edges that meet, like `dog mammal`, and not names of two words."""
    ends = [x for x in map(str.split, lines) if len(x) == 2 or any(map(_NUMBER.fullmatch, x[1:3]))]
    children, parents = {row[0] for row in ends}, {row[1] for row in ends}
    numbers = all(map(_NUMBER.fullmatch, children | parents))
    meet = numbers or 3 * len(children & parents) >= len(parents)
    return bool(ends) and len(ends) >= len(lines) - min(2, len(lines) // 4) and meet


def _cells(line: str, layout: str) -> list[str]:
    if layout == "codes" and (match := _NUMBERED.fullmatch(line)):
        return list(match.groups())
    # A spreadsheet quotes the cells of its one column.
    return [line[1:-1].replace('""', '"') if line[0] == line[-1] == '"' else line]


def _with_ids(table: tables.Table) -> tables.Table:
    """Parts the id from `12 - A > B` or `id : A > B`, if each path has one that is no year."""
    table.drop_margins()
    found = [(n, _WITH_ID.fullmatch(cells[0]), cells) for n, cells in table.head]
    pairs = {(match[3], match[1] or match[2]) for _, match, _ in found[:1000] if match}
    paths, ids = {path for path, _ in pairs}, {id for _, id in pairs}
    years = all(re.fullmatch(r"(19|20)\d\d", id) for id in ids)
    if years or 2 * len(pairs) <= len(found[:1000]) or min(len(ids), len(paths) / 0.9) < len(pairs):
        return table
    parted = [(n, [x[3], x[1] or x[2]] if x else [*cells, ""]) for n, x, cells in found]
    return tables.Table(table.name, ["path", "id"], 2, parted)
