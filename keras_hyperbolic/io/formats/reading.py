"""The one way from a path to a graph: load, tell the format, read, check."""

import collections
import graphlib
import importlib
import itertools
import logging
import re
import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any

from keras_hyperbolic._utils import checks
from keras_hyperbolic.io import workbook
from keras_hyperbolic.io.formats import FORMATS, layouts
from keras_hyperbolic.io.formats.detection import detect
from keras_hyperbolic.io.formats.graph import Graph
from keras_hyperbolic.io.formats.source import Doubt, Options, Source

log = logging.getLogger(__name__)

_SYNTAX = re.compile(r"""^([-*+|:={}\[\]]|[-=]+>)$|^- |:$|^\w+\([^)]*$| -+> |^[{\[]?"[^"]*":""")
"""A piece of YAML, JSON, Prolog or a list with bullets."""


def read_graph(path: Path, options: Options) -> Graph:
    checks.one_of("format", options.format, (None, *FORMATS))
    checks.one_of("header", options.header, (None, True, False))
    source = Source.load(path, options)
    if not source.data.startswith(b"PK\x03\x04"):
        if options.sheet or options.format == "xlsx":
            raise source.error("this is no Excel workbook, as --sheet or --format xlsx expects.")
        return _read_or_advise(source)
    sheets = workbook.read(
        source.data, source.name, options.sheet, lambda x: _fits(source.of_sheet(x))
    )
    return Graph.union([_read_or_advise(source.of_sheet(sheet)) for sheet in sheets])


def _read_or_advise(source: Source) -> Graph:
    try:
        graph = _read(source)
    except Doubt as doubt:
        advice = filter(None, (_trial(source, choice) for choice in doubt.choices))
        raise ValueError(" ".join([doubt.args[0], *advice])) from None
    for note in (f"read as {FORMATS[graph.format]}", *graph.notes):
        log.info("%s: %s", source.name, note)
    return graph


def _read(source: Source) -> Graph:
    format, options = detect(source), source.options
    if options.pos is not None and format != "wordnet":
        raise checks.invalid("pos", f"None, as {source.name} is not WordNet", options.pos)
    if options.language is not None and format != "rdf":
        expected = f"None, as {source.name} has names in one language"
        raise checks.invalid("language", expected, options.language)
    module = "layouts" if format in layouts.LAYOUTS else format
    graph: Graph = importlib.import_module(f"{__package__}.{module}").read(source)
    graph.format = graph.format if module == "layouts" else format
    if graph.pairs:
        _check(graph, source)
    return graph


def _check(graph: Graph, source: Source) -> None:
    """Refuses a guess that gives nothing like a hierarchy."""
    names = [(graph.name_of(a)[:100], graph.name_of(b)[:100]) for a, b in graph.pairs[:1000]]
    seen = f"{source.name}: read as {FORMATS[graph.format]}, it has {names[0][0]!r} under "
    seen += repr(names[0][1])
    if graph.guessed and source.options.format in (None, "xlsx"):
        edges = {(a, b) if a < b else (b, a) for a, b in graph.pairs if a != b}
        degrees = collections.Counter(itertools.chain.from_iterable(edges))
        alone = sum(degrees[a] == 1 == degrees[b] for a, b in edges)
        if alone == len(edges) >= 3 or alone > 0.8 * len(edges) > 4:
            raise Doubt(f"{seen}, and is {alone:,} trees of two nodes.", [{"format": graph.format}])
        if sum(any(map(_SYNTAX.search, pair)) for pair in names) > max(1, len(names) / 2):
            message = f"{seen}, in pieces of another format's syntax."
            raise Doubt(message, [{"format": graph.format}])
    if graph.ends and not source.options.undirected:
        children, parents = ({pair[end] for pair in graph.pairs} for end in (0, 1))
        if (roots := len(parents - children)) > 1.5 * (leaves := len(children - parents)):
            raise Doubt(
                f"{seen}, and {roots:,} roots but {leaves:,} leaves, which looks upside down.",
                [{"columns": graph.ends[1]}, {"columns": graph.ends[0]}, {"undirected": True}],
            )


def _fits(sheet: Source) -> bool:
    """Whether a sheet holds a hierarchy, and not just notes such as `Version, 2`."""
    try:
        graph = _read(sheet)
    except ValueError:
        return False
    ends = [key for pair in graph.pairs for key in pair]
    return len(set(ends)) < len(ends) + (bool(ends) and not graph.guessed)


def _trial(source: Source, choice: dict[str, Any]) -> str:
    """Reads the file with other options. If that gives a hierarchy, says which, and with what."""
    options, sorter = replace(source.options, **choice), graphlib.TopologicalSorter[str]()
    try:
        graph = _read(replace(source, options=options))
        links = [pair for pair in graph.pairs if pair[0] != pair[1]]
        for child, parent in () if options.undirected else links:
            sorter.add(child, parent)
        sorter.prepare()
        child, parent = (graph.name_of(key)[:40] for key in links[0])
    except (ValueError, IndexError):
        return ""
    flags = " ".join(
        f"--{'no-' * (not x)}{flag}" if isinstance(x, bool) else f"--{flag} {shlex.quote(x)}"
        for flag, x in choice.items()
    )
    nodes = {*graph.nodes, *(key for pair in links for key in pair)}
    shape = f", {len(nodes - dict(links).keys()):,} at the top, and {child!r} under {parent!r}"
    return f"With {flags} it has {len(nodes):,} nodes{'' if options.undirected else shape}."
