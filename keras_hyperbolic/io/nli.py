"""Pairs of sentences labelled for inference, in the formats that SNLI and MultiNLI come in."""

import json
from collections.abc import Iterable
from typing import Any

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
        triples = [_triple(record, f"{name}, line {n}") for n, record in _records(lines, name)]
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


def _records(lines: list[str], name: str) -> Iterable[tuple[int, Any]]:
    try:
        whole = json.loads("\n".join(lines))
    except (ValueError, RecursionError):
        return json_files.objects_by_line(lines, name)
    if isinstance(whole, dict):
        whole = (
            list(whole.values()) if all(isinstance(x, dict) for x in whole.values()) else [whole]
        )
    return ((1, record) for record in whole)


def _triple(record: Any, where: str) -> list[str]:
    fields = {tables.simplify(k): v for k, v in record.items()} if isinstance(record, dict) else {}
    found = [[fields[name] for name in names if name in fields] for names in _ROLES.values()]
    if not all(found):
        raise ValueError(f"{where}: expected the fields premise, hypothesis and label.")
    return ["" if values[0] is None else str(values[0]) for values in found]
