"""Tells the lines of a table from lines that each hold one name or one path."""

import re


def are_delimited(lines: list[str]) -> bool:
    """Whether all lines but a title or two have a delimiter, as not every name has a comma."""
    spare = min(2, len(lines) // 4)
    return any(sum(mark not in line.strip(mark) for line in lines) <= spare for mark in "\t,;|")


def are_spaced(lines: list[str]) -> bool:
    """Whether the lines are edges like `dog mammal`, and not names of two words."""
    rows = [line.split() for line in lines]
    rows = [row[:2] for row in rows if len(row) == 2 or (len(row) > 2 and _has_number(row))]
    if not rows or len(rows) < len(lines) - min(2, len(lines) // 4):
        return False
    children, parents = map(set, zip(*rows, strict=True))
    return len(parents) == 1 or bool(children & parents) or all(map(_is_number, parents))


def _has_number(row: list[str]) -> bool:
    return _is_number(row[1]) or _is_number(row[2])


def _is_number(word: str) -> bool:
    return bool(re.fullmatch(r"[-+]?\d[-.,\deE]*", word))
