"""Results on standard output. A user's text stays text, and sends no escapes to a terminal."""

import re
from collections.abc import Iterator

from keras_hyperbolic._utils.typing import Scores
from keras_hyperbolic.io.decoding import printable

CONTINUED, _WIDTH = " " * 6, 100
_PIECE = re.compile(r" *(?:--[\w-]+ (?:'[^']*')?[^ ]*|[^ ]+)")


def print_row(*cells: object) -> None:
    texts = (f"{cell:.4f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(*map(printable, texts), sep="\t")


def print_scores(scores: Scores) -> None:
    rows = list(_flattened(scores))
    width = max((len(name) for name, _ in rows if len(name) < _WIDTH // 2), default=0)
    for name, value in rows:
        print(wrapped(f"{name:<{width}}  {value}"))


def wrapped(message: str) -> str:
    """Breaks long lines, but not a flag from its value, so that both can be copied."""
    lines = []
    for line in map(printable, message.split("\n")):
        lines.append("")
        for piece in _PIECE.findall(line):
            if lines[-1].strip() and len(lines[-1] + piece) > _WIDTH:
                lines.append(CONTINUED + piece.removeprefix(" "))
            else:
                lines[-1] += piece
    return "\n".join(lines)


def _flattened(scores: Scores, prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in scores.items():
        name = printable(prefix + key)
        if isinstance(value, dict) and value.keys() == {"mean", "std"}:
            yield name, f"{value['mean']:.4f} ± {value['std']:.4f}"
        elif isinstance(value, dict):
            yield from _flattened(value, f"{name}: ")
        elif not isinstance(value, list | None):
            yield name, f"{value:.4f}" if isinstance(value, float) else str(value)
