"""Pairs of sentences labelled for inference, in the formats that SNLI and MultiNLI come in."""

import itertools
import json
from collections.abc import Iterable, Sequence
from typing import Any

from keras_hyperbolic import _checks
from keras_hyperbolic.io import files, tables
from keras_hyperbolic.io.corpora import json_files
from keras_hyperbolic.io.tables import Columns, cell_at

_ROLES = {
    "premise": ("sentence1", "premise", "texta"),
    "hypothesis": ("sentence2", "hypothesis", "textb"),
    "label": ("goldlabel", "label"),
}


def read_nli(
    path: files.PathLike, columns: Columns = None, encoding: str | None = None
) -> list[tuple[str, str, str]]:
    """Reads `(premise, hypothesis, label)` from JSON Lines, JSON or a table, less label `-`."""
    lines, name = files.read_lines(path, encoding), str(path)
    if next((line for line in lines if line.strip()), "").lstrip()[:1] in ("{", "["):
        fields = _fields(columns)
        triples = [_triple(record, fields, where) for where, record in _records(lines, name)]
    else:
        known = {word for words in _ROLES.values() for word in words}
        table = tables.parse_table(lines, name, known, columns, delimiters="\t;,")
        rows = tables.without_margins(table)
        roles = table.fill(
            table.choose(_ROLES, columns), list(_ROLES), rows, "PREMISE,HYPOTHESIS,LABEL"
        )
        triples = [[cell_at(cells, roles[role]) for role in _ROLES] for _, cells in rows]
    labelled = [(a.strip(), b.strip(), y) for a, b, y in triples if y not in ("-", "", "-1")]
    if not labelled:
        raise ValueError(f"{path} holds no labelled pair. See --columns.")
    return labelled


def _records(lines: list[str], name: str) -> Iterable[tuple[str, Any]]:
    """Each record, after where it stands."""
    try:
        whole = json.loads("\n".join(lines))
    except (ValueError, RecursionError):
        return ((f"{name}, line {n}", x) for n, x in json_files.objects_by_line(lines, name))
    if isinstance(whole, dict):
        whole = (
            list(whole.values()) if all(isinstance(x, dict) for x in whole.values()) else [whole]
        )
    return ((f"{name}, record {n}", record) for n, record in enumerate(whole, 1))


def _fields(columns: Columns) -> list[Sequence[str]]:
    """The names that each role may have in a record."""
    given = [] if columns is None else tables.split_columns(columns)
    if len(given) > len(_ROLES):
        raise _checks.invalid("columns", f"at most {', '.join(_ROLES)}", columns)
    named = itertools.zip_longest(_ROLES, given)
    return [(tables.simplify(name),) if name else _ROLES[role] for role, name in named]


def _triple(record: Any, fields: list[Sequence[str]], where: str) -> list[str]:
    values = {tables.simplify(k): v for k, v in record.items()} if isinstance(record, dict) else {}
    found = [[values[name] for name in names if name in values] for names in fields]
    if not all(found):
        raise ValueError(
            f"{where}: expected the fields premise, hypothesis and label, among {list(values)}. "
            "Name them with --columns."
        )
    return ["" if first is None else str(first) for first, *_ in found]
