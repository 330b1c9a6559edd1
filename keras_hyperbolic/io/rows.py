"""Splits lines into cells, and finds the delimiter to do it with."""

import collections
import csv
import itertools
import re
from collections.abc import Iterable, Iterator

from keras_hyperbolic.io.decoding import MAX_LINE, clean
from keras_hyperbolic.io.numbers import to_number

Row = tuple[int, list[str]]
"""A line number and its cells."""

HEAD = 200
"""The delimiter and the header are looked for in this many lines."""

_TRAILING = "text follows a closing quote"
_SPANNING = "a quote opens, and closes inside a later cell"
_ADVICE = "Put quotes around a cell that starts with one, and double those inside it."
_MARKDOWN_RULE = re.compile(r"\|? *:?-+:? *(\| *:?-+:? *)+\|?\s*")


def split_rows(
    lines: Iterable[str], name: str | None, delimiters: str
) -> tuple[Iterator[Row], str]:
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
    for line in rest:
        if '"' in line and _quoted_row(line, rest, "\t")[1]:
            # The head may end inside a cell.
            return len(head) == HEAD and next(rest, None) is None and '"' not in lines[-1]
    return True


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
            cells, fault = _quoted_row(line, iter(()) if may_be_comment else rest, delimiter)
            if fault and fault != _TRAILING and name is not None and not may_be_comment:
                raise ValueError(f"{name}, line {number}: {fault}. {_ADVICE}")
            cells = list(map(clean, cells))
        else:
            cells = line.split(None if delimiter == " " else delimiter)
            cells = list(map(str.strip if line.isascii() else clean, cells))
        if any(cells) or line == '""':  # That is an empty text, in a table of one column.
            yield number, cells


def _quoted_row(line: str, rest: Iterator[str], delimiter: str) -> tuple[list[str], str]:
    """The cells of a row that may go on over further lines, and what is amiss with its quotes."""
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for one in itertools.chain([line], rest):
            taken.append(one)
            yield one + "\n"

    limit = csv.field_size_limit(MAX_LINE)  # It holds for the whole process, so it is put back.
    try:
        cells = next(csv.reader(lines(), delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error as error:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        if "end of data" in str(error):
            return cells, "a quote opens and never closes"
        return cells, _TRAILING if len(taken) == 1 else _SPANNING
    finally:
        csv.field_size_limit(limit)
    whole_rows = delimiter == "\t" and all(0 < x.count("\t") == len(cells) - 1 for x in taken)
    return cells, _SPANNING if len(taken) > 1 and whole_rows else ""
