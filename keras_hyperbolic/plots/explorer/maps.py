"""What the page and the figure show of a map: its items, and any edges between them."""

from typing import NamedTuple

import numpy as np

from keras_hyperbolic.plots.explorer import forest, neighbours, scenes
from keras_hyperbolic.plots.explorer.scenes import Groups, Places, Points, Scene
from keras_hyperbolic.vectors.table import Vectors


class Drawing(NamedTuple):
    """The arrays have an entry for each item, and then for each of a tree's nodes with no name."""

    table: Vectors
    places: Places
    groups: Groups
    edges: np.ndarray
    """A tree's are `(child, parent)`, in preorder."""
    is_tree: bool


def draw(table: Vectors, groups: Groups, edges: np.ndarray | None, is_tree: bool) -> Drawing:
    rows = np.random.default_rng(0).permutation(len(table))  # A projection starts with the first.
    places = scenes.trained(table, rows) or scenes.projected(table, rows, "items")
    positions, labels = places.positions[np.argsort(rows)], groups.labels
    edges = np.zeros((0, 2), int) if edges is None else edges
    if is_tree:
        positions, labels = _with_ancestors(positions, labels, edges, places.space == "disk")
        if len(positions) > len(table):
            places = places._replace(
                note=f"{places.note} An unnamed node stands among its children."
            )
    places = places._replace(positions=positions)
    return Drawing(table, places, groups._replace(labels=labels), edges, is_tree)


def _with_ancestors(
    positions: np.ndarray, labels: np.ndarray, edges: np.ndarray, in_disk: bool
) -> tuple[np.ndarray, np.ndarray]:
    """An unnamed node is the mean of its children, and has their label if they have only one.

    In Klein's model of the disk, that mean lies about where the geodesics to the children part.
    """
    items, size = len(positions), len(edges) + 1
    radii, angles = positions.T
    flat = np.tanh(radii) * np.exp(1j * angles) if in_disk else positions @ [1, 1j]
    flat, counts = np.pad(flat, (0, size - items)), np.bincount(edges[:, 1], minlength=size)
    below = [{label} - {-1} for label in labels.tolist()] + [set() for _ in range(size - items)]
    for child, parent in reversed(edges.tolist()):
        if parent >= items:
            flat[parent] += flat[child] / counts[parent]
            below[parent] |= below[child]
    flat, found = flat[items:], [min(x) if len(x) == 1 else -1 for x in below[items:]]
    if in_disk:
        added = np.column_stack([np.arctanh(np.minimum(abs(flat), 1 - 1e-15)), np.angle(flat)])
    else:
        added = np.column_stack([flat.real, flat.imag])
    return np.concatenate([positions, added]), np.append(labels, found).astype(int)


def scene(drawing: Drawing, scale: float) -> Scene:
    """`scale` turns the table's distances into those that the page shows."""
    table, places, groups, edges, is_tree = drawing
    items, size = len(table), len(places.positions)
    parents, weights = np.full(size, -1), np.ones(size, int)
    if is_tree:
        parents[edges[:, 0]] = edges[:, 1]
        weights = forest.sizes(parents, edges[:, 0])
        weights[edges[0, 1]] = size
    near, unnamed = neighbours.nearest(table, np.arange(items)), range(size - items)
    points = Points(
        [*table.keys, *(f"unnamed node {number + 1}" for number in unnamed)],
        [[]] * size,
        np.zeros(size),
        [*near.rows, *([] for _ in unnamed)],
        [*near.values * scale, *([] for _ in unnamed)],
        table.metric,
    )
    return Scene(
        f"{items:,} items",
        points,
        places,
        weights,
        groups.labels,
        parents,
        "hierarchy" if is_tree else "graph" if len(edges) else "similarity",
        edges[:0] if is_tree else edges,
        clusters=groups.words,
        items=items,
    )
