"""The rows that a hierarchy's table starts with."""

from collections.abc import Iterator

import numpy as np

from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.geometry import poincare, sphere
from keras_hyperbolic.manifolds import Manifold
from keras_hyperbolic.manifolds.features import features_at
from keras_hyperbolic.models.hierarchy.settings import PLANAR_DIM
from keras_hyperbolic.models.hierarchy.wedges import wedges

LEAF_DEPTH = 6.0
"""How much further out a leaf starts. It is nobody's ancestor, so it should own no cap."""
_LEAST_GAP = 2.0  # From a parent, which may have been a leaf itself, out to a new leaf.
_LEAF_ROOM = 0.25  # A new leaf keeps to the middle of the cap, where its parent is the nearest.


def from_edges(
    hierarchy: Hierarchy, dim: int, manifold: Manifold, rng: np.random.Generator
) -> np.ndarray:
    """A layout of the hierarchy, in which most of a tree is right before training."""
    if manifold.hyperbolic:
        layout = _in_plane if dim <= PLANAR_DIM else _nested_caps
        return features_at(manifold, *layout(hierarchy, dim, rng))
    points = _path_sums(hierarchy, dim, rng)
    return features_at(manifold, points, np.linalg.norm(points, axis=1))


def _in_plane(
    hierarchy: Hierarchy, dim: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Directions and radii by `wedges`. A further axis is left for the nodes of two parents."""
    angle, room = wedges(hierarchy)
    room = np.minimum(room, np.pi / 2)
    off_plane = 0.1 * room[:, None] * rng.normal(size=(len(room), dim - 2))
    direction = sphere.normalize(np.column_stack([np.cos(angle), np.sin(angle), off_plane]))
    radius = np.maximum(-2 * np.log(np.tan(room / 2)), 0.05 + 0.1 * np.minimum(hierarchy.depths, 9))
    radius += LEAF_DEPTH / 2 * (hierarchy.sizes == 1)
    return _slowed(direction, room), np.minimum(radius, poincare.MAX_RADIUS - 1)


def _nested_caps(
    hierarchy: Hierarchy, dim: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Directions and radii in a hyperbolic space.

    Seen from a deep node, `v` is nearer than the origin when their directions are within about
    `2 exp(-radius(v) / 2)`. So each node owns a cap of directions, and the layout nests them: a
    child sits inside its parent's cap, off the centre, and owns a smaller one.
    """
    inner, radius = hierarchy.sizes > 1, _cap_radii(hierarchy, dim)
    direction = sphere.normalize(rng.normal(size=(len(hierarchy), dim)))
    room = np.ones(len(hierarchy))
    for nodes, firsts, parents in _levels(hierarchy):
        centre, room[nodes] = _shared_cap(direction[parents], radius[parents], firsts)
        direction[nodes] = _off_centre(centre, direction[nodes], room[nodes], inner[nodes])
    return _slowed(direction, room), radius + LEAF_DEPTH * ~inner


def _cap_radii(hierarchy: Hierarchy, dim: int) -> np.ndarray:
    """In fewer dimensions, caps must shrink faster to fit side by side."""
    by_size, by_depth = max(0.55, 2.8 / (dim - 1)), max(0.25, 2 / (dim - 1))
    radius = 0.05 + by_size * np.log(len(hierarchy) / hierarchy.sizes) + by_depth * hierarchy.depths
    return radius * min(1, 20 / radius.max())


def _shared_cap(
    directions: np.ndarray, radii: np.ndarray, firsts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each run of parents: the centre of their caps, and half the angle of the smallest."""
    caps = np.exp(-radii / 2)
    centre = sphere.normalize(np.add.reduceat(directions / caps[:, None], firsts))
    return centre, np.minimum.reduceat(caps, firsts)


def _off_centre(
    centre: np.ndarray, toward: np.ndarray, room: np.ndarray, inner: np.ndarray
) -> np.ndarray:
    angle = (room * np.where(inner, 1.2, 0.6))[:, None]
    return centre * np.cos(angle) + sphere.normalize(sphere.tangent(centre, toward)) * np.sin(angle)


def _slowed(direction: np.ndarray, room: np.ndarray) -> np.ndarray:
    """Adam's steps have a set length, so a longer direction turns slower where room is tight."""
    if direction.shape[1] <= PLANAR_DIM:  # There a step must be a small part of the room.
        return 5 * direction / room[:, None]
    return direction / room[:, None] ** 0.6


def among_settled(
    hierarchy: Hierarchy,
    rows: np.ndarray,
    moving: np.ndarray,
    manifold: Manifold,
    rng: np.random.Generator,
) -> np.ndarray:
    """`rows`, with the `moving` ones initialized beside the others, which are trained."""
    rows, dim = rows.copy(), rows.shape[1] - manifold.extra_features
    noise = sphere.normalize(rng.normal(size=(len(rows), dim)))
    if manifold.hyperbolic and hierarchy.directed:
        radii = manifold.radius(manifold.from_features(rows))
        directions = sphere.normalize(rows[:, :dim])
        directions[moving] = noise[moving]
        # A node that is put above settled ones leans toward them.
        child, parent = hierarchy.links[(moving[hierarchy.links] == [False, True]).all(axis=1)].T
        np.add.at(directions, parent, 100 * directions[child])
        directions = sphere.normalize(directions)
        rows[moving] = features_at(
            manifold, *_in_settled_caps(hierarchy, directions, radii, moving)
        )
    else:
        rows[moving] = _beside_neighbours(hierarchy, rows, moving)
        rows[moving, :dim] += 0.3 * noise[moving]
    return rows


def _in_settled_caps(
    hierarchy: Hierarchy, direction: np.ndarray, radius: np.ndarray, moving: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`_nested_caps` for the `moving` nodes alone. A leaf lies as far out as its siblings."""
    dim = direction.shape[1]
    inner, planned, room = hierarchy.sizes > 1, _cap_radii(hierarchy, dim), np.ones(len(hierarchy))
    leaves = _SettledLeaves(hierarchy.links[(~inner & ~moving)[hierarchy.links[:, 0]]], radius)
    radius = np.where(moving, planned, radius)
    for nodes, firsts, parents in _levels(hierarchy, moving):
        centre, room[nodes] = _shared_cap(direction[parents], radius[parents], firsts)
        room[nodes] *= np.where(inner[nodes], 1, _LEAF_ROOM)
        direction[nodes] = _off_centre(centre, direction[nodes], room[nodes], inner[nodes])
        above = np.maximum.reduceat(radius[parents], firsts)
        as_inner = above + planned[nodes] - np.maximum.reduceat(planned[parents], firsts)
        radius[nodes] = np.where(inner[nodes], as_inner, leaves.radii(parents, firsts, above))
    return _slowed(direction, room)[moving], np.minimum(radius[moving], poincare.MAX_RADIUS)


class _SettledLeaves:
    """How far out the trained leaves lie, given their `links` and every node's `radius`."""

    def __init__(self, links: np.ndarray, radius: np.ndarray) -> None:
        radii, parents = radius[links[:, 0]], links[:, 1]
        self._counts = np.bincount(parents, minlength=len(radius))
        self._sums = np.bincount(parents, radii, len(radius))
        self._gap = np.median(radii - radius[parents]) if len(links) else LEAF_DEPTH
        self._rim = np.percentile(radii, 95) if len(links) else np.inf

    def radii(self, parents: np.ndarray, firsts: np.ndarray, above: np.ndarray) -> np.ndarray:
        """For a new leaf under each run of parents, of which the deepest lies at `above`."""
        counts, sums = (np.add.reduceat(x[parents], firsts) for x in (self._counts, self._sums))
        alone = np.maximum(np.minimum(above + self._gap, self._rim), above + _LEAST_GAP)
        siblings = sums / np.maximum(counts, 1)
        return np.where(siblings > above, siblings, alone)


def _beside_neighbours(hierarchy: Hierarchy, rows: np.ndarray, moving: np.ndarray) -> np.ndarray:
    """Goes outward from the settled nodes, each to the mean of its neighbours placed before it."""
    rows, placed = np.where(moving[:, None], 0, rows), ~moving
    links = np.vstack([hierarchy.links, hierarchy.links[:, ::-1]])
    while (reached := ~placed[links[:, 0]] & placed[links[:, 1]]).any():
        nodes, counts = np.unique(links[reached, 0], return_counts=True)
        np.add.at(rows, links[reached, 0], rows[links[reached, 1]])
        rows[nodes] /= counts[:, None]
        placed[nodes] = True
    return rows[moving]


def _path_sums(hierarchy: Hierarchy, dim: int, rng: np.random.Generator) -> np.ndarray:
    """Each node a random step from its parents, longest for a leaf."""
    steps = sphere.normalize(rng.normal(size=(len(hierarchy), dim)))
    points = steps * hierarchy.sizes[:, None] ** -0.2
    if np.count_nonzero(hierarchy.depths == 0) == 1:
        points[hierarchy.depths == 0] = 0
    for nodes, firsts, parents in _levels(hierarchy):
        counts = np.diff(firsts, append=len(parents))[:, None]
        points[nodes] += np.add.reduceat(points[parents], firsts) / counts
    return points


def by_degree(
    degrees: np.ndarray, dim: int, manifold: Manifold, rng: np.random.Generator
) -> np.ndarray:
    """Random directions. Where radius means depth, the best connected nodes start shallowest."""
    direction = sphere.normalize(rng.normal(size=(len(degrees), dim)))
    depth = 1 + 0.5 * np.log(degrees.max() / degrees)
    return features_at(
        manifold, direction, depth if manifold.hyperbolic else np.full_like(depth, 0.1)
    )


def _levels(
    hierarchy: Hierarchy, among: np.ndarray | None = None
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each depth from 1: its nodes, where each one's parents start, and those parents."""
    links = hierarchy.links if among is None else hierarchy.links[among[hierarchy.links[:, 0]]]
    depths = hierarchy.depths[links[:, 0]]
    links = links[np.argsort(depths, kind="stable")]
    for level in filter(len, np.split(links, np.cumsum(np.bincount(depths)))):
        nodes, firsts = np.unique(level[:, 0], return_index=True)
        yield nodes, firsts, level[:, 1]
