"""Picks the records that are worth a person's time, and writes their sheet."""

import hashlib
import itertools
import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from keras_hyperbolic.placement import answers, asking, sheet
from keras_hyperbolic.placement.classes import LEAVES, USUAL
from keras_hyperbolic.placement.placer import Placer, Ranking
from keras_hyperbolic.placement.queries import Query
from keras_hyperbolic.placement.texts import Text

log = logging.getLogger(__name__)

_POOL = 5000  # Records that are drawn at random to choose among. Only these are encoded.
_FAIR = 0.5  # The share of a sheet that is drawn at random.


def write(
    placer: Placer, queries: Iterable[Query], path: Path, n: int, depth: int, seed: int
) -> None:
    depth = LEAVES if depth == USUAL and not placer.examples else depth
    queries = iter(queries)
    pool = list(itertools.islice(queries, n + 1))
    if not any(query.text.name for query in pool) and len(pool) <= n:
        raise ValueError("The input holds no text to review.")
    if is_picked := len(pool) > n:
        pool = _drawn(itertools.chain(pool, queries), placer, max(_POOL, n), seed)
    with asking.resumable(placer, path):
        ranking = placer.rank([query.text for query in pool], 1 + sheet.ALTERNATIVES, False, depth)
    rows, fair = list(range(len(pool))), len(pool)
    if len(pool) > n:
        fair = int(np.ceil(_FAIR * n))
        rows = sorted([*range(fair), *_chosen(placer, ranking, fair, n - fair)])
        rows = np.random.default_rng(seed).permutation(rows).tolist()  # For one who stops halfway.
    placements, notes = asking.placements(placer, ranking), asking.notes(ranking.coverage)
    classes = placer.classes(depth)
    level = placer.tree.depth_of(np.flatnonzero(classes)) or USUAL

    def line(row: int) -> sheet.Line:
        found = placements[row]
        record = sheet.Record(pool[row].text, found[0].key if found else "", level, row >= fair)
        return sheet.Line(pool[row], record, found, notes[row])

    sheet.write(path, list(map(line, rows)), itertools.compress(placer.tree.labels, classes))
    answers.report_notes([notes[row] for row in rows])
    how = f": {fair:,} at random, and {len(rows) - fair:,} that would teach the most" * is_picked
    log.info("Wrote %s records to %s%s", f"{len(rows):,}", path, how)
    log.info("Fill in the column `label`, and give the sheet to `update --examples`.")


def _drawn(queries: Iterator[Query], placer: Placer, size: int, seed: int) -> list[Query]:
    """Distinct records with no label yet, in a random order that the input's has no part in."""

    def lot(text: Text) -> bytes:
        return hashlib.sha256(f"{seed} {text.whole}".encode(errors="replace")).digest()

    labelled, kept = set(placer.examples.texts), dict[bytes, Query]()
    while chunk := list(itertools.islice(queries, 10 * size)):
        new = {lot(x.text): x for x in chunk[::-1] if x.text.name and x.text not in labelled}
        kept = dict(sorted((new | kept).items())[:size])
    if not kept:
        raise ValueError("The run has a label for each of these records already.")
    return list(kept.values())


def _chosen(placer: Placer, ranking: Ranking, drawn: int, count: int) -> list[int]:
    """In turn, the record that comes nearest to the most doubtful records that have no near label.

    The first `drawn` records will be labelled anyway.
    """
    features = ranking.queries.whole_features
    similar = np.exp(3 * (features @ features.T - 1))
    labelled = placer.known.features[placer.known.rows(placer.examples.texts)]
    covered = np.exp(3 * (np.max(features @ labelled.T, axis=1, initial=-1) - 1))
    covered = np.maximum(covered, similar[:drawn].max(axis=0))
    doubts = (1 - ranking.probabilities[:, 0]) * ~ranking.coverage.unread
    gains, chosen = np.maximum(similar - covered, 0) @ doubts, list[int]()
    gains[:drawn] = -np.inf
    while len(chosen) < count:
        # A record's gain only ever falls, so just the best one's is brought up to date.
        best = int(gains.argmax())
        gains[best] = np.maximum(similar[best] - covered, 0) @ doubts
        if gains[best] >= gains.max():
            chosen.append(best)
            covered, gains[best] = np.maximum(covered, similar[best]), -np.inf
    return chosen
