"""The check after every reader: a guessed layout must give something like a hierarchy."""

import re
import warnings

from keras_hyperbolic.io.formats import FORMATS
from keras_hyperbolic.io.formats.graph import Graph
from keras_hyperbolic.io.formats.source import Source

_OPERATORS = {"-", "--", "---", "->", "-->", "<-", "=>", "|", ":", "=", "{", "}", "[", "]"}
_SYNTAX = re.compile(r'^[{\[]?"[^"]*":|^- |:$|^\w+: \S|^</|/>$|^<\w+>.*</|^\w+=["\']| -+> ')
_BRACKETS = ("()", "[]", "{}")


def check(graph: Graph, source: Source, format: str) -> None:
    """Refuses what can only be a misreading, unless the user named the format."""
    if not graph.guessed:
        return
    problem = _only_pairs(graph) or _made_of_syntax(graph)
    if problem and source.options.format in (None, "xlsx"):
        child, parent = (_last_step(graph, key)[:100] for key in graph.pairs[0])
        raise source.error(
            f"read as {FORMATS[format]}, it gives {problem}, such as {child!r} under {parent!r}. "
            f"If that is meant, say --format {format}. If not, name its columns with --columns "
            f"CHILD,PARENT, or its format with --format: {', '.join(FORMATS)}."
        )
    unknown_header = format == "table" and source.grid.table.header is None
    if unknown_header and not problem and source.options.header is None and _first_is_apart(graph):
        warnings.warn(
            f"{source.name}, line {source.grid.full_rows[0][0]}: {graph.pairs[0]} is read as an "
            "edge, but meets no other. If it is a header, say --header, or name its columns with "
            "--columns CHILD,PARENT.",
            stacklevel=2,
        )


def _only_pairs(graph: Graph) -> str | None:
    edges = {frozenset(pair) for pair in graph.pairs if pair[0] != pair[1]}
    if len(edges) < 3 or len(frozenset[str]().union(*edges)) < 2 * len(edges):
        return None
    return f"nothing but {len(edges):,} trees of two nodes"


def _made_of_syntax(graph: Graph) -> str | None:
    """One odd name is no evidence: it takes several, at an end of half of the edges."""
    pairs = [(_last_step(graph, a), _last_step(graph, b)) for a, b in graph.pairs[:1000]]
    pieces = {name for pair in pairs for name in pair if _is_syntax(name)}
    touched = sum(not pieces.isdisjoint(pair) for pair in pairs)
    # A root may be called `-`, but what has many parents and no meaning is a bullet.
    bullets = sum(child in _OPERATORS for child, _ in pairs)
    if (len(pieces) > 1 or bullets > 1) and 2 * touched > len(pairs):
        return "names that are pieces of another format's syntax"
    return None


def _is_syntax(name: str) -> bool:
    unbalanced = any(name.count(left) != name.count(right) for left, right in _BRACKETS)
    return unbalanced or name in _OPERATORS or bool(_SYNTAX.search(name[:1000]))


def _last_step(graph: Graph, key: str) -> str:
    return key.rpartition(" > ")[2] if key in graph.names else key


def _first_is_apart(graph: Graph) -> bool:
    others = (key for pair in graph.pairs[1:] for key in pair)
    return len(graph.pairs) > 2 and set(graph.pairs[0]).isdisjoint(others)
