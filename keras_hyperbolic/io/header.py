"""From rows to a header: the one place that says which row names the columns."""

import collections
import re

from keras_hyperbolic.io.numbers import to_number
from keras_hyperbolic.io.records import Known
from keras_hyperbolic.io.rows import Row, cell_at, filled, is_comment

TITLES = 30
"""A header is looked for in this many rows."""

_CODE = re.compile(r"(?=.*\d)[\w.:/*-]{1,200}|[A-Z]{1,5}", re.ASCII)
_WORDS = re.compile(r"[^\W\d]{1,20}([ .-][^\W\d]{1,20})?")
_NUMERAL = re.compile(r"[A-Z]{1,2}|[IVX]+|\S*\d\S*")


def simplify(name: str) -> str:
    """A column's name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def is_code(cell: str) -> bool:
    """Whether a cell is one word with a digit, or a few capitals."""
    return bool(_CODE.fullmatch(cell))


def find(
    top: list[Row], name: str, known: Known, asked: set[str] | None, said: bool | None, edges: bool
) -> int | None:
    """The header's position. Whatever stands above it is a comment, or fills fewer cells.

    It has the names that were `asked` for, or usual names, or else is unlike the rows below.
    """
    if said is False:
        return None
    rows = [cells for _, cells in top]
    counts = collections.Counter(cell for cells in set(map(tuple, rows)) for cell in set(cells))
    best, most, widest = None, 0, 0
    for i, cells in enumerate(rows[:TITLES]):
        if asked and asked <= set(map(simplify, cells)):
            return i
        names = [cell for cell in cells if cell and known(cell)]
        if is_comment(cells) and len(names) < max(2, filled(cells) - 1):
            continue
        if filled(cells) <= widest:
            if best is None and asked is None and len(names) == filled(cells) > 1:
                raise ValueError(
                    f"{name}, line {top[i][0]}: {cells} may be a header or data. Give --columns "
                    "by name if it is a header, and else by number."
                )
            continue
        widest = widest if is_comment(cells) else filled(cells)
        below = [x for x in rows[i + 1 :] if filled(x) >= min(2, filled(cells)) and x != cells]
        apart = all(counts[cell] == 1 for cell in cells if cell)
        score = sum(known(cell) for cell in names if counts[cell] == 1 or not edges)
        if score < 2:  # One usual name may be a text, or a node.
            named = score and _are_titles(cells) and not (edges and len(cells) == 2)
            score = apart and (named or (widest > 1 and _is_unlike(cells, below, edges)))
        if score and (score > most or (most == 1 == filled(rows[best or 0]))):
            best, most = i, score
    if best is None and said:
        plain = [i for i, cells in enumerate(rows) if not is_comment(cells)]
        return max(plain, key=lambda i: filled(rows[i]) > 1, default=None)
    return best


def _are_titles(cells: list[str]) -> bool:
    """Whether most cells are a few words, and none is a path."""
    titles = [x for x in cells if x and len(x.split()) < 5 and to_number(x) is None]
    return 2 * len(titles) > filled(cells) and not any(">" in cell for cell in cells)


def _is_unlike(cells: list[str], below: list[list[str]], edges: bool) -> bool:
    """Whether a row has no number, but a word over codes, over sentences or over repeats."""
    below = [row for row in below if not is_comment(row)]
    columns = [
        (x, [y for row in below if (y := cell_at(row, c))]) for c, x in enumerate(cells) if x
    ]
    if any(to_number(x) is not None or any(y.startswith(x) for y in ys) for x, ys in columns):
        return False
    short = all(_WORDS.fullmatch(title) for title, _ in columns)
    for title, column in columns:
        if not column or (_NUMERAL.fullmatch(title) and is_code(title)):
            continue
        if all(to_number(x) is not None or (is_code(x) and len(column) > 2) for x in column):
            return True
        long = sum(not _WORDS.fullmatch(cell) for cell in column)
        if short and not edges and long >= max(2, 0.8 * len(below)):
            return True
    firsts = collections.Counter(row[0] for row in below)
    return edges and len(columns) > 2 and "" not in firsts and min(firsts.values(), default=0) > 1
