"""Reads JSON and JSON Lines: records, nested nodes, or a map to children or to a parent."""

from keras_hyperbolic.io.decoding import clean
from keras_hyperbolic.io.formats import json_trees, json_values, layouts, paths, titles
from keras_hyperbolic.io.formats.graph import Graph
from keras_hyperbolic.io.formats.grid import Grid
from keras_hyperbolic.io.formats.json_values import Json, Object, fields, first, items, objects
from keras_hyperbolic.io.formats.source import Source
from keras_hyperbolic.io.formats.steps import SEPARATOR
from keras_hyperbolic.io.tables import MAX_FIELDS, simplify, split_columns


def read(source: Source) -> Graph:
    document = json_values.parse(source)
    if isinstance(document, dict):
        return _from_object(document, source)
    return _from_list(items(document), source)


def _from_list(values: list[Json], source: Source) -> Graph:
    if records := objects(values):
        if any(map(_is_record, records)) or all(map(_is_flat, records[0].values())):
            return _from_records(records, source)
        return json_trees.from_nested_names(values, source)
    if values and all(isinstance(value, list) and _is_flat(value) for value in values):
        grid = Grid.of(
            source.name, None, ([json_values.text(x) for x in items(row)] for row in values)
        )
        return layouts.from_grid(grid.under_titles(), source)
    if values and _is_flat(values):
        return paths.from_grid(
            Grid.of(source.name, None, ([json_values.text(x)] for x in values)), source
        )
    raise source.error("expected a list of records, of pairs or of paths.")


def _from_object(document: Object, source: Source) -> Graph:
    named, values = fields(document), list(document.values())
    if edges := objects(named.get("edges") or named.get("links")):
        return _from_nodes_and_edges(named, edges, source)
    if records := _records_of_columns(document):
        return _from_records(records, source)
    if _is_single_record(document):
        return _from_records([document], source)
    keyed = objects(values)
    if keyed and all(map(_is_record, keyed)) and (len(keyed) > 1 or not _holds_records(keyed[0])):
        return _from_records(json_trees.keyed_records(document), source)
    if len(wrapped := [value for value in values if _holds_records(value)]) == 1:
        return _from_list(items(wrapped[0]), source)
    if all(map(_is_flat, values)):
        return _from_map(document, source)
    return json_trees.from_nested_names(document, source)


def _from_records(records: list[Object], source: Source) -> Graph:
    field = json_trees.children_field(records)
    if field is not None and source.options.columns is None and source.options.format != "levels":
        return json_trees.from_nodes(records, field, source)
    header = list(dict.fromkeys(name for record in records for name in record))
    if len(header) > MAX_FIELDS:  # Each would be a cell of every row.
        asked = set(map(simplify, split_columns(source.options.columns)))
        header = [x for x in header if titles.is_title(simplify(x)) or simplify(x) in asked]
    header = header[:MAX_FIELDS]
    simple = [simplify(name) for name in header]
    rows = (row for record in records for row in _rows([record.get(x) for x in header], simple))
    return layouts.from_grid(Grid.of(source.name, header, rows), source)


def _rows(values: list[Json], names: list[str]) -> list[list[str]]:
    """A record's row; or, if it lists its parents, a row for each."""
    row = [_cell(value, name) for value, name in zip(values, names, strict=True)]
    for i, (value, name) in enumerate(zip(values, names, strict=True)):
        if value and isinstance(value, list) and (titles.is_parent(name) or name in titles.TARGET):
            return [[*row[:i], json_values.text(parent), *row[i + 1 :]] for parent in value]
    return [row]


def _cell(value: Json, name: str) -> str:
    if not isinstance(value, list):
        return json_values.text(value)
    texts = list(map(json_values.text, value))
    if name in (*titles.SYNONYMS, *titles.ITEMS):
        return "".join(x + "\n" for x in texts)  # Then not even one alone is split at its commas.
    return (SEPARATOR if name in titles.PATH else "\n").join(texts)


def _from_nodes_and_edges(document: Object, edges: list[Object], source: Source) -> Graph:
    """As NetworkX and D3 write a graph. A node with no id is known by its position."""
    if document.get("directed") is False:
        source.expect_undirected()
    graph = _from_records(edges, source)
    ends = {key for pair in graph.pairs for key in pair}
    for position, node in enumerate(objects(document.get("nodes"))):
        key = (
            json_values.text(node)
            if json_values.text(node) in ends or first(fields(node), titles.ANY_ID)
            else str(position)
        )
        graph.nodes.append(key)
        json_trees.describe(graph, key, fields(node))
    return graph


def _from_map(document: Object, source: Source) -> Graph:
    """A name maps to a list of its children, or to one name, which is its parent's."""
    pairs = [
        (clean(key), json_values.text(x)) for key, value in document.items() for x in items(value)
    ]
    graph = Graph([pair for pair in pairs if all(pair)], ends=source.ends, guessed=True)
    graph.nodes = list(filter(None, map(clean, document)))
    to_parents = any(isinstance(value, str) and value for value in document.values())
    if to_parents == source.parent_first:
        graph.reverse()
    return graph


def _records_of_columns(document: Object) -> list[Object]:
    """The rows of a data frame that was saved by column, or as `columns` and `data`."""
    if (names := document.get("columns")) and isinstance(rows := document.get("data"), list):
        return [
            dict(zip(map(json_values.text, items(names)), items(row), strict=False)) for row in rows
        ]
    columns = [list(x.values()) if isinstance(x, dict) else x for x in document.values()]
    lists = [column for column in columns if isinstance(column, list) and _is_flat(column)]
    if len(lists) < len(columns) or len(set(map(len, lists))) != 1 or not _has_titles(document):
        return []
    return [dict(zip(document, row, strict=True)) for row in zip(*lists, strict=True)]


def _has_titles(document: Object) -> bool:
    return 2 * sum(map(titles.is_title, fields(document))) > max(2, len(document))


def _is_record(value: Object) -> bool:
    """Whether an object's keys are fields, and not the names of nodes."""
    return any(
        titles.is_title(name) if isinstance(x, str) else _links(name, x)
        for name, x in fields(value).items()
    )


def _links(name: str, value: Json) -> bool:
    return bool(value) and (name in titles.CHILDREN or titles.is_parent(name))


def _is_single_record(value: Object) -> bool:
    """A root with its children, or the only line of JSON Lines."""
    if first(fields(value), (*titles.ANY_ID, *titles.ANY_NAME)) and json_trees.children_field(
        [value]
    ):
        return True
    return _has_titles(value) and all(isinstance(x, str | None) for x in value.values())


def _holds_records(value: Json) -> bool:
    if isinstance(value, dict):
        return _is_single_record(value) and json_trees.children_field([value]) is not None
    return any(map(_is_record, objects(value)))


def _is_flat(value: Json) -> bool:
    return not any(isinstance(item, list | dict) for item in items(value))
