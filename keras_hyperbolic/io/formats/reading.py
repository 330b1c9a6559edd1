"""The one way from a path to a graph: load, tell the format, read, check."""

import importlib
import logging
from pathlib import Path

from keras_hyperbolic._utils import checks
from keras_hyperbolic.io import workbook
from keras_hyperbolic.io.formats import FORMATS, layouts
from keras_hyperbolic.io.formats.check import check
from keras_hyperbolic.io.formats.detection import detect
from keras_hyperbolic.io.formats.graph import Graph
from keras_hyperbolic.io.formats.source import Options, Source

log = logging.getLogger(__name__)


def read_graph(path: Path, options: Options) -> Graph:
    checks.one_of("format", options.format, (None, *FORMATS))
    checks.one_of("header", options.header, (None, True, False))
    source = Source.load(path, options)
    if not source.is_workbook:
        if options.sheet or options.format == "xlsx":
            raise source.error("this is no Excel workbook, as --sheet or --format xlsx expects.")
        return _read(source)
    sheets = workbook.read(
        source.data, source.name, options.sheet, lambda x: _holds_a_hierarchy(source.of_sheet(x))
    )
    return Graph.union([_read(source.of_sheet(sheet)) for sheet in sheets])


def _read(source: Source) -> Graph:
    format, options = detect(source), source.options
    if options.pos is not None and format != "wordnet":
        raise checks.invalid("pos", f"None, as {source.name} is not WordNet", options.pos)
    if options.language is not None and format != "rdf":
        expected = f"None, as {source.name} has names in one language"
        raise checks.invalid("language", expected, options.language)
    log.info("%s: read as %s", source.name, FORMATS[format])
    graph: Graph = importlib.import_module(f"{__package__}.{format}").read(source)
    check(graph, source, format)
    return graph


def _holds_a_hierarchy(sheet: Source) -> bool:
    """Whether a sheet has the titles or the look of one, or edges that meet."""
    try:
        if detect(sheet) != "table" or layouts.recognize(sheet.grid) is not None:
            return True
        return not set(sheet.grid.column(0)).isdisjoint(set(sheet.grid.column(1)) - {""})
    except ValueError:
        return False
