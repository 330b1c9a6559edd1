"""What a user asks of a placer: placements, a threshold to accept them by, and scores."""

import contextlib
import itertools
import json
import logging
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from rich import progress
from rich.console import Console

from keras_hyperbolic._utils import atomic, checks
from keras_hyperbolic._utils.typing import Scores
from keras_hyperbolic.placement import answers, scores
from keras_hyperbolic.placement.answers import Placement
from keras_hyperbolic.placement.classes import USUAL
from keras_hyperbolic.placement.placer import Placer, Ranking
from keras_hyperbolic.placement.precision import PRECISION, HeldOut, Records
from keras_hyperbolic.placement.queries import Query
from keras_hyperbolic.placement.texts import NO_CLASS, Examples, Text
from keras_hyperbolic.text.encoders.base import Coverage

log = logging.getLogger(__name__)

_GIVEN = 0.99  # An example has this probability where its own label answers the question.
_CHUNK = 2048


def placements(placer: Placer, ranking: Ranking) -> list[list[Placement]]:
    labels = placer.tree.labels
    return [
        [Placement._make((*labels[node], p)) for node, p in zip(*row, strict=True) if p > 0]
        for row in zip(ranking.nodes.tolist(), ranking.probabilities.tolist(), strict=True)
    ]


def notes(coverage: Coverage) -> list[str]:
    rows = zip(coverage.unread, coverage.cut, strict=True)
    return [answers.UNKNOWN if unread else answers.CUT if cut else "" for unread, cut in rows]


def place(
    placer: Placer, texts: Sequence[Text], k: int, inner: bool, depth: int
) -> list[list[Placement]]:
    ranking = placer.rank(texts, k, inner, depth)
    answers.report_notes(notes(ranking.coverage))
    return placements(placer, ranking)


def write(
    placer: Placer,
    queries: Iterable[Query],
    path: Path,
    k: int,
    inner: bool,
    depth: int,
    precision: float | None,
) -> None:
    """Places a chunk at a time. The rows wait in a file, as the threshold depends on them all."""
    held_out = None if precision is None else _held_out(placer, precision, depth)
    noted: list[str] = []
    examples = set(placer.examples.texts)
    parts, labelled, described, total = [], [], False, 0
    with resumable(placer, path) as folder, tempfile.TemporaryFile("w+", dir=folder) as waiting:
        for chunk in _chunks(queries):
            total += len(chunk)
            chunk = [query for query in chunk if query.text.name]
            ranking = placer.rank([query.text for query in chunk], k, inner, depth)
            described |= any(query.described for query in chunk)
            noted += notes(ranking.coverage)
            parts.append(ranking.records)
            labelled += [query.text in examples for query in chunk]
            for query, found in zip(chunk, placements(placer, ranking), strict=True):
                waiting.write(json.dumps([query.id, query.text, found]) + "\n")
        if not noted:
            raise ValueError("The input holds no text to place.")
        least, records = np.inf, Records(*np.concatenate(parts, axis=1))
        if held_out is not None and precision is not None:
            least = _threshold(held_out, precision, records)
        sure = records.probabilities >= np.where(labelled, min(least, _GIVEN), least)
        shown = {"description": described, "note": any(noted), "accepted": precision is not None}

        def rows() -> Iterator[list[str]]:
            waiting.seek(0)
            for (key, (name, description), found), note, is_sure in zip(
                map(json.loads, waiting), noted, sure, strict=True
            ):
                for rank, (*node, probability) in enumerate(found, 1):
                    more = description, note, str(rank == 1 and is_sure).lower()
                    row = key, str(rank), *node, f"{probability:.4g}", name
                    yield [*row, *itertools.compress(more, shown.values())]

        answers.write(path, [*answers.COLUMNS, *itertools.compress(shown, shown.values())], rows())
    answers.report_notes(noted)
    if empty := total - len(noted):
        warnings.warn(f"{empty:,} of the rows have no text, and are left out.", stacklevel=3)
    accepted = f", of which {sure.sum():,} are accepted"
    count = f"{len(noted):,}"
    log.info("Wrote the placements of %s texts to %s%s", count, path, accepted * shown["accepted"])


def _chunks(queries: Iterable[Query]) -> Iterator[list[Query]]:
    console, queries = Console(stderr=True), iter(queries)
    columns = (progress.BarColumn(), "{task.completed:,} placed", progress.TimeElapsedColumn())
    with progress.Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=None)
        while chunk := list(itertools.islice(queries, _CHUNK)):
            yield chunk
            bar.advance(task, len(chunk))


def threshold(placer: Placer, precision: float, depth: int, texts: Sequence[Text] | None) -> float:
    held_out, filled = _held_out(placer, precision, depth), [x for x in texts or () if x.name]
    records = placer.rank(filled, 1, False, depth).records if filled else None
    return _threshold(held_out, precision, records)


def _held_out(placer: Placer, precision: float, depth: int) -> HeldOut:
    checks.number("precision", precision, 0, 1)
    if (held_out := placer.held_out(depth)) is None:
        lack = "held-out labels at this depth" if placer.examples else "labels"
        raise ValueError(
            f"This run has no {lack} to tell a precision by.\n"
            "Fill in a sheet from `review`, and give it to `update --examples`."
        )
    return held_out


def _threshold(held_out: HeldOut, precision: float, records: Records | None) -> float:
    if (found := held_out.threshold(precision, records)) == np.inf:
        warnings.warn(
            f"No unlabelled record is accepted: the labels cannot vouch for {precision:.0%} "
            "precision on them.\nLabelling more of them with `review` will help.",
            stacklevel=4,
        )
    return found


def evaluate(placer: Placer, labelled: Examples, depth: int) -> Scores:
    """With no depth given, labels that are no answers of the run's stand for their own depth."""
    by_text, labels = labelled.by_text(), placer.tree.nodes(set(labelled.keys) - {NO_CLASS})
    if depth == USUAL and not (placer.examples and placer.classes(USUAL)[labels].all()):
        depth = placer.tree.depth_of(labels) or USUAL
    classes, texts = placer.classes(depth), list(by_text)
    rights = []
    for keys in by_text.values():
        nodes = placer.tree.nodes(key for key in keys if key != NO_CLASS)
        above = placer.tree.lineages[nodes].indices if depth != USUAL else nodes
        rights.append(above[classes[above]] if classes[above].any() else nodes)
    if seen := len(by_text.keys() & placer.examples.texts):
        warnings.warn(
            f"{seen:,} of the {len(texts):,} texts are among the run's own examples. `unseen` has "
            "the accuracy on the others.",
            stacklevel=4,
        )
    ranking, least = placer.rank(texts, 5, False, depth), None
    answers.report_notes(notes(ranking.coverage))
    if held_out := placer.held_out(depth):
        least = held_out.threshold(PRECISION, ranking.records)
    found = scores.score(placer.tree, ranking.nodes, ranking.probabilities, rights, least)
    if seen:
        known = set(placer.examples.texts)
        rows = zip(texts, ranking.nodes[:, 0], rights, strict=True)
        right = [node in answer for text, node, answer in rows if text not in known]
        found["unseen"] = {
            "texts": len(right),
            "accuracy": float(np.mean(right)) if right else None,
        }
    return found


@contextlib.contextmanager
def resumable(placer: Placer, output: Path) -> Iterator[Path]:
    """Keeps features in a folder beside `output`, which stays only if the command is stopped."""
    with atomic.scratch(output) as folder:
        placer.features.journal_in(folder / "features")
        try:
            yield folder
        except KeyboardInterrupt:
            raise KeyboardInterrupt("The same command goes on from where it was.") from None
        finally:
            placer.features.journal_in(None)
