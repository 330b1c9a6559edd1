"""Splits lines into cells, and finds the delimiter to do it with."""

import collections
import itertools
import re
from collections.abc import Iterable, Iterator

from keras_hyperbolic.io.decoding import clean
from keras_hyperbolic.io.numbers import to_number

Row = tuple[int, list[str]]
"""A line number and its cells."""

HEAD = 200
"""The delimiter and the header are looked for in this many lines."""

_OPENING_QUOTE = re.compile(' *"')
_MARKDOWN_RULE = re.compile(r"\|? *:?-+:? *(\| *:?-+:? *)+\|?\s*")


def split_rows(lines: Iterable[str], name: str, delimiters: str) -> tuple[Iterator[Row], str]:
    """The rows that are not blank, and which of `delimiters` parts their cells."""
    lines = iter(lines)
    head = list(itertools.islice(lines, HEAD))
    head = ["" if "---" in line and _MARKDOWN_RULE.fullmatch(line) else line for line in head]
    if hint := re.fullmatch("sep=(.)", head[0].strip('" ') if head else ""):  # Excel's own.
        head[0], delimiter, quoted = "", hint[1], True
    else:
        delimiter = _delimiter(head, delimiters)
        quoted = delimiter != "\t" or _quotes_enclose_cells(head)
    return _rows(itertools.chain(head, lines), delimiter, quoted, name), delimiter


def mode(values: Iterable[int]) -> int:
    counts = collections.Counter(values)
    return max(counts, key=lambda value: (counts[value], value), default=0)


def _delimiter(head: list[str], delimiters: str) -> str:
    """The one that splits the most lines alike."""
    lines = _without_comments(head)
    if "|" in delimiters and lines and all("\t|\t" in line for line in lines):
        return "|"  # NCBI pads its bars with tabs.
    scores = {delimiter: _agreement(lines, delimiter) for delimiter in delimiters}
    marked = [d for d in delimiters if d != " " and scores[d] >= 0.5]
    best = max(marked or delimiters, key=scores.__getitem__)
    return " " if best == "," and " " in scores and _only_decimal_commas(lines) else best


def _without_comments(head: list[str]) -> list[str]:
    return [line for line in head if line.strip() and not line.startswith("# ")]


def _agreement(lines: list[str], delimiter: str) -> float:
    widths = [len(cells) for _, cells in _rows(lines, delimiter, True, None)]
    split = [width for width in widths if width > 1]
    if delimiter == "\t" and 2 * len(split) >= len(widths) > 0:
        return 2.0  # Tabs are seldom inside a cell.
    return (len(split) + split.count(mode(split))) / (2 * len(widths)) if split else 0.0


def _only_decimal_commas(lines: list[str]) -> bool:
    rows = [line.split() for line in lines[1:] or lines]
    cells = (cell for row in rows for cell in row if "," in cell)
    return all(len(row) > 2 for row in rows) and all(to_number(c) is not None for c in cells)


def _quotes_enclose_cells(head: list[str]) -> bool:
    """Many tab-separated files quote nothing, and have cells that merely start with a quote."""
    lines = _without_comments(head)
    rest = iter(lines)
    if all(_QuotedRow(line, rest, "\t").regular for line in rest if '"' in line):
        return True
    return len(head) == HEAD and lines[-1].count('"') % 2 == 1


def _rows(lines: Iterable[str], delimiter: str, quoted: bool, name: str | None) -> Iterator[Row]:
    """Without a `name` for the errors, a quote need not close."""
    numbered = enumerate(lines, 1)
    rest = (line for _, line in numbered)
    past_comments = False
    for number, line in numbered:
        if delimiter == " ":
            line = clean(line).replace("\t", " ")
        past_comments = past_comments or (bool(line) and not line.startswith("#"))
        if quoted and '"' in line:
            # A comment's lone quote must not swallow the rows below it.
            may_be_comment = line.startswith("# ") and (delimiter == " " or not past_comments)
            row = _QuotedRow(line, iter(()) if may_be_comment else rest, delimiter)
            if name is not None and not may_be_comment:
                row.check(f"{name}, line {number}")
            cells = row.cells
        else:
            cells = line.split() if delimiter == " " else line.split(delimiter)
        cells = [clean(cell) for cell in cells]
        if any(cells) or line == '""':  # That is an empty text, in a table of one column.
            yield number, cells


class _QuotedRow:
    """A row of CSV, which may go on over further lines.

    The `csv` module reads a long cell only if a limit is raised for the whole process.
    """

    def __init__(self, line: str, rest: Iterator[str], delimiter: str) -> None:
        self._line, self._rest, self._delimiter = line, rest, delimiter
        self._at, self._lines, self._closed = 0, 1, True
        self.regular = True
        """Whether each quoted cell ends with its closing quote."""
        self.cells: list[str] = []
        while self._at <= len(self._line):
            self.cells.append(self._cell())

    def check(self, where: str) -> None:
        if not self._closed:
            raise ValueError(f"{where}: a quote opens and never closes.")
        if self._lines > 1 and not self.regular:
            raise ValueError(f"{where}: a quote opens, and closes inside a later cell.")

    def _cell(self) -> str:
        opening = _OPENING_QUOTE.match(self._line, self._at)
        quoted = self._quoted(opening.end()) if opening else ""
        while not opening and self._line.startswith(" ", self._at):
            self._at += 1
        end = self._line.find(self._delimiter, self._at)
        plain = self._line[self._at : end if end >= 0 else None]
        self._at += len(plain) + 1
        self.regular &= not (opening and plain)
        return quoted + plain

    def _quoted(self, start: int) -> str:
        parts = []
        while (end := self._closing_quote(start)) < 0:
            parts.append(self._line[start:])
            line = next(self._rest, None)
            if line is None:
                self._closed = self.regular = False
                start = end = len(self._line)
                break
            self._line, self._lines, start = line, self._lines + 1, 0
        self._at = end + 1
        return "\n".join([*parts, self._line[start:end]]).replace('""', '"')

    def _closing_quote(self, start: int) -> int:
        at = self._line.find('"', start)
        while at >= 0 and self._line.startswith('""', at):
            at = self._line.find('"', at + 2)
        return at
