"""Writes CSV files that a spreadsheet can open without running any cell as a formula."""

import csv
import os
import re
from collections.abc import Iterable, Sequence

from keras_hyperbolic._utils import atomic

Cell = str | float | None

_FORMULA = re.compile(r"\s*[=+\-@]")
_SIGNED_NUMBER = re.compile(r"[-+](\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)


def write_csv(
    path: str | os.PathLike[str], header: Sequence[str], rows: Iterable[Sequence[Cell]]
) -> None:
    """Writes the rows as UTF-8, whole or not at all."""
    with atomic.replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(inert, header))
        writer.writerows(map(inert, row) for row in rows)


def inert(cell: Cell) -> Cell:
    """The cell, behind an apostrophe if it would be a formula. That is a spreadsheet's own mark.

    >>> [inert(cell) for cell in ("=1+1", "@home", "-1.5", -2, "a=b")]
    ["'=1+1", "'@home", '-1.5', -2, 'a=b']
    """
    if isinstance(cell, str) and _FORMULA.match(cell) and not _SIGNED_NUMBER.fullmatch(cell):
        return "'" + cell
    return cell
