"""Reads JSON and JSON Lines: records, nested nodes, or a map to children or to a parent."""

import functools
from typing import Any

from keras_hyperbolic.io import records, tables
from keras_hyperbolic.io.decoding import clean
from keras_hyperbolic.io.formats import layouts, titles
from keras_hyperbolic.io.formats.graph import Graph
from keras_hyperbolic.io.formats.grid import Grid
from keras_hyperbolic.io.formats.source import Source
from keras_hyperbolic.io.formats.steps import PathTree
from keras_hyperbolic.io.numbers import to_number

Object = dict[str, Any]

_CHILDREN = (*titles.CHILDREN, "child", "items", "nodes", "categories", "subs")
_NO_CHILDREN = (*titles.SYNONYMS, *titles.ITEMS, "related", "ancestors", "seealso")
_simplify = functools.lru_cache(1000)(tables.simplify)
_known = functools.lru_cache(1000)(titles.known)


def read(source: Source) -> Graph:
    value = records.parse(source.text, source.name)
    if isinstance(value, dict) and _are_records(edges := value.get("edges") or value.get("links")):
        return _from_nodes_and_edges(value, edges, source)
    value = _unfolded(value, source)
    if not isinstance(value, list) or not value:
        return _from_names(value, source)
    if not source.options.columns and any(isinstance(x, dict) and _children(x) for x in value):
        return _from_nodes(value, source)
    if isinstance(value[0], dict) and not _are_records(value) and not _is_flat(*value[0].values()):
        return _from_names(value, source)
    return layouts.from_grid(_grid(value, source), source)


def _grid(items: list[Any], source: Source) -> Grid:
    numbered = list(enumerate(items, 1))
    return Grid(tables.from_records(numbered, source.name, titles.known, source.options, True))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _is_flat(*values: Any) -> bool:
    return not any(type(x) in (list, dict) for value in values for x in _listed(value))


def _are_records(values: Any) -> bool:
    """Whether a list has objects whose keys are fields, and not the names of nodes."""
    if not isinstance(values, list) or not all(isinstance(x, dict) for x in values):
        return False
    fields = ((key, x) for record in values[:200] for key, x in record.items())
    titled = any(_known(key) > (not isinstance(x, str)) and x for key, x in fields)
    return titled or any(map(_children, values[:200]))


def _children(node: Object) -> list[str]:
    """The fields that hold a node's children: by a usual name, or as lists of objects like it."""
    if not (held := [key for key, x in node.items() if x and type(x) in (list, dict)]):
        return []
    own = {key for key, x in node.items() if isinstance(x, str)}
    if own and any(titles.is_parent(_simplify(key)) for key in node):
        held = [x for x in held if not titles.is_parent(_simplify(x)) and not _is_flat(node[x])]
    named = [key for key in held if _simplify(key) in (_CHILDREN if own else titles.CHILDREN)]
    lists = (x for x in held if isinstance(node[x], list) and _simplify(x) not in _NO_CHILDREN)
    return named[:1] or [x for x in lists if isinstance(y := node[x][0], dict) and own & y.keys()]


def _unfolded(value: Any, source: Source) -> Any:
    """An object's records, or its edges. Nested names stay as they are."""
    if not isinstance(value, dict):
        return value
    keys, values = list(value)[:50], list(value.values())
    held = [] if (flat := _is_flat(*values)) else values
    inner = [x for x in held if _are_records(x) or (isinstance(x, dict) and _children(x))]
    titled = 2 * sum(map(bool, map(_known, keys))) > max(2, len(keys))
    if str in map(type, values) and (fields := _children(value)):  # A root, or a wrapper.
        below = [x for x in _listed(value[fields[0]])[:50] if isinstance(x, dict)]
        linked = any(titles.is_parent(_simplify(key)) for x in below for key in x)
        named = below or any(map(_known, value.keys() - fields))
        if named and (not linked or any(map(_children, below))):
            return [value]
    if len(inner) == 1 and not (len(values) > 1 and _are_records(values)):
        return _listed(inner[0])  # A wrapper.
    if titled or {"columns", "data"} <= value.keys():
        return list(records.items(value, source.name, titles.known))
    if _are_records(values):
        return _filed(value)
    if not flat:
        return value
    upward = any(isinstance(x, str) and x for x in values)
    pairs = ((key, x) for key, some in value.items() for x in _listed(some) or [None])
    return [{"1": a, "2": b} if upward or not b else {"1": b, "2": a} for a, b in pairs]


def _filed(mapping: Object) -> list[Object]:
    """Records that are filed under their ids, or under their names."""
    fields = {_simplify(key) for record in mapping.values() for key in record or ()}
    role = "id" if fields & {*titles.NAME} and fields.isdisjoint(titles.ANY_ID) else "name"
    return [{role: key, **(record or {})} for key, record in mapping.items()]


def _from_nodes(roots: list[Any], source: Source) -> Graph:
    """A node's key is its id or its code; or its name, if it is referred to; or else its path."""
    rows, above, pending = list[Object](), list[int](), [(-1, root) for root in reversed(roots)]
    while pending:
        parent, node = pending.pop()
        rows.append(dict(node) if isinstance(node, dict) else {"": node})
        above.append(parent)
        for below in map(rows[-1].pop, reversed(_children(rows[-1]))):
            if isinstance(below, dict) and all(isinstance(x, dict | None) for x in below.values()):
                below = _filed(below)
            pending += [(len(rows) - 1, child) for child in reversed(_listed(below))]
    grid, tree = _grid(rows, source), PathTree(source)
    ids, strings = grid.find(titles.ANY_ID), grid.find([""])  # A string is a node's key.
    roles = grid.with_texts({} if ids is None else {"key": (ids,)})
    own = roles.get("key") or roles.get("name") or tuple(grid.free(sum(roles.values(), ())))
    labels = grid.cells(*own, *roles.get("name", ()), strings)
    keys = [next(filter(None, row), "") for row in labels]
    if "" in keys:
        raise source.error(f"a node has no id and no name: {str(rows[keys.index('')])[:200]}.")
    coded = any(grid.titles[c] not in titles.NAME and grid.holds_codes(c) for c in own)
    if ids is not None or coded or any(grid.values(c) & grid.values(strings) for c in own):
        tree.graph = Graph([(x, keys[i]) for x, i in zip(keys, above, strict=True) if i >= 0])
        tree.graph.nodes, roles = keys, grid.with_texts(roles | {"key": own}, coded)
    else:
        for row, parent in enumerate(above):
            keys[row] = tree.add_step(keys[parent] if parent >= 0 else "", keys[row])
    grid.describe(tree.graph, keys, roles)
    for key, name in zip(keys, grid.column(roles.get("name", (None,))[0]), strict=True):
        if name and ids is not None and name != (other := tree.graph.name_of(key)):
            raise source.error(f"{other!r} and {name!r} have the same id, {key!r}.")
    return tree.graph


def _from_names(root: Any, source: Source) -> Graph:
    """Reads `{"animal": {"bird": ["owl"]}}`. A leaf may hold a number, such as its size."""
    tree, pending = PathTree(source, guessed=True), [("", root)]
    while pending:
        parent, value = pending.pop()
        for item in _listed(value):
            for name, below in item.items() if isinstance(item, dict) else [(item, None)]:
                is_text = isinstance(below, str) and below and to_number(below) is None
                if is_text or not isinstance(name, str) or not clean(name):
                    raise source.error(f"expected names and their children: {str(item)[:100]}.")
                key = tree.add_step(parent, clean(name))
                pending += [(key, below)] * isinstance(below, list | dict)
    return tree.graph


def _from_nodes_and_edges(document: Object, edges: Any, source: Source) -> Graph:
    """As NetworkX and D3 write a graph. A node with no id is known by its position."""
    if document.get("directed") is False:
        source.expect_undirected()
    graph = layouts.from_grid(_grid(edges, source), source)
    if _are_records(document.get("nodes")):
        grid, ends = _grid(document["nodes"], source), {key for x in graph.pairs for key in x}
        ids = [c for c in (grid.find(titles.ANY_ID), *grid.free()) if ends & grid.values(c)]
        keys = grid.column(ids[0]) if ids else [str(row) for row in range(len(grid.head))]
        graph.nodes += filter(None, keys)
        grid.describe(graph, keys, grid.with_texts({}))
    return graph
