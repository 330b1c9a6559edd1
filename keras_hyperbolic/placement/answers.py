"""A placement, and the table of them that `place` writes."""

import itertools
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from rich import progress
from rich.console import Console

from keras_hyperbolic import _outputs
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.io.csv_writer import Cell, write_csv
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.placement.queries import Query
from keras_hyperbolic.placement.texts import Text, main_name

_CHUNK = 1024


class Placement(NamedTuple):
    """A node that a text may belong under or in."""

    key: str
    name: str
    path: str
    """The names from a root down to the node, joined by `" > "`."""
    probability: float


KIND = _outputs.table("a table from `place`", "id", "rank", *Placement._fields)


def paths(hierarchy: Hierarchy) -> list[str]:
    """Each node's path. Of several parents, it goes through the deepest."""
    found = [main_name(hierarchy, key) for key in hierarchy.keys]
    depths = hierarchy.depths.tolist()
    parents = {c: p for c, p in hierarchy.links.tolist() if depths[p] == depths[c] - 1}
    for node in sorted(parents, key=depths.__getitem__):
        found[node] = f"{found[parents[node]]} > {found[node]}"
    return found


def write_placements(
    path: PathLike,
    queries: Iterable[Query],
    place: Callable[[Sequence[Text]], list[list[Placement]]],
) -> int:
    """Places and writes a chunk at a time, so that memory does not grow. Returns the count."""
    placed, empty = 0, 0
    console = Console(stderr=True)
    columns = (progress.BarColumn(), "{task.completed:,} placed", progress.TimeElapsedColumn())

    def rows(queries: Iterator[Query]) -> Iterator[Sequence[Cell]]:
        nonlocal placed, empty
        while chunk := list(itertools.islice(queries, _CHUNK)):
            for query, answers in zip(chunk, place([q.text for q in chunk]), strict=True):
                placed, empty = placed + bool(answers), empty + (not answers)
                for rank, (*node, probability) in enumerate(answers, 1):
                    yield query.id, rank, *node, float(f"{probability:.4g}")
            bar.update(task, completed=placed)
        if not placed:
            raise ValueError("The input holds no text to place.")

    with progress.Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=None)
        write_csv(path, ("id", "rank", *Placement._fields), rows(iter(queries)))
    if empty:
        warnings.warn(f"{empty:,} of the rows have no text, and are left out.", stacklevel=2)
    return placed
