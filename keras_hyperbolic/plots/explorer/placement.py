"""Where the points of a space of many dimensions go in the plane."""

import numpy as np

from keras_hyperbolic.plots import layout
from keras_hyperbolic.plots.explorer import forest, neighbours
from keras_hyperbolic.vectors.table import Vectors

LANDMARKS = 3000
"""How many documents t-SNE maps."""

_WIDEST_FAN = 1.25 * np.pi
_SHORTEST_LINK = 0.75
_LEAF_AREA = 0.16
_GOLDEN = (np.sqrt(5) - 1) / 2


def fan_out(parents: np.ndarray) -> np.ndarray:
    """A forest in the hyperbolic plane, as each row's `(length, turn)` from its parent.

    As in the hyperbolic browser of Lamping and Rao, children share their parent's fan, and each
    moves out until its own fan fits in its share, so subtrees never cross. A turn of zero points
    straight away from the grandparent, and roots stand around the origin. Steps from parent to
    child keep their precision at any depth, which coordinates would not.
    """
    sizes = forest.sizes(parents)
    claims = sizes**0.4
    totals = np.bincount(parents % (len(parents) + 1), claims)  # The last is the origin's.
    fans = np.minimum(_WIDEST_FAN, 0.55 * totals)
    fans[-1] = 2 * np.pi
    lone_root = (parents < 0) & (np.sum(parents < 0) == 1)
    fans[:-1][lone_root] = 2 * np.pi

    ranks, claimed = _among_siblings(parents, claims)
    scale = fans[parents] / totals[parents]
    shares, turns = scale * claims, scale * (claimed + claims / 2) - fans[parents] / 2
    # From `length` further back, a fan of angle `a` spans `4 arctan(exp(-length) tan(a / 4))`.
    to_fit = np.log(np.maximum(np.tan(fans[:-1] / 4) / np.tan(shares / 4), 1))
    # Leaves need no fan. A crowd of them fills its sector evenly, like a sunflower's seeds.
    area = _LEAF_AREA * (0.25 + ranks * _GOLDEN % 1)
    to_spread = np.arccosh(np.cosh(_SHORTEST_LINK) + area / shares)
    lengths = np.where(sizes > 1, np.maximum(to_fit, _SHORTEST_LINK), to_spread)
    return np.column_stack([lengths, turns]) * ~lone_root[:, None]


def _among_siblings(parents: np.ndarray, claims: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's place in its parent's fan, and the sum of the claims before it."""
    # Rows come largest first. Mixing them leaves the large ones room for their labels.
    order = np.lexsort((np.arange(len(parents)) * _GOLDEN % 1, parents))
    first = np.searchsorted(parents[order], parents)
    places = np.argsort(order)
    before = np.cumsum(claims[order]) - claims[order]
    return places - first, before[places] - before[first]


def neighbour_map(table: Vectors, rows: np.ndarray) -> np.ndarray:
    """t-SNE's map of the first of `rows`, with each of the rest among its nearest of those."""
    first, rest = rows[:LANDMARKS], rows[LANDMARKS:]
    mapped = layout.neighbour_map(table.vectors[first]).astype(float)
    mapped = np.pad(mapped, [(0, 0), (0, 2 - mapped.shape[1])])
    if not len(rest):
        return mapped
    near = mapped[neighbours.nearest_among(table, rest, first)]
    # Neighbours may lie in several islands, and their mean in the sea: keep to the nearest's.
    spacing = np.ptp(mapped) / np.sqrt(LANDMARKS)
    pull = 1 / (1 + np.sum((near - near[:, :1]) ** 2, axis=2, keepdims=True) / (2 * spacing) ** 2)
    jitter = np.random.default_rng(0).normal(0, spacing / 3, (len(rest), 2))
    return np.concatenate([mapped, np.sum(pull * near, axis=1) / pull.sum(axis=1) + jitter])
