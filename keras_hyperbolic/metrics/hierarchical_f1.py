"""F1 over classes and their ancestors."""

from collections.abc import Iterable
from typing import Self

import keras
import numpy as np
from keras import ops

from keras_hyperbolic._keras import legacy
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

    `y_pred` holds scores `(..., classes)`. With one label an example, `y_true` holds positions in
    `classes` or rows of shares, and the best class is the prediction. With `multi_label`, `y_true`
    is multi-hot, and each class that is likelier than `threshold` is predicted.

    Args:
        hierarchy: A `kh.data.Hierarchy` that holds the classes.
        classes: The key of each score, such as `head.classes`. It has to be given.
        multi_label: Whether an example may have several classes.
        from_logits: With `multi_label`, whether the scores are logits rather than probabilities.
        threshold: The probability that a class has to pass, with several labels.
        ignore_class: A label whose examples are left out.
        name: The name of the metric.
        dtype: The dtype of the result.

    Example:

    >>> tree = Hierarchy.from_pairs([("dog", "pet"), ("cat", "pet"), ("oak", "tree")])
    >>> metric = HierarchicalF1(tree, ["cat", "dog", "oak"])
    >>> float(metric(ops.array([0]), ops.array([[0.1, 0.8, 0.1]])))
    0.5

    Reference: Kiritchenko et al., 2005, "Functional annotation of genes using hierarchical text
    categorization"
    """

    def __init__(
        self,
        hierarchy: Hierarchy | LabelTree,
        classes: Iterable[str] | None = None,
        *,
        multi_label: bool = False,
        from_logits: bool = False,
        threshold: float = 0.5,
        ignore_class: int | None = -1,
        name: str = "hierarchical_f1",
        dtype: str | None = None,
    ) -> None:
        super().__init__(hierarchy, classes, ignore_class, name, dtype)
        self.multi_label = checks.one_of("multi_label", multi_label, (False, True))
        self.from_logits = checks.one_of("from_logits", from_logits, (False, True))
        self.threshold = checks.number("threshold", threshold, 0, 1)

    def update_state(self, y_true: Tensor, y_pred: Tensor, sample_weight: Tensor = None) -> None:
        scores = self._scores(y_pred)
        true, weights = self._targets(y_true, scores, sample_weight, bool(self.multi_label))
        found = ops.one_hot(ops.argmax(scores, axis=-1), len(self._tree.classes)) > 0
        if self.multi_label:
            likely = self._probabilities(ops.cast(scores, "float32")) > self.threshold
            untold = self.multi_label == legacy.UNTOLD
            found = ops.where(legacy.has_several(true), likely, found) if untold else likely
        found, true = (_with_ancestors(self._tree, x) for x in (found, true))
        both, sizes = ops.sum(found * true, axis=0), ops.sum(found + true, axis=0)
        # Each example's F1, weighted by its sizes, adds up to that of all.
        super().update_state(ops.divide_no_nan(2 * both, sizes), weights * sizes)

    def _probabilities(self, scores: Tensor) -> Tensor:
        if self.from_logits == legacy.UNTOLD:
            return legacy.probabilities(scores, independent=True)
        if self.from_logits:
            return ops.sigmoid(scores)
        self._checks.require_probabilities(scores, whole=False)
        return scores

    @classmethod
    def from_config(cls, config: Config) -> Self:
        metric = super().from_config(config | {"multi_label": False, "from_logits": False})
        several = config.get("multi_label")
        metric.multi_label = legacy.UNTOLD if several is None else several
        metric.from_logits = config.get("from_logits", legacy.UNTOLD)
        return metric


def _with_ancestors(tree: LabelTree, marked: Tensor) -> Tensor:
    """`[..., classes]` marks or shares, as those of `[nodes, ...]`."""
    by_class, top = ops.moveaxis(ops.cast(marked, "float32"), -1, 0), len(tree.keys)
    columns = map(np.ascontiguousarray, tree.lines[0].T)
    counts: Tensor = sum(ops.segment_sum(by_class, nodes, top + 1) for nodes in columns)
    return ops.minimum(counts[:top], 1)
