"""Where a table's rows start."""

from collections.abc import Iterator

import numpy as np

from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.geometry import poincare, sphere

LEAF_DEPTH = 6.0
"""How much further out a leaf starts. It is nobody's ancestor, so it should own no cap."""


def nested_caps(hierarchy: Hierarchy, dim: int, rng: np.random.Generator) -> np.ndarray:
    """Rows for a `PoincareEmbedding`, laid out so that most of a tree is right before training.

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
    logit = poincare.radius_to_logit(radius + LEAF_DEPTH * ~inner)
    # Adam's steps have a set length, so a longer direction turns more slowly where room is tight.
    return np.column_stack([direction / room[:, None] ** 0.6, logit])


def path_sums(hierarchy: Hierarchy, dim: int, rng: np.random.Generator) -> np.ndarray:
    """Euclidean rows: each node a random step from its parents, longest for a leaf."""
    steps = sphere.normalize(rng.normal(size=(len(hierarchy), dim)))
    points = steps * hierarchy.sizes[:, None] ** -0.2
    if np.count_nonzero(hierarchy.depths == 0) == 1:
        points[hierarchy.depths == 0] = 0
    for nodes, firsts, parents in _levels(hierarchy):
        counts = np.diff(firsts, append=len(parents))[:, None]
        points[nodes] += np.add.reduceat(points[parents], firsts) / counts
    return points


def by_degree(degrees: np.ndarray, dim: int, polar: bool, rng: np.random.Generator) -> np.ndarray:
    """Random directions, with the best connected nodes nearest the origin."""
    direction = sphere.normalize(rng.normal(size=(len(degrees), dim)))
    if not polar:
        return 0.1 * direction
    radius = 1 + 0.5 * np.log(degrees.max() / degrees)
    return np.column_stack([direction, poincare.radius_to_logit(radius)])


def near_origin(size: int, dim: int, polar: bool, rng: np.random.Generator) -> np.ndarray:
    """The papers' start: uniform within ±0.001, and if `polar` a norm around `sigmoid(-5)`."""
    rows = rng.uniform(-0.001, 0.001, (size, dim + polar))
    rows[:, dim:] -= 5
    return rows


def _levels(hierarchy: Hierarchy) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each depth from 1: its nodes, where each one's parents start, and those parents."""
    depths = hierarchy.depths[hierarchy.links[:, 0]]
    links = hierarchy.links[np.argsort(depths, kind="stable")]
    for level in np.split(links, np.cumsum(np.bincount(depths))[1:-1]):
        nodes, firsts = np.unique(level[:, 0], return_index=True)
        yield nodes, firsts, level[:, 1]
