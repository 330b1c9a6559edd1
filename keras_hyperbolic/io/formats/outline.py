"""Reads an outline: a name a line, indented under its parent's."""

import re

from keras_hyperbolic.io.decoding import clean
from keras_hyperbolic.io.formats import edge_lists
from keras_hyperbolic.io.formats.graph import Graph
from keras_hyperbolic.io.formats.source import Source
from keras_hyperbolic.io.formats.steps import PathTree

# Markdown's bullets, and the branches that `tree` draws.
_INDENT = re.compile(r"(?:[\s│]|\|(?= {2}))*(?:(?:[├└]─+|[|`+\\]--+)\s*)?")
_OPEN_CELL = re.compile('[\t,;]"[^"]*$')
_BULLET = re.compile(r"[-*+•◦▪]\s+")


def read(source: Source) -> Graph:
    """A node's key is its whole path."""
    tree = PathTree(source, guessed=True)
    above = [(-1, "")]
    for number, indent, name in _items(source.lines):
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
    if any(_OPEN_CELL.search(name) for name in names):
        return False  # The indents are inside a table's cells.
    return not edge_lists.are_delimited(names) and not edge_lists.are_spaced(names)


def _items(lines: list[str]) -> list[tuple[int, int, str]]:
    """The number, the indent and the name of each line that is not blank or a comment."""
    items = []
    for number, line in enumerate(lines, 1):
        indent = _INDENT.match(line)[0]  # type: ignore[index]
        name = clean(line[len(indent) :])
        if name.strip(",;") and not name.startswith("# "):
            bullet = _BULLET.match(name)
            items.append((number, len(indent.expandtabs(4)), name[bullet.end() if bullet else 0 :]))
    return items
