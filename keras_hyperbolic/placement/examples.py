"""Reads labelled records: a table of texts, and the key of each one's node."""

import copy
import dataclasses
import functools
import logging
import re
import warnings

from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.data.keys import KeyIndex, UnknownKeyError
from keras_hyperbolic.io import files, schema, tables
from keras_hyperbolic.io.formats import titles
from keras_hyperbolic.io.formats.steps import SEPARATOR
from keras_hyperbolic.io.schema import Role, Roles, Schema
from keras_hyperbolic.io.tables import Columns, Reading, Table, simplify
from keras_hyperbolic.placement import queries, reviews
from keras_hyperbolic.placement.answers import paths
from keras_hyperbolic.placement.texts import NO_CLASS, Examples, Text, main_name

log = logging.getLogger(__name__)

_STRANGERS = 0.05  # More unknown classes than this share are a misread file.
_KEYS = ("key", "label", "class", "category", "code", "node", "parent", "categoryid", "target")
_SCHEMA = Schema(
    queries.TEXT,
    Role("key", _KEYS, schema.holds_labels, needed=True, joiner=SEPARATOR),
    queries.DESCRIPTION,
    flag="--example-columns",
    others=(*schema.ID_TITLES, "group", "subcategory", "labels"),
)


def read_examples(
    path: files.PathLike,
    hierarchy: Hierarchy,
    columns: Columns = None,
    encoding: str | None = None,
    sheet: str | None = None,
    flag: str = _SCHEMA.flag,
    to_score: bool = False,
) -> Examples:
    """A node is given by its key, by a name that only it has, or by a column for each level.

    Of a table from `place`, only the reviewed rows are read. A file `to_score` a run on is read
    whole, and a few of its rows may have `NO_CLASS`.
    """
    reader, nodes = copy.copy(_SCHEMA), _Nodes(hierarchy)
    reader.flag = flag
    table = reader.whole(path, Reading(columns, encoding, sheet))
    if reviews.is_review(table, reader.given(table, columns) if columns else {}):
        added = [column for column in reviews.added(table) if nodes.fill(table.column(column))]
        kept = reviews.reviewed(table, nodes.is_suggested, added, to_score or bool(columns))
        table, roles = dataclasses.replace(table, head=kept), reviews.roles(table)
    else:
        found = None if columns else _by_nodes(table, nodes)
        roles = queries.settle(
            reader, table, columns, found, lambda c: not nodes.fill(table.column(c))
        )
    pairs: list[tuple[Text, str]] = []
    unknown: list[tuple[int, str]] = []
    for line, (name, cell, description) in reader.records(table, roles):
        if cell and (text := queries.text_of(name, description)).name:
            if not (rows := nodes.named_by(cell)):
                unknown.append((line, cell))
            pairs += [(text, hierarchy.keys[row]) for row in rows] or [(text, NO_CLASS)]
    if unknown:
        error = _unknown(table, roles, *unknown[0], nodes.index)
        if not to_score or len(unknown) > _STRANGERS * len(pairs):
            raise error
        message = f"{len(unknown):,} rows have a class that the taxonomy lacks, and count as wrong."
        warnings.warn(f"{message} {error}", stacklevel=5)
    if not pairs:
        raise ValueError(f"{path}: no row has both a text and a node. See {flag}.")
    log.info("%s: read %d examples in %d rows", path, len(pairs), len(table.head))
    return Examples.of(pairs)


def records_in(
    source: object, hierarchy: Hierarchy, columns: Columns, encoding: str | None, sheet: str | None
) -> Examples:
    """The rows of a taxonomy's own file, if that is one of records with a column for each level."""
    found = files.as_paths(source) if files.is_paths(source) else []  # type: ignore[arg-type]
    if len(found) != 1 or not {*tables.SUFFIXES, ".xlsx"} & {x.lower() for x in found[0].suffixes}:
        return Examples()
    try:
        table = _SCHEMA.whole(found[0], Reading(None, encoding, sheet))
    except ValueError:  # It has been read as a taxonomy, in a form that records do not have.
        return Examples()
    levels = _levels(table)
    classes = set(zip(*map(table.column, levels), strict=True))
    titled = columns or table.find([*queries.TEXT.titles, *queries.TEXT.hints]) is not None
    if len(levels) < 2 or not titled or len(table.head) < max(len(hierarchy), len(classes) + 1):
        return Examples()
    return read_examples(found[0], hierarchy, columns, encoding, sheet)


class _Nodes:
    def __init__(self, hierarchy: Hierarchy) -> None:
        self.index, self.depths = KeyIndex(hierarchy.keys, hierarchy.names), hierarchy.depths
        self._hierarchy = hierarchy

    @functools.cached_property
    def _paths(self) -> list[str]:
        return paths(self._hierarchy)

    def is_suggested(self, key: str, shown: str) -> bool:
        """Whether the path or name that `place` has `shown` beside a key is still that key's."""
        rows, h = self.named_by(key), self._hierarchy
        return len(rows) == 1 and shown in (self._paths[rows[0]], main_name(h, h.keys[rows[0]]))

    def fill(self, cells: list[str]) -> bool:
        """Whether most of these cells name nodes, as no part of a record's text does."""
        cells = list(filter(None, cells))[:1000]
        return 2 * sum(bool(self.named_by(cell)) for cell in cells) > len(cells)

    def named_by(self, cell: str) -> list[int]:
        """The node that a cell names, or each of several that it lists, or none."""
        if (row := self._row(cell)) is not None:
            return [row]
        for separator in "\n|;,":
            rows = [self._row(part.strip(" []'\"")) for part in cell.split(separator)]
            if separator in cell and None not in rows:
                return [row for row in rows if row is not None]
        return []

    def _row(self, cell: str) -> int | None:
        # A data frame writes whole numbers as `101.0` in a column that has empty cells.
        spellings = (cell, re.sub(r"^(\d+)\.0$", r"\1", cell), cell.rpartition(SEPARATOR)[2])
        return next((row for row in map(self.index.get, spellings) if row is not None), None)


def _levels(table: Table) -> tuple[int, ...]:
    """The columns whose titles are those of levels, from the top down."""
    depths = enumerate(titles.level(simplify(title)) for title in table.header or [])
    return tuple(c for _, c in sorted((depth, c) for c, depth in depths if depth is not None))


def _by_nodes(table: Table, nodes: _Nodes) -> Roles:
    """The key is in the column whose values are the deepest nodes, or in those of the levels."""
    texts = table.find(schema.TEXT_TITLES)
    choices: list[tuple[int, ...]] = [(column,) for column in table.free([texts])]
    if len(levels := _levels(table)) > 1:
        choices.append(levels)

    def evidence(choice: tuple[int, ...]) -> tuple[bool, float, float, bool]:
        rows = list(zip(*(table.column(column) for column in choice), strict=True))
        sample = rows[:: 1 + len(rows) // 1000]
        cells = list(filter(None, (SEPARATOR.join(filter(None, row)) for row in sample)))
        found = [nodes.depths[named].max() for cell in cells if (named := nodes.named_by(cell))]
        # Ids that count the rows may be keys by chance.
        counts_rows = choice == (table.find(["id"]),) and len(choices) > 1
        holds_nodes = 2 * len(found) > len(cells) >= len(sample) / 10 and not counts_rows
        depth = float(sum(found)) / max(1, len(sample))
        return holds_nodes, depth, len(found), choice == (table.find(_KEYS),)

    scores = {choice: evidence(choice) for choice in choices}
    best = max(scores, key=scores.__getitem__, default=None)
    if best is None or not scores[best][2]:
        return {}
    keys = list(zip(*map(table.column, best), strict=True))
    # A column that only repeats each class's name is no text, whatever it is called.
    echoes = tuple(
        column
        for column in table.free([*best, texts])
        if len(set(zip(keys, table.column(column), strict=True))) == len(set(keys)) < len(keys)
    )
    return {"key": best, "names": echoes if len(echoes) < len(table.free(best)) else ()}


def _unknown(table: Table, roles: Roles, line: int, cell: str, index: KeyIndex) -> ValueError:
    try:
        index[cell]
    except UnknownKeyError as error:
        message = str(error)
    if table.header is None and line == table.head[0][0]:
        table.header = table.head[0][1]
        message += f" If this row is the header, give {_SCHEMA.flag_for(table, roles)}."
    return table.error(line, message)
