"""What the page shows of a hierarchy, of words or sentences, and of documents."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.geometry import poincare
from keras_hyperbolic.manifolds import Sphere
from keras_hyperbolic.plots.explorer import forest, neighbours, placement
from keras_hyperbolic.vectors.table import Vectors

log = logging.getLogger(__name__)

MOST_NODES = 200_000
MOST_TEXTS = 50_000
OPENING = 300
"""How many characters of a document a page may hold."""
_FEW_TOPS = 4  # Fewer would give a large hierarchy too few colours.


class Points(NamedTuple):
    """The rows that are drawn, most important first, and what is true of them in the full space."""

    keys: list[str]
    """Those drawn, and after them any neighbours that are not."""
    names: list[Sequence[str]]
    radii: np.ndarray
    """The trained radius of each key."""
    neighbours: np.ndarray | list
    """`[drawn, k]` places in `keys`."""
    values: np.ndarray | list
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
    subgroups: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    finer: Sequence[Sequence[str]] = ()
    """Words for each of `subgroups`, the topics within the clusters."""
    words: Sequence[str] = ()
    texts: Sequence[str] = ()
    """The most telling words of each key's document, and its opening if that was asked for."""
    tops: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    """A hierarchy's top categories."""
    radius_note: str = ""
    """What a radius says."""
    items: int = 0
    """How many of the points are a map's items. Its groups are the user's labels, not topics."""
    source: str = ""
    """What the page's title calls the run."""


def of_hierarchy(table: Vectors, hierarchy: Hierarchy) -> Scene:
    """The nodes of `hierarchy`, whose vectors are the rows of `table`."""
    parents, order = forest.spanning(hierarchy)
    sizes = forest.sizes(parents, order)
    rows = np.argsort(-sizes, kind="stable")[:MOST_NODES]
    place = _places_of(rows, len(table) + 1)  # The extra entry keeps a root's parent -1.
    child, parent = hierarchy.stated_links.T
    links = place[hierarchy.stated_links[(parents[child] != parent) & (parents[parent] != child)]]
    parents = place[parents[rows]]
    tops = forest.tops(parents) if hierarchy.directed else np.zeros(0, int)
    how = "the hierarchy's links" if hierarchy.directed else "the shortest paths from a hub"
    return Scene(
        _title(table, rows, "nodes"),
        _points(table, rows),
        trained(table, rows) or _tree(table, parents, f"It follows {how}."),
        np.maximum(sizes, hierarchy.sizes)[rows],  # A node counts under each of its parents.
        forest.under(parents, tops) if len(tops) >= _FEW_TOPS else forest.branches(parents),
        parents,
        "hierarchy" if hierarchy.directed else "graph",
        links[(links >= 0).all(axis=1)],
        tops=tops,
    )


def of_words(table: Vectors, counts: np.ndarray) -> Scene:
    """The commonest words."""
    return _of_texts(table, np.argsort(-counts, kind="stable"), "words", "word")


def of_table(table: Vectors, noun: str = "points") -> Scene:
    order = np.argsort(table.norm(table.vectors), kind="stable")
    return _of_texts(table, order, noun, "one")


def _of_texts(table: Vectors, order: np.ndarray, noun: str, each: str) -> Scene:
    """The first rows in `order`, laid out so that the trained radius grows outward."""
    rows = order[table.known[order]][:MOST_TEXTS]
    radii = _radii(table, rows).round(6)
    rows, varies = rows[np.argsort(radii, kind="stable")], np.ptp(radii) > 0
    title, points = _title(table, rows, noun), _points(table, rows)
    parents = neighbours.earlier(table, rows, np.asarray(points.neighbours))
    sizes, groups = forest.sizes(parents), forest.branches(parents)
    how = f"Each hangs from a similar {each}" + " of smaller radius" * bool(varies) + "."
    places = trained(table, rows) or _tree(table, parents, how)
    scene = Scene(title, points, places, sizes, groups, parents)
    if places.space != "tree":
        scene.parents = np.full(len(rows), -1)
    if varies and table.manifold.hyperbolic:
        scene.radius_note = (
            f"The radius is the trained distance from the origin. Common, general {noun} tend to "
            "have a small one, and rare, specific ones a large one."
        )
    return scene


class Groups(NamedTuple):
    labels: np.ndarray
    """Each document's group, or -1."""
    words: Sequence[Sequence[str]]


def of_documents(
    table: Vectors,
    groups: Groups,
    finer: Groups | None = None,
    telling: Callable[[np.ndarray], list[list[str]]] | None = None,
    texts: Mapping[str, str] | None = None,
) -> Scene:
    """`finer` parts the `groups`, and `telling` gives the words of the documents in some rows."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(table.known))[:MOST_TEXTS]
    places, points = (
        trained(table, rows) or projected(table, rows, "documents"),
        _points(table, rows),
    )
    title, ones = _title(table, rows, "documents"), np.ones(len(rows), int)
    scene = Scene(title, points, places, ones, groups.labels[rows], -ones, clusters=groups.words)
    if finer is not None:
        scene.subgroups, scene.finer = finer.labels[rows], finer.words
    if telling is not None:
        listed = np.array([table.key_index[key] for key in points.keys])
        scene.words = [" ".join(words) for words in telling(listed)]
    if texts is not None:
        scene.texts = [texts.get(key, "") for key in points.keys]
    return scene


def trained(table: Vectors, rows: np.ndarray) -> Places | None:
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


def projected(table: Vectors, rows: np.ndarray, noun: str) -> Places:
    how = "It is t-SNE's map"
    if len(rows) > placement.LANDMARKS:
        how += f" of {placement.LANDMARKS:,} {noun}, with the rest set among their nearest"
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
        _radii(table, listed).round(2),
        _places_of(listed, len(table))[near.rows],
        near.values.round(3),
        table.metric,
    )


def _radii(table: Vectors, rows: np.ndarray) -> np.ndarray:
    """Zeros on a sphere, where no point is more central than another."""
    if isinstance(table.manifold, Sphere):
        return np.zeros(len(rows))
    return table.radius(table.vectors[rows])


def _places_of(rows: np.ndarray, size: int) -> np.ndarray:
    """Where each number below `size` stands in `rows`, or -1."""
    places = np.full(size, -1)
    places[rows] = np.arange(len(rows))
    return places
