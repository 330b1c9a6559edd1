"""What the page shows of a hierarchy, of words or sentences, and of documents."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.geometry import poincare
from keras_hyperbolic.plots.explorer import forest, neighbours, placement
from keras_hyperbolic.vectors.table import Vectors

log = logging.getLogger(__name__)

MOST_NODES = 200_000
MOST_TEXTS = 50_000


class Points(NamedTuple):
    """The rows that are drawn, most important first, and what is true of them in the full space."""

    keys: list[str]
    """Those drawn, and after them any neighbours that are not."""
    names: list[Sequence[str]]
    radii: np.ndarray
    neighbours: np.ndarray
    """`[drawn, k]` places in `keys`."""
    values: np.ndarray
    metric: str


class Places(NamedTuple):
    space: Literal["tree", "disk", "plane"]
    positions: np.ndarray
    """`(length, turn)` from the parent in a tree, `(radius, angle)` in the disk, or `(x, y)`."""
    note: str
    """Tells the reader what the positions mean."""


@dataclass
class Scene:
    """Everything that the script reads. Each array has an entry for each point drawn."""

    title: str
    points: Points
    places: Places
    weights: np.ndarray
    """How much of a dot and a label each deserves, from 1 up."""
    groups: np.ndarray
    """Colours, or -1 for grey."""
    parents: np.ndarray
    """The forest that is drawn. Parents come before their children."""
    relation: Literal["hierarchy", "graph", "similarity"] = "similarity"
    links: np.ndarray = field(default_factory=lambda: np.zeros((0, 2), int))
    """The `(child, parent)` links that the forest leaves out."""
    clusters: Sequence[Sequence[str]] = ()
    """Words for each group, if the groups are clusters."""


def of_hierarchy(table: Vectors, hierarchy: Hierarchy) -> Scene:
    """The nodes of `hierarchy`, whose vectors are the rows of `table`."""
    parents, order = forest.spanning(hierarchy)
    sizes = forest.sizes(parents, order)
    rows = np.argsort(-sizes, kind="stable")[:MOST_NODES]
    place = _places_of(rows, len(table) + 1)  # The extra entry keeps a root's parent -1.
    child, parent = hierarchy.stated_links.T
    links = place[hierarchy.stated_links[(parents[child] != parent) & (parents[parent] != child)]]
    parents = place[parents[rows]]
    how = "the hierarchy's links" if hierarchy.directed else "the shortest paths from a hub"
    return Scene(
        _title(table, rows, "nodes"),
        _points(table, rows),
        _trained(table, rows) or _tree(table, parents, f"It follows {how}."),
        np.maximum(sizes, hierarchy.sizes)[rows],  # A node counts under each of its parents.
        forest.branches(parents),
        parents,
        "hierarchy" if hierarchy.directed else "graph",
        links[(links >= 0).all(axis=1)],
    )


def of_words(table: Vectors, counts: np.ndarray) -> Scene:
    return _of_texts(table, -counts, "words", "Each word hangs from a similar, commoner one.")


def of_table(table: Vectors, noun: str = "points") -> Scene:
    how = "Each hangs from a similar one that is nearer the origin."
    return _of_texts(table, table.norm(table.vectors), noun, how)


def _of_texts(table: Vectors, ranks: np.ndarray, noun: str, how: str) -> Scene:
    order = np.argsort(ranks, kind="stable")
    rows = order[table.known[order]][:MOST_TEXTS]
    title, points = _title(table, rows, noun), _points(table, rows)
    parents = neighbours.earlier(table, rows, points.neighbours)
    sizes, groups = forest.sizes(parents), forest.branches(parents)
    if trained := _trained(table, rows):
        return Scene(title, points, trained, sizes, groups, np.full(len(rows), -1))
    return Scene(title, points, _tree(table, parents, how), sizes, groups, parents)


def of_documents(table: Vectors, labels: np.ndarray, words: Sequence[Sequence[str]]) -> Scene:
    """`labels` gives each document's cluster, or -1, and `words` describes each cluster."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(table.known))[:MOST_TEXTS]
    places = _trained(table, rows) or _map(table, rows)
    title, ones = _title(table, rows, "documents"), np.ones(len(rows), int)
    return Scene(title, _points(table, rows), places, ones, labels[rows], -ones, clusters=words)


def _trained(table: Vectors, rows: np.ndarray) -> Places | None:
    """The table's own points, if they lie in a plane."""
    points = (table.vectors if table.unit_ball is None else table.unit_ball)[rows]
    if points.shape[1] != 2:
        return None
    if table.unit_ball is None:
        return Places("plane", points, "These are the trained points.")
    polar = np.column_stack([poincare.radius(points), np.arctan2(points[:, 1], points[:, 0])])
    return Places("disk", polar, "These are the trained points, in the Poincaré disk.")


def _tree(table: Vectors, parents: np.ndarray, how: str) -> Places:
    steps = placement.fan_out(parents).round(8)
    return Places("tree", steps, _caveat(table, "a layout", how))


def _map(table: Vectors, rows: np.ndarray) -> Places:
    how = "It is t-SNE's map"
    if len(rows) > placement.LANDMARKS:
        how += f" of {placement.LANDMARKS:,} documents, with the rest set among their nearest"
    positions = placement.neighbour_map(table, rows).round(4)
    return Places("plane", positions, _caveat(table, "a projection", f"{how}."))


def _caveat(table: Vectors, what: str, how: str) -> str:
    return (
        f"This is {what}, not the trained points. {how} "
        f"The nearest neighbours are those of the trained space (d={table.vectors.shape[1]})."
    )


def _title(table: Vectors, rows: np.ndarray, noun: str) -> str:
    return f"{len(rows):,} of " * (len(rows) < len(table)) + f"{len(table):,} {noun}"


def _points(table: Vectors, rows: np.ndarray) -> Points:
    log.info("Finding the neighbours of %s points", f"{len(rows):,}")
    near = neighbours.nearest(table, rows)
    listed = np.concatenate([rows, np.setdiff1d(near.rows, rows)])
    keys = [table.keys[row] for row in listed]
    return Points(
        keys,
        [list(table.names.get(key, ())) for key in keys],
        table.radius(table.vectors[rows]).round(2),
        _places_of(listed, len(table))[near.rows],
        near.values.round(3),
        table.metric,
    )


def _places_of(rows: np.ndarray, size: int) -> np.ndarray:
    """Where each number below `size` stands in `rows`, or -1."""
    places = np.full(size, -1)
    places[rows] = np.arange(len(rows))
    return places
