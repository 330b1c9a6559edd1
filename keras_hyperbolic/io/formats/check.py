"""The check after every reader: a guessed layout must give something like a hierarchy."""

import collections
import itertools
import re
import shlex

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
    """Refuses what may well be a misreading, and names the flag that says it is meant."""
    if graph.guessed and graph.pairs:
        _check_layout(graph, source, format)
    if graph.ends and not source.options.undirected:
        children, parents = ({pair[end] for pair in graph.pairs} for end in (0, 1))
        roots, leaves = len(parents - children), len(children - parents)
        if roots > 1.5 * leaves:
            kept, turned = map(shlex.quote, graph.ends)
            raise source.error(
                f"with {graph.pairs[0][0][:100]!r} under {graph.pairs[0][1][:100]!r}, it has "
                f"{roots:,} roots but {leaves:,} leaves, which looks upside down. Turn it round "
                f"with --columns {turned}, or keep it with --columns {kept}, or say --undirected."
            )


def _check_layout(graph: Graph, source: Source, format: str) -> None:
    alone, edges = _count_pairs(graph)
    child, parent = (_last_step(graph, key)[:100] for key in graph.pairs[0])
    understood = f"read as {FORMATS[format]}, it has {child!r} under {parent!r}"
    advice = (
        f"If that is meant, say --format {format}. If not, name the columns with --columns "
        f"CHILD,PARENT, or the format with --format: {', '.join(FORMATS)}."
    )
    if source.options.format in (None, "xlsx"):
        if alone == edges >= 3 or alone > 0.8 * edges > 4:
            raise source.error(f"{understood}, and is {alone:,} trees of two nodes. {advice}")
        if _is_made_of_syntax(graph, format):
            raise source.error(f"{understood}, in pieces of another format's syntax. {advice}")
    # Where many edges meet no other, a first one that meets none is nothing special.
    if format == "table" and edges > 2 and 0 < alone <= 1 + edges / 10:
        _check_for_an_unknown_header(graph, source)


def _count_pairs(graph: Graph) -> tuple[int, int]:
    """How many edges meet no other, and how many there are."""
    edges = {(a, b) if a < b else (b, a) for a, b in graph.pairs if a != b}
    degrees = collections.Counter(itertools.chain.from_iterable(edges))
    inner = {key for key, degree in degrees.items() if degree > 1}
    return sum(map(inner.isdisjoint, edges)), len(edges)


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


def _check_for_an_unknown_header(graph: Graph, source: Source) -> None:
    first, others = graph.pairs[0], (key for pair in graph.pairs[1:] for key in pair)
    undecided = source.grid.table.header is None and source.options.header is None
    if undecided and not any(key[-1].isdigit() for key in first) and set(first).isdisjoint(others):
        raise source.error(
            f"{first} meets no other edge, so it may be a header. Say --header or --no-header.",
            source.grid.full_rows[0][0],
        )
