"""Reads labelled records: a table of texts, and the key of each one's node."""

import copy
import logging
import os
import re
import warnings
from typing import cast

from keras_hyperbolic._utils import checks
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.data.keys import KeyIndex, UnknownKeyError
from keras_hyperbolic.io import files, schema, tables
from keras_hyperbolic.io.formats import titles
from keras_hyperbolic.io.formats.steps import SEPARATOR
from keras_hyperbolic.io.schema import Role, Roles, Schema
from keras_hyperbolic.io.tables import Columns, Reading, Table, simplify
from keras_hyperbolic.placement import queries
from keras_hyperbolic.placement import sheet as review_sheet
from keras_hyperbolic.placement.answers import COLUMNS
from keras_hyperbolic.placement.classes import Tree
from keras_hyperbolic.placement.labels import refusal
from keras_hyperbolic.placement.texts import NO_CLASS, Examples, Text

log = logging.getLogger(__name__)

_STRANGERS = 0.05  # More unknown classes than this share are a misread file.
_LISTED = 50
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
    """Reads a review sheet, or a table of texts and their nodes.

    A node is given by its key, by a name that only it has, or by a column for each level. A few
    rows of a table `to_score` a run on may have `NO_CLASS`.
    """
    if not isinstance(path, str | os.PathLike):
        raise checks.invalid("examples", "the path of a table of texts and classes", path)
    if (reviewed := review_sheet.read(path, Tree(hierarchy), encoding, bool(columns))) is not None:
        if columns:
            raise ValueError(
                f"{path} is a review sheet, of which only `label` is read: drop {flag}."
            )
        return reviewed
    reader, nodes = copy.copy(_SCHEMA), _Nodes(hierarchy)
    reader.flag = flag
    table = reader.whole(path, Reading(columns, encoding, sheet))
    if review_sheet.is_header(table.header or (), bool(columns)):
        raise ValueError(f"{table.name} is a review sheet. Give it as a file of its own.")
    if not (roles := _beside_placements(table, reader.given(table, columns) if columns else {})):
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
        problems = _unknown(table, roles, unknown, nodes.index)
        if not to_score or len(unknown) > _STRANGERS * len(pairs):
            raise refusal(table.name, problems)
        message = f"{len(unknown):,} rows have a class that the taxonomy lacks, and count as wrong."
        warnings.warn(f"{message} The first is on {problems[0]}", stacklevel=5)
    if not pairs:
        raise ValueError(f"{path}: no row has both a text and a node. See {flag}.")
    log.info("%s: read %d examples in %d rows", path, len(pairs), len(table.head))
    return Examples.of(pairs)


def _beside_placements(table: Table, given: Roles) -> Roles:
    """In a table from `place` the keys are suggestions, so only an added column can hold labels."""
    titles = (*COLUMNS, "description")
    ours = {name: column for name in titles if (column := table.find([name])) is not None}
    if len(ours) < 3 or not ours.keys() & {"rank", "probability"}:
        return {}
    key = given.get("key", (table.find(["label"]),))
    if None in key or set(key) & set(ours.values()):
        raise ValueError(
            f"{table.name} is a table from `place`, whose keys are suggestions and not labels.\n"
            "To keep corrections that you made in it, add a column `label`, and copy them there.\n"
            "For new ones, fill in the sheet that `review` writes."
        )
    texts: Roles = {name: (ours[name],) for name in ("text", "description") if name in ours}
    return texts | given | {"key": cast(tuple[int, ...], key)} if "text" in texts else {}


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


def _unknown(
    table: Table, roles: Roles, unknown: list[tuple[int, str]], index: KeyIndex
) -> list[str]:
    """A message for each of the cells, but a file that is misread need not be listed whole."""
    problems = []
    for line, cell in unknown[:_LISTED]:
        try:
            index[cell]
        except UnknownKeyError as error:
            problems.append(f"{table.unit} {line}: {error}")
    if table.header is None and unknown[0][0] == table.head[0][0]:
        table.header = table.head[0][1]
        problems[0] += f" If this row is the header, give {_SCHEMA.flag_for(table, roles)}."
    if rest := len(unknown[_LISTED:]):
        problems.append(f"and {rest:,} more.")
    return problems
