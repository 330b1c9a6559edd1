"""The one way from a path to a graph: load, tell the format, read, check."""

import importlib
import logging
from pathlib import Path

from keras_hyperbolic import _checks
from keras_hyperbolic.io.formats import FORMATS
from keras_hyperbolic.io.formats.check import check
from keras_hyperbolic.io.formats.detection import detect
from keras_hyperbolic.io.formats.graph import Graph
from keras_hyperbolic.io.formats.source import Options, Source

log = logging.getLogger(__name__)


def read_graph(path: Path, options: Options) -> Graph:
    _checks.one_of("format", options.format, (None, *FORMATS))
    _checks.one_of("header", options.header, (None, True, False))
    source = Source.load(path, options)
    # A workbook's sheet may be laid out in any way, and `format` may say which.
    format = "xlsx" if source.is_workbook else options.format or detect(source)
    if options.pos is not None and format != "wordnet":
        raise _checks.invalid("pos", f"None, as {path} is not WordNet", options.pos)
    return read_as(format, source)


def read_as(format: str, source: Source) -> Graph:
    log.info("%s: read as %s", source.name, FORMATS[format])
    graph: Graph = importlib.import_module(f"{__package__}.{format}").read(source)
    check(graph, source, format)
    return graph
