"""The rows that a hierarchy's table starts with."""

from collections.abc import Iterator

import numpy as np

from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.manifolds import Manifold

LEAF_DEPTH = 6.0
"""How much further out a leaf starts. It is nobody's ancestor, so it should own no cap."""


def from_edges(
    hierarchy: Hierarchy, dim: int, manifold: Manifold, rng: np.random.Generator
) -> np.ndarray:
    """A layout of the hierarchy, in which most of a tree is right before training."""
    if manifold.hyperbolic:
        return manifold.features_at(*_nested_caps(hierarchy, dim, rng))
    points = _path_sums(hierarchy, dim, rng)
    return manifold.features_at(points, np.linalg.norm(points, axis=1))


def _nested_caps(
    hierarchy: Hierarchy, dim: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Directions and radii in a hyperbolic space.

    Seen from a deep node, `v` is nearer than the origin when their directions are within about
    `2 exp(-radius(v) / 2)`. So each node owns a cap of directions, and the layout nests them: a
    child sits inside its parent's cap, off the centre, and owns a smaller one.
    """
    size, inner = len(hierarchy), hierarchy.sizes > 1
    radius = 0.05 + 0.55 * np.log(size / hierarchy.sizes) + 0.25 * hierarchy.depths
    radius *= min(1, 20 / radius.max())
    direction = sphere.normalize(rng.normal(size=(size, dim)))
    room = np.ones(size)  # Half the angle of the smallest cap that a node has to stay in.
    for nodes, firsts, parents in _levels(hierarchy):
        caps = np.exp(-radius[parents] / 2)
        room[nodes] = np.minimum.reduceat(caps, firsts)
        centre = sphere.normalize(np.add.reduceat(direction[parents] / caps[:, None], firsts))
        aside = sphere.normalize(sphere.tangent(centre, direction[nodes]))
        angle = (room[nodes] * np.where(inner[nodes], 1.2, 0.6))[:, None]
        direction[nodes] = centre * np.cos(angle) + aside * np.sin(angle)
    # Adam's steps have a set length, so a longer direction turns more slowly where room is tight.
    return direction / room[:, None] ** 0.6, radius + LEAF_DEPTH * ~inner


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
    return manifold.features_at(
        direction, depth if manifold.hyperbolic else np.full_like(depth, 0.1)
    )


def _levels(hierarchy: Hierarchy) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each depth from 1: its nodes, where each one's parents start, and those parents."""
    depths = hierarchy.depths[hierarchy.links[:, 0]]
    links = hierarchy.links[np.argsort(depths, kind="stable")]
    for level in np.split(links, np.cumsum(np.bincount(depths))[1:-1]):
        nodes, firsts = np.unique(level[:, 0], return_index=True)
        yield nodes, firsts, level[:, 1]
