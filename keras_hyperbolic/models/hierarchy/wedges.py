"""A layout of a tree in the hyperbolic plane, in which every node's ancestors are its nearest.

A point is nearer to `v` than to the origin when it lies in the wedge of half angle `c` about the
direction of `v`, where `tan(c / 2) = exp(-radius(v) / 2)`. So all is right if each node's wedge
holds its descendants and no other node, not even its parent. Children's wedges therefore lie side
by side, to the left and right of their parent, and the widths add up from the leaves.
"""

import bisect
import functools
from typing import NamedTuple

import numpy as np

from keras_hyperbolic.data.hierarchy import Hierarchy

_NARROWEST = 5e-7  # A leaf's wedge must be several float32 steps wide.


class _Fit(NamedTuple):
    margin: float
    """The share by which a wedge is wider than its descendants need."""
    overlap: float
    """How far the heavier side may slide over the parent, at 1 to even the two sides out."""


# Each level can double the width, so a deep tree gives up its margins, and then its parents' room.
_FITS = [_Fit(margin, 0) for margin in (0.3, 0.15, 0.05, 0)] + [
    _Fit(0, overlap) for overlap in (0.1, 0.25, 0.5, 0.75, 0.9, 1)
]


def wedges(hierarchy: Hierarchy) -> tuple[np.ndarray, np.ndarray]:
    """Each node's angle, and its wedge's half angle. Of several parents, a node follows one."""
    size, parents = len(hierarchy), _main_parents(hierarchy)
    downward = np.argsort(hierarchy.depths, kind="stable").tolist()
    children: dict[int, list[int]] = {}
    for node in downward:  # So a parent comes before its children, and the roots' first.
        children.setdefault(parents[node], []).append(node)
    packed = functools.cache(functools.partial(_packed, children, size))
    roomiest = bisect.bisect(
        _FITS[:-1], False, key=lambda fit: np.pi / packed(fit)[1][size] >= _NARROWEST
    )
    offsets, widths = packed(_FITS[roomiest])
    for node in downward:
        offsets[node] += offsets[parents[node]]
    unit = np.pi / widths[size]
    return unit * np.array(offsets[:size]), unit * np.array(widths[:size])


def _main_parents(hierarchy: Hierarchy) -> list[int]:
    """For each node, the parent that has the most ancestors. A root's is `len(hierarchy)`."""
    child, parent = hierarchy.links.T
    ancestors = np.bincount(hierarchy.edges[:, 0], minlength=len(hierarchy))
    order = np.lexsort((hierarchy.depths[parent], ancestors[parent]))
    parents = np.full(len(hierarchy), len(hierarchy))
    parents[child[order]] = parent[order]
    return parents.tolist()


def _packed(
    children: dict[int, list[int]], size: int, fit: _Fit
) -> tuple[list[float], list[float]]:
    """Each node's offset from its parent and its half width, in half widths of a leaf."""
    offsets, widths = [0.0] * (size + 1), [1.0] * (size + 1)
    for parent, family in reversed(children.items()):
        sides = [0.0, 0.0]
        for child in sorted(family, key=widths.__getitem__, reverse=True):
            left = sides[1] < sides[0]
            offsets[child] = (sides[left] + widths[child]) * (-1 if left else 1)
            sides[left] += 2 * widths[child]
        # What is above the roots is no node, and needs no room.
        shift = (sides[0] - sides[1]) / 2 * (1 if parent == size else fit.overlap)
        for child in family:
            offsets[child] -= shift
        reach = max(sides[0] - shift, sides[1] + shift)
        widths[parent] = reach if parent == size else reach * (1 + fit.margin)
    return offsets, widths
