"""Reads GraphML. An edge's source is the child, unless `--columns 2,1` says otherwise."""

from xml.etree import ElementTree

from keras_hyperbolic._utils import checks
from keras_hyperbolic.io.decoding import clean
from keras_hyperbolic.io.formats import safe_xml, titles
from keras_hyperbolic.io.formats.graph import Graph
from keras_hyperbolic.io.formats.source import Source
from keras_hyperbolic.io.numbers import to_number
from keras_hyperbolic.io.tables import simplify, split_columns


def read(source: Source) -> Graph:
    root = ElementTree.fromstring(safe_xml.vetted(source))
    fields = {key.get("id"): simplify(key.get("attr.name", "")) for key in root.findall("{*}key")}
    defaults = {
        kind: {
            fields[key.get("id")]: clean(key.findtext("{*}default", ""))
            for key in root.iterfind("{*}key[{*}default]")
            if key.get("for", "all") in (kind, "all")
        }
        for kind in ("node", "edge")
    }
    directions = (edge.get("directed") == "true" for edge in root.iterfind(".//{*}edge"))
    if root.find("{*}graph[@edgedefault='undirected']") is not None and not all(directions):
        source.expect_undirected()
    if (columns := split_columns(source.options.columns)) not in ([], ["1", "2"], ["2", "1"]):
        raise checks.invalid("columns", f"1,2 or 2,1 for {source.name}", source.options.columns)
    graph = Graph(ends=None if columns else ("1,2", "2,1"))
    for node in root.iterfind(".//{*}node"):
        key, data = _attribute(node, "id", source), defaults["node"] | _data(node, fields)
        graph.nodes.append(key)
        drawn = node.findtext("{*}data//{*}NodeLabel", "")  # Where yEd keeps a name.
        names = [*(data.get(title, "") for title in titles.NAME[:4]), clean(drawn)]
        graph.describe(key, names, next((data[t] for t in titles.DESCRIPTION if t in data), ""))
    graph.weights = []
    for edge in root.iterfind(".//{*}edge"):
        graph.pairs.append((_attribute(edge, "source", source), _attribute(edge, "target", source)))
        cell = (defaults["edge"] | _data(edge, fields)).get("weight") or "1"
        if (weight := to_number(cell)) is None:
            raise source.error(f"the weight of {graph.pairs[-1]} is {cell[:100]!r}, not a number.")
        graph.weights.append(weight)
    if columns == ["2", "1"]:
        graph.pairs = [(parent, child) for child, parent in graph.pairs]
    return graph


def _attribute(element: ElementTree.Element, name: str, source: Source) -> str:
    if not (value := clean(element.get(name, ""))):
        raise source.error(f"a <{element.tag.rpartition('}')[2]}> has no {name}.")
    return value


def _data(element: ElementTree.Element, fields: dict[str | None, str]) -> dict[str, str]:
    found = element.iterfind("{*}data")
    return {fields.get(x.get("key")) or x.get("key", ""): clean(x.text or "") for x in found}
