"""A classification head whose classes lie in a tree."""

import math
from collections.abc import Iterable
from typing import Any, Self

import keras
import numpy as np
from keras import ops
from numpy.typing import ArrayLike

from keras_hyperbolic import _checks
from keras_hyperbolic._backend import Policy, geometry_dtype
from keras_hyperbolic._registration import PACKAGE
from keras_hyperbolic._typing import Config, Point, Shape, Tensor
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.data.label_tree import LabelTree
from keras_hyperbolic.layers import _points
from keras_hyperbolic.layers.poincare_reparam import PoincareReparam
from keras_hyperbolic.manifolds import Manifold

_CLASS_NORM = 0.76  # A radius of 2. Deeper classes are all equally far from a shallow input.


@keras.saving.register_keras_serializable(PACKAGE)
class HierarchyClassifier(_points.PointLayer):
    """Turns points `[..., d]` into logits `[..., classes]`: `-distance / temperature`.

    A node's features are its parents' mean plus a row of its own. So an example teaches its class's
    relatives too, and mistakes fall nearer the truth. Use a loss with `from_logits=True`, whose
    labels are positions in `classes`.

    Args:
        hierarchy: A `kh.data.Hierarchy` that holds the classes.
        classes: Their keys. By default the leaves, in the order of `hierarchy.keys`.
        units: If given, the layer takes any features, and projects them to points of this
            dimension itself. It then stands where a last `Dense` would.
        titles: Features of each node's title, with a row for each of `hierarchy.keys`. Their
            projection is added to the nodes' rows. With `units` it is the inputs' own, so make
            them with the same encoder: classes with few examples then start in the right place.
        temperature: It is not learned, as it would fall until the head is sure of its mistakes.
        dropout: The share of nodes that lose their own row in a training step. Such a class stands
            where its parent does, so the parent learns what its children have in common.
        coordinates: The form of the inputs, `"ball"` or `"polar"`.
        manifold: The space: by default `kh.manifolds.PoincareBall()`.
        seed: Seeds the initializers and the dropout.

    >>> tree = Hierarchy.from_pairs([("dog", "pet"), ("cat", "pet"), ("oak", "tree")])
    >>> head = HierarchyClassifier(tree, units=8)
    >>> head.classes, tuple(head(keras.ops.ones((4, 20))).shape)
    (('cat', 'dog', 'oak'), (4, 3))
    >>> head.answer(np.log([[0.9, 0.05, 0.05], [0.45, 0.45, 0.1], [0.3, 0.3, 0.4]]))
    ['cat', 'pet', None]
    """

    def __init__(
        self,
        hierarchy: Hierarchy | LabelTree,
        classes: Iterable[str] | None = None,
        *,
        units: int | None = None,
        titles: ArrayLike | None = None,
        temperature: float = 0.07,
        dropout: float = 0.2,
        coordinates: str = "ball",
        manifold: Manifold | None = None,
        seed: int | None = None,
        dtype: Policy = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(dtype=geometry_dtype(dtype), **kwargs)
        self._tree = LabelTree.of(hierarchy, classes)
        self._set_space(manifold, coordinates)
        self.temperature = _checks.number("temperature", temperature)
        self.dropout = _checks.number("dropout", dropout, 0, 1, ends="[)")
        self.seed_generator = keras.random.SeedGenerator(seed)
        self.units, self.seed, self.supports_masking = units, seed, True
        self.projection = self.titles = None
        if units is not None:
            self.projection = PoincareReparam(
                units, _CLASS_NORM, manifold=self.manifold, seed=seed, dtype=self.dtype_policy
            )
        if titles is not None:
            rows = _rows_for(self._tree, hierarchy, titles)
            self.titles = self.add_weight(rows.shape, "zeros", trainable=False, name="titles")
            self.titles.assign(rows)

    @property
    def classes(self) -> tuple[str, ...]:
        """The key of each logit."""
        return tuple(self._tree.keys[node] for node in self._tree.classes)

    def build(self, input_shape: Shape) -> None:
        width = self._vector_shape(input_shape)[-1] if self.units is None else input_shape[-1]
        dim = self.units or width
        if self.projection is not None:
            self.projection.build(input_shape)
            self._initialize_projection(self.projection.direction_kernel)
        if self.titles is not None and self.units is None:
            self.title_kernel = self.add_weight(
                (self.titles.shape[1], dim), "zeros", name="title_kernel"
            )
        elif self.titles is not None and self.titles.shape[1] != width:
            raise _checks.invalid("titles", f"the inputs' width of {width}", self.titles.shape)
        self.rows = self.add_weight(
            (len(self._tree.keys), dim + self.manifold.extra_features),
            keras.initializers.RandomNormal(0, 0.1 / math.sqrt(dim), self.seed),
            name="rows",
        )

    def _initialize_projection(self, kernel: keras.Variable) -> None:
        """Orthogonal. A wide projection overfits, so it gets a larger gain, and turns slower."""
        width, units = kernel.shape
        gain = 1.0 if self.manifold.linear else min(max(7.5 * units / width, 1.0), 5.0)
        kernel.assign(keras.initializers.Orthogonal(gain, self.seed)(kernel.shape, kernel.dtype))

    @property
    def class_points(self) -> Point:
        """The classes' points, in the layer's coordinates."""
        return self._point(self._class_features())

    def call(self, inputs: Point, training: bool = False) -> Tensor:
        points = inputs if self.projection is None else self.projection(inputs)
        in_pairs = self._in_pairs and self.projection is None
        classes = self.manifold.from_features(self._class_features(training))
        classes = classes if in_pairs else self.manifold.to_coordinates(classes)
        return self._distances_to(points, classes) / -self.temperature

    def _class_features(self, training: bool = False) -> Tensor:
        extra = self.manifold.extra_features
        rows = ops.convert_to_tensor(self.rows)
        if training and self.dropout:
            rows = keras.random.dropout(rows, self.dropout, (rows.shape[0], 1), self.seed_generator)
        if self.titles is not None:
            kernel = (
                self.title_kernel if self.projection is None else self.projection.direction_kernel
            )
            rows += ops.pad(ops.matmul(self.titles, kernel), [[0, 0], [0, extra]])
        known = rows[: np.count_nonzero(self._tree.depths == 0)]
        for nodes, links in self._tree.levels():
            inherited = ops.take(known, links[:, 1], axis=0)
            if len(links) > nodes.stop - nodes.start:
                children = links[:, 0] - nodes.start
                sums = ops.segment_sum(inherited, children, nodes.stop - nodes.start)
                inherited = sums / ops.cast(np.bincount(children)[:, None], sums.dtype)
            known = ops.concatenate([known, rows[nodes] + inherited])
        offset = np.r_[np.zeros(rows.shape[1] - extra), [_points.norm_logit(_CLASS_NORM)] * extra]
        return ops.take(known, self._tree.classes, axis=0) + ops.cast(offset, rows.dtype)

    def answer(self, logits: ArrayLike, confidence: float = 0.8) -> list[str | None]:
        """For each row of `logits`, the deepest node that holds `confidence` of the probability.

        That is a class where the model is sure, else an inner node, and `None` if even no root is.
        """
        _checks.number("confidence", confidence, 0, 1, ends="(]")
        scores, tree = np.asarray(ops.convert_to_numpy(logits), float), self._tree
        if scores.ndim != 2 or scores.shape[1] != len(tree.classes):
            raise _checks.invalid("logits", f"a shape of [rows, {len(tree.classes)}]", scores.shape)
        answers = []
        for row in np.exp(scores - scores.max(axis=1, keepdims=True)):
            shares = np.repeat(row / row.sum(), tree.lines[0].shape[1])
            mass = np.bincount(tree.lines[0].ravel(), shares, len(tree.keys) + 1)[:-1]
            sure = np.flatnonzero(mass >= confidence - 1e-9)
            best = max(sure, key=lambda node: (tree.depths[node], mass[node]), default=None)
            answers.append(None if best is None else tree.keys[best])
        return answers

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        batch = (input_shape if self.units else self._vector_shape(input_shape))[:-1]
        return (*batch, len(self._tree.classes))

    def compute_mask(self, inputs: Point, mask: Point = None) -> Tensor:
        return keras.tree.flatten(mask)[0]

    def get_config(self) -> Config:
        return super().get_config() | {
            "hierarchy": self._tree.get_config(),
            "units": self.units,
            "titles": None if self.titles is None else self.titles.shape[1],
            "temperature": self.temperature,
            "dropout": self.dropout,
            "seed": self.seed,
        }

    @classmethod
    def from_config(cls, config: Config) -> Self:
        tree, width = LabelTree.from_config(config["hierarchy"]), config["titles"]
        titles = width and np.zeros((len(tree.keys), width))  # They come back with the weights.
        return super().from_config(config | {"hierarchy": tree, "titles": titles})


def _rows_for(tree: LabelTree, hierarchy: Hierarchy | LabelTree, titles: ArrayLike) -> np.ndarray:
    rows = np.asarray(titles, float)
    if rows.ndim != 2 or len(rows) != len(hierarchy.keys) or not np.isfinite(rows).all():
        expected = f"a finite row for each of the {len(hierarchy.keys)} nodes"
        raise _checks.invalid("titles", expected, rows.shape)
    position = {key: row for row, key in enumerate(hierarchy.keys)}
    return rows[[position[key] for key in tree.keys]]
