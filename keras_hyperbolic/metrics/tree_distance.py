"""How far a classifier's answers lie from the truth, in a tree of labels."""

import functools
from collections.abc import Iterable

import keras
from keras import ops

from keras_hyperbolic._keras import targets
from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.data.label_tree import LabelTree
from keras_hyperbolic.metrics._tree import TreeMetric


@keras.saving.register_keras_serializable(PACKAGE)
class TreeDistance(TreeMetric):
    """The mean number of links between the predicted class and the true one.

    The path goes up to a common ancestor and down again, so siblings are 2 apart. Roots count as
    siblings. `y_true` holds positions in `classes`, or rows of shares, which give the expected
    distance. `y_pred` holds any head's scores `(..., classes)`, or the integer positions that
    `kh.layers.TreeDecoder` gives.

    Args:
        hierarchy: A `kh.data.Hierarchy` that holds the classes.
        classes: The key of each score, such as `head.classes`. It has to be given.
        name: The name of the metric.
        ignore_class: A label whose examples are left out.
        dtype: The dtype of the result.

    Example:

    >>> tree = Hierarchy.from_pairs([("dog", "pet"), ("cat", "pet"), ("oak", "tree")])
    >>> metric = TreeDistance(tree, ["cat", "dog", "oak"])
    >>> float(metric(ops.array([0, 0]), ops.array([[0, 1.0, 0], [0, 0, 1.0]])))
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
        scores = self._scores(y_pred)
        shares, weights = self._targets(y_true, scores, sample_weight)
        found = ops.argmax(scores, axis=-1)[..., None]
        if targets.is_dense(ops.convert_to_tensor(y_true), scores):
            every = ops.arange(len(self._tree.classes), dtype="int32")
            links = ops.sum(shares * self._links(found, every), axis=-1)
        else:
            links = self._links(found, ops.argmax(shares, axis=-1)[..., None])[..., 0]
        super().update_state(ops.where(ops.any(shares > 0, -1), links, float("nan")), weights)

    def _links(self, found: Tensor, true: Tensor) -> Tensor:
        nodes, hops = self._tree.lines
        up, down = (ops.take(hops, labels, axis=0) for labels in (found, true))
        a, b = (ops.take(nodes, labels, axis=0) for labels in (found, true))
        paths = (  # One ancestor at a time, as there may be a row for every class.
            ops.min(
                ops.where(a[..., i, None] == b, up[..., i, None] + down, 2 * int(hops.max())), -1
            )
            for i in range(nodes.shape[1])
        )
        return ops.cast(functools.reduce(ops.minimum, paths), "float32")
