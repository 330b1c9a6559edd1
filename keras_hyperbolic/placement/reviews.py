"""Reads the table that `place` wrote, after a person has corrected some of its keys."""

import logging
from collections.abc import Callable
from typing import NamedTuple

from keras_hyperbolic.io.csv_writer import inert
from keras_hyperbolic.io.numbers import to_number
from keras_hyperbolic.io.rows import Row
from keras_hyperbolic.io.schema import Roles
from keras_hyperbolic.io.tables import Table, cell_at
from keras_hyperbolic.placement.answers import COLUMNS

log = logging.getLogger(__name__)

_NEEDED = ("rank", "key", "text")
_UNREVIEWED = 0.2  # Of the mistakes that the probabilities foretell, fewer were corrected.


class _Verdict(NamedTuple):
    """The row that holds a text's class."""

    row: Row
    corrected: bool
    accepted: bool
    doubt: float


def is_review(table: Table, given: Roles) -> bool:
    """Whether `place` wrote the table, and no other column is `given` as that of the keys."""
    key = (table.find(["key"]),)
    return all(table.find([name]) is not None for name in _NEEDED) and given.get("key", key) == key


def added(table: Table) -> list[int]:
    """The columns that `place` did not write."""
    return table.free(table.find([name]) for name in (*COLUMNS, "description", "accepted"))


def roles(table: Table) -> Roles:
    found = {name: table.find([name]) for name in ("text", "key", "description")}
    return {name: (column,) for name, column in found.items() if column is not None}


def reviewed(
    table: Table, is_suggested: Callable[[str, str], bool], fixes: list[int], whole: bool
) -> list[Row]:
    """One row for each text: the one whose key was changed, or else the first that is left.

    Args:
        table: What `place` wrote.
        is_suggested: Whether a key is that of the node with this path, or else with this name.
        fixes: Added columns, in which a filled cell takes the place of the key.
        whole: Whether every text counts. Otherwise only those do that a person has looked at.
    """
    names = ("id", "text", "description", "key", "path", "name", "probability", "accepted")
    columns = [table.find([name]) for name in names]
    verdicts: dict[tuple[str, ...], _Verdict] = {}
    for line, cells in table.rows:
        cells = [cell[1:] if cell == inert(cell[1:]) != cell[1:] else cell for cell in cells]
        for fix in filter(None, (cell_at(cells, column) for column in fixes)):
            cells[table.locate("key")] = fix
        *text, key, path, name, probability, accepted = (cell_at(cells, x) for x in columns)
        corrected = not is_suggested(key, path or name)
        if (before := verdicts.get(tuple(text))) is None or (key and corrected > before.corrected):
            doubt = 1 - (to_number(probability) or 1)
            verdicts[tuple(text)] = _Verdict(
                (line, cells), corrected, accepted.lower() == "true", doubt
            )
    if whole:
        return [verdict.row for verdict in verdicts.values()]
    seen = [verdict for verdict in verdicts.values() if verdict.corrected or not verdict.accepted]
    corrections = [verdict for verdict in seen if verdict.corrected]
    if len(corrections) + 1 < _UNREVIEWED * sum(verdict.doubt for verdict in seen):
        seen = corrections
    counts = len(corrections), len(seen) - len(corrections), len(verdicts) - len(seen)
    told = "{:,} texts are corrected, {:,} confirmed, and {:,} left out as not reviewed".format(
        *counts
    )
    advice = "If all were reviewed, give --example-columns text,key"
    if not seen:
        raise ValueError(f"{table.name}: {told}. Type the right `key` over wrong ones. {advice}.")
    log.info("%s: %s%s", table.name, told, f". {advice}" if counts[2] else "")
    return [verdict.row for verdict in seen]
