"""Tells the lines of a table from lines that each hold one name or one path."""

import re


def are_delimited(lines: list[str]) -> bool:
    """Whether all lines but a title or two have a delimiter, as not every name has a comma."""
    spare = min(2, len(lines) // 4)
    return any(sum(mark not in line.strip(mark) for line in lines) <= spare for mark in "\t,;|")


def are_linked(lines: list[str]) -> bool:
    """Whether the lines are edges that meet, like `dog mammal`, and not names of two words."""
    children, parents = _ends(lines)
    numbers = all(map(_is_number, children | parents))
    return bool(parents) and (numbers or 3 * len(children & parents) >= len(parents))


def are_a_star(lines: list[str]) -> bool:
    """Whether the lines may be edges to one parent. So may `Dog Food` and `Cat Food`."""
    children, parents = _ends(lines)
    return len(parents) == 1 and 2 * len(children) > len(lines)


def _ends(lines: list[str]) -> tuple[set[str], set[str]]:
    """The first words and the second, if all lines but a title or two could be edges."""
    rows = [line.split() for line in lines]
    rows = [row for row in rows if len(row) == 2 or any(map(_is_number, row[1:3]))]
    if len(rows) < len(lines) - min(2, len(lines) // 4):
        return set(), set()
    return {row[0] for row in rows}, {row[1] for row in rows}


def _is_number(word: str) -> bool:
    return bool(re.fullmatch(r"[-+]?\d[-.,\deE]*", word))
