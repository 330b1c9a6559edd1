"""Documents' labels, from their folders' names or from a file."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from keras_hyperbolic.data.hierarchy import warn_of_near_duplicates
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.io.schema import ID_TITLES, Role, Schema, holds_labels
from keras_hyperbolic.io.tables import Columns, Reading

_LABELS = ("label", "class", "category", "topic", "group", "target", "newsgroup", "sentiment")
_SCHEMA = Schema(
    Role("label", _LABELS, holds_labels, needed=True, joiner=" > "),
    Role("id", (*ID_TITLES, "name", "filename", "document")),
    Role("split", ("split", "set", "partition")),
    delimiters="\t;,",
)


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
    path: PathLike,
    keys: Sequence[str],
    columns: Columns = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Labels:
    """Reads a label a line, in the documents' order, or a table of `id`, `label` and `split`."""
    table = _SCHEMA.whole(path, Reading(columns, encoding, sheet))
    index = {key: row for row, key in enumerate(keys)}
    # The column that holds the most ids is theirs, if any holds as many as half.
    hits = {c: len(index.keys() & table.column(c)) for c in table.free({table.find(_LABELS)})}
    best = max(hits, key=hits.__getitem__, default=0)
    has_ids = len(table.free()) > 1 and 2 * hits.get(best, 0) > len(table.head)
    roles = _SCHEMA.settle(table, columns, {"id": (best,)} if has_ids else None)
    if "id" not in roles and len(table.head) != len(keys):
        raise ValueError(
            f"{path} has {len(table.head):,} labels for {len(keys):,} documents. Give one for "
            "each, or a column of ids with --columns LABEL,ID."
        )
    found: dict[int, tuple[str, str]] = {}
    for position, (line, (label, key, split)) in enumerate(_SCHEMA.records(table, roles)):
        row = index.get(key) if "id" in roles else position
        if row is None or row in found:
            problem = "is no document's id" if row is None else "comes twice"
            raise table.error(line, f"{key!r} {problem}. See --columns.")
        if label:
            found[row] = label, split
    if not found:
        raise ValueError(f"{path}: the column of labels is empty. See --columns LABEL,ID.")
    rows = sorted(found)
    warn_of_near_duplicates(sorted({label for label, _ in found.values()}), str(path), "classes")
    return _labels(rows, [found[row][0] for row in rows], [found[row][1] for row in rows])


def _labels(rows: list[int], labels: list[str], splits: list[str]) -> Labels:
    test = np.array([bool(re.search(r"(?<![a-z])test(?![a-z])", s.lower())) for s in splits], bool)
    return Labels(np.array(rows, int), labels, test if 0 < test.sum() < len(test) else None)
