"""How far a classifier's answers lie from the truth, in a tree of labels."""

from collections.abc import Iterable

import keras
from keras import ops

from keras_hyperbolic._keras import candidates
from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.data.label_tree import LabelTree
from keras_hyperbolic.metrics._tree import TreeMetric


@keras.saving.register_keras_serializable(PACKAGE)
class TreeDistance(TreeMetric):
    """The mean number of links between the predicted class and the true one.

    The path goes up to a common ancestor and down again, so siblings are 2 apart. Roots count as
    siblings. `y_true` holds positions in `classes`, or one-hot rows. `y_pred` holds any head's
    scores `(..., classes)`, or the integer positions that `kh.layers.TreeDecoder` gives.

    Args:
        hierarchy: A `kh.data.Hierarchy` that holds the classes.
        classes: The key of each score. Defaults to those of the `HierarchyClassifier` that gave the
            scores, or else to the leaves, in the order of `hierarchy.keys`.
        name: The name of the metric.
        ignore_class: A label whose examples are left out.
        dtype: The dtype of the result.

    Example:

    >>> tree = Hierarchy.from_pairs([("dog", "pet"), ("cat", "pet"), ("oak", "tree")])
    >>> float(TreeDistance(tree)(ops.array([0, 0]), ops.array([[0, 1.0, 0], [0, 0, 1.0]])))
    3.0
    """

    _direction = "down"

    def __init__(
        self,
        hierarchy: Hierarchy | LabelTree,
        classes: Iterable[str] | None = None,
        name: str = "tree_distance",
        *,
        ignore_class: int | None = -1,
        dtype: str | None = None,
    ) -> None:
        super().__init__(hierarchy, classes, ignore_class, name, dtype)

    def update_state(self, y_true: Tensor, y_pred: Tensor, sample_weight: Tensor = None) -> None:
        scores, tree = self._classes.scored(y_pred)
        nodes, hops = tree.lines
        is_true, weights = candidates.single(y_true, scores, sample_weight, self.ignore_class)
        true, found = ops.argmax(ops.cast(is_true, "int32"), axis=-1), ops.argmax(scores, axis=-1)

        def pairs(table: Tensor) -> tuple[Tensor, Tensor]:
            a, b = (ops.take(table, labels, axis=0) for labels in (true, found))
            return a[..., :, None], b[..., None, :]

        (a, b), (up, down) = pairs(nodes), pairs(hops)
        paths = ops.where(a == b, up + down, 2 * int(hops.max()))
        distances = ops.cast(ops.min(paths, axis=(-2, -1)), self.dtype)
        super().update_state(ops.where(ops.any(is_true, -1), distances, float("nan")), weights)
