"""A placement, and the table of them that `place` writes."""

import collections
import itertools
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from rich import progress
from rich.console import Console

from keras_hyperbolic._utils import outputs
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.io.csv_writer import Cell, write_csv
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.placement.queries import Query
from keras_hyperbolic.placement.texts import Text, main_name
from keras_hyperbolic.text.encoders import MULTILINGUAL

_CHUNK = 1024


class Placement(NamedTuple):
    """A node that a text may belong under or in, as `HierarchyRun.place` returns it.

    Attributes:
        key: The node's key.
        name: The node's main name.
        path: The names from a root down to the node, joined by `" > "`.
        probability: The probability that this node is the right one.
    """

    key: str
    name: str
    path: str
    probability: float


class Answers(NamedTuple):
    """The placements of some texts, and how many of those were not read, or not to their end."""

    placements: list[list[Placement]]
    unread: int
    cut: int


COLUMNS = ("id", "rank", *Placement._fields, "text")
KIND = outputs.table("a table from `place`", *COLUMNS, "description", "accepted")


def paths(hierarchy: Hierarchy) -> list[str]:
    """Each node's path. Of several parents, it goes through the deepest."""
    found = [main_name(hierarchy, key) for key in hierarchy.keys]
    depths = hierarchy.depths.tolist()
    parents = {c: p for c, p in hierarchy.links.tolist() if depths[p] == depths[c] - 1}
    for node in sorted(parents, key=depths.__getitem__):
        found[node] = f"{found[parents[node]]} > {found[node]}"
    return found


def report_coverage(unread: int, cut: int, total: int) -> None:
    if unread:
        warnings.warn(
            f"{unread:,} of {total:,} texts are unread, as the encoder knows few or none of their "
            f"words. For other languages there is {MULTILINGUAL}.",
            stacklevel=4,
        )
    if cut:
        warnings.warn(
            f"{cut:,} of {total:,} texts are longer than the encoder reads, and were cut.",
            stacklevel=4,
        )


def write_placements(
    path: PathLike,
    queries: Iterable[Query],
    place: Callable[[Sequence[Text]], Answers],
    threshold: float | None = None,
) -> collections.Counter[str]:
    """Places and writes a chunk at a time, so that memory does not grow.

    Returns the counts of the texts that were `placed`, and that the `threshold` has `accepted`.
    """
    counts: collections.Counter[str] = collections.Counter()
    console, queries = Console(stderr=True), iter(queries)
    columns = (progress.BarColumn(), "{task.completed:,} placed", progress.TimeElapsedColumn())
    first = list(itertools.islice(queries, _CHUNK))
    described, marked = any(query.described for query in first), threshold is not None

    def rows(queries: Iterator[Query]) -> Iterator[Sequence[Cell]]:
        while chunk := list(itertools.islice(queries, _CHUNK)):
            placements, unread, cut = place([query.text for query in chunk])
            counts.update(unread=unread, cut=cut)
            for query, answers in zip(chunk, placements, strict=True):
                counts["placed" if answers else "empty"] += 1
                text = query.text if described else [query.text.whole]
                for rank, (*node, probability) in enumerate(answers, 1):
                    accepted = threshold is not None and rank == 1 and probability >= threshold
                    counts["accepted"] += accepted
                    mark = [str(accepted).lower()] * marked
                    yield query.id, rank, *node, float(f"{probability:.4g}"), *text, *mark
            bar.update(task, completed=counts["placed"])
        if not counts["placed"]:
            raise ValueError("The input holds no text to place.")

    with progress.Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=None)
        header = (*COLUMNS, *["description"] * described, *["accepted"] * marked)
        write_csv(path, header, rows(itertools.chain(first, queries)))
    report_coverage(counts["unread"], counts["cut"], counts["placed"])
    if counts["empty"]:
        message = f"{counts['empty']:,} of the rows have no text, and are left out."
        warnings.warn(message, stacklevel=2)
    return counts
