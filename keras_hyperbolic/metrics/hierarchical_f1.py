"""F1 over classes and their ancestors."""

from collections.abc import Iterable

import keras
import numpy as np
from keras import ops

from keras_hyperbolic._keras import candidates, classes
from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Config, Tensor
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.data.label_tree import LabelTree
from keras_hyperbolic.metrics._tree import TreeMetric


@keras.saving.register_keras_serializable(PACKAGE)
class HierarchicalF1(TreeMetric):
    """The F1 score of the predicted classes against the true ones, each with their ancestors.

    A near miss gets credit for the ancestors that it shares with the truth. The score is
    `2 Σ |P ∩ T| / Σ (|P| + |T|)`, with the sums over all examples.

    `y_pred` holds logits or probabilities `(..., classes)`. With one label an example, `y_true`
    holds positions in `classes` or one-hot rows, and the best class is the prediction. With
    several, `y_true` is multi-hot, and each class that is likelier than `threshold` is predicted.

    Args:
        hierarchy: A `kh.data.Hierarchy` that holds the classes.
        classes: The key of each score. Defaults to those of the `HierarchyClassifier` that gave the
            scores. For another head it defaults to the leaves or to all nodes, whichever fit the
            number of scores, in the order of `hierarchy.keys`.
        multi_label: Whether an example may have several classes. Defaults to the head's setting.
            For another head it is true if the targets are rows, and not all of them one-hot.
        threshold: The probability that a class has to pass, with several labels.
        ignore_class: A label whose examples are left out.
        name: The name of the metric.
        dtype: The dtype of the result.

    Example:

    >>> tree = Hierarchy.from_pairs([("dog", "pet"), ("cat", "pet"), ("oak", "tree")])
    >>> float(HierarchicalF1(tree)(ops.array([0]), ops.array([[0.1, 0.8, 0.1]])))
    0.5

    Reference: Kiritchenko et al., 2005, "Functional annotation of genes using hierarchical text
    categorization"
    """

    def __init__(
        self,
        hierarchy: Hierarchy | LabelTree,
        classes: Iterable[str] | None = None,
        *,
        multi_label: bool | None = None,
        threshold: float = 0.5,
        ignore_class: int | None = -1,
        name: str = "hierarchical_f1",
        dtype: str | None = None,
    ) -> None:
        super().__init__(hierarchy, classes, ignore_class, name, dtype)
        self.multi_label = checks.one_of("multi_label", multi_label, (None, False, True))
        self.threshold = checks.number("threshold", threshold, 0, 1)

    def update_state(self, y_true: Tensor, y_pred: Tensor, sample_weight: Tensor = None) -> None:
        y_true, (scores, tree) = ops.convert_to_tensor(y_true), self._classes.scored(y_pred)
        several = self._classes.multi_label if self.multi_label is None else self.multi_label
        find = candidates.single if several is False else candidates.relevance
        true, weights = find(y_true, scores, sample_weight, self.ignore_class)
        if several is None:
            counts = ops.sum(ops.cast(true, "int32"), axis=-1)
            several = ops.any(ops.logical_and(counts != 1, weights != 0))
        best = ops.argmax(scores, axis=-1)[..., None] == ops.arange(
            len(tree.classes), dtype="int32"
        )
        likely = classes.as_probabilities(ops.cast(scores, "float32"), True) > self.threshold
        found, true = (_with_ancestors(tree, x) for x in (ops.where(several, likely, best), true))
        both, sizes = ops.sum(found * true, axis=0), ops.sum(found + true, axis=0)
        # Each example's F1, weighted by its sizes, adds up to that of all.
        super().update_state(ops.divide_no_nan(2 * both, sizes), weights * sizes)

    def get_config(self) -> Config:
        return super().get_config() | {"multi_label": self.multi_label, "threshold": self.threshold}


def _with_ancestors(tree: LabelTree, marked: Tensor) -> Tensor:
    """`[..., classes]` marks as `[nodes, ...]` ones and zeros."""
    by_class, top = ops.moveaxis(ops.cast(marked, "float32"), -1, 0), len(tree.keys)
    columns = map(np.ascontiguousarray, tree.lines[0].T)
    counts: Tensor = sum(ops.segment_sum(by_class, nodes, top + 1) for nodes in columns)
    return ops.minimum(counts[:top], 1)
