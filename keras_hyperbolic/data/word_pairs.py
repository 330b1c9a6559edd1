"""Rated word pairs, such as WordSim-353, MEN, SimLex-999 and HyperLex."""

import re
from typing import NamedTuple

import numpy as np

from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.io.numbers import to_number
from keras_hyperbolic.io.schema import Role, Schema, holds_numbers
from keras_hyperbolic.io.tables import Columns, Reading

_SCORES = ("avgscore", "simlex999", "humanmean", "score", "similarity", "sim", "rating", "mean")
_SCHEMA = Schema(
    Role("word1", ("word1", "w1", "term1", "first", "hyponym"), needed=True),
    Role("word2", ("word2", "w2", "term2", "second", "hypernym"), needed=True),
    Role("score", _SCORES, holds_numbers, needed=True),
    Role("pos", ("pos",)),
    delimiters="\t;,| ",
)
_TAGGED = re.compile(r".+-[nvja]")


class WordPairs(NamedTuple):
    """Pairs of words, people's score for each, and its part of speech if the file has one."""

    pairs: list[tuple[str, str]]
    scores: np.ndarray
    pos: list[str] | None = None


def read_word_pairs(
    path: PathLike, columns: Columns = None, encoding: str | None = None, sheet: str | None = None
) -> WordPairs:
    """Reads a table of word pairs with their ratings, such as WordSim-353 or HyperLex.

    MEN's `-n`, `-v` and `-j` endings are dropped.

    Args:
        path: A CSV, TSV, Excel, JSON or JSON Lines file.
        columns: The columns of the two words and of the score, by name or by number from 1. By
            default they are found from the header and the values.
        encoding: The text encoding. By default it is detected.
        sheet: The sheet to read, if a workbook has several.

    Returns:
        The `WordPairs`, in the file's order.
    """
    table = _SCHEMA.whole(path, Reading(columns, encoding, sheet))
    # HyperLex's single ratings trail its rows, under no name.
    table.head = [(line, cells[: table.width]) for line, cells in table.head]
    roles = _SCHEMA.settle(table, columns)
    pairs, scores, tags = [], [], []
    for line, (first, second, score, tag) in _SCHEMA.records(table, roles):
        if not first or not second or (number := to_number(score)) is None:
            raise table.error(
                line, f"expected two words and a number, but found {first, second, score}."
            )
        pairs.append((first, second))
        scores.append(number)
        tags.append(tag.lower())
    if all(_TAGGED.fullmatch(word) for pair in pairs for word in pair):
        pairs = [(a[:-2], b[:-2]) for a, b in pairs]
    return WordPairs(pairs, np.array(scores), tags if "pos" in roles else None)
