"""Reads an outline: a name a line, indented under its parent's."""

import logging
import re
from typing import NamedTuple

from keras_hyperbolic.io.decoding import clean
from keras_hyperbolic.io.formats.graph import Graph
from keras_hyperbolic.io.formats.lines import are_delimited, are_linked
from keras_hyperbolic.io.formats.source import Source
from keras_hyperbolic.io.formats.steps import PathTree

log = logging.getLogger(__name__)

# White space, or the branches that `tree` draws.
_INDENT = re.compile(r"(?:[\s│]|\|(?= {2}))*(?:(?:[├└]─+|[|`+\\]--+)\s*)?")
_OPEN_CELL = re.compile('[\t,;]"[^"]*$')
_BULLETS = re.compile(r"([-*+•◦▪#]+)\s+(.*)")


class _Item(NamedTuple):
    line: int
    indent: int
    name: str


def read(source: Source) -> Graph:
    """A node's key is its whole path."""
    tree = PathTree(source, guessed=True)
    above = [(-1, "")]
    for number, indent, name in _without_title(_items(source.lines), source.name):
        closed = indent
        while above[-1][0] >= indent:
            closed, _ = above.pop()
        if closed != indent:
            raise source.error(f"{name!r} is indented like none of the lines it follows.", number)
        above.append((indent, tree.add_step(above[-1][1], name)))
    return tree.graph


def fits(head: list[str]) -> bool:
    """Whether these first lines are indented to show depth, and not to line up columns."""
    items = _items(head)
    indents = [indent for _, indent, _ in items]
    if len(set(indents)) < 2 or indents[0] > min(indents):
        return False
    names = [name for _, _, name in items]
    if 2 * indents.count(indents[0]) > len(items) and max(indents) - indents[0] == 1:
        return False  # A stray space.
    if any(map(_OPEN_CELL.search, names)) or any("\t" in name for name in names[:12]):
        return False  # The indents are inside a table's cells, or are its empty cells.
    return not are_delimited(names) and not are_linked(names)


def _without_title(items: list[_Item], name: str) -> list[_Item]:
    """A title has nothing under it, and a blank line parts it from a root that has."""
    if len(items) > 2:
        first, second, third = items[:3]
        if first.line + 1 < second.line and first.indent == second.indent < third.indent:
            log.info("%s, line %d: skipped the title %r", name, first.line, first.name)
            return items[1:]
    return items


def _items(lines: list[str]) -> list[_Item]:
    """The lines that are not blank or comments."""
    headings = all(line.startswith("#") for line in lines if line.strip())
    items = []
    for number, line in enumerate(lines, 1):
        indent = match[0] if (match := _INDENT.match(line)) else ""
        name = clean(line[len(indent) :])
        if name.strip(",;") and (headings or not name.startswith("# ")):
            # Each further bullet, as in `** name`, is a level down.
            bullets, name = match.groups() if (match := _BULLETS.fullmatch(name)) else ("", name)
            items.append(_Item(number, len(indent.expandtabs(4)) + len(bullets), name))
    return items
