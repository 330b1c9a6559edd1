"""Reads the formats that hierarchies are published in."""

import collections
import logging
import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field

from keras_hyperbolic import _checks
from keras_hyperbolic.io import tables
from keras_hyperbolic.io.decoding import clean
from keras_hyperbolic.io.tables import Columns, cell_at

log = logging.getLogger(__name__)

FORMATS = ("table", "paths", "obo", "wordnet")

_CHILD = ("child", "hyponym", "descendant", "subclass", "subcategory", "narrower")
_PARENT = ("parent", "hypernym", "ancestor", "superclass", "supercategory", "broader")
_ENDINGS = ("id", "", "code", "key", "node", "name", "term", "category")
_ROLES = {
    "child": (
        *(word + ending for ending in _ENDINGS for word in _CHILD),
        *("id1", "fromnodeid", "from", "source", "src", "node1", "uniqueid", "id", "nodeid"),
        *("categoryid", "code", "key", "node", "term", "category", "name"),
    ),
    "parent": (
        *(word + ending for ending in _ENDINGS for word in _PARENT),
        *("isa", "id2", "tonodeid", "to", "target", "dst", "node2"),
    ),
    "weight": ("weight", "weights"),
    "name": ("name", "label", "title", "categoryname"),
    "description": ("description", "definition"),
}
_NO_PARENT = {"", "0", "-1", "-", "null", "none", "nan", "na", "n/a", "\\n", "<na>"}


@dataclass
class Graph:
    """What a file says, before any checking."""

    pairs: list[tuple[str, str]] = field(default_factory=list)
    weights: list[float] | None = None
    nodes: list[str] = field(default_factory=list)
    """Nodes that may have no edge."""
    names: dict[str, list[str]] = field(default_factory=dict)
    """Other names for some nodes."""
    oriented: bool = True
    """Whether the format says which end is the parent."""
    descriptions: dict[str, str] = field(default_factory=dict)

    @classmethod
    def union(cls, graphs: list["Graph"]) -> "Graph":
        return cls(
            [pair for graph in graphs for pair in graph.pairs],
            [w for graph in graphs for w in graph.weights or [1.0] * len(graph.pairs)],
            [node for graph in graphs for node in graph.nodes],
            {key: names for graph in graphs for key, names in graph.names.items()},
            all(graph.oriented for graph in graphs),
            {key: text for graph in graphs for key, text in graph.descriptions.items()},
        )


def read_obo(lines: list[str], name: str) -> Graph:
    """Reads the `is_a` edges among an OBO file's terms that are not obsolete."""
    graph, obsolete = Graph(), 0
    for number, tags in _stanzas(lines):
        if not tags["id"]:
            raise ValueError(f"{name}, line {number}: a [Term] has no id.")
        if tags["is_obsolete"][:1] == ["true"]:
            obsolete += 1
            continue
        key = tags["id"][0]
        graph.nodes.append(key)
        graph.names[key] = tags["name"][:1]
        graph.pairs += [(key, parent) for parent in tags["is_a"]]
    log.info("%s: %d terms; dropped %d obsolete", name, len(graph.nodes) + obsolete, obsolete)
    return graph


def _stanzas(lines: list[str]) -> Iterable[tuple[int, dict[str, list[str]]]]:
    stanzas = []
    tags: dict[str, list[str]] = collections.defaultdict(list)
    for number, line in enumerate(map(clean, lines), 1):
        if line.startswith("["):
            tags = collections.defaultdict(list)
            if line == "[Term]":
                stanzas.append((number, tags))
        elif match := re.match(r"(id|name|is_a|is_obsolete)\s*:\s*([^\s!].*)", line):
            tag, value = match.groups()
            value = value.split(" ! ")[0] if tag == "name" else re.split(r"[\s!{]", value)[0]
            tags[tag].append(value.strip())
    return stanzas


def read_table(lines: list[str], name: str, columns: Columns = None) -> Graph:
    """Reads a row for each edge, or for each node with its parent."""
    known = {word for words in _ROLES.values() for word in words}
    table = tables.parse_table(lines, name, known, columns, edges=True)
    rows = list(table.rows)
    roles = _roles(table, rows, columns)
    child, parent = roles["child"], roles["parent"]
    title = cell_at(table.header or [], parent)
    log.info("%s: the parent, if edges are directed, is column %r", name, title or parent + 1)

    _resolve_parents(table, rows, roles)
    parents = {cell_at(cells, parent) for _, cells in rows}
    oriented = tables.simplify(title).startswith(_PARENT)
    graph = Graph(weights=[] if "weight" in roles else None, oriented=oriented)
    whole = [line for line, cells in rows if cell_at(cells, child) and cell_at(cells, parent)]
    for line, cells in rows:
        key, above = cell_at(cells, child), cell_at(cells, parent)
        if not key or not above:
            outside = not whole or not whole[0] < line < whole[-1]
            listed = table.header is not None and len(cells) > max(child, parent)
            if not (key and key in parents) and outside and not listed:
                log.info("%s, line %d: skipped, as it is no edge: %r", name, line, cells)
                continue
            if not key or (len(cells) <= parent and key not in parents and not table.header):
                raise table.error(
                    line, f"expected a child and a parent, but found {cells}. See --columns."
                )
        table.check_width(line, cells)
        if label := cell_at(cells, roles.get("name")):
            graph.names[key] = [label]
        if text := cell_at(cells, roles.get("description")):
            graph.descriptions[key] = text
        if not above:
            graph.nodes.append(key)
            continue
        graph.pairs.append((key, above))
        if graph.weights is not None:
            graph.weights.append(_weight(table, line, cell_at(cells, roles["weight"])))
    if table.header is None and _stands_apart(graph.pairs):
        warnings.warn(
            f"{name}, line {whole[0]}: {graph.pairs[0]} is read as an edge, but meets no other. If "
            "it is a header, name its columns with --columns CHILD,PARENT.",
            stacklevel=2,
        )
    return graph


def _stands_apart(pairs: list[tuple[str, str]]) -> bool:
    return len(pairs) > 2 and set(pairs[0]).isdisjoint(key for pair in pairs[1:] for key in pair)


def _roles(table: tables.Table, rows: list[tables.Row], columns: Columns) -> dict[str, int]:
    roles = table.choose(_ROLES, columns)
    if columns is not None:
        if "child" not in roles or roles["child"] == roles.setdefault("parent", roles["child"]):
            expected = f"two columns of {table.name}, as child,parent[,weight,name]"
            raise _checks.invalid("columns", expected, columns)
        if (names := table.find(_ROLES["name"])) is not None and names not in roles.values():
            roles.setdefault("name", names)
        return roles
    if roles.get("name") == roles.get("child"):
        roles.pop("name", None)
    free = table.free(roles, rows)
    if table.header is None and len(free) == 3:
        third = [cell_at(cells, free[2]) for _, cells in rows]
        if all(tables.to_number(cell) is not None for cell in third if cell):
            roles["weight"] = free[2]
            log.info("%s: the third column is taken as a weight", table.name)
    return table.fill(roles, ("child", "parent"), rows, "CHILD,PARENT")


def _resolve_parents(table: tables.Table, rows: list[tables.Row], roles: dict[str, int]) -> None:
    """Rewrites each parent as the key of the row that it means, or as empty for a root."""
    child, parent = roles["child"], roles["parent"]
    titles = [tables.simplify(cell_at(table.header or [], column)) for column in (child, parent)]
    of_ids = titles[1].startswith("parent") and not titles[0].startswith(_CHILD)
    keys, named = {cell_at(cells, child) for _, cells in rows}, collections.defaultdict(set)
    for _, cells in rows if "name" in roles else ():
        named[cell_at(cells, roles["name"])].add(cell_at(cells, child))
    unlisted = set()
    for line, cells in rows:
        if not (above := cell_at(cells, parent)) or above in keys:
            continue
        # A data frame writes whole numbers as `7.0` in a column that has empty cells.
        if (whole := above.removesuffix(".0")).isdecimal() and whole in keys:
            cells[parent] = whole
        elif of_ids and above in named:
            if len(named[above]) > 1:
                raise table.error(line, f"several rows have the name {above!r}. See --columns.")
            (cells[parent],) = named[above]
        elif of_ids:
            unlisted.add(above)
            cells[parent] = "" if above.lower() in _NO_PARENT else above
    for above in sorted(unlisted)[:5]:
        meaning = "marks a root" if above.lower() in _NO_PARENT else "becomes a root"
        log.info("%s: the parent %r has no row, and %s", table.name, above, meaning)


def _weight(table: tables.Table, line: int, cell: str) -> float:
    weight = table.number(line, cell) if cell else 1.0
    if weight <= 0:
        raise table.error(line, f"expected a positive weight, but found {cell!r}. See --columns.")
    return weight
