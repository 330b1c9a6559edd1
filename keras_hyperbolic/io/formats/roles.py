"""Which column of a table holds the nodes, which their parents, their names and so on."""

import itertools
import logging
import re
from collections.abc import Iterable

from keras_hyperbolic._utils import checks
from keras_hyperbolic.io import numbers
from keras_hyperbolic.io.formats import titles
from keras_hyperbolic.io.formats.graph import Graph
from keras_hyperbolic.io.formats.grid import Grid
from keras_hyperbolic.io.formats.references import NO_PARENT
from keras_hyperbolic.io.schema import Role, Schema
from keras_hyperbolic.io.tables import Columns, cell_at

log = logging.getLogger(__name__)

EDGES = Schema(
    Role("child", titles.NODE, needed=True),
    Role("parent", (*titles.PARENT, *titles.TARGET), needed=True),
    Role("weight", titles.WEIGHT),
    Role("name", titles.ANY_NAME),
    Role("description", titles.DESCRIPTION),
    Role("synonyms", titles.SYNONYMS),
    Role("items", titles.ITEMS, joiner="\n"),
)
_TITLES = {role.name: role.titles for role in EDGES.roles}
_QUANTITIES = ("level", "depth", "rank", "order", "position", "sort", "sortorder", "count", "size")
_OTHER_LAYOUTS = "For a column a level say --format levels, and for codes --format codes."
_BULLET = re.compile(r"^\s*[-*•–·]\s+")
_SYNSET = re.compile(r".+\.[nvar]\.\d\d")


def given(schema: Schema, grid: Grid, columns: Columns) -> dict[str, int]:
    """The columns that the user names, one for each role."""
    roles = schema.given(grid.table, columns)
    if any(len(found) > 1 for role, found in roles.items() if role != "items"):
        raise checks.invalid("columns", "one column for each role of a hierarchy", columns)
    listed = {f"items {column}": column for column in roles.pop("items", ())}
    return {role: column for role, (column,) in roles.items()} | listed


def edge_roles(grid: Grid, columns: Columns) -> dict[str, int]:
    if not grid.rows:
        raise ValueError(f"{grid.table.name} holds no rows.")
    if columns is not None:
        roles = given(EDGES, grid, columns)
        if "child" not in roles or roles["child"] == roles.setdefault("parent", roles["child"]):
            expected = (
                f"two columns of {grid.table.name}, as child,parent[,weight,name,description]"
            )
            raise checks.invalid("columns", expected, columns)
        return roles
    roles = _by_titles(grid) if grid.titles else _by_cells(grid)
    missing = [role for role in ("child", "parent") if role not in roles]
    free = grid.table.free(roles.values()) if missing else []
    if len(free) != len(missing):
        refusal = EDGES.refusal(grid.table, {role: (c,) for role, c in roles.items()})
        raise ValueError(f"{refusal} {_OTHER_LAYOUTS}")
    return roles | dict(zip(missing, free, strict=True))


def linking_column(grid: Grid) -> int | None:
    """The column whose title says that it holds parents, or else children."""
    if (column := grid.table.find(_TITLES["parent"])) is not None:
        return column
    parents = (column for column, title in enumerate(grid.titles) if titles.is_parent(title))
    return next(parents, grid.table.find(titles.CHILDREN))


def with_texts(grid: Grid, roles: dict[str, int], keys: int | None = None) -> dict[str, int]:
    """Adds the columns of text. If `keys` holds codes, the first text that fits names them."""
    roles = dict(roles)
    for role in ("name", "description", "synonyms"):
        found = (grid.titles.index(title) for title in _TITLES[role] if title in grid.titles)
        if (column := next((c for c in found if c not in roles.values()), None)) is not None:
            roles.setdefault(role, column)
    listing = (c for c, title in enumerate(grid.titles) if title in titles.ITEMS)
    roles |= {f"items {column}": column for column in listing if column not in roles.values()}
    if keys is None or "name" in roles:
        return roles
    others = grid.table.free(c for role, c in roles.items() if role != "description")
    others = [column for column in others if _holds_titles(grid.column(column))]
    if others and ("code" in roles or _holds_codes(grid.column(keys))):
        roles = {role: c for role, c in roles.items() if c != others[0]} | {"name": others[0]}
    return roles


def report(grid: Grid, roles: dict[str, int]) -> None:
    """Says which columns are read, and which are not."""
    table, read = grid.table, {role: c for role, c in roles.items() if "quantity" not in role}
    parts = [f"{role.partition(' ')[0]}: `{table.title(c)}`" for role, c in read.items()]
    if table.header and (others := table.free(read.values())):
        parts.append("not read: " + ", ".join(f"`{table.title(c)}`" for c in others[:8]))
    log.info("%s: %s", table.name, "; ".join(parts))


def describe(graph: Graph, rows: Iterable[tuple[str, list[str]]], roles: dict[str, int]) -> None:
    """Adds the names, the description and the items in each key's row to a graph."""
    name, text, others = map(roles.get, ("name", "description", "synonyms"))
    lists = [column for role, column in roles.items() if role.startswith("items")]
    for key, cells in rows if lists or {name, text, others} != {None} else ():
        names = [cell_at(cells, name)]
        if others is not None and (synonyms := cell_at(cells, others)):
            # Commas part synonyms only where nothing else does.
            parts = re.split("[|;\n]" if re.search("[|;\n]", synonyms) else ",", synonyms)
            names = [names[0] or graph.names.get(key, [key])[0], *map(str.strip, parts)]
        items = [x for c in lists for x in split_items(cell_at(cells, c))] if lists else ()
        graph.describe(key, names, cell_at(cells, text), items)


def describe_paths(
    graph: Graph, grid: Grid, rows: list[tuple[str, list[str]]], roles: dict[str, int]
) -> None:
    """Describes the node of each row. Rows that share a node are records filed there."""
    texts, ids = with_texts(grid, roles), grid.table.find(titles.ID)
    if len({key for key, _ in rows}) < len({tuple(cells) for _, cells in rows}):
        ids, texts = None, roles | {x: c for x, c in texts.items() if x.startswith("items")}
    report(grid, texts | ({} if ids is None else {"id": ids}))
    describe(graph, rows, texts)
    for key, cells in rows:
        graph.describe(key, [cell_at(cells, ids)])


def split_items(cell: str) -> list[str]:
    """A cell's lines without their bullets, or else what bars or semicolons part.

    >>> split_items("* cattle (cows; calves)\\n* pigs"), split_items("oats; rye, rolled")
    (['cattle (cows; calves)', 'pigs'], ['oats', 'rye, rolled'])
    """
    parts = cell.split("\n") if "\n" in cell or _BULLET.match(cell) else re.split("[|;]", cell)
    return [item for part in parts if (item := _BULLET.sub("", part).strip())]


def _holds_titles(column: list[str]) -> bool:
    texts = {cell for cell in column if cell and numbers.to_number(cell) is None}
    return 2 * len(texts) >= len(column) and 2 * sum("://" in text for text in texts) < len(texts)


def _holds_codes(column: list[str]) -> bool:
    keys = [key for key in column[:1000] if not _SYNSET.fullmatch(key) and " " not in key]
    codes = [key for key in keys if re.search(r"\d|^[A-Z]{1,4}$", key)]
    return len(codes) > 0.8 * len(column[:1000])


def _by_titles(grid: Grid) -> dict[str, int]:
    found = {role: grid.table.find(_TITLES[role]) for role in ("child", "weight")}
    roles = {role: column for role, column in found.items() if column is not None}
    if (parent := linking_column(grid)) is not None:
        roles["parent"] = parent
        if (ids := _id_column(grid, parent, roles.get("child"))) is not None:
            roles["child"] = ids
    roles = with_texts(grid, roles)
    if "child" in roles and "parent" not in roles:
        free = grid.table.free(roles.values())
        roles |= {f"quantity {c}": c for c in free if _is_quantity(grid, c, roles)}
        ids_too = (column for column in free if cell_at(grid.titles, column).endswith("id"))
        if len(referring := [c for c in ids_too if _refers_to(grid, c, roles["child"])]) == 1:
            roles["parent"] = referring[0]
    return roles


def _by_cells(grid: Grid) -> dict[str, int]:
    """Without a header, three columns are an edge with its weight, or an id, parent and name."""
    ids, *others = grid.table.free() or [0]
    if len(others) < 2:
        return {}
    names = [column for column in others if _holds_names(grid, column, ids)]
    parent = others[1] if others[0] in names else others[0]
    weighted = len(others) == 2 and _holds_numbers(grid.column(others[1]))
    if (parent == others[1] or not weighted) and _refers_to(grid, parent, ids):
        return {"child": ids, "parent": parent} | ({"name": names[0]} if names else {})
    return {"weight": others[1]} if weighted else {}


def _id_column(grid: Grid, parent: int, titled: int | None) -> int | None:
    """The column that the parents refer to, whatever its title, if `titled` holds none of them."""
    parents = set(grid.column(parent)) - NO_PARENT
    plain = cell_at(grid.titles, titled) in (*titles.CHILD, *titles.ID, *titles.SOURCE)
    if plain or parents & set(grid.column(titled)):
        return None
    others = [column for column in range(grid.table.width) if column != parent]
    holding = (c for c in others if 2 * len(parents & set(grid.column(c))) > len(parents))
    named = (
        c
        for c in others
        if titled is None and cell_at(grid.titles, c).endswith(("id", "uri", "iri"))
    )
    return next(itertools.chain(holding, named), None)


def _is_quantity(grid: Grid, column: int, roles: dict[str, int]) -> bool:
    """Beside an id and a name, a depth or a price is no parent, though nothing else is left."""
    title = cell_at(grid.titles, column)
    of_ids = "name" in roles and grid.titles[roles["child"]] not in titles.CHILD
    if not of_ids or not _holds_numbers(grid.column(column)):
        return False
    listed = set(grid.column(roles["child"]))
    parents = {cell for cell in grid.column(column) if cell not in NO_PARENT}
    unlisted = 2 * len(parents & listed) < len(parents) and not title.endswith(("id", "code"))
    return title in _QUANTITIES or unlisted


def _holds_numbers(column: list[str]) -> bool:
    mark = numbers.decimal_mark(column)
    return all(numbers.to_amount(cell, mark) is not None for cell in column if cell)


def _holds_names(grid: Grid, column: int, ids: int) -> bool:
    """Whether a column has text that seldom repeats, and is no row's id."""
    texts = {cell for cell in grid.column(column) if numbers.to_number(cell) is None}
    return len(texts - {""}) > 0.8 * len(grid.full_rows) and texts.isdisjoint(grid.column(ids))


def _refers_to(grid: Grid, column: int, ids: int) -> bool:
    """Whether `ids` has one row for each node, and `column` holds nothing but them."""
    keys = [cell_at(cells, ids) for _, cells in grid.full_rows]
    parents = {cell for cell in grid.column(column) if cell.lower() not in NO_PARENT}
    return len(set(keys)) == len(keys) and bool(parents) and parents <= set(keys)
