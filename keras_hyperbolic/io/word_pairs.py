"""Rated word pairs, such as WordSim-353, MEN, SimLex-999 and HyperLex."""

import re
from typing import NamedTuple

import numpy as np

from keras_hyperbolic.io import files, tables
from keras_hyperbolic.io.tables import Columns, cell_at

_ROLES = {
    "first": ("word1", "w1", "term1", "first", "hyponym"),
    "second": ("word2", "w2", "term2", "second", "hypernym"),
    "score": ("avgscore", "simlex999", "humanmean", "score", "similarity", "sim", "rating", "mean"),
    "pos": ("pos",),
}
_TAGGED = re.compile(r".+-[nvja]")


class WordPairs(NamedTuple):
    """Pairs of words, people's score for each, and its part of speech if the file has one."""

    pairs: list[tuple[str, str]]
    scores: np.ndarray
    pos: list[str] | None = None


def read_word_pairs(
    path: files.PathLike, columns: Columns = None, encoding: str | None = None
) -> WordPairs:
    """Reads a table of two words and a score. MEN's `-n`, `-v` and `-j` endings are dropped."""
    known = {name for names in _ROLES.values() for name in names}
    table = tables.parse_table(files.read_lines(path, encoding), str(path), known, columns)
    rows = tables.without_margins(table)
    roles = table.choose(_ROLES, columns)
    roles = table.fill(roles, ("first", "second", "score"), rows, "WORD1,WORD2,SCORE")
    pairs = [(cell_at(c, roles["first"]), cell_at(c, roles["second"])) for _, c in rows]
    scores = [table.number(line, cell_at(cells, roles["score"])) for line, cells in rows]
    for (line, _), pair in zip(rows, pairs, strict=True):
        if not all(pair):
            raise table.error(line, f"expected two words, but found {pair}. See --columns.")
    if all(_TAGGED.fullmatch(word) for pair in pairs for word in pair):
        pairs = [(a[:-2], b[:-2]) for a, b in pairs]
    pos = [cell_at(cells, roles["pos"]).lower() for _, cells in rows] if "pos" in roles else None
    return WordPairs(pairs, np.array(scores), pos)
