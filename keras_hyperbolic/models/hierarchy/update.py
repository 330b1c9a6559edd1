"""Brings a run up to date with its hierarchy, and trains only what has changed."""

import copy
import dataclasses
import logging
import shlex
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypedDict

import numpy as np

from keras_hyperbolic._utils import checks, outputs
from keras_hyperbolic._utils.typing import Config
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.data.pairs import to_graph
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.io.tables import Columns
from keras_hyperbolic.models.hierarchy.changes import Changes, Revision
from keras_hyperbolic.models.hierarchy.data import HierarchyData
from keras_hyperbolic.models.hierarchy.reading import Source, read
from keras_hyperbolic.models.hierarchy.settings import HierarchySettings
from keras_hyperbolic.placement.examples import read_examples
from keras_hyperbolic.placement.stored import StoredPlacer
from keras_hyperbolic.placement.texts import Examples, own_texts

log = logging.getLogger(__name__)


class Reading(TypedDict, total=False):
    """How to read a taxonomy, where that differs from how the run's was read."""

    format: str | None
    columns: Columns
    header: bool | None
    encoding: str | None
    sheet: str | None
    language: str | None


class Request(NamedTuple):
    """What a user asks of an update. It `replaces` a saved run, or else stands beside it."""

    source: Source | None
    examples: PathLike | None
    example_columns: Columns
    renamed: Mapping[str, str] | None
    force: bool
    replaces: bool


def update(run: HierarchyData, asked: Request, reading: Reading) -> HierarchyData:
    for name in reading:
        checks.one_of("reading", name, Reading.__annotations__)
    if asked.source is None and asked.examples is None and not run.stored_placer.is_old:
        raise ValueError("Give the taxonomy as it is now, or --examples, or both.")
    sources = sorted({*run.sources, *outputs.marks([asked.source, asked.examples])})
    if asked.examples is not None and run.settings["encoder"] == "table":
        run.needed_placer()

    def examples(hierarchy: Hierarchy) -> Examples:
        if asked.examples is None:
            return Examples()
        sheet = reading.get("sheet") if asked.source is None else None
        columns, encoding = asked.example_columns, reading.get("encoding")
        return read_examples(asked.examples, hierarchy, columns, encoding, sheet)

    same: Config = {"model": copy.copy(run.model), "changes": Changes(), "identity": {}}
    if asked.source is None:
        placer = _placer(run, run.hierarchy, {}, examples(run.hierarchy))
        return dataclasses.replace(run, **same, sources=sources, stored_placer=placer)
    settings = HierarchySettings(**{**run.settings, **reading})
    revision = Revision(run.whole, read(asked.source, settings), asked.renamed)
    if revision.new.directed != revision.old.directed:
        expected = "a directed hierarchy" if revision.old.directed else "an undirected graph"
        raise checks.invalid("source", f"{expected}, as the run's is", revision.new)
    if revision.added.all():
        raise ValueError(
            f"The taxonomy has none of the run's nodes: it has keys like {revision.new.keys[0]!r}, "
            f"and the run like {revision.old.keys[0]!r}. Check how it is read, or train a new run."
        )
    is_same = not any(revision.changes()) and revision.new.names == revision.old.names
    if is_same and asked.examples is None and settings.encoder == "text" and not run.stored_placer:
        return dataclasses.replace(run, **same, sources=sources)  # It keeps its name encoder.
    if not asked.force:
        _check_meant(run, revision, asked.replaces)
    revised = _revised(run, revision, revision.displaced(), settings, examples(revision.new))
    return dataclasses.replace(revised, sources=sources)


def add_nodes(
    run: HierarchyData, pairs: Iterable[Sequence[object]], steps: int, force: bool
) -> HierarchyData:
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
    if not force:
        _check_meant(run, revision, replaces=False)
    settings = HierarchySettings(**run.settings)
    return _revised(run, revision, revision.added, settings, Examples(), steps)


def _check_meant(run: HierarchyData, revision: Revision, replaces: bool) -> None:
    """Refuses what a cut or mistyped file would do."""
    removed, size = set(revision.changes().removed), len(revision.old)
    if replaces and 2 * len(removed) > size:
        raise ValueError(
            f"The taxonomy lacks {len(removed):,} of the run's {size:,} nodes, and would replace a "
            "saved run. Check that the file is whole. If this is meant, give --force."
        )
    if pair := revision.mistyped():
        raise ValueError(
            f"{pair[0]!r} was no node, and would be added as a parent. Did you mean {pair[1]!r}? "
            "If it is meant to be new, give --force."
        )
    labels = run.placer.examples.keys if removed and run.placer else ()
    if lost := [key for key in labels if key in removed]:
        guesses, gone = revision.renaming.possible(), list(dict.fromkeys(lost))
        flags = (["--renamed", key, guesses.get(key, "NEW_KEY")] for key in gone[:3])
        raise ValueError(
            f"{len(lost):,} examples would be dropped, as the taxonomy lacks {len(gone):,} of "
            f"their classes. If those have new keys, say so: {' '.join(map(shlex.join, flags))}. "
            "To drop the examples, give --force."
        )


def _revised(
    run: HierarchyData,
    revision: Revision,
    moving: np.ndarray,
    settings: HierarchySettings,
    examples: Examples,
    steps: int | None = None,
) -> HierarchyData:
    """A run of the new hierarchy, in which only the nodes that are `moving` have new points."""
    changes = revision.changes()
    log.info("%s; %s of %s nodes are trained", changes, f"{moving.sum():,}", f"{len(moving):,}")
    from keras_hyperbolic.models.hierarchy.growth import grow

    hierarchy, held_out = _training_part(run, revision)
    model = grow(run.model.get(), hierarchy, revision, moving, settings, steps)
    revised = HierarchyData.of(
        model,
        hierarchy,
        settings=settings.as_config(),
        history=run.history,
        sources=run.sources,
        held_out=held_out,
        changes=changes,
        stored_placer=_placer(run, hierarchy, revision.renaming.keys, examples),
    )
    # The same rows may round differently in another batch, or on another machine.
    revised.vectors.vectors[~moving] = run.vectors.vectors[revision.old_ids[~moving]]
    if "names" in run.tables:
        old, new = run.tables["names"].vectors[revision.old_ids], revised.tables["names"].vectors
        np.copyto(new, old, where=np.isclose(new, old, atol=1e-5).all(axis=1, keepdims=True))
    return revised


def _placer(
    run: HierarchyData, hierarchy: Hierarchy, renamed: Mapping[str, str], examples: Examples
) -> StoredPlacer:
    if run.placer is not None:
        return StoredPlacer(run.placer.updated(hierarchy, renamed, examples))
    if run.settings["encoder"] != "text":
        return StoredPlacer()
    # The name encoder of a stored run learned the old points, so a placer takes over from it.
    from keras_hyperbolic.placement.building import trained_placer
    from keras_hyperbolic.text.encoders.simple import Subwords

    encoder = Subwords([text.whole for text in own_texts(hierarchy, examples)])
    return StoredPlacer(trained_placer(hierarchy, examples, encoder))


def _training_part(run: HierarchyData, revision: Revision) -> tuple[Hierarchy, np.ndarray]:
    """The new hierarchy less the edges that the run held out, and those edges."""
    held_out = revision.carried_over(run.held_out)
    return revision.new._holding_out(held_out) if len(held_out) else (revision.new, held_out)
