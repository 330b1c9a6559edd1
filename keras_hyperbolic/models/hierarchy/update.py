"""Brings a run up to date with its hierarchy, and trains only what has changed."""

import dataclasses
import logging
from collections.abc import Iterable, Sequence
from typing import TypedDict

import numpy as np

from keras_hyperbolic import _checks, _outputs
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.data.pairs import to_graph
from keras_hyperbolic.io.tables import Columns
from keras_hyperbolic.models.hierarchy.changes import Revision
from keras_hyperbolic.models.hierarchy.data import HierarchyData
from keras_hyperbolic.models.hierarchy.reading import Source, read
from keras_hyperbolic.models.hierarchy.settings import HierarchySettings
from keras_hyperbolic.placement.storage import StoredPlacer

log = logging.getLogger(__name__)


class Reading(TypedDict, total=False):
    """How to read a taxonomy, where that differs from how the run's was read."""

    format: str | None
    columns: Columns
    header: bool | None
    encoding: str | None


def update(run: HierarchyData, source: Source, reading: Reading) -> HierarchyData:
    for name in reading:
        _checks.one_of("reading", name, Reading.__annotations__)
    settings = HierarchySettings(**{**run.settings, **reading})
    revision = Revision(run.whole, read(source, settings))
    if revision.new.directed != revision.old.directed:
        expected = "a directed hierarchy" if revision.old.directed else "an undirected graph"
        raise _checks.invalid("source", f"{expected}, as the run's is", revision.new)
    if revision.added.all():
        raise ValueError(
            f"The taxonomy has none of the run's nodes: it has keys like {revision.new.keys[0]!r}, "
            f"and the run like {revision.old.keys[0]!r}. Check how it is read, or train a new run."
        )
    revised = _revised(run, revision, revision.displaced(), settings)
    return dataclasses.replace(revised, sources=sorted({*run.sources, *_outputs.marks([source])}))


def add_nodes(run: HierarchyData, pairs: Iterable[Sequence[object]], steps: int) -> HierarchyData:
    index, keys, graph = run.vectors.key_index, run.vectors.keys, to_graph(pairs)
    # A child in another letter case is a new node, but a parent is the node that it resembles.
    children = set(graph.nodes)

    def as_key(name: str) -> str:
        row = index.get(name, exact=name in children)
        return name if row is None else keys[row]

    links = [(as_key(child), as_key(parent)) for child, parent in graph.pairs]
    roots = [(as_key(child), None) for child in children]
    revision = Revision(run.whole, run.whole.with_links([*links, *roots]))
    if not revision.added.any():
        raise ValueError("The pairs bring no new node.")
    return _revised(run, revision, revision.added, HierarchySettings(**run.settings), steps)


def _revised(
    run: HierarchyData,
    revision: Revision,
    moving: np.ndarray,
    settings: HierarchySettings,
    steps: int | None = None,
) -> HierarchyData:
    """A run of the new hierarchy, in which only the nodes that are `moving` have new points."""
    changes = revision.changes()
    revision.warn_of_new_roots()
    log.info("%s; %s of %s nodes are trained", changes, f"{moving.sum():,}", f"{len(moving):,}")
    from keras_hyperbolic.models.hierarchy.growth import grow

    hierarchy, held_out = _training_part(run, revision)
    model = grow(run.model.get(), hierarchy, revision, moving, settings, steps)
    placer = run.placer and run.placer.updated(hierarchy)
    revised = HierarchyData.of(
        model,
        hierarchy,
        settings=settings.as_config(),
        history=run.history,
        sources=run.sources,
        held_out=held_out,
        changes=changes,
        stored_placer=StoredPlacer(placer),
    )
    # The same rows may round differently in another batch, or on another machine.
    revised.vectors.vectors[~moving] = run.vectors.vectors[revision.old_ids[~moving]]
    return revised


def _training_part(run: HierarchyData, revision: Revision) -> tuple[Hierarchy, np.ndarray]:
    """The new hierarchy less the edges that the run held out, and those edges."""
    held_out = revision.carried_over(run.held_out)
    return revision.new._holding_out(held_out) if len(held_out) else (revision.new, held_out)
