"""A classifier's classes, and the part of a hierarchy that lies above them."""

import functools
import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Config
from keras_hyperbolic.data.hierarchy import Hierarchy


class LabelTree:
    """Nodes in order of depth, each with its parents' positions in that order.

    Attributes:
        keys: The classes and their ancestors.
        classes: The positions of the classes among `keys`, in the order of the labels.
    """

    def __init__(
        self, keys: Sequence[str], parents: Sequence[Sequence[int]], classes: Sequence[int]
    ) -> None:
        self.keys, self.classes = tuple(keys), np.array(classes, np.int32)
        self.parents = tuple(map(tuple, parents))
        self.depths = np.zeros(len(keys), int)
        for node, above in enumerate(self.parents):
            self.depths[node] = 1 + max((self.depths[parent] for parent in above), default=-1)

    @classmethod
    def of(
        cls, hierarchy: "Hierarchy | LabelTree", classes: Iterable[str] | None = None
    ) -> "LabelTree":
        """The tree over `classes`, given as keys: by default the leaves, in `hierarchy`'s order."""
        if isinstance(hierarchy, LabelTree):
            return hierarchy
        if not isinstance(hierarchy, Hierarchy) or not hierarchy.directed:
            raise checks.invalid("hierarchy", "a directed `kh.data.Hierarchy`", hierarchy)
        child, parent = hierarchy.links.T
        if classes is None:
            chosen = np.setdiff1d(np.arange(len(hierarchy)), parent)
        else:
            chosen = np.array([hierarchy.index(key) for key in _in_order(classes)], int)
        if len(np.unique(chosen)) < max(len(chosen), 2):
            raise checks.invalid("classes", "two or more distinct keys", classes)
        kept = np.isin(np.arange(len(hierarchy)), chosen)
        while not kept[above := parent[kept[child]]].all():
            kept[above] = True
        order = np.flatnonzero(kept)[np.argsort(hierarchy.depths[kept], kind="stable")]
        position = np.zeros(len(hierarchy), int)
        position[order] = np.arange(len(order))
        parents: list[list[int]] = [[] for _ in order]
        for node, its_parent in position[hierarchy.links[kept[child]]].tolist():
            parents[node].append(its_parent)
        return cls([hierarchy.keys[node] for node in order], parents, position[chosen].tolist())

    @classmethod
    def told(cls, hierarchy: "Hierarchy | LabelTree", classes: Iterable[str] | None) -> "LabelTree":
        """`of`, for a piece that reads a head's scores, and cannot know their order by itself."""
        if classes is None and isinstance(hierarchy, Hierarchy):
            expected = "the key of each score, in order, such as `classes=head.classes`"
            raise checks.invalid("classes", expected, classes)
        return cls.of(hierarchy, classes)

    def check_width(self, width: int | None) -> None:
        if width not in (len(self.classes), None):
            raise ValueError(
                f"Expected a score for each of the {len(self.classes)} classes, but there are "
                f"{width}. Pass the head's own: `classes=head.classes`."
            )

    @functools.cached_property
    def class_keys(self) -> tuple[str, ...]:
        return tuple(self.keys[node] for node in self.classes)

    @functools.cached_property
    def roots(self) -> int:
        return int(np.count_nonzero(self.depths == 0))

    @functools.cached_property
    def levels(self) -> list[tuple[slice, np.ndarray, np.ndarray]]:
        """For each depth below the roots: its nodes, their parents, and each parent's share.

        A node with fewer parents than others repeats its first, with a share of zero.
        """
        starts = np.searchsorted(self.depths, np.arange(1, self.depths[-1] + 2)).tolist()
        levels = []
        for start, stop in itertools.pairwise(starts):
            above = self.parents[start:stop]
            counts = np.array([len(parents) for parents in above])[:, None]
            width = counts.max()
            padded = np.array([(parents + parents[:1] * width)[:width] for parents in above])
            shares = (np.arange(width) < counts) / counts
            levels.append((slice(start, stop), padded.astype(np.int32), shares))
        return levels

    @functools.cached_property
    def lines(self) -> tuple[np.ndarray, np.ndarray]:
        """For each class, `[classes, n]`: it and its ancestors, and how many links up each lies.

        Position `len(keys)` is a node above all roots. It also fills up the shorter lines.
        """
        top, lines = len(self.keys), list[dict[int, int]]()
        for node, above in enumerate(self.parents):
            line = {node: 0}
            for higher in [lines[parent] for parent in above] or [{top: 0}]:
                line |= {a: min(hops + 1, line.get(a, hops + 1)) for a, hops in higher.items()}
            lines.append(line)
        own = [lines[node] for node in self.classes]
        width = max(map(len, own))
        rows = [[*line.items(), *[(top, line[top])] * (width - len(line))] for line in own]
        nodes, hops = np.array(rows, np.int32).transpose(2, 0, 1)
        return nodes, hops

    @functools.cached_property
    def distances(self) -> np.ndarray:
        """The links between any two classes, by way of their nearest common ancestor."""
        nodes, hops = self.lines
        found = np.full((len(nodes), len(nodes)), 2 * hops.max(), np.int16)
        for node in np.unique(nodes):
            under, place = np.nonzero(nodes == node)
            under, first = np.unique(under, return_index=True)
            up, block = hops[under, place[first]].astype(np.int16), np.ix_(under, under)
            found[block] = np.minimum(found[block], up[:, None] + up)
        return found

    def get_config(self) -> Config:
        parents = [list(above) for above in self.parents]
        return {"keys": list(self.keys), "parents": parents, "classes": self.classes.tolist()}

    @classmethod
    def from_config(cls, config: Config) -> Self:
        return cls(**config)


def _in_order(classes: Iterable[Any]) -> Iterable[Any]:
    """The classes' keys by label. A dictionary may lead from keys to labels, or the other way."""
    if isinstance(classes, int):
        raise ValueError(f"The hierarchy gives the classes. For a width, say `units={classes}`.")
    if isinstance(classes, str | set | frozenset):
        raise checks.invalid("classes", "a list of keys, in the order of the labels", classes)
    if not isinstance(classes, Mapping):
        return classes
    labels = range(len(classes))
    for keys in ({label: key for key, label in classes.items()}, classes):
        if all(label in keys for label in labels):
            return [keys[label] for label in labels]
    raise checks.invalid("classes", f"a key for each label from 0 to {labels[-1]}", classes)
