"""Documents' labels, from their folders' names or from a file."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from keras_hyperbolic.io import files, tables
from keras_hyperbolic.io.tables import Columns, cell_at

_ROLES = {
    "label": ("label", "class", "category", "topic", "group", "target", "newsgroup", "sentiment"),
    "id": ("id", "key", "docid", "documentid", "postid", "uuid", "name", "filename", "document"),
    "split": ("split", "set", "partition"),
}


class Labels(NamedTuple):
    rows: np.ndarray
    """The documents that have a label."""
    labels: list[str]
    test: np.ndarray | None
    """Which of them are marked for testing, if some are and some are not."""


def from_folders(keys: Sequence[str]) -> Labels:
    """A file's label is its folder's name. One above that, `test` or `x-test`, marks tests."""
    paths = {row: path for row, key in enumerate(keys) if (path := PurePosixPath(key)).parent.name}
    labels = [path.parent.name for path in paths.values()]
    if len(set(labels)) < 2:
        raise ValueError("The documents are not in folders by class. Give a file of labels.")
    return _labels(list(paths), labels, [str(path.parent.parent) for path in paths.values()])


def from_file(
    path: files.PathLike, keys: Sequence[str], columns: Columns = None, encoding: str | None = None
) -> Labels:
    """Reads a label a line, in the documents' order, or a table of `id`, `label` and `split`."""
    lines = files.read_lines(path, encoding)
    known = {name for names in _ROLES.values() for name in names}
    table = tables.parse_table(lines, str(path), known, columns, delimiters="\t;,")
    rows, index = tables.without_margins(table), {key: row for row, key in enumerate(keys)}
    roles = table.choose(_ROLES, columns)
    free = table.free(roles, rows)
    if "id" not in roles and columns is None and len(free) + ("label" in roles) > 1:
        # The column that holds the most ids is theirs, if any holds as many as half.
        hits = {c: len({cell_at(cells, c) for _, cells in rows} & index.keys()) for c in free}
        if 2 * max(hits.values()) > len(rows):
            roles["id"] = max(hits, key=hits.__getitem__)
    roles = table.fill(roles, ("label",), rows, "LABEL,ID")
    if "id" not in roles and len(rows) != len(keys):
        raise ValueError(
            f"{path} has {len(rows):,} labels for {len(keys):,} documents. Give one for each, or "
            "a column of ids with --columns LABEL,ID."
        )
    found: dict[int, list[str]] = {}
    for position, (line, cells) in enumerate(rows):
        row = index.get(cell_at(cells, roles["id"])) if "id" in roles else position
        if row is None or row in found:
            problem = "is no document's id" if row is None else "comes twice"
            raise table.error(line, f"{cell_at(cells, roles['id'])!r} {problem}. See --columns.")
        if cell_at(cells, roles["label"]):
            found[row] = cells
    if not found:
        raise ValueError(f"{path}: the column of labels is empty. See --columns LABEL,ID.")
    labels, splits = (
        [cell_at(found[row], roles.get(role)) for row in sorted(found)]
        for role in ("label", "split")
    )
    return _labels(sorted(found), labels, splits)


def _labels(rows: list[int], labels: list[str], splits: list[str]) -> Labels:
    test = np.array([bool(re.search(r"(?<![a-z])test(?![a-z])", s.lower())) for s in splits], bool)
    return Labels(np.array(rows, int), labels, test if 0 < test.sum() < len(test) else None)
