"""A graph from Python's objects: pairs, a mapping to parents, records or a data frame."""

import operator
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import cast

import numpy as np

from keras_hyperbolic._utils import checks
from keras_hyperbolic.data.keys import as_key
from keras_hyperbolic.io import tables
from keras_hyperbolic.io.formats import layouts, titles
from keras_hyperbolic.io.formats.graph import Graph
from keras_hyperbolic.io.formats.grid import Grid
from keras_hyperbolic.io.formats.source import Options, Source

NAME = "The pairs"


def to_graph(pairs: Iterable[object], weights: Iterable[float] | None = None) -> Graph:
    listed = _listed(pairs)
    if listed and all(isinstance(pair, Mapping) for pair in listed):
        if weights is not None:
            raise checks.invalid("weights", "None, as records have a field `weight`", weights)
        return _from_records([pair for pair in listed if isinstance(pair, Mapping)])
    shares = [1.0] * len(listed) if weights is None else list(weights)
    if len(shares) != len(listed):
        raise checks.invalid("weights", f"a number for each of {len(listed)} pairs", len(shares))
    graph = Graph()
    graph.weights = []
    for pair, share in zip(listed, shares, strict=True):
        child, parent = _ends(pair)
        graph.nodes.append(child)
        if parent:
            graph.pairs.append((child, parent))
            graph.weights.append(share)
    return graph


def _listed(pairs: Iterable[object]) -> list[object]:
    if hasattr(pairs, "columns") and hasattr(pairs, "to_dict"):  # A data frame.
        return list(pairs.to_dict("records"))
    # NetworkX's edges are a mapping too, whose keys are the pairs.
    if isinstance(pairs, Mapping) and not isinstance(next(iter(pairs), None), tuple):
        return list(pairs.items())
    if hasattr(pairs, "__array__"):  # One conversion, where a tensor would take one an element.
        return list(np.asarray(pairs))
    if isinstance(pairs, str | bytes) or not isinstance(pairs, Iterable):
        raise checks.invalid("pairs", "(child, parent) pairs", pairs)
    return list(pairs)


def _ends(pair: object) -> tuple[str, str]:
    ordered = not isinstance(pair, str | bytes | bytearray | Set | Mapping)
    if ordered and operator.length_hint(pair) == 2:
        child, parent = map(as_key, cast(Iterable[object], pair))
        if child:
            return child, parent
    raise checks.invalid("pairs", "(child, parent) pairs", [pair])


def _from_records(records: Sequence[Mapping[object, object]]) -> Graph:
    """Reads them as their table would be read."""
    table = tables.from_records(list(enumerate(records, 1)), NAME, titles.known, Options())
    return layouts.from_grid(Grid(table), Source(NAME, b"", Options()))
