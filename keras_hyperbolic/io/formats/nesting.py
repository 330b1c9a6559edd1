"""A limit on nested brackets, for the parsers that have none and would run out of stack."""

import itertools
import re

from keras_hyperbolic.io.formats.source import Source

_BRACKET = re.compile(r"(<<|[(\[])|>>|[)\]]")


def check_depth(source: Source, skipped: re.Pattern[str], limit: int) -> None:
    """`skipped` matches the strings and the comments, whose brackets are text."""
    brackets = _BRACKET.finditer(skipped.sub("", source.text))
    steps = (1 if bracket[1] else -1 for bracket in brackets)
    depths = itertools.accumulate(steps, lambda depth, step: max(0, depth + step))
    if any(depth > limit for depth in depths):
        raise source.error(
            f"brackets nest over the limit of {limit:,} levels. A table of edges has no limit."
        )
