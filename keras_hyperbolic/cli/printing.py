"""Results on standard output. A user's text stays text, and sends no escapes to a terminal."""

from collections.abc import Iterator

from keras_hyperbolic._utils.typing import Scores
from keras_hyperbolic.io.decoding import printable


def print_row(*cells: object) -> None:
    texts = (f"{cell:.4f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(*map(printable, texts), sep="\t")


def print_scores(scores: Scores) -> None:
    rows = list(_flattened(scores))
    width = max(len(name) for name, _ in rows)
    for name, value in rows:
        print(f"{name:<{width}}  {value}")


def _flattened(scores: Scores, prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in scores.items():
        name = printable(prefix + key)
        if isinstance(value, dict) and value.keys() == {"mean", "std"}:
            yield name, f"{value['mean']:.4f} ± {value['std']:.4f}"
        elif isinstance(value, dict):
            yield from _flattened(value, f"{name}: ")
        elif not isinstance(value, list):
            yield name, f"{value:.4f}" if isinstance(value, float) else str(value)
