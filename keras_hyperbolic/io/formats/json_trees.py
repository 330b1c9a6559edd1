"""JSON whose nodes hold their children, or list their children's ids."""

from collections.abc import Iterator
from typing import TypeGuard

from keras_hyperbolic.io.decoding import clean
from keras_hyperbolic.io.formats import json_values, titles
from keras_hyperbolic.io.formats.graph import Graph
from keras_hyperbolic.io.formats.json_values import Json, Object, fields, first, items, objects
from keras_hyperbolic.io.formats.source import Source
from keras_hyperbolic.io.formats.steps import PathTree
from keras_hyperbolic.io.numbers import to_number

_OTHER_CHILDREN = ("child", "narrower", "items", "nodes", "categories", "subs")


def children_field(records: list[Object]) -> str | None:
    """The field that holds children: by its name, or as what it holds has that field too."""
    containers = {
        field: value
        for record in records
        for field, value in fields(record).items()
        if value and isinstance(value, list | dict) and not titles.is_parent(field)
    }
    has_parents = any(map(titles.is_parent, fields(records[0])))
    known = titles.CHILDREN if has_parents else (*titles.CHILDREN, *_OTHER_CHILDREN)
    named = (field for field in known if field in containers)
    nested = (f for f, value in containers.items() if any(f in fields(x) for x in objects(value)))
    return next(named, None) or next(nested, None)


def keyed_records(mapping: Object) -> list[Object]:
    """Records that are filed under their ids, or under their names."""
    records: list[Object] = []
    for key, value in mapping.items():
        record = fields(value) if isinstance(value, dict) else {}
        role = (
            "id" if first(record, titles.ANY_NAME) and not first(record, titles.ANY_ID) else "name"
        )
        records.append({role: key, **record})
    return records


def from_nodes(records: list[Object], field: str, source: Source) -> Graph:
    """A node's key is its id; without ids, its name if it is referred to, or else its path."""
    listed = {first(fields(record), titles.ANY_NAME) for record in records}
    referred = (x for record in records for x in items(fields(record).get(field)))
    by_name = any(isinstance(x, str) and clean(x) in listed for x in referred)
    by_id = any(first(fields(record), titles.ANY_ID) for record in records)
    tree = PathTree(source)
    pending: list[tuple[str, Json]] = [("", record) for record in reversed(records)]
    while pending:
        parent, node = pending.pop()
        record = fields(node) if isinstance(node, dict) else {}
        name = first(record, titles.ANY_NAME)
        label = json_values.text(node) if by_id or not name else name
        if not label:
            raise source.error(f"a node has no id and no name: {str(node)[:200]}.")
        if by_id or by_name:
            key = _add_keyed(tree.graph, label, name, parent, source)
        else:
            key = tree.add_step(parent, label)
        describe(tree.graph, key, record)
        below = record.get(field)
        children = list[Json](keyed_records(below)) if _is_map(below) else items(below)
        pending += [(key, child) for child in reversed(children)]
    return tree.graph


def from_nested_names(root: Json, source: Source) -> Graph:
    """Reads `{"animal": {"bird": ["owl"]}}`. A node's key is its path."""
    tree, pending = PathTree(source, guessed=True), [("", root)]
    while pending:
        parent, value = pending.pop()
        for name, below in _named_children(value, source):
            if not name:
                raise source.error(f"a name under {parent!r} is empty.")
            pending.append((tree.add_step(parent, name), below))
    return tree.graph


def describe(graph: Graph, key: str, record: Object) -> None:
    synonyms = [json_values.text(x) for field in titles.SYNONYMS for x in items(record.get(field))]
    name = first(record, titles.ANY_NAME) or (key if synonyms else "")
    listed = (json_values.text(x) for field in titles.ITEMS for x in items(record.get(field)))
    graph.describe(key, [name, *synonyms], first(record, titles.DESCRIPTION), listed)


def _add_keyed(graph: Graph, key: str, name: str, parent: str, source: Source) -> str:
    if name and (other := graph.names.get(key, [name])[0]) != name:
        raise source.error(f"{other!r} and {name!r} have the same id, {key!r}.")
    graph.nodes.append(key)
    if parent:
        graph.pairs.append((key, parent))
    return key


def _is_map(value: Json) -> TypeGuard[Object]:
    """Whether children are filed by key, as against an only child that is in no list."""
    return isinstance(value, dict) and all(isinstance(x, dict | None) for x in value.values())


def _named_children(value: Json, source: Source) -> Iterator[tuple[str, Json]]:
    for item in items(value):
        if isinstance(item, str):
            yield clean(item), None
        elif not isinstance(item, dict):
            raise source.error(f"expected a name or an object, but found {str(item)[:100]}.")
        elif name := first(fields(item), titles.ANY_NAME):
            yield name, next(filter(None, map(fields(item).get, titles.CHILDREN)), None)
        else:
            yield from ((clean(key), _below(key, x, source)) for key, x in item.items())


def _below(key: str, value: Json, source: Source) -> Json:
    """A leaf may hold nothing, or a number such as its size."""
    if isinstance(value, str) and value and to_number(value) is None:
        raise source.error(
            f"expected the children of {key[:100]!r} in a list or an object, but found "
            f"{value[:100]!r}."
        )
    return value if isinstance(value, list | dict) else None
