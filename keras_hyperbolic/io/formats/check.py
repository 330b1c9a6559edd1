"""The check after every reader: a guessed layout must give something like a hierarchy."""

import collections
import re
import warnings

from keras_hyperbolic.io.formats import FORMATS
from keras_hyperbolic.io.formats.graph import Graph
from keras_hyperbolic.io.formats.source import Source
from keras_hyperbolic.io.formats.steps import SEPARATOR

_BULLETS = {"-", "--", "---", "*", "**", "+", "->", "-->", "=>", "|", ":", "=", "{", "}", "[", "]"}
_SYNTAX = re.compile(
    r"""(?P<json>^[{\[]?"[^"]*":)|(?P<yaml>^- |:$|^\w+: \S)|(?P<arrow> -+> )"""
    r"""|(?P<xml>^</|/>$|^<\w+>.*</|^\w+=["'])"""
)


def check(graph: Graph, source: Source, format: str) -> None:
    """Refuses what can only be a misreading, unless the user named the format."""
    if not graph.guessed or not graph.pairs:
        return
    alone, edges = _count_pairs(graph)
    child, parent = (_last_step(graph, key)[:100] for key in graph.pairs[0])
    understood = f"read as {FORMATS[format]}, it has {child!r} under {parent!r}"
    advice = (
        f"If that is meant, say --format {format}. If not, name the columns with --columns "
        f"CHILD,PARENT, or the format with --format: {', '.join(FORMATS)}."
    )
    if source.options.format in (None, "xlsx"):
        if alone == edges >= 3:
            raise source.error(f"{understood}, and is just {edges:,} trees of two nodes. {advice}")
        if _is_made_of_syntax(graph, format):
            raise source.error(f"{understood}, in pieces of another format's syntax. {advice}")
        if alone > 0.8 * edges > 4:
            message = f"{source.name}: {understood}, and is mostly trees of two nodes. {advice}"
            warnings.warn(message, stacklevel=2)
    if format == "table" and alone < edges:
        _warn_of_an_unknown_header(graph, source)


def _count_pairs(graph: Graph) -> tuple[int, int]:
    """How many edges meet no other, and how many there are."""
    edges = {(a, b) if a < b else (b, a) for a, b in graph.pairs if a != b}
    degrees = collections.Counter(key for edge in edges for key in edge)
    return sum(degrees[a] == degrees[b] == 1 for a, b in edges), len(edges)


def _is_made_of_syntax(graph: Graph, format: str) -> bool:
    """One odd name is no evidence: it takes several, at an end of most edges."""
    pairs = [(_last_step(graph, a), _last_step(graph, b)) for a, b in graph.pairs[:1000]]
    if format == "table":  # Cutting up a syntax gives unlike ends. Like ones are a style of id.
        odd = [pair for pair in pairs if _syntax(pair[0]) != _syntax(pair[1])]
    else:
        odd = [pair for pair in pairs if any(map(_syntax, pair))]
    pieces = {name for pair in odd for name in pair if _syntax(name)}
    # A root may be called `-`, but with several parents it is a bullet.
    several = len(pieces) > 1 or sum(child in _BULLETS for child, _ in odd) > 1
    return several and 2 * len(odd) > len(pairs)


def _syntax(name: str) -> str | None:
    """What kind of syntax a name looks like a piece of."""
    if name in _BULLETS:
        return "bullet"
    if opened := sum(map(name.count, "([{")) - sum(map(name.count, ")]}")):
        return "opening" if opened > 0 else "closing"
    return match.lastgroup if (match := _SYNTAX.search(name[:1000])) else None


def _last_step(graph: Graph, key: str) -> str:
    return key.rpartition(SEPARATOR)[2] if key in graph.names else key


def _warn_of_an_unknown_header(graph: Graph, source: Source) -> None:
    if source.grid.table.header is not None or source.options.header is not None:
        return
    others = (key for pair in graph.pairs[1:] for key in pair)
    if len(graph.pairs) > 2 and set(graph.pairs[0]).isdisjoint(others):
        warnings.warn(
            f"{source.name}, line {source.grid.full_rows[0][0]}: {graph.pairs[0]} is read as an "
            "edge, but meets no other. If it is a header, say --header, or name its columns with "
            "--columns CHILD,PARENT.",
            stacklevel=2,
        )
