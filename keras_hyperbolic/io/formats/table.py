"""Reads a table with a row for each edge, or for each node with its parents or its children."""

import re
from collections.abc import Callable, Iterator

from keras_hyperbolic._utils import checks
from keras_hyperbolic.io import numbers
from keras_hyperbolic.io.formats import titles
from keras_hyperbolic.io.formats.graph import MAX_WEIGHT, Graph
from keras_hyperbolic.io.formats.grid import Grid, Layout
from keras_hyperbolic.io.formats.source import Source

_NO_PARENT = {"0", "-1", "-", "null", "none", "nan", "na", "n/a", "\\n", "<na>", "[]", "false"}
"""In a table of ids these mark a root, in any case, unless a row has that id."""
_EXPORTED_NULLS = {"NULL", "None", "NaN", "\\N", "<NA>"}
"""These do so among edges too, where `0` and `NA` are often nodes."""


def find(grid: Grid) -> Iterator[Layout]:
    """A column of parents by its title; or else any that refers to the ids, and has a root."""
    others = filter(titles.is_parent, grid.titles)
    for title in (*titles.PARENT, *titles.TARGET, *others, *titles.CHILDREN):
        if title in grid.titles and grid.values(parent := grid.titles.index(title)):
            yield from (Layout("table", [(c,), (parent,)], True) for c in _ids(grid, parent)[:1])
            return
    (child,), rows = titles.EDGES.titled(grid, {}).get("child", (0,)), len(grid.head)
    for parent in grid.free([child]) if grid.width > 2 and len(grid.values(child)) == rows else ():
        linked = sum(x != y and y in grid.values(child) for x, y in grid.cells(child, parent))
        if rows / 2 <= linked < rows and share(grid, parent, child) == 1:
            yield Layout("table", [(child,), (parent,)])


def guess(grid: Grid) -> Layout | None:
    """A list of edges: the two columns that are left, once the titled ones have their roles."""
    roles = titles.EDGES.titled(grid, {})
    free = grid.free(sum(roles.values(), ()))
    if "child" in roles and "name" in roles:  # Beside an id and a name, a price is no parent.
        groups = [c for c in free if grid.holds_text(c) and len(grid.values(c)) > 1]
        free = [c for c in free if c in groups or share(grid, c, *roles["child"]) >= 0.5]
    ends = [(column,) for column in (*roles.get("child", ()), *free)]
    weighted = len(ends) == 3 and not grid.header and not grid.holds_text(*ends[2])
    return Layout("table", ends) if len(ends) == 2 or weighted else None


def share(grid: Grid, parent: int, ids: int) -> float:
    """How many of the values in a column are among the ids. A depth or a count is by chance."""
    others = grid.values(parent) - grid.values(ids)
    unknown = sum(x.lower() not in _NO_PARENT and f"{x}.0" not in grid.values(ids) for x in others)
    return 0 if grid.titles[parent] in titles.QUANTITIES else 1 - unknown / len(grid.values(parent))


def read(grid: Grid, source: Source, layout: Layout) -> Graph:
    roles, told = titles.EDGES.in_order(layout.columns), source.options.columns
    ends = roles.get("child", ()) + roles.get("parent", ())
    if len(set(ends)) != 2 or len(ends) != 2:
        raise checks.invalid("columns", f"a child and a parent in {grid.name}", told)
    node, other = ends
    if not told and (weight := grid.find(titles.WEIGHT)) is not None:
        roles["weight"] = (weight,)
    roles = grid.with_texts(roles, not (grid.header or told) or grid.holds_codes(node))
    downward = not told and grid.titles[other] in titles.CHILDREN
    graph = Graph(guessed=not layout.stated)
    if not told and not downward and not titles.is_parent(grid.titles[other]):
        rest = [roles.get("weight", ()), roles.get("name", ())]
        graph.ends = grid.flag([(node,), (other,), *rest]), grid.flag([(other,), (node,), *rest])
    words = {"child": "node", "parent": "children"} if downward else {}
    grid.describe(graph, grid.column(node), {words.get(x, x): cs for x, cs in roles.items()})
    resolve = _resolver(grid, node, other, roles.get("name", (None,))[0], graph.notes)
    keys, weights = grid.values(node), _weights(grid, *roles["weight"]) if "weight" in roles else {}
    graph.weights = [] if weights else None
    for (line, cells), (key, cell) in zip(grid.head, grid.cells(node, other), strict=True):
        if not key or not (cell or grid.header or len(cells) > other or key in grid.values(other)):
            raise grid.error(line, f"expected a child and a parent, but found {cells}.")
        if not (found := (cell,) if cell in keys else resolve(line, cell)):
            graph.nodes.append(key)
        for end in found:
            graph.pairs.append((end, key) if downward else (key, end))
            if graph.weights is not None:
                graph.weights.append(weights["".join(cells[roles["weight"][0] :][:1])])
    return graph


def _ids(grid: Grid, parent: int) -> list[int]:
    """The columns that the parents may refer to, best first. Names leave titled ids the keys."""
    roles = titles.EDGES.titled(grid, {"parent": (parent,)})
    titled = list(roles.get("child", ()))
    if titled and grid.titles[titled[0]] in (*titles.CHILD, *titles.SOURCE):
        return titled
    others = [c for c in grid.free([parent, *titled]) if not titled or (c,) != roles.get("name")]
    holding = [c for c in (*titled, *others) if share(grid, parent, c) > 0.5]
    left = others if len(others) == 1 else grid.free(sum(roles.values(), ()))
    return holding or titled or (left if len(left) == 1 else [])


def _resolver(
    grid: Grid, node: int, parent: int, name: int | None, notes: list[str]
) -> Callable[[int, str], list[str]]:
    """What a cell of parents means: a row by its id or its name, several, a new node, or none."""
    own, title, keys = grid.titles[node], grid.titles[parent], grid.values(node)
    of_ids = name is not None or own in titles.ID or title not in ("", *titles.PARENT)
    of_ids = (of_ids or title.startswith("parent")) and own not in (*titles.CHILD, *titles.SOURCE)
    plural = title.endswith(("parents", "ids")) or title in titles.CHILDREN
    named, resolved = dict[str, set[str]](), {"": list[str]()}
    above = {} if keys >= grid.values(parent) else {a: b for a, b in grid.cells(node, parent) if b}
    for text, key in grid.cells(name, node) if of_ids and above else ():
        named.setdefault(text, set()).add(key)

    def is_under(key: str, cell: str) -> bool:
        return any((key := above.get(key, "")) == cell for _ in range(50))

    def split(cell: str) -> list[str]:
        """One name may hold commas too. `Arts, Crafts` does, if `Arts` is under it."""
        inner = cell.strip("[]{}") if cell[0] + cell[-1] in ("[]", "{}") else cell
        for mark in filter(inner.__contains__, "\n|;, "):
            parts = list(filter(None, (part.strip(" '\"") for part in inner.split(mark))))
            known = [x in keys or x in named or x in grid.values(parent) for x in parts]
            if mark == " " and not (of_ids and all(known) and re.search(r"\d", cell)):
                break
            if plural or "://" in cell or (any if of_ids or mark in "\n|" else all)(known):
                return [cell] if any(is_under(part, cell) for part in parts) else parts
        return [inner.strip("'\"")] if inner != cell and inner.strip("'\"") in keys else [cell]

    def key_of(line: int, cell: str) -> str:
        if (
            len(rows := [x for x in (cell, f"{cell}.0") if x in keys][:1] or [*named.get(cell, ())])
            > 1
        ):
            raise grid.error(line, f"several rows have the name {cell!r}.")
        null = cell in _EXPORTED_NULLS or (of_ids and cell.lower() in _NO_PARENT)
        if not rows and (null or of_ids) and len(notes) < 6:
            notes.append(f"{cell!r} has no row, and {'marks a root' if null else 'becomes a node'}")
        return rows[0] if rows else "" if null else cell

    def resolve(line: int, cell: str) -> list[str]:
        if cell not in resolved:
            parts = [cell] if cell in named else split(cell)
            resolved[cell] = list(filter(None, (key_of(line, part) for part in parts)))
        return resolved[cell]

    return resolve


def _weights(grid: Grid, column: int) -> dict[str, float]:
    mark, amounts = numbers.decimal_mark(grid.values(column)), {"": 1.0}
    for cell in filter(None, dict.fromkeys(grid.column(column))):
        amounts[cell] = numbers.to_amount(cell, mark) or 0
        if numbers.is_ambiguous(cell, mark):
            fault = f"{cell!r} may be {cell.replace(',', '')} or {cell.replace(',', '.')}"
        elif not 1 / MAX_WEIGHT <= amounts[cell] <= MAX_WEIGHT:
            fault = f"expected a positive weight from 1e-38 to 1e38, but found {cell[:100]!r}"
        else:
            continue
        raise grid.error(grid.head[grid.column(column).index(cell)][0], f"{fault}.")
    return amounts
