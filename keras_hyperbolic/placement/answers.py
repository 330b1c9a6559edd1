"""A placement, and the table of them that `place` writes."""

import csv
import itertools
import warnings
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from keras_hyperbolic._utils import outputs
from keras_hyperbolic.io.csv_writer import inert, write_csv
from keras_hyperbolic.text.encoders import MULTILINGUAL

CUT, UNKNOWN = "text was cut", "words are unknown"
"""What a row's `note` may say."""


class Placement(NamedTuple):
    """A node that a text may belong under or in, as `HierarchyRun.place` returns it.

    Attributes:
        key: The node's key.
        name: The node's main name.
        path: The names from a root down to the node, joined by `" > "`.
        probability: The probability that this node is the right one.
    """

    key: str
    name: str
    path: str
    probability: float


COLUMNS = ("id", "rank", *Placement._fields, "text")
_PROBABILITY, _DIGITS = COLUMNS.index("probability"), 8


def write(path: Path, header: Sequence[str], rows: Iterable[list[str]]) -> None:
    """The last row's probability ends in a checksum, by which an edited table is known."""

    def sealed() -> Iterator[list[str]]:
        checksum = _checksum(header, 0)
        for row, following in itertools.pairwise(itertools.chain(rows, [None])):
            assert row is not None
            if following is None:
                value = min(float(row[_PROBABILITY]), 0.9999)
                row[_PROBABILITY] = np.format_float_positional(value, 4, False, False) + "000"
            checksum = _checksum([str(inert(cell)) for cell in row], checksum)
            if following is None:
                row[_PROBABILITY] += f"{checksum:0{_DIGITS}}"
            yield row

    write_csv(path, header, sealed())


def _is_as_written(path: Path) -> bool:
    checksum, stated = 0, ""
    with path.open(encoding="utf-8", newline="") as file:
        for row, following in itertools.pairwise(itertools.chain(csv.reader(file), [None])):
            assert row is not None
            if following is None:
                cell = row[_PROBABILITY]
                row[_PROBABILITY], stated = cell[:-_DIGITS], cell[-_DIGITS:]
            checksum = _checksum(row, checksum)
    return stated == f"{checksum:0{_DIGITS}}"


def _checksum(row: Sequence[str], before: int) -> int:
    return zlib.crc32("\0".join(row).encode(), before) % 10**_DIGITS


KIND = outputs.Kind("a table just as `place` wrote it", _is_as_written)


def report_notes(notes: Sequence[str]) -> None:
    """Warns of the texts that the encoder did not read, or not to their end."""
    if count := notes.count(UNKNOWN):
        warnings.warn(
            f"In {count:,} of {len(notes):,} texts the encoder knows few or none of the words. For "
            f"other languages\nthere is {MULTILINGUAL}.",
            stacklevel=4,
        )
    if count := notes.count(CUT):
        warnings.warn(
            f"{count:,} of {len(notes):,} texts are longer than the encoder reads, and were cut.",
            stacklevel=4,
        )
