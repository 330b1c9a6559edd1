"""A classification head whose classes lie in a tree."""

import base64
import functools
import math
from collections.abc import Iterable
from typing import Any, Self

import keras
import numpy as np
from keras import ops
from numpy.typing import ArrayLike

from keras_hyperbolic._keras import backend, faults
from keras_hyperbolic._keras.backend import Policy
from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Config, Point, Shape, Tensor
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.data.label_tree import LabelTree
from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.geometry._arrays import norm
from keras_hyperbolic.layers import _points
from keras_hyperbolic.layers._head import Head, plane_logits
from keras_hyperbolic.layers.projection import PoincareReparam
from keras_hyperbolic.manifolds import Manifold
from keras_hyperbolic.manifolds.features import direction_size

_CLASS_NORM = 0.76  # A radius of 2. Deeper classes are all equally far from a shallow input.
_SURE_LENGTH = 4.0


@keras.saving.register_keras_serializable(PACKAGE)
class HierarchyClassifier(Head):
    """A classification head whose classes share what they learn along a tree of labels.

    Each node has a row of weights, and a class's point is made from its own row and those of its
    ancestors. So an example also teaches the relatives of its class, and mistakes fall nearer the
    truth. A logit is `-distance / temperature`. Labels are positions in `classes`.

    With `units`, the features' direction chooses the point. Their length only says how sure the
    head is: the logits are multiplied by `tanh(gain * length)`, with a learned gain. A head with
    `titles` knows its classes from the start, and so ignores the length.

    With `multi_label`, each node has a hyperplane instead of a point. Its probability is its
    parents' least one, times the sigmoid of the signed distance to its plane. So no class is ever
    more likely than a parent, also where it has several. `temperature` and `dropout` play no part.

    Args:
        hierarchy: A `kh.data.Hierarchy` that holds the classes.
        classes: Their keys, in the order of the labels, or a dictionary between keys and labels.
            Defaults to the leaves, or with `multi_label` to all nodes, in the order of
            `hierarchy.keys`.
        units: If given, the layer takes any features, and projects them to points with this many
            coordinates. It then stands where a last `Dense` would. The features' width is
            best, if you can afford it.
        activation: Activation function, as in `Dense`. Without one, the layer returns logits, for
            a loss with `from_logits=True`.
        multi_label: Whether an example may have several classes, for a binary cross-entropy.
        titles: Features of each node's title, with a row for each of `hierarchy.keys`. Make them
            with the encoder of the inputs, so that classes with few examples start in the right
            place.
        temperature: What the distances to the classes' points are divided by. It is fixed, because
            a learned one falls until the head is sure of its mistakes.
        dropout: The share of nodes that lose their own row in a training step. Such a class stands
            where its parent does, so the parent learns what its children have in common.
        coordinates: The form of `class_points`, `"ball"` or `"polar"`.
        manifold: The space. Defaults to `kh.manifolds.PoincareBall()`.
        kernel_initializer: Initializer for the projection of `units`. Defaults to orthogonal.
        kernel_regularizer: Regularizer for the projection of `units`.
        seed: Seed for the default initializers and the dropout.
        dtype: The dtype policy. The layer computes and returns at least float32.

    Input shape: `(..., features)` with `units`; otherwise points `(..., d)`, or a polar pair.

    Output shape: `(..., len(classes))`.

    Example:

    >>> tree = Hierarchy.from_pairs([("dog", "pet"), ("cat", "pet"), ("oak", "tree")])
    >>> head = HierarchyClassifier(tree, units=16, activation="softmax")
    >>> model = keras.Sequential([keras.Input((32,)), head])
    >>> model.compile("adam", "sparse_categorical_crossentropy")
    >>> head.classes
    ('cat', 'dog', 'oak')
    >>> head.answer([[0.9, 0.05, 0.05], [0.45, 0.45, 0.1], [0.3, 0.3, 0.4]])
    ['cat', 'pet', None]
    """

    def __init__(
        self,
        hierarchy: Hierarchy | LabelTree,
        classes: Iterable[str] | None = None,
        *,
        units: int | None = None,
        activation: _points.Activation = None,
        multi_label: bool = False,
        titles: ArrayLike | None = None,
        temperature: float = 0.07,
        dropout: float = 0.2,
        coordinates: str = "ball",
        manifold: Manifold | None = None,
        kernel_initializer: _points.Initializer = None,
        kernel_regularizer: _points.Regularizer = None,
        seed: int | None = None,
        dtype: Policy = None,
        **kwargs: Any,
    ) -> None:
        if checks.one_of("multi_label", multi_label, (False, True)) and classes is None:
            classes = getattr(hierarchy, "keys", None)
        tree = LabelTree.of(hierarchy, classes)
        super().__init__(
            len(tree.classes), activation, manifold, coordinates, seed, dtype, **kwargs
        )
        self._tree, self.units, self.multi_label = tree, units, multi_label
        self._assumes_ball &= units is None
        self.signed = multi_label or self.activation is keras.activations.sigmoid
        self.temperature = checks.number("temperature", temperature)
        self.dropout = checks.number("dropout", dropout, 0, 1, ends="[)")
        self.kernel_initializer = keras.initializers.get(kernel_initializer)
        self.kernel_regularizer = keras.regularizers.get(kernel_regularizer)
        self.seed_generator = keras.random.SeedGenerator(seed)
        self._scale_free = True
        self.projection = self.kernel = self.titles = self.log_gain = None
        if units is not None and not self.signed:
            self.projection = PoincareReparam(
                units,
                _CLASS_NORM,
                manifold=self.manifold,
                kernel_initializer=self.kernel_initializer or self._orthogonal,
                kernel_regularizer=self.kernel_regularizer,
                dtype=self.dtype_policy,
            )
        if titles is not None:
            rows = _rows_for(tree, hierarchy, titles)
            self.titles = self.add_weight(rows.shape, "zeros", trainable=False, name="titles")
            self.titles.assign(rows)

    @property
    def classes(self) -> tuple[str, ...]:
        """The key of each logit."""
        return self._tree.class_keys

    def build(self, input_shape: Shape) -> None:
        width = self._dim(input_shape)
        axes = direction_size(self.manifold, self.units or width)
        if self.projection is not None:
            self.projection.build(input_shape)
            if self._scale_free and self.titles is None:
                self.log_gain = self.add_weight((), "zeros", name="log_gain")
        elif self.units is not None and not axes == self.units == width:
            self.kernel = self.add_weight(
                (width, self.units),
                self.kernel_initializer or keras.initializers.Orthogonal(seed=self.seed),
                regularizer=self.kernel_regularizer,
                name="kernel",
            )
        if self.titles is not None and self.projection is None:
            self.title_kernel = self.add_weight(
                (self.titles.shape[1], axes), "zeros", name="title_kernel"
            )
        elif self.titles is not None and self.titles.shape[1] != width:
            raise checks.invalid("titles", f"the inputs' width of {width}", self.titles.shape)
        self.rows = self.add_weight(
            (len(self._tree.keys), axes + (0 if self.signed else self.manifold.extra_features)),
            keras.initializers.RandomNormal(0, 0.1 / math.sqrt(axes), self.seed),
            name="rows",
        )
        if self.signed:
            start = keras.initializers.Constant(-1.0)
            self.bias = self.add_weight((len(self._tree.keys),), start, name="bias")

    def _orthogonal(self, shape: Shape, dtype: str | None = None) -> Tensor:
        """A wide projection overfits, so it gets a larger gain, with which it turns more slowly."""
        gain = 1.0 if self.manifold.linear else min(max(7.5 * shape[1] / shape[0], 1.0), 5.0)
        return keras.initializers.Orthogonal(gain, self.seed)(shape, dtype)

    @property
    def class_points(self) -> Point:
        """The point of each class, in the form that `coordinates` names."""
        if self.signed:
            raise AttributeError("A head for several labels has planes, and no `class_points`.")
        return self._in_form(self._class_points(False))

    def _logits(self, inputs: Point, training: bool) -> Tensor:
        if self.signed:
            return self._coherent_logits(inputs)
        points = inputs if self.projection is None else self.projection(self._unit(inputs))
        distances = _points.distances_to(self.manifold, points, self._class_points(training))
        return distances * (self._confidence(inputs) / -self.temperature)

    def _confidence(self, features: Tensor) -> Tensor:
        """Sure answers take long features, or the layers below would keep their random start."""
        if self.log_gain is None:
            return 1.0
        length = norm(ops.clip(features, -1e6, 1e6))
        return ops.tanh(length * ops.exp(self.log_gain) / _SURE_LENGTH)

    def _unit(self, features: Tensor) -> Tensor:
        """The features' length would set how fast the radius learns, and what titles weigh."""
        return sphere.normalize(ops.convert_to_tensor(features)) if self._scale_free else features

    def _own_rows(self, training: bool) -> Tensor:
        rows = ops.convert_to_tensor(self.rows)
        if training and self.dropout:
            rows = keras.random.dropout(rows, self.dropout, (rows.shape[0], 1), self.seed_generator)
        if self.titles is None:
            return rows
        if self.projection is None:
            titles = ops.matmul(self.titles, self.title_kernel)
        else:
            titles = ops.matmul(self._unit(self.titles), self.projection.direction_kernel)
        return rows + ops.pad(titles, [(0, 0), (0, rows.shape[1] - titles.shape[1])])

    def _class_points(self, training: bool) -> Point:
        rows, extra = self._own_rows(training), self.manifold.extra_features
        known = rows[: self._tree.roots]
        for nodes, parents, shares in self._tree.levels:
            if parents.shape[1] == 1:
                inherited = ops.take(known, parents[:, 0], axis=0)
            else:
                weights = ops.cast(shares[..., None], rows.dtype)
                inherited = ops.sum(ops.take(known, parents, axis=0) * weights, axis=1)
            known = ops.concatenate([known, rows[nodes] + inherited])
        offset = np.r_[np.zeros(rows.shape[1] - extra), [_points.norm_logit(_CLASS_NORM)] * extra]
        features = ops.take(known, self._tree.classes, axis=0) + ops.cast(offset, rows.dtype)
        return self.manifold.from_features(features)

    def _coherent_logits(self, inputs: Point) -> Tensor:
        normals, bias = ops.transpose(self._own_rows(False)), ops.convert_to_tensor(self.bias)
        points, gain = inputs, 4.0
        if self.units is not None:
            # A label's odds follow the features' length too, so that is kept, by the exponential
            # map. Near the origin, where this puts them, a plane's logit is about a `Dense` one.
            gain = 2 * math.sqrt(self.units)
            vectors = inputs if self.kernel is None else ops.matmul(inputs, self.kernel)
            points = self.manifold.from_tangent(vectors / (2 * gain))
        own = gain * plane_logits(self.manifold, points, normals, ops.zeros_like(bias)) + bias
        known = own[..., : self._tree.roots]
        for nodes, parents, _ in self._tree.levels:
            columns = (ops.take(known, column.copy(), axis=-1) for column in parents.T)
            above = functools.reduce(ops.minimum, columns)
            # The logit of `sigmoid(above) * sigmoid(own)`, which even rounding keeps under `above`.
            below = above - ops.softplus(ops.softplus(above) - own[..., nodes])
            known = ops.concatenate([known, below], axis=-1)
        return ops.take(known, self._tree.classes, axis=-1)

    def answer(
        self, logits: ArrayLike, confidence: float = 0.8, from_logits: bool | None = None
    ) -> list[str | None]:
        """Returns the deepest node that the model is sure of, for each row of its outputs.

        Args:
            logits: The layer's outputs, `(rows, len(classes))`.
            confidence: The probability that a node needs, together with the classes under it.
            from_logits: Whether those are logits. By default, they are if the layer has no
                `activation`.

        Returns:
            A key for each row: a class where the model is sure, otherwise an inner node, and `None`
            if even no root is likely enough.
        """
        checks.number("confidence", confidence, 0, 1, ends="(]")
        scores, tree = ops.convert_to_tensor(logits, self.compute_dtype), self._tree
        if len(scores.shape) != 2 or scores.shape[1] != self.num_classes:
            raise checks.invalid("logits", f"a shape of [rows, {self.num_classes}]", scores.shape)
        if self.activation is keras.activations.linear if from_logits is None else from_logits:
            # Minus a distance is never positive, so probabilities have passed a softmax since.
            doubted = from_logits is None and not self.signed
            if doubted and ops.any(faults.are_probabilities(scores, whole=True)):
                raise ValueError("Expected logits. For probabilities, say `from_logits=False`.")
            shares = ops.sigmoid(scores) if self.signed else ops.softmax(scores)
        else:
            faults.Checks().require_probabilities(shares := scores, whole=not self.signed)
        nodes, gather = tree.lines[0], np.maximum if self.signed else np.add
        answers = []
        for row in ops.convert_to_numpy(shares).astype(float):
            mass = np.zeros(len(tree.keys) + 1)
            gather.at(mass, nodes.ravel(), np.repeat(row, nodes.shape[1]))
            sure = np.flatnonzero(mass[:-1] >= confidence - 1e-6)
            best = max(sure, key=lambda node: (tree.depths[node], mass[node]), default=None)
            answers.append(None if best is None else tree.keys[best])
        return answers

    def get_config(self) -> Config:
        config = super().get_config() | {"hierarchy": self._tree.get_config(), "titles": None}
        config["scale_free"] = self._scale_free
        if self.titles is not None and backend.is_saving():  # The file has them as a weight.
            config["titles"] = self.titles.shape[1]
        elif self.titles is not None:
            config["titles"] = base64.b64encode(self.titles.numpy().astype("<f4").data).decode()
        return config

    @classmethod
    def from_config(cls, config: Config) -> Self:
        tree, titles = LabelTree.from_config(config["hierarchy"]), config["titles"]
        if isinstance(titles, str):
            titles = np.frombuffer(base64.b64decode(titles), "<f4").reshape(len(tree.keys), -1)
        elif titles is not None:
            titles = np.zeros((len(tree.keys), titles))
        arguments: Config = config | {"hierarchy": tree, "titles": titles}
        scale_free = arguments.pop("scale_free", False)  # A head that version 0.2 stored is not.
        layer = super().from_config(arguments)
        layer._scale_free = scale_free
        return layer


def _rows_for(tree: LabelTree, hierarchy: Hierarchy | LabelTree, titles: ArrayLike) -> np.ndarray:
    rows = np.asarray(titles, float)
    if rows.ndim != 2 or len(rows) != len(hierarchy.keys) or not np.isfinite(rows).all():
        expected = f"a finite row for each of the {len(hierarchy.keys)} nodes"
        raise checks.invalid("titles", expected, rows.shape)
    position = {key: row for row, key in enumerate(hierarchy.keys)}
    return rows[[position[key] for key in tree.keys]]
