"""How far a classifier's answers lie from the truth, in a tree of labels."""

from collections.abc import Iterable
from typing import Any, Self

import keras
from keras import ops

from keras_hyperbolic._backend import keras_mask
from keras_hyperbolic._registration import PACKAGE
from keras_hyperbolic._typing import Config, Tensor
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.data.label_tree import LabelTree
from keras_hyperbolic.metrics._weights import weighted


@keras.saving.register_keras_serializable(PACKAGE)
class TreeDistance(keras.metrics.Mean):
    """The mean number of links from the best-scored class to the true one: 2 for a sibling.

    The path goes up to a common ancestor, and down again. Roots count as siblings. `y_pred` holds
    any head's scores `[..., classes]`, and `y_true` positions in `classes`, or one-hot rows. A
    label out of range gives NaN.

    Args:
        hierarchy: A `kh.data.Hierarchy` that holds the classes.
        classes: Their keys, as for `HierarchyClassifier`. By default the leaves.

    >>> tree = Hierarchy.from_pairs([("dog", "pet"), ("cat", "pet"), ("oak", "tree")])
    >>> float(TreeDistance(tree)(ops.array([0, 0]), ops.array([[0, 1.0, 0], [0, 0, 1.0]])))
    3.0
    """

    def __init__(
        self,
        hierarchy: Hierarchy | LabelTree,
        classes: Iterable[str] | None = None,
        name: str = "tree_distance",
        **kwargs: Any,
    ) -> None:
        super().__init__(name=name, **kwargs)
        self._tree, self._direction = LabelTree.of(hierarchy, classes), "down"

    def update_state(self, y_true: Tensor, y_pred: Tensor, sample_weight: Tensor = None) -> None:
        mask = keras_mask(y_pred)
        y_true, y_pred = ops.convert_to_tensor(y_true), ops.convert_to_tensor(y_pred)
        nodes, hops = self._tree.lines
        if y_pred.shape[-1] != len(nodes):
            raise ValueError(f"Expected scores of {len(nodes)} classes. Received: {y_pred.shape}")
        if len(y_true.shape) == len(y_pred.shape):
            y_true = y_true[..., 0] if y_true.shape[-1] == 1 else ops.argmax(y_true, axis=-1)
        true, found = ops.cast(y_true, "int32"), ops.argmax(y_pred, axis=-1)
        valid = ops.clip(true, 0, len(nodes) - 1)

        def pairs(table: Tensor) -> tuple[Tensor, Tensor]:
            a, b = (ops.take(table, labels, axis=0) for labels in (valid, found))
            return a[..., :, None], b[..., None, :]

        (a, b), (up, down) = pairs(nodes), pairs(hops)
        paths = ops.where(a == b, up + down, 2 * int(hops.max()))
        distances = ops.cast(ops.min(paths, axis=(-2, -1)), self.dtype)
        distances = ops.where(true == valid, distances, float("nan"))
        if mask is not None:
            present = weighted(ops.ones_like(distances), mask)
            distances = ops.where(present > 0, distances, 0.0)  # Padding may have any label.
            sample_weight = weighted(present, sample_weight)
        super().update_state(distances, sample_weight)

    def get_config(self) -> Config:
        return super().get_config() | {"hierarchy": self._tree.get_config()}

    @classmethod
    def from_config(cls, config: Config) -> Self:
        arguments = dict(config)
        return cls(LabelTree.from_config(arguments.pop("hierarchy")), **arguments)
