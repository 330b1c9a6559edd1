"""Numbers as people write them in a table's cells."""

import math
import re
from collections.abc import Iterable

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
_GROUPED = {
    ".": re.compile(r"[1-9]\d{0,2}([,' ’]\d{3})+(\.\d*)?"),
    ",": re.compile(r"[1-9]\d{0,2}([.' ’]\d{3})+(,\d*)?"),
}
"""Thousands in groups, by the decimal mark that goes with them."""
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def to_number(cell: str) -> float | None:
    """A finite number with no groups of thousands: a comma is a decimal point."""
    cell = cell.replace("\u2212", "-").replace("\uff0e", ".")
    value = float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else math.inf
    return value if math.isfinite(value) else None


def decimal_mark(column: Iterable[str]) -> str | None:
    """The mark that a column's cells agree on, if any of them shows it.

    >>> decimal_mark(["1,200", "0,5"]), decimal_mark(["1,200,000"]), decimal_mark(["1,200"])
    (',', '.', None)
    """
    marks = set()
    for cell in column:
        if _EITHER_WAY.fullmatch(cell) or not ("." in cell or "," in cell):
            continue
        grouped = {mark for mark, pattern in _GROUPED.items() if pattern.fullmatch(cell)}
        marks |= grouped or {"," if "," in cell else "."}
    return marks.pop() if len(marks) == 1 else None


def is_ambiguous(cell: str, mark: str | None) -> bool:
    """Whether a cell such as `1,200` may be 1200 or 1.2, in a column with that decimal mark."""
    return mark is None and "," in cell and bool(_EITHER_WAY.fullmatch(cell))


def to_amount(cell: str, mark: str | None) -> float | None:
    """A number that may have groups of thousands, in a column with that decimal mark."""
    mark = mark or "."
    if _GROUPED[mark].fullmatch(cell):
        cell = re.sub(rf"[^\d{mark}]", "", cell)
    return to_number(cell)
