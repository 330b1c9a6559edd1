"""From lines to rows of cells."""

import collections
import csv
import itertools
import re
from collections.abc import Iterable, Iterator

from keras_hyperbolic.io.decoding import MAX_LINE, clean

Row = tuple[int, list[str]]
"""A line number and its cells."""

HEAD = 200
"""The delimiter and the header are looked for in this many lines."""
WHOLE = "\0"
"""The delimiter of a table with one column. No text has it."""

_SAMPLE = 30
_LONG_CELL = re.compile(r'(?<![^\t\n,;|])"(?=[^"\n]{40}|[^"]*\n)([^"\t]|"")*+("(?![^\t\n,;|])|\Z)')
"""Prose in quotes, whose own marks and lines would drown those of the table."""
_MARKDOWN_RULE = re.compile(r"\|? *:?-+:? *(\| *:?-+:? *)+\|?\s*")
_COMMENT = re.compile(r"(#+|%+|//|```\w*)( |$)")


def split_rows(
    lines: Iterable[str], name: str | None, delimiters: str
) -> tuple[Iterator[Row], str]:
    """The rows that are not blank, and which of `delimiters` parts their cells."""
    lines = iter(lines)
    head = list(itertools.islice(lines, HEAD))
    head = ["" if "---" in line and _MARKDOWN_RULE.fullmatch(line) else line for line in head]
    if hint := re.fullmatch("sep=(.)", head[0].strip('" ') if head else ""):  # Excel's own.
        head[0], delimiters = "", hint[1]
    delimiter, quote = _dialect(head, delimiters)
    return _rows(itertools.chain(head, lines), delimiter, quote, name), delimiter


def cell_at(cells: list[str], column: int | None) -> str:
    return cells[column] if column is not None and column < len(cells) else ""


def filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def mode(values: Iterable[int]) -> int:
    counts = collections.Counter(values)
    return max(counts, key=lambda value: (counts[value], value), default=0)


def is_comment(cells: list[str], width: int | None = None) -> bool:
    """`# note` is a comment, but `#tag` in a row as wide as the table is data."""
    return bool(_COMMENT.match(cells[0])) or (
        cells[0][:1] == "#" and width not in (None, len(cells))
    )


def _dialect(head: list[str], delimiters: str) -> tuple[str, str]:
    """CleverCSV chooses, among the marks that most lines have and that text is least apt to."""
    text = "\n".join(line for line in head if line.strip() and line[:2] != "# ")
    lines = _LONG_CELL.sub('"x"', text).split("\n")
    for marks, sign in (("|", "\t\\|\t"), ("\t", "\t"), ("\t;,|", r"[;|]|(?<!\d),|,(?!\d)")):
        offered = [mark for mark in delimiters if mark in marks]
        if offered and 2 * sum(bool(re.search(sign, line)) for line in lines) >= len(lines):
            break
    else:
        offered = list(delimiters)
    quoted = [line for line in lines[_SAMPLE:] if '"' in line]
    sample = "\n".join(line[:1000] for line in lines[:_SAMPLE] + quoted[:10])
    offered = [mark for mark in offered if mark in sample] or offered[:1]
    # A mark that some line lacks, as the header does a list's, is no rival to one that all have.
    offered = [mark for mark in offered if all(mark in line for line in lines)] or offered
    # Many tab-separated files quote nothing, and have cells that merely start with a quote.
    quote = "" if offered == ["\t"] and '"' in sample else '"'
    if delimiters == WHOLE or (len(offered) == 1 and quote and not re.search(r"\B'", sample)):
        return offered[0], quote  # There is nothing to choose.
    import clevercsv  # It takes a fifth of a second.

    found = clevercsv.Detector().detect(sample, offered)
    return (found and found.delimiter) or offered[0], (found and found.quotechar) or quote


def _rows(lines: Iterable[str], delimiter: str, quote: str, name: str | None) -> Iterator[Row]:
    """Without a `name` for the errors, a quote need not close."""
    numbered = enumerate(lines, 1)
    rest = (line for _, line in numbered)
    past_comments = False
    for number, line in numbered:
        if delimiter == " ":
            line = clean(line).replace("\t", " ")
        past_comments = past_comments or (bool(line) and not line.startswith("#"))
        if delimiter == " " and line.startswith("# "):  # As in SNAP's `# FromNodeId ToNodeId`.
            cells = ["# " + line.split()[1], *line.split()[2:]]
        elif quote and quote in line and (past_comments or not line.startswith("# ")):
            cells = _quoted_row(line, rest, delimiter, quote, name and f"{name}, line {number}")
        else:
            cells = line.split(None if delimiter == " " else delimiter)
            cells = list(map(str.strip if line.isascii() else clean, cells))
        if any(cells) or line == '""':  # That is an empty text, in a table of one column.
            yield number, cells


def _quoted_row(line: str, rest: Iterator[str], mark: str, q: str, where: str | None) -> list[str]:
    """The cells of a row that may go on over further lines."""
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for one in itertools.chain([line], rest):
            taken.append(one)
            yield one + "\n"

    limit = csv.field_size_limit(MAX_LINE)  # It holds for the whole process, so it is put back.
    try:
        reader = csv.reader(
            lines(), delimiter=mark, quotechar=q, skipinitialspace=True, strict=True
        )
        cells = next(reader)
        broken = len(taken) > 1 and all(0 < x.count("\t") == len(cells) - 1 for x in taken)
    except csv.Error as error:  # In `'l'eau';5`, only a quote before the delimiter closes a cell.
        d = re.escape(mark)
        found = re.findall(rf"(?:^|{d}) *(?:{q}(.*?){q} *(?={d}|$)|([^{d}]*))", line)
        cells = [re.sub(rf"[\\{q}]{q}", q, inside) or plain for inside, plain in found]
        broken = len(taken) > 1 or "end of data" in str(error)
    finally:
        csv.field_size_limit(limit)
    if broken and where:
        raise ValueError(
            f"{where}: a quote opens, and does not close at the end of its cell. Put quotes around "
            "a cell that starts with one, and double those inside it."
        )
    return list(map(clean, cells))
